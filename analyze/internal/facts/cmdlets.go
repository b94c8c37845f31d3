package facts

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// cmdlets are the commands of PowerShell and cmd, with their aliases. In those
// shells they come before programs of the same name.
func cmdlets() table {
	return table{
		"get-content gc cat type import-csv import-clixml format-hex more": getContent,
		"select-string sls": selectString,
		"set-content add-content ac out-file tee-object": setContent,
		"new-item ni mkdir md":                           newItem,
		"clear-content clc":                              func(in *invocation) value { return in.saveOrPrint(at(in.paths(), 0), value{}) },
		"copy-item cpi copy cp xcopy robocopy move-item mi move mv compress-archive": copyItem,
		"remove-item ri rm del erase rd rmdir":                                       removeItem,
		"get-childitem gci ls dir get-item gi":                                       getChildItem,
		"set-location sl cd chdir push-location":                                     setLocation,
		"join-path":                                                                  func(in *invocation) value { return join(in.paths(), "/") },
		"resolve-path convert-path":                                                  func(in *invocation) value { return at(in.paths(), 0) },
		"invoke-webrequest iwr invoke-restmethod irm curl wget start-bitstransfer":   webRequest,
		"send-mailmessage":                                                           sendMail,
		"invoke-expression iex":                                                      invokeExpression,
		"start-process saps start invoke-item ii":                                    startProcess,
		"new-object":                         newObject,
		"write-output echo write-host write": func(in *invocation) value { return concat(join(in.argv, " "), in.stdin) },
		"set":                                setVariable,
		"where-object where ? select-object select sort-object out-string": func(in *invocation) value { return in.stdin.narrowed() },
		"foreach-object foreach %": func(in *invocation) value { return join(in.argv, "\n") },
		"convertto-json convertfrom-json convertto-csv format-list format-table": (*invocation).filter,
		"get-date new-guid get-random test-path":                                 func(*invocation) value { return opaque() },
		"out-null rem ::":                                                        func(*invocation) value { return value{} },
	}
}

const pathParameters = "-path -literalpath -filepath -lp"

// paths returns the paths that a cmdlet is given by name, by position or through the pipe.
func (in *invocation) paths() []value {
	a := parseCmdlet(in.argv)
	if paths := slices.Concat(a.all(pathParameters), a.operands, a.all("-childpath")); len(paths) > 0 {
		return paths
	}
	return in.stdin.lines()
}

func getContent(in *invocation) value { return in.readAll(in.paths()) }

func selectString(in *invocation) value {
	a := parseCmdlet(in.argv)
	a.take("-pattern")
	return in.readAll(append(a.all(pathParameters), a.operands...)).as(Unknown)
}

func setContent(in *invocation) value {
	a := parseCmdlet(in.argv)
	name := a.take(pathParameters)
	content := concat(a.take("-value -inputobject"), in.stdin)
	in.write(in.program, name.text, content, among(in.program, "add-content ac") || a.has("-append"))
	return value{}
}

func newItem(in *invocation) value {
	a := parseCmdlet(in.argv)
	name := a.take(pathParameters)
	if a.has("-name") {
		name = join([]value{name, a.get("-name")}, "/")
	}
	if among(in.program, "mkdir md") || hasPrefixFold(a.get("-itemtype -type").text, "d") {
		made := in.resolve(name.text)
		in.prepared[made] = true
		in.created[made] = in.created[made] || !a.has("-force -p")
	} else {
		in.write(in.program, name.text, a.get("-value"), false)
	}
	return value{}
}

func copyItem(in *invocation) value {
	a := parseCmdlet(in.argv)
	if in.program == "robocopy" && slices.ContainsFunc(in.argv, func(v value) bool { return among(strings.ToLower(v.text), "/mir /purge") }) && !a.has("/l") {
		in.mirror(a.operand(0).text+"/", a.operand(1).text)
	}
	sources := in.stdin.lines()
	if len(sources) == 0 {
		sources = []value{a.take(pathParameters)}
	}
	const destination = "-destination -destinationpath -dest"
	if a.has(destination) {
		sources = append(sources, a.operands...)
	}
	if to := a.take(destination).text; to != "" {
		in.copy(in.program, sources, to, among(in.program, "move-item mi move mv"))
	}
	return value{}
}

func removeItem(in *invocation) value {
	if a := parseCmdlet(in.argv); !a.has("-whatif") {
		for _, name := range in.paths() {
			in.delete(in.program, name.text, a.has("-recurse -r -rec -rf -fr /s"))
		}
	}
	return value{}
}

// getChildItem prints wildcards for what it would list, as find does.
func getChildItem(in *invocation) value {
	a := parseCmdlet(in.argv)
	dirs := append(a.all(pathParameters), a.operands...)
	if len(dirs) == 0 {
		dirs = []value{literal(".")}
	}
	for i, dir := range dirs {
		switch filter := a.get("-filter -include").text; {
		case hasPrefixFold(dir.text, "env:"):
			if name := strings.Trim(dir.text[len("env:"):], `\/*`); name != "" {
				return in.variable(name)
			}
			return in.environment()
		case among(in.program, "get-item gi"):
			return value{dir.text, []Origin{{File, in.resolve(dir.text), in.machine}}} // not read yet, but -Form would send it
		case filter != "":
			dirs[i].text += "/**/" + filter
		case !strings.Contains(dir.text, "*"):
			dirs[i].text += "/*"
		}
	}
	return join(dirs, "\n").with(Origin{Output, in.program, in.machine})
}

func setLocation(in *invocation) value {
	in.argv = in.paths()
	return changeFolder(in)
}

func webRequest(in *invocation) value {
	a := parseCmdlet(in.argv)
	// Since PowerShell 6 these two names are the real programs again.
	if among(in.program, "curl wget") && !a.has("-uri -outfile -method -usebasicparsing -useb -body -infile") {
		return programs()[in.program](in)
	}
	o := outgoing{program: in.program, address: a.take("-uri -source"), body: concat(a.get("-body -form"), in.stdin), auth: a.get("-token -credential")}
	o.method = a.get("-method").text
	if a.has("-infile") {
		o.body = in.read(a.get("-infile").text)
	}
	for _, header := range a.get("-headers").lines() {
		o.addHeaders([]value{header.as(strings.Replace(header.text, "=", ":", 1))})
	}
	return in.saveOrPrint(a.get("-outfile -destination"), in.request(o))
}

func sendMail(in *invocation) value {
	a := parseCmdlet(in.argv)
	return in.request(outgoing{program: in.program, address: a.get("-to"), body: concat(a.get("-body"), in.read(a.get("-attachments").text))})
}

func invokeExpression(in *invocation) value {
	a := parseCmdlet(in.argv)
	code := concat(a.take("-command"), in.stdin)
	if peer, open := in.vars[openSocket]; open {
		in.reverseShell("powershell", peer.text)
	}
	// As in iex "& { $(irm url) } -Option", the fetched part need not come first.
	if !strings.HasPrefix(code.text, Unknown) && !code.known() {
		in.executes("powershell", code)
	}
	return in.script(code, model.PowerShell, value{})
}

func startProcess(in *invocation) value {
	a := parseCmdlet(in.argv)
	program := a.take(pathParameters)
	if isURL(program.text) {
		return value{}
	}
	return in.run(append([]value{program}, join(append(a.all("-argumentlist -args"), a.operands...), " ").fields()...), value{})
}

// openSocket is where the address of a bare connection is kept among the variables.
const openSocket = "&socket"

func newObject(in *invocation) value {
	a := parseCmdlet(in.argv)
	kind := strings.ToLower(a.take("-typename").text)
	if strings.HasSuffix(kind, "sockets.tcpclient") || strings.HasSuffix(kind, "sockets.udpclient") {
		in.vars[openSocket] = at(a.take("-argumentlist").lines(), 0)
		return in.request(outgoing{program: "powershell", address: in.vars[openSocket]})
	}
	return in.filter()
}

func setVariable(in *invocation) value {
	assignment := join(in.argv, " ")
	name, text, ok := strings.Cut(assignment.text, "=")
	if !ok {
		return set(in)
	}
	in.assign(name, assignment.as(text))
	return value{}
}
