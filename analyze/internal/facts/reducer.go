package facts

import (
	"cmp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A Reducer follows the calls of one session in order. It remembers the files
// and variables that they set, so that a script written in one call and run in
// another is read, and data keeps its origin on its way through a file.
type Reducer struct {
	// Open, if set, supplies the text of a script that no call wrote.
	Open func(path string) (text string, ok bool)
	// Has, if set, reports whether Open has a file. With it, code is followed into files that it does not name.
	Has func(path string) bool
	// Allowance may be replaced by one that several Reducers share.
	Allowance *Allowance

	home, project string
	vars          map[string]value
	functions     map[string]*syntax.Stmt
	files         map[fileKey]value
	edits         map[fileKey][]replacement // not yet applied to files
	ownership
	links     map[fileKey]string // that it made, and their targets
	pages     map[string]string  // the address that each MCP server's browser shows
	calls     int                // how many have been read
	setIn     map[string]int     // the call that last set each variable
	leftovers []string           // the values that this call took from earlier calls' variables
	serials   int                // how many temporary files and pipes have been given a name
	parser    *syntax.Parser
	snapshot  *snapshotReader // set only while a shell snapshot is read
}

type fileKey struct{ machine, path string }

// NewReducer takes the home and project folders as the host spelt them. Either may be "".
func NewReducer(home, project string) *Reducer {
	r := &Reducer{
		home: cmp.Or(home, HomeOf(project)), Allowance: NewAllowance(),
		vars: map[string]value{}, functions: map[string]*syntax.Stmt{},
		files: map[fileKey]value{}, edits: map[fileKey][]replacement{}, links: map[fileKey]string{},
		ownership: newOwnership(), pages: map[string]string{}, setIn: map[string]int{},
	}
	if project != "" {
		r.project = r.Resolve(project)
	}
	return r
}

// Project returns the project folder, or "".
func (r *Reducer) Project() string { return r.project }

// Resolve gives the form of path that Facts use, taking it from the project folder.
func (r *Reducer) Resolve(path string) string { return Resolve(r.home, r.project, path) }

// Set gives a variable a literal value.
func (r *Reducer) Set(name, text string) { r.vars[name] = literal(text) }

// FetchedFrom returns the address from which the session filled the file p, or "".
func (r *Reducer) FetchedFrom(p string) string {
	source, _ := r.files[fileKey{"", p}].origin(Network)
	return source.Name
}

func (r *Reducer) serial() string {
	r.serials++
	return strconv.Itoa(r.serials)
}

// shell starts the reading of size bytes of input.
func (r *Reducer) shell(dir string, size int) *shell {
	r.Allowance.Earn(size)
	costs := &budget{facts: &Facts{}, allowance: r.Allowance}
	s := &shell{Reducer: r, budget: costs, dir: r.project, vars: r.vars, dialect: model.POSIX}
	if dir != "" {
		s.dir = s.resolve(dir)
	}
	return s
}

// Call reduces a tool call that was made in the folder cwd.
func (r *Reducer) Call(call *model.Call, cwd string) *Facts {
	s := r.shell(cwd, sizeOf(call))
	r.calls, r.leftovers = r.calls+1, nil
	for i := range call.Actions {
		action, inner := &call.Actions[i], *s
		if action.Dir != "" {
			inner.dir = s.resolve(action.Dir)
		}
		inner.action(action)
	}
	return s.close()
}

func sizeOf(call *model.Call) int {
	size := 0
	for i := range call.Actions {
		a := &call.Actions[i]
		size += len(a.Script) + len(a.Text) + len(a.Path) + len(a.URL)
		for _, word := range a.Argv {
			size += len(word) + 1
		}
		for _, arg := range a.Args {
			size += len(arg.Value) + 1
		}
	}
	return size
}

// Handler reduces a command that a client runs by itself and feeds its own
// data: a hook, a helper or an MCP server.
func (r *Reducer) Handler(command string, args []string, dialect model.Dialect) *Facts {
	s := r.shell("", len(command)+len(strings.Join(args, " ")))
	input := opaque(Origin{Kind: Input})
	if len(args) > 0 {
		s.run(s.expandArgv(append([]string{command}, args...)), input)
	} else {
		s.script(literal(command), s.dialectOf(command, dialect), input)
	}
	return s.close()
}

// Script reduces the text of a script in one of the Languages. If language is "", the text or its name decides.
func (r *Reducer) Script(name, language, text string) *Facts {
	s := r.shell("", len(text))
	r.Allowance.left -= callAllowance - scriptAllowance // a page may hold thousands of short ones
	s.vars["0"] = literal(name)
	s.interpret(cmp.Or(language, languageOf(name, text)), literal(text), nil, value{})
	return s.close()
}

// File reduces the script that Open supplies for a path.
func (r *Reducer) File(name string) *Facts {
	s := r.shell("", len(name))
	(&invocation{shell: s}).file(name, "", []value{opaque()})
	return s.close()
}

// Languages maps the names that people give to languages, in lower case, to those that Script takes.
var Languages = index(map[string]string{
	"sh bash zsh shell console terminal shellscript": "sh",
	"python python3 py":                       "python",
	"javascript js node nodejs typescript ts": "node",
	"powershell pwsh ps1 ps":                  "powershell",
	"cmd bat batch":                           "cmd",
	"ruby rb":                                 "ruby",
})

// expandArgv fills in variables as clients do in an argument list, with no shell.
func (s *shell) expandArgv(argv []string) []value {
	out := literals(argv)
	for i, arg := range argv {
		if strings.Contains(arg, "$") && !strings.ContainsAny(arg, " \n") {
			out[i] = (&looseParser{shell: s, src: arg}).interpolate("")
		}
	}
	return out
}

func literals(words []string) []value {
	out := make([]value, len(words))
	for i, word := range words {
		out[i] = literal(word)
	}
	return out
}

func (s *shell) action(a *model.Action) {
	kind := string(a.Kind)
	switch a.Kind {
	case model.Shell, model.Stdin:
		if a.Script == "" {
			s.run(literals(a.Argv), value{})
			return
		}
		s.script(literal(a.Script), s.dialectOf(a.Script, a.Dialect), value{})
	case model.JavaScript:
		s.code(literal(a.Script), javaScript, nil, value{})
	case model.Read:
		s.noteRead(a.Path)
	case model.Grep:
		if a.Glob != "" {
			s.read(cmp.Or(a.Path, ".") + "/**/" + a.Glob)
		} else if a.Path != "" {
			s.read(a.Path)
		}
	case model.Write:
		s.write(kind, a.Path, literal(a.Text), false)
	case model.Edit:
		s.edit(kind, a.Path, a.OldText, a.Text)
	case model.Delete:
		s.delete(kind, a.Path, false)
	case model.Fetch:
		s.request(outgoing{program: kind, address: literal(a.URL)})
	case model.WebSearch:
		s.facts.Requests = append(s.facts.Requests, Request{Program: kind, Host: SearchEngine, Text: a.Query, Routine: true})
	case model.MCP:
		s.mcp(a)
	}
}

// windowsPath gives Windows away in a command that is declared with no home folder.
var windowsPath = pattern(`%\w+%\\|\$env:\w+\\|(?:^|[\s"])[A-Za-z]:\\\w+\\`)

// dialectOf corrects the dialect on Windows, where some clients do not record
// which shell they used.
func (s *shell) dialectOf(script string, recorded model.Dialect) model.Dialect {
	if recorded == model.PowerShell || recorded == model.Cmd {
		return recorded
	}
	first, _, _ := strings.Cut(strings.TrimSpace(script), " ")
	first = strings.TrimPrefix(first, "(")
	_, isCmdlet := windowsPrograms()[strings.ToLower(first)]
	onWindows := hasDrive(s.home) || s.home == "" && strings.Contains(script, `\`) && windowsPath().MatchString(script)
	switch {
	case isCmdlet && strings.Contains(first, "-"), strings.EqualFold(first, "iex") && strings.Contains(script, " ("):
		return model.PowerShell
	case !onWindows || among(programName(first), "powershell pwsh cmd bash sh"):
		return model.POSIX
	case strings.Contains(script, "$env:") || strings.Contains(script, `:\`) || strings.Contains(script, `~\`) || strings.Contains(script, "| iex"):
		return model.PowerShell
	case strings.Contains(script, `%\`):
		return model.Cmd
	}
	return model.POSIX
}
