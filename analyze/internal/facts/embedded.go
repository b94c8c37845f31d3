package facts

import (
	"regexp"
	"strings"
)

// The ways in which short programs in other languages hand a literal command to the shell.
var (
	shellInAwk = pattern(`(?:system\(|\| *)"((?:[^"\\]|\\.)*)"|"((?:[^"\\]|\\.)*)" *\| *getline`)
	shellInSed = pattern(`(?m)^[\d$]*e +(.+)`)
	// Perl, Ruby and PHP need no brackets round the arguments of a call, and have quotes that run a command.
	shellInOneLiner = pattern(`\b(?:system|exec|spawn) +(?:"((?:[^"\\]|\\.)*)"|'([^']*)')|\bexec\("((?:[^"\\]|\\.)*)"\)|` +
		"`([^`]*)`" + `|(?:\bqx|%x)[({]([^)}]*)`)
	shellInAppleScript = pattern(`(?:do (?:shell )?script |(?:doShellScript|\$\.system)\()"((?:[^"\\]|\\.)*)"`)
)

// followEmbedded follows the commands that one of those patterns finds in some code.
func (s *shell) followEmbedded(code value, commands *regexp.Regexp) {
	for _, match := range commands.FindAllStringSubmatch(code.text, maxLayers) {
		s.later(code.as(escapes.Replace(strings.Join(match[1:], ""))))
	}
}

// awkRunsInput matches a program that gives its input to the shell.
var awkRunsInput = pattern(`system\(\$0\)|\bprint(?: \$0)? *\| *"(?:/bin/)?(?:ba)?sh"`)

func awk(in *invocation) value {
	a := parse(in.argv, "-F -v -f")
	if a.has("-f") {
		return in.readAll(a.operands).as(Unknown)
	}
	script := a.operand(0)
	input := in.readAll(after(a.operands, 1))
	if strings.Contains(script.text, "system") || strings.Contains(script.text, "|") {
		in.followEmbedded(script, shellInAwk())
		if awkRunsInput().MatchString(script.text) {
			in.later(input)
		}
	}
	return input.as(Unknown)
}

func appleScript(in *invocation) value {
	a := parse(in.argv, "-e -l")
	code := join(a.all("-e"), "\n")
	if !a.has("-e") {
		code = in.readAll(a.operands)
		in.executes(in.program, code)
	}
	in.followEmbedded(code, shellInAppleScript())
	return in.output()
}
