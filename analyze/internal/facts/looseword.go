package facts

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// word reads up to the next space or operator outside quotes and brackets.
func (p *looseParser) word() value {
	var parts []value
	for p.pos < len(p.src) {
		c, start := p.peek(), p.pos
		if strings.IndexByte(" \t\r\n;|&<>)}\x00", c) >= 0 || c == ',' && p.dialect == model.PowerShell || c == '`' && p.dialect == model.POSIX {
			break
		}
		part, ok := p.structured(len(parts) == 0)
		if !ok {
			if c == p.escape() && p.pos+1 < len(p.src) {
				start++
			}
			p.pos = start + 1
			for p.pos < len(p.src) && (isWordByte(p.peek()) || strings.IndexByte("-./:", p.peek()) >= 0) {
				p.pos++
			}
			part = p.quoted(p.src[start:p.pos])
		}
		parts = append(parts, part)
		if p.dialect == model.PowerShell && c == '"' && len(parts) == 1 && p.peek() != '.' {
			break // a backslash does not escape the quote, and the argument ends with its string
		}
		if next := p.peek(); next == '(' && !ok && p.dialect == model.PowerShell {
			break // iex(...) is a command and its argument
		}
	}
	v := concat(parts...)
	p.work += len(v.text)
	return v
}

func isWordByte(c byte) bool { return isLetter(c) || c >= '0' && c <= '9' || c == '_' || c >= 0x80 }

// structured reads a string, variable or bracket, if one starts here.
func (p *looseParser) structured(startsWord bool) (value, bool) {
	switch {
	case p.dialect != model.Cmd && p.opens("@'", "\n'@"):
		return p.quoted(strings.TrimLeft(p.until("\n'@"), "\r\n")), true
	case p.dialect != model.Cmd && p.opens(`@"`, "\n\"@"):
		return p.interpolate("\n\"@"), true
	case p.dialect != model.Cmd && p.opens("'", "'"):
		return p.quoted(p.until("'")), true
	case p.opens(`"`, `"`):
		return p.interpolate(`"`), true
	case p.accept("'") || p.accept(`"`): // never closed
		return value{}, true
	case p.accept("@{"):
		return p.statements('}', value{}, true), true
	case p.accept("(") || p.accept("@(") || p.accept("$("):
		return p.members(p.statements(')', value{}, false), "", true), true
	case startsWord && p.accept("{"):
		return p.statements('}', p.vars["_"], false), true
	case startsWord && p.dialect == model.PowerShell && p.opens("[", "]"):
		return p.members(value{}, strings.ToLower(p.until("]")), true), true
	}
	if v, ok := p.reference(); ok {
		return p.members(v, "", false), true
	}
	return value{}, false
}

// opens accepts an opening mark only if its closing one follows.
func (p *looseParser) opens(open, end string) bool {
	rest, ok := strings.CutPrefix(p.src[p.pos:], open)
	if !ok {
		return false
	}
	if !strings.Contains(rest, end) {
		p.work += len(rest)
		return false
	}
	return p.accept(open)
}

// interpolate reads text in which variables are replaced, up to end.
func (p *looseParser) interpolate(end string) value {
	var parts []value
	start := p.pos
	for p.pos < len(p.src) {
		var text value
		here := p.pos
		if end != "" && p.accept(end) {
			return concat(append(parts, p.quoted(p.src[start:here]))...)
		}
		var ok bool
		switch {
		case p.peek() == p.escape() && p.dialect != model.Cmd && p.pos+1 < len(p.src):
			text.text, ok = p.src[p.pos+1:p.pos+2], true
			if p.pos += 2; text.text == "n" {
				text.text = "\n"
			}
		case p.dialect != model.Cmd && p.accept("$("):
			text, ok = p.statements(')', value{}, false), true
		default:
			text, ok = p.reference()
		}
		if !ok {
			p.pos++
			continue
		}
		parts, start = append(parts, p.quoted(p.src[start:here]), text), p.pos
	}
	return concat(append(parts, p.quoted(p.src[start:]))...)
}

var (
	dollarReference  = pattern(`^\$(?:\{(?i:env:)?(\w+)\}|(?i:env:)?(\w+))`)
	percentReference = pattern(`^%()(\w+)%`)
)

func (p *looseParser) reference() (value, bool) {
	form := dollarReference
	if p.peek() == '%' && p.dialect != model.POSIX {
		form = percentReference
	} else if p.peek() != '$' || p.dialect == model.Cmd {
		return value{}, false
	}
	m := form().FindStringSubmatch(p.src[p.pos:min(p.pos+100, len(p.src))])
	if m == nil {
		return value{}, false
	}
	p.pos += len(m[0])
	if name := strings.ToLower(m[2]); among(name, "null true false") {
		return literal("$" + name), true
	}
	return p.variable(m[1] + m[2]), true
}

var member = pattern(`^(?:\.|::)(\w+)(\(?)`)

// members follows the method calls and properties after a value. After a variable
// a dot may just as well begin a file's extension.
func (p *looseParser) members(v value, typeName string, surely bool) value {
	for p.dialect == model.PowerShell {
		m := member().FindStringSubmatch(p.src[p.pos:min(p.pos+100, len(p.src))])
		if m == nil || m[2] == "" && !surely && !among(strings.ToLower(m[1]), "fullname path content value") {
			break
		}
		if p.pos += len(m[0]); m[2] == "" {
			continue
		}
		call := &apiCall{program: &program{shell: p.shell, name: "powershell"}, qualifier: typeName, name: m[1], receiver: object{value: v}}
		call.args = p.methodArguments()
		v, typeName, surely = call.evaluate().value, "", true
	}
	return v
}

func (p *looseParser) methodArguments() []object {
	if !p.enter() {
		return nil
	}
	defer p.leave()
	args := []object{{}}
	for p.pos < len(p.src) && !p.accept(")") && p.spend(0) {
		start, last := p.pos, &args[len(args)-1]
		if p.accept(",") {
			args = append(args, object{})
		} else if word := p.word(); p.pos == start {
			p.pos++
		} else if word.text != "+" {
			last.value = concat(last.value, word)
		}
	}
	return args
}
