package facts

import "strings"

// arguments are a program's arguments, sorted into options and operands.
type arguments struct {
	options  []option
	operands []value
}

type option struct {
	name  string // with its dashes
	value value
}

// parse follows getopt. Valued lists the options that take a value.
func parse(argv []value, valued string) arguments { return parseUntil(argv, valued, len(argv)) }

// parseUntil takes everything after the first count operands for operands too,
// as a program must that runs another.
func parseUntil(argv []value, valued string, count int) arguments {
	var a arguments
	for i := 0; i < len(argv); i++ {
		arg := argv[i]
		take := func(name, attached string) {
			v := arg.as(attached)
			if attached == "" && i+1 < len(argv) {
				i++
				v = argv[i]
			}
			a.options = append(a.options, option{name, v})
		}
		switch {
		case arg.text == "--":
			a.operands = append(a.operands, argv[i+1:]...)
			return a
		case len(arg.text) < 2 || arg.text[0] != '-':
			if len(a.operands) >= count {
				a.operands = append(a.operands, argv[i:]...)
				return a
			}
			a.operands = append(a.operands, arg)
		case among(arg.text, valued):
			take(arg.text, "")
		case arg.text[1] == '-':
			name, text, _ := strings.Cut(arg.text, "=")
			a.options = append(a.options, option{name, arg.as(text)})
		default:
			for j := 1; j < min(len(arg.text), 32); j++ {
				name := "-" + arg.text[j:j+1]
				if among(name, valued) {
					take(name, arg.text[j+1:])
					break
				}
				a.options = append(a.options, option{name: name})
			}
		}
	}
	return a
}

// switches are the parameters of cmdlets that take no value.
const switches = "-recurse -r -rec -rf -fr -force -f -fo -raw -append -usebasicparsing -useb -whatif -nonewline -passthru -wait " +
	"-file -directory -hidden -asbytestream -skipcertificatecheck -nonewwindow -verbose -simplematch -casesensitive -compress"

// parseCmdlet follows PowerShell, and takes cmd's /x for an option too.
func parseCmdlet(argv []value) arguments {
	var a arguments
	for i := 0; i < len(argv); i++ {
		text := argv[i].text
		name, attached, colon := strings.Cut(strings.ToLower(text), ":")
		switch {
		case len(name) == 2 && name[0] == '/' && isLetter(name[1]), strings.EqualFold(text, "/s/q"), strings.EqualFold(text, "/q/s"):
			a.options = append(a.options, option{name: strings.NewReplacer("/s/q", "/s", "/q/s", "/s").Replace(name)})
		case len(name) < 2 || name[0] != '-':
			a.operands = append(a.operands, argv[i])
		case colon && among(attached, "$false 0"): // a switch that is turned off
		case colon || among(name, switches) || i+1 == len(argv):
			a.options = append(a.options, option{name, argv[i].as(attached)})
		default:
			i++
			a.options = append(a.options, option{name, argv[i]})
		}
	}
	return a
}

// all returns the values of the options with any of the names.
func (a arguments) all(names string) []value {
	var values []value
	for _, o := range a.options {
		if among(o.name, names) {
			values = append(values, o.value)
		}
	}
	return values
}

func (a arguments) has(names string) bool { return len(a.all(names)) > 0 }

// get returns the value of the last option with any of the names.
func (a arguments) get(names string) value {
	if values := a.all(names); len(values) > 0 {
		return values[len(values)-1]
	}
	return value{}
}

// operand returns the operand at index i, or an empty value.
func (a arguments) operand(i int) value { return at(a.operands, i) }

// take returns a cmdlet's parameter, given by name or else as the next operand.
func (a *arguments) take(names string) value {
	if a.has(names) {
		return a.get(names)
	}
	v := a.operand(0)
	a.operands = after(a.operands, 1)
	return v
}

func at[T any](list []T, i int) T {
	if i < 0 || i >= len(list) {
		var zero T
		return zero
	}
	return list[i]
}

func after[T any](list []T, count int) []T { return list[min(count, len(list)):] }
