package files

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// commandSteps reads a command, a script or a call to an MCP server. Package facts takes every
// branch and drops what it cannot know, so its account says which files were touched and never gives their content.
func (r *callReader) commandSteps(call *model.Call, action model.Action, cwd, dir string) (steps []*step) {
	did := r.reducer.Call(&model.Call{Actions: []model.Action{action}}, cwd)
	script := scriptOf(action)
	add := func(kind Kind, machine, path string) *step {
		s := &step{Change: Change{Kind: kind, Command: cmp.Or(script, call.Input)}, place: r.at(path), effect: effectOf(call.Outcome, true)}
		s.reachesBelow = kind != Read
		if machine == "" && !facts.Unresolved(path) {
			steps = append(steps, s)
		}
		return s
	}
	for _, read := range did.Reads {
		if read.Kind == facts.File {
			add(Read, read.Machine, read.Name)
		}
	}
	for _, write := range did.Writes {
		s := add(Command, write.Machine, write.Path)
		if literal, found := literalWrite(script, did, write); found && !strings.Contains(call.Output+call.Stderr, path.Base(write.Path)+": ") {
			s.Kind = Write
			s.action = literal
			s.reachesBelow = false
		} else if len(did.Commands) == 1 && len(did.Writes) == 1 && len(did.Deletes) == 1 && did.Deletes[0].Moved {
			s.Kind = Move
			s.from = new(r.at(did.Deletes[0].Path))
			s.reachesBelow = false
		}
	}
	for _, deleted := range did.Deletes {
		s := add(Delete, deleted.Machine, deleted.Path)
		// The facts do not say whether a file was written before it was deleted, or after.
		alsoWritten := slices.ContainsFunc(did.Writes, func(w facts.Write) bool { return facts.Under(w.Path, deleted.Path) })
		if alsoWritten || s.place.isPattern() || branches.MatchString(s.Command) {
			s.effect = max(s.effect, perhaps)
		}
	}
	if slices.ContainsFunc(did.Commands, rewritesFiles) {
		add(Command, "", dir).unnamed = true
	}
	return steps
}

// branches matches a script that can succeed without running all of its commands.
var branches = regexp.MustCompile(`\|\||(?m:(^|[;&{(] *)\s*(if|case|while|for|until|function)\b)`)

// scriptOf returns an action's script, also where it is given as the arguments of a shell.
func scriptOf(action model.Action) string {
	if argv := action.Argv; len(argv) == 3 && strings.HasSuffix(argv[0], "sh") && (argv[1] == "-c" || argv[1] == "-lc") {
		return argv[2]
	}
	return cmp.Or(action.Script, strings.Join(action.Argv, " "))
}

var (
	rewritingGit   = strings.Fields("checkout switch restore reset stash pull merge rebase apply am cherry-pick revert clean")
	rewritingWords = strings.Fields("patch fmt format black isort rustfmt gofmt goimports --write --fix --in-place")
)

// rewritesFiles reports whether a command may change files of its folder that it does not name.
func rewritesFiles(c facts.Command) bool {
	if c.Machine != "" {
		return false
	}
	if c.Program == "git" {
		args := facts.GitArguments(c.Args)
		startsBranch := len(args) == 3 && (args[1] == "-b" || args[1] == "-c")
		return len(args) > 0 && slices.Contains(rewritingGit, args[0]) && !startsBranch
	}
	isRewriting := func(word string) bool { return slices.Contains(rewritingWords, word) }
	return isRewriting(c.Program) || slices.ContainsFunc(c.Args, isRewriting)
}

// maxScript bounds the scripts that are searched for a text that they write.
const maxScript = 1 << 20

// literalWrite finds the statement that makes a write, if it always runs and its text is written out in full:
// a here-document given to cat, or plain words given to echo.
func literalWrite(script string, did *facts.Facts, write facts.Write) (action model.Action, found bool) {
	writesIt := func(w facts.Write) bool { return w.Path == write.Path }
	first := slices.IndexFunc(did.Writes, writesIt)
	if len(script) > maxScript || did.Unparsed || did.OverLimit || slices.ContainsFunc(did.Writes[first+1:], writesIt) {
		return action, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return action, false
	}
	for i, statement := range file.Stmts {
		// That a script succeeded shows that all of a list joined by && ran only if the list is its last.
		list := joinedByAnd(statement)
		for j, statement := range list {
			if j > 0 && i < len(file.Stmts)-1 && slices.ContainsFunc(list[:j], mayFail) {
				break
			}
			action, found = textWritten(statement)
			if found && strings.HasSuffix("/"+write.Path, "/"+lastNames(action.Path)) {
				return action, true
			}
		}
	}
	return action, false
}

// lastNames returns as much of the end of a path as does not depend on the working folder.
func lastNames(name string) string {
	name = path.Clean(name)
	if path.IsAbs(name) || strings.HasPrefix(name, "..") {
		return path.Base(name)
	}
	return name
}

func joinedByAnd(statement *syntax.Stmt) []*syntax.Stmt {
	if pair, isPair := statement.Cmd.(*syntax.BinaryCmd); isPair && pair.Op == syntax.AndStmt && !statement.Background {
		return append(joinedByAnd(pair.X), pair.Y)
	}
	return []*syntax.Stmt{statement}
}

// mayFail is false for the commands that only prepare a folder.
func mayFail(statement *syntax.Stmt) bool {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	return !isCall || len(call.Args) == 0 || call.Args[0].Lit() != "cd" && call.Args[0].Lit() != "mkdir"
}

func textWritten(statement *syntax.Stmt) (action model.Action, found bool) {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 || statement.Background {
		return action, false
	}
	hasText := false
	for _, redirect := range statement.Redirs {
		switch {
		case redirect.N != nil:
			return action, false
		case redirect.Op == syntax.RdrOut, redirect.Op == syntax.AppOut:
			action.Path, found = plainWord(redirect.Word)
			action.Append = redirect.Op == syntax.AppOut
		case redirect.Op == syntax.Hdoc && len(call.Args) == 1 && call.Args[0].Lit() == "cat":
			action.Text, hasText = hereDocument(redirect)
		default:
			return action, false
		}
	}
	if call.Args[0].Lit() == "echo" {
		action.Text, hasText = echoed(call.Args[1:])
	}
	return action, found && hasText
}

func hereDocument(redirect *syntax.Redirect) (text string, isLiteral bool) {
	if redirect.Hdoc == nil {
		return "", true
	}
	text = redirect.Hdoc.Lit()
	isQuoted := redirect.Word.Lit() == "" || strings.Contains(redirect.Word.Lit(), `\`)
	return text, text != "" && (isQuoted || len(redirect.Hdoc.Parts) == 1 && !strings.Contains(text, `\`))
}

// echoed refuses what shells print in different ways: options and backslashes.
func echoed(args []*syntax.Word) (text string, isLiteral bool) {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i], isLiteral = plainWord(arg)
		if !isLiteral || strings.HasPrefix(arg.Lit(), "~") {
			return "", false
		}
	}
	text = strings.Join(words, " ")
	return text + "\n", !strings.HasPrefix(text, "-") && !strings.Contains(text, `\`)
}

// plainWord returns a word in which nothing but a leading "~" is expanded.
func plainWord(word *syntax.Word) (text string, isPlain bool) {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, `\*?[{`) {
				return "", false
			}
			text += part.Value
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
			text += part.Value
		case *syntax.DblQuoted:
			inner := (&syntax.Word{Parts: part.Parts}).Lit()
			if inner == "" && len(part.Parts) > 0 || strings.Contains(inner, `\`) {
				return "", false
			}
			text += inner
		default:
			return "", false
		}
	}
	return text, true
}
