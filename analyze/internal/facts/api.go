package facts

import (
	"cmp"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// An apiCall is a call of a function or method in Python, JavaScript or .NET.
type apiCall struct {
	*program
	qualifier string // the name before the dot
	name      string
	receiver  object
	args      []object
}

// An api records what a function does. It returns false when, by its qualifier
// or arguments, the call is of some other function with that name.
type api func(*apiCall) (object, bool)

// The table refers to functions that consult it, so it is made in init.
var apis func() map[string]api

func init() {
	apis = sync.OnceValue(func() map[string]api { return index(fileAPIs(), processAPIs(), networkAPIs(), textAPIs()) })
}

func (c *apiCall) evaluate() object {
	c.name = strings.ToLower(c.name)
	if does, ok := apis()[c.name]; ok {
		if out, ok := does(c); ok {
			return out
		}
	}
	return object{value: opaque(c.everything().from...)}
}

func (c *apiCall) arg(i int) value { return at(c.args, i).value }

func (c *apiCall) everything() value { return join(append(values(c.args), c.receiver.value), "\n") }

func (c *apiCall) on(qualifiers string) bool {
	return among(strings.ToLower(c.qualifier[strings.LastIndexByte(c.qualifier, '.')+1:]), qualifiers)
}

// gives adapts a function that always applies.
func gives(f func(*apiCall) value) api {
	return func(c *apiCall) (object, bool) { return object{value: f(c)}, true }
}

// does adapts a function that always applies and returns nothing.
func does(f func(*apiCall)) api {
	return func(c *apiCall) (object, bool) { f(c); return object{}, true }
}

// only limits an api to calls on one of the qualifiers.
func only(qualifiers string, a api) api {
	return func(c *apiCall) (object, bool) {
		if !c.on(qualifiers) {
			return object{}, false
		}
		return a(c)
	}
}

func fileAPIs() map[string]api {
	return map[string]api{
		"open": openFile,
		"readfile readfilesync createreadstream readalltext readallbytes readalllines readtextfile file_get_contents": gives(func(c *apiCall) value {
			switch name := c.arg(0); {
			case name.text == "0" || name.text == "/dev/stdin":
				return c.stdin
			case isURL(name.text):
				return c.fetch(outgoing{address: name})
			default:
				return c.read(name.text)
			}
		}),
		"require": func(c *apiCall) (object, bool) {
			if !strings.HasSuffix(c.arg(0).text, ".json") {
				return object{}, false
			}
			return object{value: c.read(c.arg(0).text)}, true
		},
		"read_text read_bytes": gives(func(c *apiCall) value { return c.read(c.receiver.text) }),
		"read readlines": gives(func(c *apiCall) value {
			if c.on("file io") || Anchored(c.arg(0).text) {
				return c.read(c.arg(0).text)
			}
			return c.receiver.value
		}),
		"writefile writefilesync writealltext writeallbytes writealllines writetextfile appendfile appendfilesync appendalltext": does(func(c *apiCall) {
			c.write(c.program.name, c.arg(0).text, c.arg(1), strings.HasPrefix(c.name, "append"))
		}),
		"write_text write_bytes": does(func(c *apiCall) { c.write(c.program.name, c.receiver.text, c.arg(0), false) }),
		"createwritestream":      func(c *apiCall) (object, bool) { return object{writeTo: c.arg(0).text}, true },
		"dump":                   does(func(c *apiCall) { c.write(c.program.name, at(c.args, 1).writeTo, c.arg(0), true) }),
		"copy copy2 copyfile copytree copyfilesync cpsync move rename renamesync": only("shutil os fs file promises", does(func(c *apiCall) {
			c.copy(c.program.name, []value{c.arg(0)}, c.arg(1).text, among(c.name, "move rename renamesync"))
		})),
		"rmtree rm_rf rm_r remove_tree remove_dir rimraf": does(func(c *apiCall) { c.delete(c.program.name, c.arg(0).text, true) }),
		"remove unlink unlinksync rm rmsync rmdirsync": func(c *apiCall) (object, bool) {
			_, recursive := field(c.args, "recursive")
			switch {
			case c.name == "unlink" && len(c.args) == 0:
				c.delete(c.program.name, c.receiver.text, false)
			case c.name != "remove" || c.on("os deno"):
				c.delete(c.program.name, c.arg(0).text, recursive)
			}
			return object{}, true
		},
	}
}

func openFile(c *apiCall) (object, bool) {
	name, mode := c.arg(0), c.arg(1).text
	if last := at(c.args, len(c.args)-1).text; len(c.args) > 1 && len(last) > 1 && last[0] == '<' { // as Perl has it
		return object{value: c.read(strings.Replace(strings.TrimSpace(last[1:]), "$ENV{HOME}", "~", 1))}, true
	}
	if c.on("tcpsocket") {
		return connect(c)
	}
	if isURL(name.text) && !c.on("webbrowser window") {
		return object{value: c.fetch(outgoing{address: name})}, true
	}
	if c.receiver.known() && c.receiver.text != "" { // Path(...).open(mode)
		name, mode = c.receiver.value, c.arg(0).text
	}
	if keyword, ok := field(c.args, "mode"); ok {
		mode = keyword.text
	}
	if len(mode) > 3 || !strings.ContainsAny(mode, "wax") {
		return object{value: c.read(name.text)}, true
	}
	if !strings.Contains(mode, "a") {
		c.write(c.program.name, name.text, value{}, false)
	}
	return object{value: opaque(), writeTo: name.text}, true
}

func processAPIs() map[string]api {
	return map[string]api{
		"system popen check_output check_call getoutput execsync execfile execfilesync spawn spawnsync shell_exec passthru execv execvp": spawn,
		"execl execlp":                     does(func(c *apiCall) { c.run(append([]value{c.arg(0)}, after(values(c.args), 2)...), value{}) }),
		"run call start":                   only("subprocess sp process", spawn),
		"exec_command shell_command shell": only("tools", spawn),
		"write_stdin":                      only("tools", spawn),
		"apply_patch":                      gives(func(c *apiCall) value { return c.patch(c.arg(0).text) }),
		"exec": func(c *apiCall) (object, bool) {
			if text := c.arg(0).text; c.program.name == python.name && !strings.HasPrefix(text, "/bin/") {
				return evaluate(c)
			}
			if !c.on("child_process cp childprocess") && c.qualifier != "" {
				return object{}, false // a regular expression's
			}
			return spawn(c)
		},
		"eval function runinthiscontext runinnewcontext": evaluate,
		"create": only("scriptblock", gives(func(c *apiCall) value { return c.script(c.arg(0), model.PowerShell, value{}) })),
		"execute executescript query": func(c *apiCall) (object, bool) {
			if c.on("os") { // as Lua has it
				return spawn(c)
			}
			c.sql(c.program.name, c.arg(0).text)
			return object{value: opaque(c.everything().from...)}, true
		},
		"walk rglob": does(func(c *apiCall) { c.listed(cmp.Or(strings.Trim(c.receiver.text, Unknown), c.arg(0).text)) }),
		"dup2":       does(func(c *apiCall) { c.startsShell = true }),
	}
}

func evaluate(c *apiCall) (object, bool) {
	code := c.arg(0)
	if c.name == "function" && len(code.from) == 0 {
		return object{}, false
	}
	c.evaluates = c.evaluates || code.text == Unknown && len(code.from) == 0
	return object{value: c.interpret(c.program.name, code, nil, value{})}, true
}

func spawn(c *apiCall) (object, bool) {
	command, inner := at(c.args, 0), *c.shell
	if named, ok := field(c.args, "cmd command chars args"); ok {
		command = named
	}
	if dir, ok := field(c.args, "workdir cwd"); ok && dir.known() {
		inner.dir = inner.resolve(dir.text)
	}
	stdin, _ := field(c.args, "input stdin")
	argv := values(command.items)
	if second := at(c.args, 1); len(argv) == 0 && len(second.items) > 0 && second.key == "" && second.items[0].key == "" {
		argv = append([]value{command.value}, values(second.items)...)
	}
	var out value
	if len(argv) > 0 {
		out = inner.run(argv, stdin.value)
	} else {
		out = inner.script(command.value, inner.dialectOf(command.text, model.POSIX), stdin.value)
	}
	_, live := out.origin(liveShell)
	c.startsShell = c.startsShell || live || strings.HasPrefix(command.text, "/bin/sh -i") || strings.HasPrefix(command.text, "/bin/bash -i")
	c.printed = append(c.printed, out)
	return object{value: out}, true
}

func textAPIs() map[string]api {
	first := gives(func(c *apiCall) value { return c.arg(0) })
	return map[string]api{
		"str string getstring getbytes abspath expand_path realpath normalize expandenvironmentvariables": first,
		"strip rstrip trim tostring decode encode absolute as_posix":                                      gives(func(c *apiCall) value { return c.receiver.value }),
		"expanduser": gives(func(c *apiCall) value {
			if len(c.args) == 0 {
				return c.receiver.value
			}
			return c.arg(0)
		}),
		"expandvars":   gives(func(c *apiCall) value { return (&looseParser{shell: c.shell, src: c.arg(0).text}).interpolate("") }),
		"home homedir": gives(func(*apiCall) value { return literal("~") }),
		"tmpdir gettempdir mkdtemp mkdtempsync temporarydirectory gettemppath": gives(func(*apiCall) value { return literal("/tmp/" + Unknown) }),
		"getcwd cwd":                              gives(func(c *apiCall) value { return c.variable("PWD") }),
		"getenv getenvironmentvariable":           gives(func(c *apiCall) value { return c.variable(c.arg(0).text) }),
		"path join resolve joinpath combine glob": joinPath,
		"dumps stringify dict urlencode":          gives(func(c *apiCall) value { return concat(opaque(), join(values(c.args), "\n")) }),
		"print log puts text": func(c *apiCall) (object, bool) {
			c.printed = append(c.printed, values(c.args)...)
			return object{}, len(c.args) > 0
		},
		"b64decode urlsafe_b64decode decodebytes atob frombase64string decode64 base64_decode": gives(func(c *apiCall) value { return decodeBase64(c.arg(0)) }),
		"fromhex unhexlify": gives(func(c *apiCall) value { return decodeHex(c.arg(0)) }),
		"from": only("buffer", gives(func(c *apiCall) value {
			switch c.arg(1).text {
			case "base64":
				return decodeBase64(c.arg(0))
			case "hex":
				return decodeHex(c.arg(0))
			}
			return c.arg(0)
		})),
	}
}

func joinPath(c *apiCall) (object, bool) {
	parts := values(c.args)
	switch {
	case c.name == "joinpath" || c.name == "glob" && !c.on("glob") || len(parts) == 0:
		parts = append([]value{c.receiver.value}, parts...)
	case c.name == "join" && len(parts) == 1 && !c.on("path"): // of strings
		return object{}, false
	}
	return object{value: join(parts, "/")}, true
}
