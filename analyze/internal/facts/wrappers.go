package facts

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// wrapperOptions lists the programs that only run another, with their options
// that take a value. They are not among Facts.Commands.
var wrapperOptions = sync.OnceValue(func() map[string]string {
	return index(map[string]string{
		"gosu su-exec":                   "",
		"xvfb-run xcrun rlwrap cpulimit": "-n -s -l --sdk -sdk",
		"sudo doas run0 gsudo":           "-u -g -p -C -D -R -T -U --user --group",
		"env":                            "-u -C -S --unset --chdir",
		"timeout gtimeout":               "-s -k --signal --kill-after",
		"pkexec":                         "--user",
		"taskset chrt":                   "",
		"nice ionice":                    "-n -c -p",
		"stdbuf":                         "-i -o -e",
		"exec":                           "-a",
		"watch":                          "-n --interval",
		"flock":                          "-w -E",
		"xargs parallel":                 "-I -n -P -L -d -s -E -a -J -j",
		"strace ltrace":                  "-o -e -s -p",
		"wsl":                            "-d -u --distribution --user",
		"npx bunx pnpx":                  "-p --package -c --call",
		"nohup setsid time command builtin busybox caffeinate unbuffer chronic noglob nocorrect proxychains torsocks " +
			"toybox proxychains4 valgrind dbus-run-session nocache " +
			"then do else elif if while until ! call start": "",
	})
})

func wrappers() table {
	t := table{"su runuser": switchUser, "script": recordTerminal, "uv poetry pipenv pdm bundle pnpm npm yarn": runInProject}
	for name := range wrapperOptions() {
		t[name] = unwrap
	}
	return t
}

func unwrap(in *invocation) value {
	a := parseUntil(in.argv, wrapperOptions()[in.program], 0)
	argv := a.operands
	for len(argv) > 0 {
		name, text, ok := strings.Cut(argv[0].text, "=")
		if !ok || strings.ContainsAny(name, "/ ") {
			break
		}
		in.assign(name, argv[0].as(text))
		in.facts.SignIns = union(in.facts.SignIns, argv[0].from)
		argv = argv[1:]
	}
	switch in.program {
	case "env":
		if argv = append(a.get("-S").fields(), argv...); len(argv) == 0 {
			return in.environment()
		}
	case "command":
		if a.has("-v -V") {
			return literal(at(argv, 0).text)
		}
	case "exec":
		if a.has("-a") {
			in.record(in.program) // the process takes another name
		}
	case "gosu", "su-exec":
		argv = after(argv, 1)
	case "sudo", "doas", "pkexec", "run0":
		if len(argv) == 0 && a.has("-s -i") && !in.stdin.empty() {
			return in.later(in.stdin)
		}
		if program := programName(at(argv, 0).text); len(argv) == 0 || len(argv) == 1 && among(program, "sh bash zsh") && in.stdin.empty() {
			in.record(in.program) // it opens a shell as another user, or asks what is allowed
		}
	case "timeout", "gtimeout", "flock", "taskset", "chrt":
		if argv = after(argv, 1); at(argv, 0).text == "-c" {
			return in.script(at(argv, 1), model.POSIX, in.stdin)
		}
	case "watch":
		return in.script(join(argv, " "), model.POSIX, in.stdin)
	case "xargs", "parallel":
		if a.has("-a") {
			in.stdin = in.read(a.get("-a").text)
		}
		if i := slices.Index(texts(argv), ":::"); i >= 0 {
			argv, in.stdin = argv[:i], join(argv[i+1:], "\n")
		}
		if in.program == "parallel" && len(argv) == 1 {
			argv = []value{literal("sh"), literal("-c"), argv[0]} // it gives its command to a shell
		}
		return xargs(in, argv, cmp.Or(a.get("-I -J").text, "{}"))
	case "strace", "ltrace":
		if a.has("-p") {
			in.record(in.program)
		}
		in.write(in.program, a.get("-o").text, in.filter(), true)
	case "npx", "bunx", "pnpx":
		if a.has("-c --call") {
			return in.later(a.get("-c --call"))
		}
		if name := at(argv, 0); isURL(name.text) {
			in.executes(in.program, in.request(outgoing{program: in.program, address: name}))
		} else if len(argv) > 0 {
			// The package's name, without its version, is usually the program's.
			bare := name.text[strings.LastIndexByte(name.text, '/')+1:]
			bare, _, _ = strings.Cut(bare, "@")
			argv = append([]value{literal(bare)}, argv[1:]...)
		}
	case "wsl":
		inner := *in.shell
		inner.dialect = model.POSIX
		return inner.run(argv, in.stdin)
	}
	return in.run(argv, in.stdin)
}

func xargs(in *invocation, argv []value, mark string) value {
	if len(argv) == 0 {
		return in.stdin
	}
	items := in.limited(in.stdin.lines())
	if !slices.ContainsFunc(argv, func(v value) bool { return strings.Contains(v.text, mark) }) {
		return in.run(slices.Concat(argv, items), value{})
	}
	var outputs []value
	for _, item := range items {
		if !in.affordable() {
			break
		}
		outputs = append(outputs, in.run(substitute(argv, mark, item), value{}))
	}
	return concat(outputs...)
}

func substitute(argv []value, mark string, item value) []value {
	out := slices.Clone(argv)
	for i, arg := range out {
		if strings.Contains(arg.text, mark) {
			out[i] = arg.as(strings.Replace(arg.text, mark, item.text, 8)).with(item.from...)
		}
	}
	return out
}

func switchUser(in *invocation) value {
	a := parse(in.argv, "-c --command -s -u")
	switch {
	case a.has("-c --command"):
		return in.script(a.get("-c --command"), model.POSIX, in.stdin)
	case a.has("-u"):
		return in.run(a.operands, in.stdin)
	}
	return in.later(in.stdin)
}

func recordTerminal(in *invocation) value {
	a := parseUntil(in.argv, "-c --command -t", 1)
	in.write(in.program, a.operand(0).text, in.filter(), true)
	if a.has("-c --command") {
		return in.script(a.get("-c --command"), model.POSIX, in.stdin)
	}
	return in.run(after(a.operands, 1), in.stdin)
}

// runInProject handles "uv run", "npm exec" and their like.
func runInProject(in *invocation) value {
	verb := at(in.argv, 0).text
	if verb != "exec" && verb != "dlx" && (verb != "run" || among(in.program, "npm pnpm yarn")) {
		if among(in.program, "npm pnpm yarn") {
			in.packageScripts()
		}
		return in.output()
	}
	argv := parseUntil(in.argv[1:], "--with --python -p --project --directory --package --extra --group --env-file", 0).operands
	if name := at(argv, 0).text; strings.HasSuffix(name, ".py") || isURL(name) {
		argv = append([]value{literal("python")}, argv...)
	}
	return in.run(argv, in.stdin)
}
