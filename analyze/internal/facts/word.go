package facts

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// fieldBreak marks where a word splits into several arguments.
const fieldBreak = "\x00"

// A quoting says how the parts of a word are expanded.
type quoting int

const (
	splitting quoting = iota // an argument outside quotes
	whole                    // an assignment or a file name outside quotes
	inQuotes
)

// word expands w to one value.
func (s *shell) word(w *syntax.Word, stdin value) value {
	if w == nil {
		return value{}
	}
	return s.parts(w.Parts, whole, stdin)
}

// fields expands words to the arguments of a command.
func (s *shell) fields(words []*syntax.Word, stdin value) []value {
	out := make([]value, 0, len(words))
	for _, w := range words {
		if w == nil || len(out) > maxArguments {
			continue
		}
		v := s.parts(w.Parts, splitting, stdin)
		if v.text == "~" && w.Lit() != "~" && !expands(w) {
			v.text = "./~" // quoted, it is only a name
		}
		if !strings.Contains(v.text, fieldBreak) {
			before := len(out)
			out = appendBraces(out, v, hasBraces(w))
			s.work += (len(out) - before - 1) * (stepCost + len(v.text))
			continue
		}
		for _, field := range strings.SplitN(v.text, fieldBreak, maxArguments+2) {
			if field != "" {
				out = append(out, v.as(field))
			}
		}
	}
	return out
}

func expands(w *syntax.Word) bool {
	switch part := w.Parts[0].(type) {
	case *syntax.DblQuoted:
		return len(part.Parts) != 1 || (&syntax.Word{Parts: part.Parts}).Lit() == ""
	case *syntax.SglQuoted, *syntax.Lit:
		return false
	}
	return true
}

func hasBraces(w *syntax.Word) bool {
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok && strings.Contains(lit.Value, "{") {
			return true
		}
	}
	return false
}

// appendBraces appends v, or the words that its {a,b} lists stand for.
func appendBraces(out []value, v value, expand bool) []value {
	const maxWord = 4096
	if !expand || len(v.text) > maxWord {
		return append(out, v)
	}
	for queue, made := []string{v.text}, 0; len(queue) > 0; queue = queue[1:] {
		head, tail, closed := strings.Cut(queue[0], "}")
		open := strings.LastIndexByte(head, '{')
		if !closed || open < 0 || !strings.Contains(head[open:], ",") || made > maxArguments {
			out = append(out, v.as(queue[0]))
			continue
		}
		for choice := range strings.SplitSeq(head[open+1:], ",") {
			queue, made = append(queue, head[:open]+choice+tail), made+1
		}
	}
	return out
}

func (s *shell) parts(parts []syntax.WordPart, q quoting, stdin value) value {
	if !s.enter() {
		return opaque()
	}
	defer s.leave()
	var v value
	if len(parts) == 1 {
		v = s.part(parts[0], q, stdin)
	} else {
		values := make([]value, len(parts))
		for i, part := range parts {
			values[i] = s.part(part, q, stdin)
		}
		v = concat(values...)
	}
	s.work += len(v.text) + originCost*len(v.from)
	return v
}

func (s *shell) part(part syntax.WordPart, q quoting, stdin value) value {
	switch p := part.(type) {
	case *syntax.Lit:
		return s.quoted(unescape(p.Value, q == inQuotes))
	case *syntax.SglQuoted:
		if p.Dollar {
			return unescaped(s.quoted(format(strings.ReplaceAll(p.Value, "%", "%%"), nil)), p.Value)
		}
		return s.quoted(p.Value)
	case *syntax.DblQuoted:
		return s.parts(p.Parts, inQuotes, stdin)
	case *syntax.ParamExp:
		return s.split(s.parameter(p, stdin), q)
	case *syntax.CmdSubst:
		inner := *s
		out := inner.statements(p.Stmts, stdin)
		return s.split(out.as(strings.TrimRight(out.text, "\n")), q)
	case *syntax.ProcSubst:
		if p.Op == syntax.CmdOut {
			return literal(s.startSink(p))
		}
		inner := *s
		out := inner.statements(p.Stmts, stdin)
		return literal(s.pipeHolding(out))
	}
	s.substitutionsIn(part, stdin)
	return opaque()
}

func (s *shell) split(v value, q quoting) value {
	if q != splitting {
		return v
	}
	separator := ' '
	if own := s.vars["IFS"].text; len(own) == 1 && s.setIn["IFS"] == s.calls && !strings.Contains(v.text, " ") && own != "/" {
		separator = rune(own[0])
	}
	return v.as(strings.Map(func(r rune) rune {
		if r == separator || r == '\t' || r == '\n' {
			return 0
		}
		return r
	}, v.text))
}

// substitutionsIn runs the commands inside a construct whose own value does not matter.
func (s *shell) substitutionsIn(node syntax.Node, stdin value) {
	depth := 0
	syntax.Walk(node, func(n syntax.Node) bool {
		if n == nil {
			depth--
			return true
		}
		if c, ok := n.(*syntax.CmdSubst); ok {
			s.statements(c.Stmts, stdin)
			return false
		}
		if !s.within(depth < maxNesting) {
			return false
		}
		depth++
		return true
	})
}

func unescape(text string, quoted bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\\n", text[i+1]) >= 0) {
			if i++; text[i] == '\n' {
				continue
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// format is printf. Widths are dropped, since one could ask for gigabytes.
func format(layout string, args []string) string {
	var out strings.Builder
	layout = printfWidth().ReplaceAllString(layout, "%$1")
	for {
		text, used, err := expand.Format(&expand.Config{}, layout, args)
		if err != nil {
			return layout + strings.Join(args, " ")
		}
		out.WriteString(text)
		if args = args[used:]; used == 0 || len(args) == 0 || out.Len() > maxText {
			return out.String()
		}
	}
}

var printfWidth = pattern(`%[-+ #0-9.]+([a-zA-Z])`)

func (s *shell) parameter(p *syntax.ParamExp, stdin value) value {
	if p.Param == nil {
		return opaque()
	}
	if p.Index != nil {
		s.substitutionsIn(p.Index, stdin)
	}
	name := p.Param.Value
	v := s.named(name)
	if p.Excl {
		v = s.named(v.text)
	}
	unset := v.text == "$"+name || v.empty()
	switch {
	case p.Length:
		return opaque()
	case p.Repl != nil && !unset:
		old, with := s.word(p.Repl.Orig, stdin).text, s.word(p.Repl.With, stdin).text
		count := 1
		if p.Repl.All {
			count = maxRepeats
		}
		if old == "" || len(with) > maxText/maxRepeats {
			return v.as(Unknown)
		}
		return v.as(strings.Replace(v.text, old, with, count))
	case p.Slice != nil:
		return sliced(v, p.Slice)
	case p.Exp == nil:
		return v
	}
	operand := s.word(p.Exp.Word, stdin)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if unset && operand.text != "" {
			return operand.with(v.from...)
		}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if unset {
			return v.as(Unknown) // whatever it is, it is not empty
		}
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return operand
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if strings.ContainsAny(operand.text, "*?[") {
			return v.as(Unknown)
		}
		return v.as(strings.TrimPrefix(strings.TrimSuffix(v.text, operand.text), operand.text))
	}
	return v
}

// named returns a variable or a special parameter.
func (s *shell) named(name string) value {
	switch n, err := strconv.Atoi(name); {
	case name == "@" || name == "*":
		return join(s.args, fieldBreak)
	case name == "0" && s.vars["0"].empty():
		return literal("sh")
	case name == "0" || name == "BASH_SOURCE":
		return s.vars["0"]
	case err == nil && n > 0 && n <= len(s.args):
		return s.args[n-1]
	case err == nil:
		return join(s.args, " ").as(Unknown)
	case len(name) == 1 && !isLetter(name[0]), name == "RANDOM":
		return opaque()
	}
	return s.variable(name)
}

// sliced gives ${name:offset:length} where all three are known.
func sliced(v value, slice *syntax.Slice) value {
	number := func(expression syntax.ArithmExpr, otherwise int) (int, bool) {
		word, isWord := expression.(*syntax.Word)
		if !isWord {
			return otherwise, expression == nil
		}
		n, err := strconv.Atoi(word.Lit())
		return min(n, len(v.text)), err == nil && n >= 0
	}
	offset, hasOffset := number(slice.Offset, 0)
	length, hasLength := number(slice.Length, len(v.text))
	if !hasOffset || !hasLength || !v.known() || len(v.from) > 0 {
		return v.as(Unknown)
	}
	return v.as(v.text[offset:min(offset+length, len(v.text))])
}
