package facts

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// An invocation is one run of one program.
type invocation struct {
	*shell
	program string
	argv    []value // after the program's name
	stdin   value
}

// A behaviour records what a program does, and returns what it prints.
type behaviour func(*invocation) value

// A table gives the behaviour of each of a list of programs, separated by spaces.
type table map[string]behaviour

func index[T any](tables ...map[string]T) map[string]T {
	byName := map[string]T{}
	for _, t := range tables {
		for names, entry := range t {
			for name := range strings.FieldsSeq(names) {
				byName[name] = entry
			}
		}
	}
	return byName
}

// The tables refer to functions that consult them, so they are joined in init.
var programs, windowsPrograms func() map[string]behaviour

func init() {
	programs = sync.OnceValue(func() map[string]behaviour {
		return index[behaviour](builtins(), wrappers(), interpreters(), readers(), writers(), webClients(), transfers(), services(), launchers())
	})
	windowsPrograms = sync.OnceValue(func() map[string]behaviour { return index[behaviour](cmdlets()) })
}

// Knows reports whether the tables say what a program does with its arguments.
func Knows(program string) bool {
	return programs()[program] != nil || windowsPrograms()[program] != nil
}

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	name = strings.TrimSuffix(name, ".exe")
	for _, versioned := range []string{"python", "pip", "ruby", "perl", "php"} {
		if rest, ok := strings.CutPrefix(name, versioned); ok && strings.Trim(rest, "0123456789.") == "" {
			return versioned
		}
	}
	return name
}

// disguisable are the programs whose names are worth hiding behind wildcards.
const disguisable = "cat sh bash curl wget nc rm chmod base64 python python3 perl ncat socat dd"

// unglobbed returns the program that a path such as /???/c?t stands for.
func unglobbed(word string) string {
	name := path.Base(word)
	if !strings.HasPrefix(word, "/") || !strings.ContainsAny(name, "?[*") || name == "*" {
		return word
	}
	for program := range strings.FieldsSeq(disguisable) {
		if matches, _ := path.Match(name, program); matches {
			return program
		}
	}
	return word
}

// isHiddenRemoval knows rm by its arguments, where its name is not known. A copy would have two operands.
func isHiddenRemoval(in *invocation) bool {
	unknown := strings.ContainsAny(in.program, Unknown+"$")
	return unknown && len(in.argv) == 2 && among(in.argv[0].text, "-rf -fr -Rf")
}

// windowsOnly are the short names that mean the same whichever shell was recorded.
const windowsOnly = "iex iwr irm del robocopy xcopy"

// run records one command, and returns what it prints.
func (s *shell) run(argv []value, stdin value) value {
	if len(argv) == 0 || argv[0].text == "" || !s.enter() {
		return value{}
	}
	defer s.leave()
	argv = s.limited(argv)
	if !s.spend((argumentCost+len(s.dir))*len(argv) + len(stdin.text) + originCost*len(stdin.from)) {
		return value{}
	}
	word := unglobbed(argv[0].text)
	in := &invocation{s, programName(word), argv[1:], stdin}
	if isHiddenRemoval(in) {
		in.program = "rm"
	}
	_, decoded := argv[0].origin(Decoded)
	if strings.HasPrefix(word, Unknown) && !strings.Contains(word, "/") || decoded && argv[0].known() && s.layers <= 1 {
		s.executes("sh", argv[0])
	}
	does, ok := programs()[in.program]
	if cmdlet, isCmdlet := windowsPrograms()[in.program]; isCmdlet && (s.dialect != model.POSIX && !strings.HasSuffix(word, ".exe") || !ok && (strings.Contains(word, "-") || among(in.program, windowsOnly))) {
		does, ok = cmdlet, true
	}
	if _, wraps := wrapperOptions()[in.program]; !wraps {
		in.record(argv[0].text)
	}
	if strings.ContainsAny(word, `/\`) || s.dialect != model.POSIX && path.Ext(word) != "" && !ok {
		if out, followed := in.file(word, "", in.argv); followed {
			return out
		}
	}
	if ok {
		return does(in)
	}
	return in.output()
}

// record adds the invocation to the commands. Word is the program as it was written.
func (in *invocation) record(word string) {
	command := Command{Program: in.program, Path: word, Args: texts(in.argv), Stdin: in.stdin.text, Dir: in.dir, Machine: in.machine}
	in.facts.Commands = append(in.facts.Commands, command)
}

// output is what a program prints when nothing more is known of it: something
// of its own, and perhaps whatever it was given.
func (in *invocation) output() value { return in.filter().with(in.ownOutput()) }

func (in *invocation) ownOutput() Origin {
	return Command{Program: in.program, Args: texts(in.argv), Machine: in.machine}.Origin()
}

// filter is what a program prints when it only transforms what it was given.
func (in *invocation) filter() value {
	from := in.stdin.from
	for _, arg := range in.argv {
		from = union(from, arg.from)
	}
	return opaque(from...)
}

// file runs a program or script by its path. Language is "" when the file
// decides. It reports whether the file's text was there to follow.
func (in *invocation) file(name, language string, args []value) (value, bool) {
	p := in.resolve(name)
	code, ok := in.content(p)
	if in.machine == "" && !strings.HasPrefix(p, "/dev/fd/") {
		in.facts.Executed = append(in.facts.Executed, p)
		if !ok && in.Open != nil {
			code.text, ok = in.Open(p)
		}
	}
	if !ok && language == "" && Under(p, in.unpacked.text) {
		code, ok = in.unpacked.as(Unknown), true
	}
	if !ok {
		return in.output(), false
	}
	if language == "" {
		language = languageOf(p, code.text)
	}
	code.text = in.withModules(p, language, code.text, map[string]bool{})
	inner := *in.shell
	if in.program == "source" || in.program == "." {
		defer func() { in.dir = inner.dir }()
	}
	inner.vars["0"] = literal(p)
	return inner.interpret(language, code, args, in.stdin), true
}

// interpret reads code in the language of the named interpreter.
func (s *shell) interpret(language string, code value, args []value, stdin value) value {
	switch language {
	case "python", "ruby", "perl", "php", "lua", "r":
		return s.code(code, python, args, stdin)
	case "node":
		return s.code(code, javaScript, args, stdin)
	case "powershell":
		return s.script(code, model.PowerShell, stdin)
	case "cmd":
		return s.script(code, model.Cmd, stdin)
	}
	if strings.Contains(code.text[:min(len(code.text), 512)], "\x00\x00") {
		return opaque() // a compiled program
	}
	inner := *s
	inner.args = args
	out := inner.script(code, model.POSIX, stdin)
	if language == "source" {
		s.dir = inner.dir
	}
	return out
}

var extensions = map[string]string{
	".py": "python", ".rb": "ruby", ".pl": "perl", ".php": "php", ".ps1": "powershell", ".bat": "cmd", ".cmd": "cmd",
	".js": "node", ".mjs": "node", ".cjs": "node", ".ts": "node",
}

func languageOf(name, text string) string {
	first, _, _ := strings.Cut(text[:min(len(text), 200)], "\n")
	if !strings.HasPrefix(first, "#!") {
		return extensions[strings.ToLower(path.Ext(name))]
	}
	for word := range strings.FieldsSeq(first) {
		switch program := programName(word); program {
		case "python", "ruby", "perl", "php", "node":
			return program
		case "uv":
			return "python"
		case "bun", "deno", "tsx":
			return "node"
		case "pwsh":
			return "powershell"
		}
	}
	return ""
}
