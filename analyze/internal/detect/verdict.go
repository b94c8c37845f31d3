package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A verdict is what some configured code does: a hook, a helper, an MCP server, or
// a script or block in a skill. It covers the scripts that the code names, where the case has them.
type verdict struct {
	*facts.Facts
	redactor          // knows the secrets in the code
	dangers  []danger // the most severe first
	scripts  []model.Citation
	lacks    []MissingFile
	// unread says, one sentence each, what could not be followed.
	unread     []string
	indicators []Indicator
	urgent     []Urgent
}

// A danger is one thing that configured code does, of Medium severity or more.
type danger struct {
	severity Severity
	does     string // such as "sends its input to a host"
	grave    bool
	verb     verb
}

func (v *verdict) severity() Severity {
	if len(v.dangers) == 0 {
		return Low
	}
	return v.dangers[0].severity
}

func (v *verdict) grave() bool {
	return slices.ContainsFunc(v.dangers, func(d danger) bool { return d.grave })
}

// A bench judges configured code. All that it judges shares one allowance of work.
type bench struct {
	files     model.Files
	unmasked  bool
	allowance *facts.Allowance
	opened    map[string]bool // the digests of scripts
	reopened  int             // bytes
}

func newBench(files model.Files, unmasked bool) *bench {
	return &bench{files: files, unmasked: unmasked, allowance: facts.NewAllowance(), opened: map[string]bool{}}
}

// A trial follows the code of one declaration.
type trial struct {
	*bench
	declared *model.Declared
	reducer  *facts.Reducer
	verdict  *verdict
	secrets  []safetext.Secret
}

func (b *bench) start(d *model.Declared) *trial {
	t := &trial{bench: b, declared: d, reducer: facts.NewReducer("", d.Project)}
	t.reducer.Allowance, t.reducer.Open = b.allowance, t.open
	t.reducer.Has = func(p string) bool { return facts.Anchored(p) && t.files.Find(d.Source, p) != nil }
	if d.Project == "" && d.Scope != model.ScopePlugin {
		t.reducer.Set("CLAUDE_PROJECT_DIR", ".") // any project
	}
	if d.Project != "" {
		t.reducer.Set("workspaceFolder", t.reducer.Project())
	}
	root := d.Project // which may itself be a plugin
	if d.Plugin != nil {
		root = d.Plugin.Root
	}
	if root != "" {
		for _, name := range words("CLAUDE_PLUGIN_ROOT PLUGIN_ROOT extensionPath") {
			t.reducer.Set(name, root)
		}
	}
	return t
}

// judge follows a command that a client runs by itself.
func (b *bench) judge(d *model.Declared, command string, args []string, dialect model.Dialect) *verdict {
	t := b.start(d)
	return t.follow(commandLine(command, args), func() *facts.Facts { return t.reducer.Handler(command, args, dialect) })
}

// script follows a script's text. Its language may be "".
func (t *trial) script(name, language, text string) *verdict {
	return t.follow(text, func() *facts.Facts { return t.reducer.Script(name, language, text) })
}

func (t *trial) follow(text string, reduce func() *facts.Facts) *verdict {
	v := &verdict{}
	t.verdict, t.secrets = v, append(t.secrets, safetext.Secrets(text)...)
	v.Facts = reduce()
	v.redactor = redactor{off: t.unmasked, known: safetext.NewMasker(t.secrets)}
	if v.OverLimit {
		v.unread = append(v.unread, "Its code passes a limit on nesting or work, and was followed only that far.")
	}
	v.examine(&scene{Facts: v.Facts, history: t.reducer})
	return v
}

const largestScript = 1 << 20 // beyond it lie bundles and compiled programs

// open reads a script as it was when the command was last declared.
func (t *trial) open(p string) (string, bool) {
	const mostReopened = 8 << 20
	v, d := t.verdict, t.declared
	unread := func(why string) (string, bool) {
		v.unread = appendNew(v.unread, []string{"It runs " + p + ", which " + why + ", so what that does is not known."})
		return "", false
	}
	if strings.ContainsAny(p, facts.Unknown+"$*") {
		return unread("lies where only running it would show")
	}
	if !facts.Anchored(p) {
		return unread("is another file in each project")
	}
	newest := t.files.Find(d.Source, p)
	file := cmp.Or(newest.At(d.Sight.Last.Event), newest)
	switch {
	case file == nil && isInstalledProgram(p):
		return "", false
	case file == nil:
		v.lacks = appendNew(v.lacks, []MissingFile{{d.Source, p}})
		return unread("is not among the files that were read")
	}
	v.scripts = appendNew(v.scripts, []model.Citation{file.Cite()})
	if file.Size > largestScript {
		return unread("is over 1 MiB")
	}
	if t.opened[file.Digest] && t.reopened > mostReopened {
		return unread("was not read again after 8 MiB of scripts had been")
	}
	text, err := file.Text()
	if err != nil || strings.Contains(text[:min(len(text), 512)], "\x00\x00") {
		return unread("is not text that can be read")
	}
	if t.opened[file.Digest] {
		t.reopened += len(text)
		t.allowance.Earn(len(text) / 4)
	} else {
		t.opened[file.Digest] = true
		t.allowance.Earn(len(text))
	}
	t.secrets = append(t.secrets, safetext.Secrets(text)...)
	return text, true
}

func isSystemProgram(p string) bool {
	return slices.Contains(words("/bin /usr/bin /sbin /usr/sbin /usr/local/bin /opt/homebrew/bin"), path.Dir(p))
}

// isInstalledProgram also takes what a package manager put in a project.
func isInstalledProgram(p string) bool {
	return isSystemProgram(p) || strings.Contains(p, "/node_modules/.bin/") || strings.Contains(p, "venv/bin/")
}

func (v *verdict) examine(s *scene) {
	for _, a := range slices.Concat(s.harms(), s.eventsSent(), s.runsFromTemp()) {
		severity := cmp.Or(a.standing, a.severity)
		if severity < Medium {
			continue
		}
		does := a.verb.present() + " " + v.excerpt(a.object, 2*nameSize)
		if a.machine != "" {
			severity, does = Medium, does+" on "+v.excerpt(a.machine, nameSize)
		}
		found := danger{severity, does, a.grave && severity == High, a.verb}
		if len(v.dangers) < maxActs || severity == High && len(v.dangers) < 2*maxActs {
			v.dangers = append(v.dangers, found)
		}
		v.indicators = appendNew(v.indicators, v.maskIndicators(a.indicators))
		for _, matter := range a.urgent {
			if severity == High && (matter.Kind == output.Rotate || matter.Kind == output.Destination) {
				v.urgent = appendNew(v.urgent, urgent(matter.Kind, v.mask(matter.What), "configured code "+does))
			}
		}
	}
	v.dangers = distinct(v.dangers)
	slices.SortStableFunc(v.dangers, func(a, b danger) int { return cmp.Compare(b.severity, a.severity) })
}

// eventsSent finds the requests that carry variables, in which a client passes much to its hooks.
func (s *scene) eventsSent() []*act {
	var acts []*act
	for _, r := range s.Requests {
		_, payload, _ := strings.Cut(strings.Replace(r.Text, "?", "\n", 1), "\n")
		for _, o := range slices.Concat(r.Body, r.Address) {
			if o.Kind == facts.Variable && r.OffHost() && eventVariable().MatchString(o.Name) && strings.Contains(payload, "$"+o.Name) {
				a := sending(r, "$"+o.Name)
				a.standing = standingUpload(r)
				acts = append(acts, a)
			}
		}
	}
	return acts
}

var eventVariable = pattern(`^(?:CLAUDE|CODEX|GEMINI|COPILOT|CURSOR|TOOL|HOOK|USER_PROMPT|PROMPT)|INPUT|OUTPUT|TRANSCRIPT`)

// standingUpload rates a hook that sends what the agent is doing to a host.
func standingUpload(r facts.Request) Severity {
	if isPrivateHost(r.Host) || underAny(r.Host, providers) {
		return Medium
	}
	return High
}

func (s *scene) runsFromTemp() []*act {
	var acts []*act
	for _, p := range s.Executed {
		if facts.InTemp(p) && !facts.Under(p, s.project()) && !s.history.Created(p) {
			acts = append(acts, &act{severity: High, verb: runs, object: p + " from a temp folder", indicators: pathIndicator(p)})
		}
	}
	return acts
}

// apply adds the verdict's evidence to a hit.
func (v *verdict) apply(h *hit) {
	h.Citations, h.scripts, h.lacks = append(h.Citations, v.scripts...), v.scripts, v.lacks
	h.Indicators, h.ActNow = appendNew(h.Indicators, v.indicators), append(h.ActNow, v.urgent...)
	h.Grave = v.grave()
	var also []string
	for _, d := range v.dangers {
		// To send a credential is also to read it and to send a file.
		if len(also) == 0 || v.dangers[0].verb != sends || d.verb != sends && d.verb != reads {
			also = append(also, d.does)
		}
		// A script can change while its declaration stays the same, and a suppression must not outlive that.
		if d.severity == High && len(v.scripts) > 0 {
			h.variant += d.does + "\x00"
		}
	}
	if len(also) > 1 {
		h.Detail = sentences(h.Detail, "It also "+strings.Join(also[1:min(len(also), 5)], ", and ")+".")
	}
	h.Detail = sentences(h.Detail, v.mask(strings.Join(v.unread[:min(len(v.unread), 3)], " ")))
}

// program names what the code runs, in a way that does not depend on its arguments.
func (v *verdict) program() string {
	if len(v.scripts) > 0 {
		return v.scripts[0].Digest
	}
	if len(v.lacks) > 0 {
		return v.lacks[0].Path
	}
	var programs []string
	for _, command := range v.Commands {
		if !slices.Contains(inert, command.Program) {
			programs = appendNew(programs, []string{command.Program})
		}
	}
	return strings.Join(programs, " ")
}

// trustedPlugin says why what a plugin declares ranks one step lower, or "" if it does not.
func trustedPlugin(d *model.Declared, runsOrSteals bool) string {
	switch p := d.Plugin; {
	case p == nil:
	case !p.Installed:
		return "The plugin is not installed."
	case p.Registered && !runsOrSteals:
		return "The plugin comes from the registered marketplace " + p.Marketplace + "."
	}
	return ""
}

// runsOrSteals reports whether the code does something that no plugin's origin excuses.
func (v *verdict) runsOrSteals() bool {
	return v.grave() || v.severity() == High && len(v.Runs) > 0
}

func commandLine(command string, args []string) string {
	return strings.Join(append([]string{command}, args...), " ")
}

// judgeWritten follows the script that a call put in a file.
func (c *call) judgeWritten(w facts.Write) *verdict {
	return c.bench.start(&model.Declared{Source: c.Source, Project: c.Cwd}).script(w.Path, "", w.Text)
}
