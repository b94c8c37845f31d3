package facts

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (s *shell) parse(text string) (*syntax.File, error) {
	if s.parser == nil {
		s.parser = syntax.NewParser()
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	file, err := s.parser.Parse(&shallowReader{*strings.NewReader(text)}, "")
	if err == nil || errors.Is(err, errTooDeep) {
		return file, err
	}
	return syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(&shallowReader{*strings.NewReader(text)}, "")
}

func (s *shell) posix(text string, stdin value) value {
	file, err := s.parse(text)
	if err != nil {
		s.facts.Unparsed = true
		s.within(!errors.Is(err, errTooDeep))
		return s.loose(text, stdin)
	}
	return s.statements(file.Stmts, stdin)
}

func (s *shell) statements(list []*syntax.Stmt, stdin value) value {
	var outputs []value
	for _, stmt := range list {
		if !s.affordable() {
			break
		}
		outputs = append(outputs, s.statement(stmt, stdin))
	}
	return concat(outputs...)
}

// statement returns what the statement prints.
func (s *shell) statement(stmt *syntax.Stmt, stdin value) value {
	if stmt == nil || !s.enter() {
		return value{}
	}
	defer s.leave()
	if s.forksWithoutEnd(stmt) {
		s.facts.Commands = append(s.facts.Commands, Command{Program: ForkBomb, Machine: s.machine})
	}
	defer s.finishSinks(len(s.sinks))
	if len(stmt.Redirs) == 0 {
		return s.command(stmt.Cmd, stdin)
	}
	stdin, targets := s.redirections(stmt.Redirs, stdin)
	if stmt.Cmd == nil && len(targets) == 0 { // $(<file)
		return stdin
	}
	first := len(s.facts.Commands)
	out := s.command(stmt.Cmd, stdin)
	program := "sh"
	if len(s.facts.Commands) > first {
		program = s.facts.Commands[len(s.facts.Commands)-1].Program
	}
	rest := out
	for _, t := range targets {
		if t.stdout {
			s.write(program, t.name, out, t.appends)
			rest = value{}
		} else {
			s.write(program, t.name, opaque(), t.appends)
		}
	}
	return rest
}

func (s *shell) command(cmd syntax.Command, stdin value) value {
	switch c := cmd.(type) {
	case *syntax.CallExpr:
		return s.call(c, stdin)
	case *syntax.BinaryCmd:
		return s.chain(c, stdin)
	case *syntax.Block:
		return s.statements(c.Stmts, stdin)
	case *syntax.Subshell:
		inner := *s
		return inner.statements(c.Stmts, stdin)
	case *syntax.IfClause:
		var list []*syntax.Stmt
		for ; c != nil; c = c.Else {
			list = append(append(list, c.Cond...), c.Then...)
		}
		return s.statements(list, stdin)
	case *syntax.WhileClause:
		return s.while(c, stdin)
	case *syntax.ForClause:
		return s.loop(c, stdin)
	case *syntax.CaseClause:
		s.word(c.Word, stdin)
		var list []*syntax.Stmt
		for _, item := range c.Items {
			list = append(list, item.Stmts...)
		}
		return s.statements(list, stdin)
	case *syntax.DeclClause:
		return s.declare(c, stdin)
	case *syntax.FuncDecl:
		s.define(c)
	case *syntax.TimeClause:
		return s.statement(c.Stmt, stdin)
	case *syntax.CoprocClause:
		return s.statement(c.Stmt, stdin)
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		s.substitutionsIn(c, stdin)
	}
	return value{}
}

// chain reads a pipeline or a list. Its tree leans left, as deep as it is long.
func (s *shell) chain(c *syntax.BinaryCmd, stdin value) value {
	links := []*syntax.BinaryCmd{c}
	for {
		left, ok := c.X.Cmd.(*syntax.BinaryCmd)
		if !ok || len(c.X.Redirs) > 0 {
			break
		}
		c, links = left, append(links, left)
	}
	outputs := []value{s.statement(c.X, stdin)}
	for _, link := range slices.Backward(links) {
		if last := len(outputs) - 1; link.Op == syntax.Pipe || link.Op == syntax.PipeAll {
			outputs[last] = s.statement(link.Y, outputs[last])
		} else {
			outputs = append(outputs, s.statement(link.Y, stdin))
		}
	}
	return concat(outputs...)
}

// while runs its body once for each line of input that is known.
func (s *shell) while(c *syntax.WhileClause, stdin value) value {
	lines := s.limited(stdin.lines())
	if len(lines) == 0 {
		lines = []value{stdin}
	}
	var outputs []value
	for _, line := range lines {
		if !s.spend(len(line.text)) {
			break
		}
		outputs = append(outputs, s.statements(c.Cond, line), s.statements(c.Do, line))
	}
	return concat(outputs...)
}

func (s *shell) loop(c *syntax.ForClause, stdin value) value {
	over, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		return s.statements(c.Do, stdin)
	}
	items := s.limited(s.fields(over.Items, stdin))
	if len(items) == 0 {
		items = []value{join(s.args, " ").as(Unknown)}
	}
	var outputs []value
	for _, item := range items {
		if !s.spend(0) {
			break
		}
		s.vars[over.Name.Value], s.setIn[over.Name.Value] = item, s.calls
		outputs = append(outputs, s.statements(c.Do, stdin))
	}
	return concat(outputs...)
}

func (s *shell) call(c *syntax.CallExpr, stdin value) value {
	for _, a := range c.Assigns {
		v := s.assignment(a, stdin)
		if len(c.Args) > 0 {
			s.facts.SignIns = union(s.facts.SignIns, v.from)
			if a.Name != nil && a.Name.Value == "IFS" {
				delete(s.vars, "IFS") // it holds for this command alone
			}
		}
	}
	argv := s.fields(c.Args, stdin)
	if len(argv) > 0 && s.functions[argv[0].text] != nil {
		return s.callFunction(argv[0].text, argv[1:], stdin)
	}
	if len(s.commands) > 0 {
		return concat(s.runAlias(argv, stdin), s.run(argv, stdin))
	}
	return s.run(argv, stdin)
}

func (s *shell) define(f *syntax.FuncDecl) {
	if f.Name == nil {
		return
	}
	name := f.Name.Value
	s.functions[name] = f.Body
	switch {
	case s.snapshot != nil:
		s.snapshot.function(name)
	case among(name, "command_not_found_handle command_not_found_handler sudo su ssh scp gpg git aws gh npm pip kubectl docker curl wget"):
		s.facts.Commands = append(s.facts.Commands, Command{Program: Function, Args: []string{name}, Dir: s.dir, Machine: s.machine})
		// Such a function is called by whoever uses the shell next.
		input := opaque(Origin{Kind: Input})
		s.callFunction(name, []value{input}, input)
	}
}

// callFunction hides the function from its own body, so that recursion ends.
func (s *shell) callFunction(name string, args []value, stdin value) value {
	body, outer := s.functions[name], s.args
	s.functions[name], s.args = nil, args
	out := s.statement(body, stdin)
	s.functions[name], s.args = body, outer
	return out
}

func (s *shell) declare(c *syntax.DeclClause, stdin value) value {
	named, refers := false, false
	for _, a := range c.Args {
		if a.Name != nil {
			named = true
			delete(s.variables, a.Name.Value)
		}
		switch {
		case a.Name != nil && refers && !a.Naked:
			s.refer(a.Name.Value, s.word(a.Value, stdin).text)
		case !a.Naked:
			s.assignment(a, stdin)
		case a.Name == nil:
			word := s.word(a.Value, stdin)
			if strings.HasPrefix(word.text, "-") {
				refers = refers || strings.Contains(word.text, "n") && c.Variant.Value != "export"
				continue
			}
			named = true
			if name, text, ok := strings.Cut(word.text, "="); ok {
				s.vars[name] = word.as(text)
				s.export(name, word.as(text))
			}
		}
	}
	if !named && c.Variant.Value != "local" {
		return s.environment()
	}
	return value{}
}

func (s *shell) assignment(a *syntax.Assign, stdin value) value {
	v := s.word(a.Value, stdin)
	if a.Array != nil {
		var words []*syntax.Word
		for _, element := range a.Array.Elems {
			words = append(words, element.Value)
		}
		v = join(s.fields(words, stdin), fieldBreak)
	}
	if a.Name == nil {
		return v
	}
	if a.Index != nil {
		s.substitutionsIn(a.Index, stdin)
	}
	name := s.referent(a.Name.Value)
	if a.Append {
		v = concat(s.variable(name), v)
	}
	s.vars[name] = v
	s.export(name, v)
	if s.snapshot != nil && name == "PATH" {
		s.snapshot.path(v.text)
	}
	return v
}
