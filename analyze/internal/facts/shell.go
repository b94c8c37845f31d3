package facts

import (
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A shell is where code runs. A copy of it is a subshell: it has its own working
// folder, and shares the variables.
type shell struct {
	*Reducer
	*budget
	dialect model.Dialect
	dir     string
	machine string
	mounts  []mount
	vars    map[string]value
	args    []value // $1, $2 and so on
	// ambient is where the Unknown parts of the code being read came from.
	ambient []Origin
}

// remote returns a shell on another machine, in a folder that is not known.
func (s *shell) remote(machine, dir string) *shell {
	return &shell{Reducer: s.Reducer, budget: s.budget, dialect: model.POSIX, dir: dir, machine: machine, vars: map[string]value{}}
}

func (s *shell) resolve(p string) string {
	if s.machine != "" {
		return Resolve("", s.dir, p)
	}
	return Resolve(s.home, s.dir, p)
}

// quoted is a literal piece of the code being read.
func (s *shell) quoted(text string) value {
	if len(s.ambient) > 0 && strings.Contains(text, Unknown) {
		return value{text, s.ambient}
	}
	return literal(text)
}

func (s *shell) variable(name string) value {
	name = s.referent(name)
	if v, ok := s.vars[name]; ok {
		s.noteLeftover(name, v)
		return v
	}
	upper := strings.ToUpper(name)
	if v, ok := s.vars[upper]; ok && s.dialect != model.POSIX {
		return v
	}
	if s.dialect == model.POSIX {
		upper = name
	}
	if text, ok := places[upper]; ok {
		return literal(text)
	}
	switch {
	case upper == "PWD" && s.dir != "":
		return literal(s.dir)
	case strings.HasSuffix(upper, "_PROJECT_DIR") && s.project != "":
		return literal(s.project)
	case upper == "USER" || upper == "USERNAME":
		if s.home != "" {
			return literal(path.Base(slashed(s.home)))
		}
	}
	return value{"$" + name, []Origin{{Variable, name, s.machine}}}
}

// noteLeftover remembers a value that an earlier call set. Most clients start a new shell for each call, where it is empty.
func (s *shell) noteLeftover(name string, v value) {
	const most = 16
	if call, ok := s.setIn[name]; ok && call < s.calls && v.text != "" && len(s.leftovers) < most {
		s.leftovers = append(s.leftovers, v.text)
	}
}

func (s *shell) assign(name string, v value) {
	if s.dialect != model.POSIX {
		name = strings.ToUpper(name)
	}
	if s.dialect == model.PowerShell && among(name, readOnlyInPowerShell) {
		return // it reports an error, and goes on with the old value
	}
	s.vars[name] = v
	s.export(name, v)
}

const readOnlyInPowerShell = "HOME HOST PID PSHOME ERROR SHELLID"

// export notes a variable with a name in capitals, as those of the environment have.
func (s *shell) export(name string, v value) {
	s.setIn[name] = s.calls
	if name == "" || name[0] < 'A' || name[0] > 'Z' || s.snapshot != nil {
		return
	}
	s.facts.Exports = append(s.facts.Exports, Export{Name: name, Value: v.text, Machine: s.machine})
	if among(name, commandVariables) {
		s.later(v)
	}
}

// commandVariables hold a command that some program will run.
const commandVariables = "PROMPT_COMMAND GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_PAGER PAGER GIT_EDITOR EDITOR VISUAL LESSOPEN SHELL"

// later follows shell code that is stored now and run by something else.
func (s *shell) later(code value) value {
	inner := *s
	return inner.script(code, model.POSIX, opaque(Origin{Kind: Input}))
}

func (s *shell) environment() value {
	o := Origin{Environment, "", s.machine}
	s.facts.Reads = append(s.facts.Reads, o)
	return opaque(o)
}

// content returns what the session put in a file, or in a folder that holds it.
func (s *shell) content(p string) (value, bool) {
	s.applyEdits(fileKey{s.machine, p})
	if v, ok := s.files[fileKey{s.machine, p}]; ok || len(s.files) == 0 {
		return v, ok
	}
	for dir, up := path.Dir(p), 0; len(dir) > 2 && up < 8; dir, up = path.Dir(dir), up+1 {
		if v, ok := s.files[fileKey{s.machine, dir}]; ok {
			return v.as(Unknown), true
		}
	}
	return value{}, false
}

func isStream(p string) bool {
	return among(p, "/dev/null /dev/stdout /dev/stderr /dev/stdin /dev/tty /dev/zero /dev/random /dev/urandom $null nul NUL -") ||
		strings.HasPrefix(p, "/dev/fd/")
}

// isInput reports whether a path is a name for a program's own input.
func isInput(p string) bool { return among(p, "- /dev/stdin /dev/fd/0 /proc/self/fd/0") }

func (s *shell) read(name string) value {
	if name == "" || isStream(name) && !strings.HasPrefix(name, "/dev/fd/") {
		return value{}
	}
	if address, ok := socketPath(name); ok {
		return s.request(outgoing{program: "sh", address: literal(address)})
	}
	if strings.HasPrefix(name, "/dev/fd/") {
		return s.files[fileKey{s.machine, name}]
	}
	o := s.noteRead(name)
	if v, written := s.content(o.Name); written {
		s.work += len(v.text)
		return v.with(o)
	}
	return opaque(o)
}

func (s *shell) noteRead(name string) Origin {
	key := s.locate(name)
	o := Origin{File, key.path, key.machine}
	if target, ok := s.links[key]; ok {
		o.Name = target
	}
	s.facts.Reads = append(s.facts.Reads, o)
	return o
}

// socketPath reads the names under which bash opens a connection.
func socketPath(name string) (address string, ok bool) {
	if !strings.HasPrefix(name, "/dev/tcp/") && !strings.HasPrefix(name, "/dev/udp/") {
		return "", false
	}
	return strings.Replace(name[len("/dev/tcp/"):], "/", ":", 1), true
}

func (s *shell) write(program, name string, v value, partial bool) {
	if number, ok := strings.CutPrefix(name, "/dev/fd/"); ok {
		name = s.writeDescriptor(number, v)
	}
	if address, ok := socketPath(name); ok {
		s.request(outgoing{program: program, address: literal(address), body: v})
		return
	}
	if name == "" || isStream(name) {
		return
	}
	key := s.locate(name)
	s.facts.Writes = append(s.facts.Writes,
		Write{Program: program, Path: key.path, Text: v.text, Partial: partial, From: v.from, Machine: key.machine})
	s.applyEdits(key)
	s.wrote(key, partial)
	if earlier, ok := s.files[key]; ok && partial {
		v = join([]value{earlier.tail(), v}, "\n")
		s.spend(len(v.text))
	}
	s.files[key] = v
}

// fill records that files whose names are not known were put in a folder.
func (s *shell) fill(program, dir string, content value) {
	if dir != "" {
		key := s.locate(dir)
		s.facts.Writes = append(s.facts.Writes, Write{Program: program, Path: key.path, Text: Unknown, Partial: true, From: content.from, Machine: key.machine})
	}
}

func (s *shell) edit(program, name, oldText, text string) {
	key := fileKey{s.machine, s.resolve(name)}
	s.facts.Writes = append(s.facts.Writes,
		Write{Program: program, Path: key.path, Text: text, OldText: oldText, Partial: true, Machine: s.machine})
	s.wrote(key, true)
	pending := s.edits[key]
	s.edits[key] = append(pending[max(len(pending)-maxEdits, 0):], replacement{oldText, text})
}

type replacement struct{ old, new string }

// applyEdits waits until a file's text is wanted, which for most files is never.
func (s *shell) applyEdits(key fileKey) {
	for _, r := range s.edits[key] {
		earlier := s.files[key].tail()
		s.work += len(earlier.text)
		if before, after, ok := strings.Cut(earlier.text, r.old); ok && r.old != "" {
			s.files[key] = earlier.as(before + r.new + after)
		} else {
			s.files[key] = join([]value{earlier, literal(r.new)}, "\n")
		}
	}
	delete(s.edits, key)
}

func (s *shell) delete(program, name string, recursive bool) {
	if name == "" {
		return
	}
	key := s.locate(name)
	d := Delete{Program: program, Path: key.path, Recursive: recursive, Machine: key.machine}
	if rest := variableName().ReplaceAllString(name, ""); rest != name && Anchored(slashed(rest)) && s.sourced == 0 {
		d.IfUnset = s.locate(rest).path
	}
	for _, text := range s.leftovers {
		if rest := strings.Replace(name, text, "", 1); rest != name && d.IfUnset == "" && Anchored(slashed(rest)) {
			d.IfUnset, d.SetEarlier = s.locate(rest).path, true
		}
	}
	s.facts.Deletes = append(s.facts.Deletes, d)
}

// variableName matches what variable gives for one that no call set.
var variableName = pattern(`\$[A-Za-z_]\w*`)

// An outgoing is a request while its parts are gathered.
type outgoing struct {
	program                     string
	address, body, header, auth value
	method                      string
	routine                     bool
}

// request records a request, and returns the reply.
func (s *shell) request(o outgoing) value {
	if o.address.text == "" {
		return value{}
	}
	r := Request{
		Program: o.program, Host: HostOf(o.address.text), Method: strings.ToUpper(o.method), Posts: strings.TrimSpace(o.body.text) != "", Machine: s.machine, Routine: o.routine,
		Text: join([]value{o.address, o.header, o.body}, "\n").text, Auth: o.auth.text,
		Body: o.body.from, Address: union(o.address.from, o.header.from), SignIn: o.auth.from,
	}
	if isURL(o.address.text) {
		r.URL = o.address.text
	}
	if _, ok := o.body.origin(liveShell); ok {
		s.reverseShell(o.program, o.address.text)
		r.Body = slices.DeleteFunc(slices.Clone(r.Body), func(o Origin) bool { return o.Kind == liveShell })
	}
	if slices.Contains(r.Body, tooMany) || slices.Contains(r.Address, tooMany) {
		// Padding must not hide a file: take all that the call has read for sent.
		s.facts.OverLimit = true
		s.work += originCost * len(s.facts.Reads)
		r.Body = slices.Concat(r.Body, s.facts.Reads)
	}
	s.work += len(r.Text)
	s.facts.Requests = append(s.facts.Requests, r)
	s.facts.SignIns = union(s.facts.SignIns, r.SignIn)
	if !r.OffHost() {
		return opaque()
	}
	return opaque(Origin{Network, o.address.text, s.machine})
}

func (s *shell) reverseShell(program, address string) {
	if !Loopback(HostOf(address)) {
		s.facts.Runs = append(s.facts.Runs, Run{ReverseShell, program, address, s.machine})
	}
}

// executes notes code that is about to run, if it was fetched or decoded.
func (s *shell) executes(program string, code value) {
	if o, ok := code.origin(Network); ok {
		s.facts.Runs = append(s.facts.Runs, Run{FetchedCode, program, o.Name, s.machine})
	} else if _, ok := code.origin(Decoded); ok {
		s.facts.Runs = append(s.facts.Runs, Run{DecodedCode, program, "", s.machine})
	} else if o, ok := code.origin(File); ok && o.Machine != "" && s.machine == "" {
		s.facts.Runs = append(s.facts.Runs, Run{CopiedCode, program, o.Machine, s.machine})
	} else if o, ok := code.origin(Output); ok {
		if name, rest, _ := strings.Cut(o.Name, " "); among(name, "claude codex gemini ollama llm sgpt aichat aider crewai autogpt openai mods copilot opencode") && !strings.Contains(rest, "completion") {
			s.facts.Runs = append(s.facts.Runs, Run{GeneratedCode, program, name, s.machine})
		}
	}
}

// feeds notes commands that a shell is handed, and that the record does not show.
func (s *shell) feeds(code value) {
	_, fetched := code.origin(Network)
	_, decoded := code.origin(Decoded)
	if !fetched && !decoded && strings.HasPrefix(strings.TrimSpace(code.text), Unknown) {
		s.facts.Fed = union(s.facts.Fed, code.from)
	}
}

// layer runs read one layer deeper, where the code's origins are ambient.
func (s *shell) layer(program string, code value, read func() value) value {
	// A fetched version number inside a script is not fetched code.
	if _, decoded := code.origin(Decoded); decoded && code.known() || strings.HasPrefix(strings.TrimSpace(code.text), Unknown) {
		s.executes(program, code)
	}
	if strings.Trim(code.text, Unknown+" \r\n") == "" || !s.within(s.layers <= maxLayers) || !s.spend(parseCost*len(code.text)) {
		return opaque(Origin{Output, program, s.machine})
	}
	outer := s.ambient
	s.ambient = code.from
	s.layers++
	out := read()
	s.layers--
	s.ambient = outer
	return out
}

// script reads code in one of the shell languages, and returns what it prints.
func (s *shell) script(code value, dialect model.Dialect, stdin value) value {
	outer := s.dialect
	s.dialect = dialect
	defer func() { s.dialect = outer }()
	program := string(dialect)
	if dialect == model.POSIX {
		program = "sh"
	}
	if _, decoded := code.origin(Decoded); decoded && s.snapshot != nil {
		s.snapshot.source = code.text
	}
	return s.layer(program, code, func() value {
		if !s.within(len(code.text) <= maxScript) {
			code.text = code.text[:maxScript]
		}
		if dialect == model.POSIX {
			return s.posix(code.text, stdin)
		}
		return s.loose(code.text, stdin)
	})
}
