package facts

import (
	"slices"
	"strings"
)

// launchers are the programs that do something of their own and also run a command that they are given.
func launchers() table {
	return table{
		"nsenter":                launches("-t --target -S -G", 0),
		"unshare":                launches("", 0),
		"chroot":                 launches("", 1),
		"systemd-run":            launches("-u --unit -p --property --on-calendar --on-active", 0),
		"sshpass":                launches("-p -f -d", 0),
		"arch":                   machineType,
		"setarch":                launches("", 1),
		"direnv":                 launchesAfter("exec", "", 1),
		"conda mamba micromamba": launchesAfter("run", "-n -p --name --prefix --cwd", 0),
		"mise op doppler infisical dotenv dotenvx aws-vault devbox": launchesAfterDashes,
		"nix-shell":  runsOption("--run --command"),
		"tmux":       tmux,
		"screen":     screen,
		"make gmake": makeTargets,
		"complete":   runsOption("-C"),
		"at batch":   func(in *invocation) value { return in.later(in.stdin) },
		"bind":       bindKey,
		"setpriv firejail fakeroot sandbox-exec daemonize eatmydata numactl prlimit": launches("-p -f -n", 0),
		"sg":                             func(in *invocation) value { return in.later(at(in.argv, len(in.argv)-1)) },
		"crontab":                        crontab,
		"pbcopy xclip xsel clip wl-copy": func(*invocation) value { return value{} },
	}
}

// launches describes a program whose command follows its options and some operands of its own.
func launches(valued string, own int) behaviour {
	return func(in *invocation) value {
		return in.run(after(parseUntil(in.argv, valued, own).operands, own), in.stdin)
	}
}

// launchesAfter describes a program that launches a command with one of its subcommands.
func launchesAfter(verb, valued string, own int) behaviour {
	launch := launches(valued, own)
	return func(in *invocation) value {
		if at(in.argv, 0).text != verb {
			return in.output()
		}
		in.argv = in.argv[1:]
		return launch(in)
	}
}

func launchesAfterDashes(in *invocation) value {
	i := slices.Index(texts(in.argv), "--")
	if i < 0 {
		return in.output()
	}
	return in.run(in.argv[i+1:], in.stdin).with(in.ownOutput())
}

// machineType describes arch, which on macOS also runs a command.
func machineType(in *invocation) value {
	return concat(in.run(parseUntil(in.argv, "-arch", 0).operands, in.stdin), opaque())
}

func runsOption(name string) behaviour {
	return func(in *invocation) value { return in.later(parse(in.argv, name).get(name)) }
}

// bindKey follows the command in bind -x '"KEY": COMMAND'.
func bindKey(in *invocation) value {
	binding := parse(in.argv, "-x").get("-x")
	_, command, _ := strings.Cut(binding.text, ":")
	return in.later(binding.as(strings.Trim(command, ` "`)))
}

func tmux(in *invocation) value {
	global := parseUntil(in.argv, "-L -S -f", 0)
	a := parseUntil(after(global.operands, 1), "-t -s -n -c -x -y -e -F", 0)
	if among(global.operand(0).text, "send-keys send new-session new new-window neww split-window run-shell") {
		typed := slices.DeleteFunc(a.operands, func(v value) bool { return among(v.text, "Enter C-m C-c Escape") })
		inner := *in.shell
		inner.dir = Unknown // the pane has a working folder of its own
		inner.later(join(typed, " "))
	}
	return in.output()
}

func screen(in *invocation) value {
	if i := slices.IndexFunc(in.argv, func(v value) bool { return v.text == "stuff" }); i >= 0 {
		return in.later(at(in.argv, i+1))
	}
	return in.run(parseUntil(in.argv, "-S -X -x -r -p", 0).operands, value{})
}

// makeTargets notes the variables that make is given, and passes on to what it runs.
func makeTargets(in *invocation) value {
	for _, arg := range in.argv {
		if name, text, ok := strings.Cut(arg.text, "="); ok {
			in.export(name, arg.as(text))
		}
	}
	if isInput(parse(in.argv, "-f --file").get("-f --file").text) {
		in.executes(in.program, in.stdin)
	}
	in.makeRecipes()
	return in.output()
}

// crontab follows the command of each line that it installs.
func crontab(in *invocation) value {
	a := parse(in.argv, "-u")
	if a.has("-l -r") {
		return in.output()
	}
	for _, line := range in.limited(in.readAll(a.operands).lines()) {
		timeFields := 5
		if strings.HasPrefix(line.text, "@") {
			timeFields = 1
		}
		if !strings.HasPrefix(line.text, "#") {
			in.later(join(after(line.fields(), timeFields), " "))
		}
	}
	return value{}
}
