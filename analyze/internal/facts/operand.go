package facts

import (
	"slices"
	"strconv"
	"strings"
)

// operand reads a name, string or bracket with the members, calls and indexes after it.
func (c *codeParser) operand() object {
	t := c.advance()
	var o, receiver object
	qualifier, name := "", ""
	switch t.kind {
	case stringToken:
		o.value = c.quoted(t.text)
	case templateToken:
		o.value = c.template(t.text)
	case nameToken:
		name, o = t.text, c.lookUp(t.text)
	default:
		if o.items = c.list(t.text); t.text == "(" && len(o.items) == 1 {
			o = o.items[0]
		} else {
			o.value = join(values(o.items), "\n")
		}
	}
	for c.spend(0) {
		switch {
		case c.token.is("\n") && c.ahead.is("."):
			c.advance()
		case c.token.is(".") && c.ahead.kind == nameToken:
			c.advance()
			qualifier, name, receiver = name, c.advance().text, o
			o = c.property(qualifier, name, o)
		case c.token.is("("):
			c.advance()
			outer := c.subject
			c.subject = receiver.value
			call := apiCall{c.program, qualifier, name, receiver, c.list("(")}
			if c.subject = outer; among(name, "append push extend update add") && qualifier != "" {
				c.names[qualifier] = object{value: call.everything().as(Unknown)}
			}
			result, isOwn := c.passed.call(name, call.args)
			if o, qualifier, receiver = call.evaluate(), "", (object{}); isOwn {
				o.value = o.with(result.from...)
			}
			if name = ""; call.name == "require" || call.name == "__import__" {
				name = strings.TrimPrefix(at(call.args, 0).text, "node:")
			} else if call.name == "getattr" {
				name = at(call.args, 1).text
			}
		case c.token.is("["):
			c.advance()
			o, name = c.property(name, at(c.list("["), 0).text, o), ""
		default:
			return c.settle(qualifier, name, o)
		}
	}
	return o
}

func (c *codeParser) lookUp(name string) object {
	if o, ok := c.names[name]; ok {
		o.key = ""
		return o
	}
	if name[0] >= '0' && name[0] <= '9' {
		return object{value: literal(name)}
	}
	if strings.HasPrefix(name, Unknown) {
		return object{value: c.quoted(name)}
	}
	return object{value: opaque()}
}

func (c *codeParser) property(owner, name string, o object) object {
	switch n, err := strconv.Atoi(name); {
	case (owner == "environ" || owner == "env" || owner == "ENV") && !among(name, "get items copy keys values"):
		return object{value: c.variable(name)}
	case owner == "argv" && err == nil:
		if c.name == javaScript.name && n > 1 {
			n-- // after node's own path, and the script's
		}
		return object{value: at(c.args, n-1)}
	case among(owner, "self cls") && c.names[name].known() && c.names[name].text != "": // a constant of the class
		return c.lookUp(name)
	case name == "stdin":
		return object{value: c.stdin.as(Unknown)}
	}
	if i := slices.IndexFunc(o.items, func(item object) bool { return item.key == name }); i >= 0 {
		return o.items[i]
	}
	return object{value: o.as(Unknown)}
}

// settle finishes an operand that ends in a name.
func (c *codeParser) settle(qualifier, name string, o object) object {
	_, own := c.names[name]
	switch {
	case (name == "environ" || name == "env" && among(qualifier, "process Bun Deno meta")) && !own && !c.token.is("=:"):
		return object{value: c.environment()}
	case name == "eval": // passed as a callback
		c.evaluates = true
	}
	return o
}

func (c *codeParser) template(text string) value {
	open := "{"
	if c.scanner.language == javaScript {
		open = "${"
	}
	var parts []value
	for text != "" {
		var head, inner string
		head, text, _ = strings.Cut(text, open)
		inner, text, _ = strings.Cut(text, "}")
		parts = append(parts, c.quoted(head), join(values(newCodeParser(c.program, c.scanner.language, inner).list("(")), ""))
	}
	return concat(parts...)
}
