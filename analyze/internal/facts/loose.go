package facts

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A looseParser reads PowerShell, cmd, and shell that did not parse. It knows
// quotes, brackets, pipes, lists, redirections and variables, runs commands as it
// meets them, and never fails.
type looseParser struct {
	*shell
	src string
	pos int
}

func (s *shell) loose(text string, stdin value) value {
	return (&looseParser{shell: s, src: text}).statements(0, stdin, false)
}

func (p *looseParser) peek() byte {
	if p.pos < len(p.src) {
		return p.src[p.pos]
	}
	return 0
}

func (p *looseParser) accept(prefix string) bool {
	ok := strings.HasPrefix(p.src[p.pos:], prefix)
	if ok {
		p.pos += len(prefix)
	}
	return ok
}

// until takes the text before end, or all that is left, and steps over end.
func (p *looseParser) until(end string) string {
	text, _, _ := strings.Cut(p.src[p.pos:], end)
	p.pos = min(p.pos+len(text)+len(end), len(p.src))
	return text
}

func (p *looseParser) escape() byte {
	switch p.dialect {
	case model.PowerShell:
		return '`'
	case model.Cmd:
		return '^'
	}
	return '\\'
}

var tableKey = pattern(`^[^=;\n}]*=\s*`)

// statements reads up to closer. In a hash table each has a key before it.
func (p *looseParser) statements(closer byte, stdin value, keyed bool) value {
	if !p.enter() {
		return opaque()
	}
	defer p.leave()
	var outputs []value
	for p.pos < len(p.src) && p.spend(0) {
		switch c := p.peek(); {
		case c == closer:
			p.pos++
			return join(outputs, "\n")
		case strings.IndexByte("; \t\r\n)}|&\x00", c) >= 0, c == '`' && p.dialect == model.POSIX:
			p.pos++
		case !keyed:
			if out := p.pipeline(stdin); !out.empty() {
				outputs = append(outputs, out)
			}
		default:
			key := p.src[p.pos : p.pos+len(tableKey().FindString(p.src[p.pos:min(p.pos+100, len(p.src))]))]
			p.pos += len(key)
			outputs = append(outputs, concat(literal(key), p.pipeline(value{})))
		}
	}
	return join(outputs, "\n")
}

var looseAssignment = pattern(`^(?:\[[\w.\[\]]+\])?\$(?:env:)?(\w+)(?:\s*\+?=\s*|\s+in\s+)`)

func (p *looseParser) pipeline(stdin value) value {
	name := ""
	if m := looseAssignment().FindStringSubmatch(p.src[p.pos:min(p.pos+100, len(p.src))]); m != nil {
		name, p.pos = m[1], p.pos+len(m[0])
	}
	out := stdin
	for {
		p.vars["_"] = out
		out = p.execute(p.stage(), out)
		if p.accept("||") || !p.accept("|") {
			break
		}
		p.pos = len(p.src) - len(strings.TrimLeft(p.src[p.pos:], " \t\r\n"))
	}
	if name == "" {
		return out
	}
	p.assign(name, out)
	return value{}
}

// A stage is one command of a pipeline, or an expression.
type stage struct {
	words      []value
	expression bool
	input      string
	outputs    []target
}

func (p *looseParser) stage() stage {
	var st stage
	for p.pos < len(p.src) && p.spend(0) {
		c := p.peek()
		switch {
		case c == ',' && st.expression:
			st.words, p.pos = append(st.words, literal("\n")), p.pos+1
		case c == ' ' || c == '\t' || c == ',' && p.dialect == model.PowerShell:
			p.pos++
		case c == p.escape() && (p.accept(string(c)+"\n") || p.accept(string(c)+"\r\n")):
		case strings.IndexByte(";\r\n)}|&\x00", c) >= 0, c == '`' && p.dialect == model.POSIX:
			return st
		case p.accept("<#"):
			p.until("#>")
		case c == '#' && p.dialect != model.Cmd:
			p.until("\n")
			return st
		case p.redirection(&st):
		default:
			if len(st.words) == 0 && p.dialect == model.PowerShell {
				called := strings.HasSuffix(strings.TrimRight(p.src[max(p.pos-8, 0):p.pos], " "), "&")
				st.expression = !called && strings.IndexByte(`'"$([@{0123456789`, c) >= 0 && !strings.HasPrefix(p.src[p.pos:], "7z")
			}
			st.words = append(st.words, p.word())
		}
	}
	return st
}

func (p *looseParser) redirection(st *stage) bool {
	start := p.pos
	stdout := !p.accept("2")
	_ = p.accept("1") || p.accept("*")
	switch {
	case p.accept(">&1") || p.accept(">&2"):
	case p.accept(">"):
		appends := p.accept(">")
		p.accept("&")
		st.outputs = append(st.outputs, target{name: p.nextWord().text, stdout: stdout, appends: appends})
	case p.pos == start && p.accept("<<"):
		p.accept("<")
		p.nextWord()
	case p.pos == start && p.accept("<"):
		st.input = p.nextWord().text
	default:
		p.pos = start
	}
	return p.pos > start
}

func (p *looseParser) nextWord() value {
	for p.accept(" ") {
	}
	return p.word()
}

func (p *looseParser) execute(st stage, stdin value) value {
	if st.input != "" {
		stdin = p.read(st.input)
	}
	var out value
	first := at(st.words, 0)
	name, text, assigns := strings.Cut(first.text, "=")
	switch {
	case st.expression:
		out = concat(slices.DeleteFunc(st.words, func(word value) bool { return word.text == "+" })...)
	case assigns && p.dialect == model.POSIX:
		p.assign(name, first.as(text))
		out = p.run(st.words[1:], stdin)
	case len(st.words) > 0:
		st.words[0].text = strings.TrimPrefix(first.text, "@")
		out = p.run(st.words, stdin)
	}
	for _, t := range st.outputs {
		if t.stdout {
			p.write(programName(first.text), t.name, out, t.appends)
			out = value{}
		}
	}
	return out
}
