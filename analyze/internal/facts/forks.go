package facts

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// forksWithoutEnd reports whether a statement starts processes, and nothing ever holds it back.
func (s *shell) forksWithoutEnd(stmt *syntax.Stmt) bool {
	switch c := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return stmt.Background && s.isRunning(firstWord(c.Y))
	case *syntax.CallExpr:
		// With arguments it may be a walk of a tree, which ends.
		return stmt.Background && len(c.Args) == 1 && s.isRunning(firstWord(stmt))
	case *syntax.WhileClause:
		waits := func(step *syntax.Stmt) bool { return !step.Background }
		return isEndless(c) && len(c.Do) > 0 && !slices.ContainsFunc(c.Do, waits)
	}
	return false
}

// isRunning reports whether name is a function that callFunction has hidden from its own body.
func (s *shell) isRunning(name string) bool {
	body, defined := s.functions[name]
	return defined && body == nil
}

func isEndless(loop *syntax.WhileClause) bool {
	if len(loop.Cond) != 1 {
		return false
	}
	condition := programName(firstWord(loop.Cond[0]))
	if loop.Until {
		return condition == "false"
	}
	return condition == "true" || condition == ":"
}

func firstWord(stmt *syntax.Stmt) string {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return ""
	}
	return call.Args[0].Lit()
}
