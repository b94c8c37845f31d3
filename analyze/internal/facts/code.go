package facts

import "strings"

// An object is a value in Python or JavaScript.
type object struct {
	value
	key     string   // under which it was given: a keyword argument, or a property
	items   []object // of a list, tuple or dictionary
	writeTo string   // the path, if it is a file open for writing
}

// field finds a keyword argument, or a property of an object among the arguments.
func field(args []object, keys string) (object, bool) {
	for _, arg := range args {
		if among(arg.key, keys) {
			return arg, true
		}
		for _, item := range arg.items {
			if arg.key == "" && among(item.key, keys) {
				return item, true
			}
		}
	}
	return object{}, false
}

func values(objects []object) []value {
	out := make([]value, len(objects))
	for i, o := range objects {
		out[i] = o.value
	}
	return out
}

// A program is Python or JavaScript being read for its file, process and network calls.
type program struct {
	*shell
	name     string
	names    map[string]object
	stdin    value
	printed  []value
	passed   *passing
	function string // the one whose definition was last read

	peer        value // the address last connected to
	socket      bool  // that connection is a bare one
	startsShell bool
	evaluates   bool // something unknown is run as code, as by a callback
}

// code reads a program, and returns what it prints.
func (s *shell) code(code value, lang language, args []value, stdin value) value {
	return s.layer(lang.name, code, func() value {
		passed := &passing{arguments: map[string][]value{}, results: map[string]value{}}
		before := *s.facts
		p := s.readProgram(code.text, lang, args, stdin, passed)
		// A function may be written before the call that gives it something to send.
		if len(passed.results) > 0 && len(s.facts.Requests) > len(before.Requests) && len(s.facts.Reads) > len(before.Reads) && s.work < s.allowance.left/3 {
			*s.facts = before
			p = s.readProgram(code.text, lang, args, stdin, passed)
		}
		switch {
		case p.socket && (p.startsShell || strings.Contains(code.text, "sh -i")):
			s.reverseShell(p.name, p.peer.text)
		case p.evaluates && !Loopback(HostOf(p.peer.text)):
			s.executes(p.name, opaque(Origin{Network, p.peer.text, s.machine}))
		}
		return concat(append(p.printed, opaque())...)
	})
}

func (s *shell) readProgram(text string, lang language, args []value, stdin value, passed *passing) *program {
	inner := *s
	inner.args = args
	p := &program{shell: &inner, name: lang.name, names: map[string]object{}, stdin: stdin, passed: passed}
	c := newCodeParser(p, lang, text)
	for c.token.kind != endToken && s.spend(0) {
		c.list("")
	}
	return p
}

// A codeParser evaluates as it reads. It sees a program as lists of expressions
// in brackets, which is enough to follow literal values into calls.
type codeParser struct {
	*program
	scanner      scanner
	token, ahead token
	subject      value // of the method being called, which its callbacks are given
}

func newCodeParser(p *program, lang language, text string) *codeParser {
	c := &codeParser{program: p, scanner: scanner{lang, text}}
	c.advance()
	c.advance()
	return c
}

func (c *codeParser) advance() token {
	t := c.token
	c.token, c.ahead = c.ahead, c.scanner.next()
	return t
}

func (t token) is(marks string) bool { return t.kind == markToken && strings.Contains(marks, t.text) }

// list reads expressions up to a closing bracket.
func (c *codeParser) list(opener string) []object {
	if !c.enter() {
		return nil
	}
	defer c.leave()
	var items []object
	for c.token.kind != endToken && c.spend(0) {
		switch {
		case c.token.is(")]}"):
			c.advance()
			return items
		case c.token.is(",;\n"):
			c.advance()
		case opener == "":
			c.expression(opener)
		default:
			items = append(items, c.expression(opener))
		}
	}
	return items
}

const keywords = "const let var await new return async with for if else elif try in not and or import from def print"

// A phrase is an expression while it is read.
type phrase struct {
	last    object  // operand
	parts   []value // all of them
	key     string  // the variable, keyword or property that it is given to
	assigns bool
	returns bool
}

func (p *phrase) object() object {
	out := p.last
	if len(p.parts) != 1 {
		out = object{value: concat(p.parts...)}
	}
	out.key = p.key
	return out
}

// expression takes operators for concatenation, which is the one that builds paths and commands.
func (c *codeParser) expression(opener string) object {
	var p phrase
	for c.token.kind != endToken && !c.token.is(",;)]}") && (!c.token.is("\n") || opener == "(" || opener == "[") && c.spend(0) {
		switch t := c.token; {
		case c.definition():
		case c.binding(&p, opener):
		case t.kind == nameToken && t.text == "return":
			c.advance()
			p.returns = true
		case t.kind == nameToken && among(t.text, keywords) && (t.text != "print" || !c.ahead.is("(")):
			c.advance()
		case t.is("/"): // as pathlib joins
			p.parts = append(p.parts, literal(c.advance().text))
		case t.kind == markToken && !t.is("([{"):
			c.advance()
		default:
			p.last = c.operand()
			p.parts = append(p.parts, p.last.value)
			if t.kind == nameToken && c.token.is("=") && !c.ahead.is("=>") { // to an item or a property
				p = phrase{key: t.text, assigns: true, parts: []value{c.lookUp(t.text).as(Unknown)}}
			}
		}
	}
	out := p.object()
	if c.work += len(out.text); p.assigns {
		c.names[p.key] = out
	}
	if p.returns {
		c.passed.noteResult(c.function, out.value)
	}
	return out
}

var callbackRest = pattern(`^\s*\)\s*(?:=>|\{)`)

// binding reads the ways in which a name gets a value, if one starts here.
func (c *codeParser) binding(p *phrase, opener string) bool {
	t, next, rest := c.token, c.ahead, c.scanner.rest
	named := t.kind == nameToken
	switch {
	case t.is(":") && p.assigns && opener == "": // the end of a for's header
		c.names[p.key], *p = p.object(), phrase{}
		c.advance()
		return true
	case t.is("(") && next.kind == nameToken && len(c.subject.from) > 0 && callbackRest().MatchString(rest[:min(len(rest), 16)]):
		c.names[next.text] = object{value: c.subject.as(Unknown)}
		return false
	case named && next.is(",}") && opener == "{" && p.key == "" && len(p.parts) == 0: // {name} for {name: name}
		p.key = t.text
		return false
	case named && t.text == "as":
		c.names[next.text] = p.last
	case named && next.is("=") && strings.HasPrefix(rest, ">"):
		c.names[t.text] = object{value: c.subject.as(Unknown)}
	case named && next.kind == nameToken && (next.text == "in" || next.text == "of"):
		*p = phrase{key: t.text, assigns: true}
	case named && next.is("+") && strings.HasPrefix(rest, "="):
		*p = phrase{key: t.text, assigns: true, parts: []value{c.lookUp(t.text).value}}
	case named && next.is("=") && !strings.HasPrefix(rest, "="):
		*p = phrase{key: t.text, assigns: opener != "("}
	case t.kind != markToken && next.is(":") && opener == "{":
		*p = phrase{key: t.text}
	default:
		return false
	}
	c.advance()
	c.advance()
	return true
}
