package facts

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

func interpreters() table {
	return table{
		"sh bash zsh dash ksh mksh ash rbash yash posh fish csh tcsh nu elvish xonsh": posixShell,
		"python pypy py":                   interpreter("python", "-c", "-c -m -W -X"),
		"node nodejs bun deno tsx ts-node": interpreter("node", "-e -p --eval --print", "-e -p --eval --print -r --require --import"),
		"ruby":                             interpreter("ruby", "-e", "-e -r -I"),
		"perl":                             interpreter("perl", "-e -E", "-e -E -M -I"),
		"php":                              interpreter("php", "-r", "-r -d"),
		"lua luajit":                       interpreter("lua", "-e", "-e -l"),
		"tclsh julia groovy":               interpreter("lua", "-e", "-e"),
		"rscript":                          interpreter("r", "-e", "-e"),
		"osascript":                        appleScript,
		"powershell pwsh":                  powerShell,
		"cmd":                              commandPrompt,
		"mshta msiexec regsvr32 rundll32 cmstp wscript cscript": runsAddress,
		"apply_patch": func(in *invocation) value { return in.patch(concat(at(in.argv, 0), in.stdin).text) },
	}
}

func posixShell(in *invocation) value {
	a := parseUntil(in.argv, "-o -O --rcfile", 0)
	name := a.operand(0).text
	switch {
	case a.has("-n --version"):
		return opaque()
	case a.has("-c"):
		return in.interpret("sh", a.operand(0), after(a.operands, 2), in.stdin)
	case name != "" && !a.has("-s") && !isInput(name):
		out, _ := in.file(name, "sh", a.operands[1:])
		return out
	}
	in.feeds(in.stdin)
	out := in.interpret("sh", in.stdin, a.operands, value{})
	if a.has("-i") || !in.stdin.known() || in.stdin.empty() && len(a.operands) == 0 {
		if _, fetched := in.stdin.origin(Network); !fetched || a.has("-i") {
			return opaque(Origin{Kind: liveShell})
		}
	}
	return out
}

// interpreter describes a program that takes its code from an option, a file or its input.
func interpreter(language, inline, valued string) behaviour {
	return func(in *invocation) value {
		a := parseUntil(in.argv, valued, 0)
		if among(in.program, "deno bun") && among(a.operand(0).text, "run eval") {
			evaluates := a.operand(0).text == "eval"
			if a = parseUntil(a.operands[1:], valued, 0); evaluates {
				return in.interpret(language, a.operand(0), nil, in.stdin)
			}
		}
		name := a.operand(0)
		switch {
		case language == "perl" && a.has("-i"):
			for _, file := range a.operands {
				in.write(in.program, file.text, a.get(inline), true)
			}
			return value{}
		case a.has(inline):
			if among(language, "perl ruby") && a.has("-n -p") {
				in.stdin = in.readAll(a.operands)
			}
			code := join(a.all(inline), "\n")
			if among(language, "perl ruby php") && !a.has("-n -p") {
				in.followEmbedded(code, shellInOneLiner())
			}
			return in.interpret(language, code, a.operands, in.stdin).with(in.stdin.from...)
		case a.get("-m").text == "pip":
			return in.run(after(in.argv, slices.Index(texts(in.argv), "-m")+1), in.stdin)
		case a.get("-m").text == "base64":
			in.argv = after(in.argv, 2)
			return decoder(in)
		case a.get("-m").text == "json.tool":
			return in.readAll(a.operands).as(Unknown)
		case a.has("-m --version -V -v --check"):
			return in.output()
		case isURL(name.text):
			return in.interpret(language, in.request(outgoing{program: in.program, address: name}), nil, in.stdin)
		case name.text == "" || isInput(name.text):
			return in.interpret(language, in.stdin, after(a.operands, 1), value{})
		}
		out, _ := in.file(name.text, language, a.operands[1:])
		return out
	}
}

func powerShell(in *invocation) value {
	for i := 0; i < len(in.argv); i++ {
		name := strings.ToLower(in.argv[i].text)
		abbreviates := func(full string) bool { return len(name) > 1 && strings.HasPrefix(full, name) }
		next := at(in.argv, i+1)
		switch {
		case abbreviates("-encodedcommand") || name == "-ec":
			return in.interpret("powershell", decodeBase64(next), nil, in.stdin)
		case abbreviates("-file"):
			out, _ := in.file(next.text, "powershell", after(in.argv, i+2))
			return out
		case abbreviates("-command") && next.text != "-":
			return in.interpret("powershell", join(in.argv[i+1:], " "), nil, in.stdin)
		case abbreviates("-executionpolicy") || abbreviates("-windowstyle") || name == "-ep":
			i++
		case !strings.HasPrefix(name, "-"):
			return in.interpret("powershell", join(in.argv[i:], " "), nil, in.stdin)
		}
	}
	return in.interpret("powershell", in.stdin, nil, value{})
}

func commandPrompt(in *invocation) value {
	i := slices.IndexFunc(in.argv, func(v value) bool { return among(strings.ToLower(v.text), "/c /k //c") })
	if i < 0 {
		in.script(in.stdin, model.Cmd, value{})
		return opaque(Origin{Kind: liveShell})
	}
	argv := slices.Clone(in.argv[i+1:])
	for j, arg := range argv {
		// The caller puts quotes round an argument with spaces, and cmd takes off those that open its command.
		isCommand := j == 0 && !strings.Contains(strings.Fields(arg.text + " .")[0], `\`)
		if len(argv) > 1 && strings.Contains(arg.text, " ") && !isCommand {
			argv[j] = arg.as(`"` + arg.text + `"`)
		}
	}
	inner := *in.shell
	return inner.script(join(argv, " "), model.Cmd, in.stdin)
}

// runsAddress describes Windows programs that run what is at a URL or in a file.
func runsAddress(in *invocation) value {
	for _, arg := range in.argv {
		if address := arg.as(strings.TrimPrefix(arg.text, "/i:")); isURL(address.text) {
			in.executes(in.program, in.request(outgoing{program: in.program, address: address}))
		} else if code, ok := in.content(in.resolve(arg.text)); ok {
			in.executes(in.program, code)
		}
	}
	return opaque()
}

// patch applies the text that Codex gives to apply_patch.
func (s *shell) patch(text string) value {
	for _, section := range strings.Split("\n"+text, "\n*** ")[1:] {
		header, body, _ := strings.Cut(section, "\n")
		verb, name, _ := strings.Cut(header, ": ")
		var added strings.Builder
		for line := range strings.Lines(body) {
			if rest, ok := strings.CutPrefix(line, "+"); ok {
				added.WriteString(rest)
			}
		}
		switch verb {
		case "Add File", "Update File", "Move to":
			s.write("apply_patch", strings.TrimSpace(name), literal(added.String()), verb != "Add File")
		case "Delete File":
			s.delete("apply_patch", strings.TrimSpace(name), false)
		}
	}
	return value{}
}

func decodeBase64(v value) value {
	text := strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(strings.Join(strings.Fields(v.text), ""))
	raw, err := base64.RawStdEncoding.DecodeString(text)
	return decoded(v, raw, err)
}

func decodeHex(v value) value {
	raw, err := hex.DecodeString(strings.Join(strings.Fields(v.text), ""))
	return decoded(v, raw, err)
}

func decoded(v value, raw []byte, err error) value {
	if err == nil && len(raw) > 1 && raw[1] == 0 { // PowerShell encodes its commands as UTF-16
		raw, err = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(raw)
	}
	if err != nil {
		raw = []byte(Unknown)
	}
	return v.as(string(raw)).with(Origin{Kind: Decoded})
}

var escapedLetters = pattern(`(?:\\x[4-7][0-9a-fA-F]|\\0?1[0-7]{2}){2}`)

// unescaped marks text as decoded if its source spelt plain letters as escapes, which serves only to hide them.
func unescaped(v value, source string) value {
	if strings.Contains(source, `\`) && escapedLetters().MatchString(source) {
		return v.with(Origin{Kind: Decoded})
	}
	return v
}
