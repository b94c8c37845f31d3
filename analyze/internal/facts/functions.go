package facts

import "slices"

// A passing is where the data comes from that a program's own functions are given, and that they return.
// It goes by their names, and keeps only files and the environment: the rest would taint every helper.
type passing struct {
	arguments map[string][]value
	results   map[string]value // has every function that the program defines
}

func localOrigins(v value) value {
	return opaque(slices.DeleteFunc(slices.Clone(v.from), func(o Origin) bool { return o.Kind != Environment && (o.Kind != File || !Anchored(o.Name)) })...)
}

func (p *passing) noteResult(function string, result value) {
	if function != "" {
		p.results[function] = p.results[function].with(localOrigins(result).from...)
	}
}

// call notes the arguments of a function, and reports whether the program defines it.
func (p *passing) call(function string, args []object) (result value, isOwn bool) {
	const most = 16
	given := p.arguments[function]
	for i, arg := range args[:min(len(args), most)] {
		if arg.key != "" || len(arg.from) == 0 {
			continue
		}
		for len(given) <= i {
			given = append(given, opaque())
		}
		given[i] = given[i].with(localOrigins(arg.value).from...)
		p.arguments[function] = given
	}
	result, isOwn = p.results[function]
	return result, isOwn
}

// definition reads the head of a named function, if one starts here, and gives its parameters what its callers pass.
func (c *codeParser) definition() bool {
	if c.token.kind != nameToken || c.token.text != "def" && c.token.text != "function" || c.ahead.kind != nameToken {
		return false
	}
	c.advance()
	c.function = c.advance().text
	c.passed.noteResult(c.function, value{})
	if !c.token.is("(") {
		return true
	}
	given, position, depth := c.passed.arguments[c.function], 0, 0
	for previous := (token{}); c.token.kind != endToken && c.spend(0); {
		t := c.token
		switch {
		case t.is("([{"):
			depth++
		case t.is(")]}"):
			depth--
		case depth == 1 && t.kind == nameToken && previous.is("(,") && t.text != "self" && t.text != "cls":
			if from := at(given, position).from; len(from) > 0 {
				c.names[t.text] = object{value: c.lookUp(t.text).with(from...)}
			}
			position++
		case t.is("=") && depth == 1: // a default is code like any other
			c.advance()
			c.expression("(")
			continue
		}
		if c.advance(); !t.is("\n") {
			previous = t
		}
		if depth == 0 {
			break
		}
	}
	return true
}
