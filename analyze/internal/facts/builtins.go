package facts

import (
	"cmp"
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

func builtins() table {
	return table{
		"echo":              echo,
		"printf":            printf,
		"cd pushd chdir":    changeFolder,
		"pwd":               func(in *invocation) value { return in.variable("PWD") },
		"read":              readInput,
		"mapfile readarray": readLines,
		"eval":              eval,
		"trap":              func(in *invocation) value { return in.script(at(in.argv, 0), model.POSIX, value{}) },
		"source .":          source,
		"alias":             alias,
		"hash":              hash,
		"unset":             unset,
		"set":               set,
		"printenv":          printenv,
		"mktemp":            mktemp,
		"dirname":           func(in *invocation) value { return at(in.argv, 0).as(path.Dir(at(in.argv, 0).text)) },
		"basename":          func(in *invocation) value { return at(in.argv, 0).as(path.Base(at(in.argv, 0).text)) },
		"realpath readlink": func(in *invocation) value { return parse(in.argv, "").operand(0) },
		"which":             func(in *invocation) value { return literal(at(in.argv, 0).text) },
		// These print nothing of the host's data, or nothing at all.
		"date uuidgen seq uname nproc expr wc lsb_release tput":                      func(*invocation) value { return opaque() },
		": true false test [ sleep exit return shift unalias wait chmod chown shopt": func(*invocation) value { return value{} },
	}
}

func eval(in *invocation) value {
	code := join(in.argv, " ")
	// What a program prints for eval is how tools set up a shell.
	if file, ok := code.origin(File); ok {
		in.feeds(value{code.text, []Origin{file}})
	}
	return in.script(code, model.POSIX, in.stdin)
}

func echo(in *invocation) value {
	args, escapes := in.argv, false
	for len(args) > 0 && among(args[0].text, "-n -e -E -ne -en") {
		escapes, args = escapes || strings.Contains(args[0].text, "e"), args[1:]
	}
	out := concat(join(args, " "), literal("\n"))
	if escapes {
		return unescaped(out.as(format(strings.ReplaceAll(out.text, "%", "%%"), nil)), out.text)
	}
	return out
}

func printf(in *invocation) value {
	a := parseUntil(in.argv, "-v", 0)
	given := join(a.operands, "")
	out := unescaped(given.as(format(a.operand(0).text, texts(after(a.operands, 1)))), given.text)
	if a.has("-v") {
		in.assign(a.get("-v").text, out)
		return value{}
	}
	return out
}

func changeFolder(in *invocation) value {
	switch dir := parse(in.argv, "").operand(0).text; dir {
	case "":
		in.dir = "~"
	case "-":
		in.dir, in.vars["OLDPWD"] = in.resolve(in.variable("OLDPWD").text), literal(in.dir)
	default:
		in.dir, in.vars["OLDPWD"] = in.resolve(dir), literal(in.dir)
	}
	if !in.within(len(in.dir) <= maxPath) {
		in.dir = Unknown
	}
	return value{}
}

func readInput(in *invocation) value {
	line := in.stdin.as(strings.TrimSpace(in.stdin.text))
	if line.empty() {
		line = opaque(Origin{Kind: Input})
	}
	in.assign("REPLY", line)
	for _, name := range parse(in.argv, "-p -t -n -N -d -u").operands {
		// zsh writes the prompt after the name.
		bare, _, _ := strings.Cut(name.text, "?")
		in.assign(bare, line)
	}
	return value{}
}

// readLines gives its input to the callback, if there is one.
func readLines(in *invocation) value {
	if callback := parse(in.argv, "-C").get("-C"); callback.text != "" {
		in.run(append(callback.fields(), in.stdin), value{})
	}
	return readInput(in)
}

func source(in *invocation) value {
	name := at(in.argv, 0).text
	if isInput(name) {
		return in.script(in.stdin, model.POSIX, value{})
	}
	in.read(name)
	out, followed := in.file(name, "source", after(in.argv, 1))
	if !followed {
		in.sourced++
	}
	return out
}

func unset(in *invocation) value {
	for _, name := range parse(in.argv, "").operands {
		in.export(name.text, value{})
	}
	return value{}
}

func set(in *invocation) value {
	if len(in.argv) == 0 {
		return in.environment()
	}
	if in.argv[0].text == "--" {
		in.args = in.argv[1:]
	}
	return value{}
}

func printenv(in *invocation) value {
	if name := parse(in.argv, "").operand(0).text; name != "" {
		return in.variable(name)
	}
	return in.environment()
}

// mktemp gives a name that says it is not known. The number only tells one from another.
func mktemp(in *invocation) value {
	a := parse(in.argv, "-p --suffix")
	dir := cmp.Or(a.get("-p --tmpdir").text, "/tmp")
	if template := a.operand(0).text; strings.Contains(template, "/") {
		dir = path.Dir(template)
	}
	name := in.resolve(dir + "/" + Unknown + "mktemp" + in.serial())
	if in.machine == "" {
		in.created[name] = true
	}
	return literal(name)
}
