package facts

import (
	"slices"
	"strings"
)

// aliases are the second names that one call gives to variables and to commands.
type aliases struct {
	variables map[string]string // as declare -n makes them
	commands  map[string]value  // as alias and hash -p do
}

// refer makes name stand for the variable target.
func (a *aliases) refer(name, target string) {
	if a.variables == nil {
		a.variables = map[string]string{}
	}
	a.variables[name] = target
}

// referent returns the variable that a name stands for. Bash too gives up after eight links.
func (a *aliases) referent(name string) string {
	for range 8 {
		target, refers := a.variables[name]
		if !refers {
			break
		}
		name = target
	}
	return name
}

func (a *aliases) rename(name string, command value) {
	if a.commands == nil {
		a.commands = map[string]value{}
	}
	a.commands[name] = command
}

// runAlias follows the command that a name may stand for. A script's shell ignores aliases, so the caller runs the name too.
// An alias that is more than a program and its arguments was followed where it was made.
func (s *shell) runAlias(argv []value, stdin value) value {
	command, renamed := s.commands[at(argv, 0).text]
	if !renamed || strings.ContainsAny(command.text, ";|&<>") {
		return value{}
	}
	return s.run(slices.Concat(command.fields(), after(argv, 1)), stdin)
}

func alias(in *invocation) value {
	for _, arg := range in.argv {
		name, body, ok := strings.Cut(arg.text, "=")
		switch {
		case !ok:
		case in.snapshot != nil:
			in.snapshot.alias(name, body)
		default:
			in.later(arg.as(body))
			in.rename(name, arg.as(body))
		}
	}
	return value{}
}

func hash(in *invocation) value {
	a := parse(in.argv, "-p")
	if a.has("-p") {
		in.rename(a.operand(0).text, a.get("-p"))
	}
	return value{}
}
