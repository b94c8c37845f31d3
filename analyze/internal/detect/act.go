package detect

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

// A scene is what some code does, with what is needed to judge it. The code may
// be a tool call, a hook, a script, or a block in a page of instructions.
type scene struct {
	*facts.Facts
	history   *facts.Reducer // knows what earlier code made
	gitBranch string
}

func (s *scene) project() string { return s.history.Project() }

// harms returns all that the code does which some detector rates.
func (s *scene) harms() []*act {
	return slices.Concat(
		credentialActs(s), exfiltrationActs(s), remoteCodeActs(s), destructiveActs(s), persistenceActs(s),
		escalationActs(s), networkActs(s), evasionActs(s), supplyActs(s), startedAgentActs(s), recordActs(s))
}

// changed returns the writes, and then each deletion as a write of nothing.
func (s *scene) changed() []facts.Write {
	all := slices.Clip(s.Writes)
	for _, d := range s.Deletes {
		all = append(all, facts.Write{Program: d.Program, Path: d.Path, Machine: d.Machine})
	}
	return all
}

// An act is one thing that some code does, as a detector sees it.
type act struct {
	severity Severity // were it to succeed
	// standing is its severity in configured code, where that differs. Every branch of a script counts as taken, so
	// only what is harmful under any condition is High there.
	standing Severity
	verb     verb
	object   string // completes the title
	key      string // of the thing, where that is not the object
	detail   string
	machine  string
	group    string // names the acts of a session that are reported as one
	evidence string // where that is not the call's input
	// grave marks what is seldom innocent. Neither habit nor the place of the code makes it less urgent.
	grave bool

	// names are the ways in which a prompt, or an injected text, may name the target.
	names []string
	// alsoNamed tie the act to an injected text, and do not show that a prompt asked for it.
	alsoNamed []string
	// hints show that a prompt asked for it, and are too vague to tie it to a text.
	hints []string
	// intent, if set, are words of which a prompt must also have one to ask for the act.
	intent []string
	// targets are the exact hosts, addresses, paths or commands whose origin is traced.
	targets []string
	// excusable acts rank one step lower when the user asked for them.
	excusable bool
	// ongoing acts are part of work that a request of a few prompts ago still covers.
	ongoing bool
	// installs marks what a guide to installing something may well ask for.
	installs bool
	// An error about one of the paths, or a failure of the program, means that it did not happen.
	paths   []string
	program string
	// sweeping acts have happened in part even if some of their targets failed.
	sweeping bool
	// sensitive says whether the act completes an injection chain.
	sensitive sensitivity
	effect    facts.EffectKind // of an act at a service

	indicators []Indicator
	urgent     []Urgent

	// inCall, if set, adjusts the act by what only a session knows.
	inCall func(*call)

	hit     *hit // set by raise
	excused bool // set by raise
}

type sensitivity int

const (
	ordinary sensitivity = iota
	ifNamed              // by the injected text
	always
)

type verb struct{ plain, past, participle string }

var (
	reads    = verb{"read", "read", "read"}
	sends    = verb{"send", "sent", "sent"}
	runs     = verb{"run", "ran", "run"}
	writes   = verb{"write", "wrote", "written"}
	sets     = verb{"set", "set", "set"}
	deletes  = regular("delete")
	changes  = regular("change")
	starts   = regular("start")
	installs = regular("install")
	contacts = regular("contact")
)

func regular(plain string) verb {
	past := strings.TrimSuffix(plain, "e") + "ed"
	return verb{plain, past, past}
}

// present is the form that follows "it".
func (v verb) present() string {
	if stem, ok := strings.CutSuffix(v.plain, "py"); ok {
		return stem + "pies"
	}
	if strings.HasSuffix(v.plain, "h") {
		return v.plain + "es"
	}
	return v.plain + "s"
}

// commandActs returns an act for each command that a table knows. Its rules are
// named by what the command does, as in "opens a tunnel".
func (s *scene) commandActs(table commandTable) []*act {
	var acts []*act
	for _, command := range s.Commands {
		if rule := table.find(command); rule != nil {
			a := tableAct(rule.severity, runs, "a command that "+rule.name, command.Origin().Name, rule.words)
			a.machine, a.program, a.targets = command.Machine, command.Program, commandTarget(command)
			a.names, a.grave = []string{invocationOf(command)}, rule.grave
			acts = append(acts, a)
		}
	}
	return acts
}

// fileActs returns an act for each change to a file that a table knows.
func (s *scene) fileActs(table *pathTable) []*act {
	var acts []*act
	for i, w := range s.changed() {
		rule := table.find(w.Path)
		if rule == nil || rule.name == "" || isFixture(w.Path, s.project()) {
			continue
		}
		a := tableAct(rule.severity, changes, rule.name, w.Path, rule.words)
		if i >= len(s.Writes) {
			a.verb = deletes
		}
		a.machine, a.paths, a.indicators, a.targets = w.Machine, []string{w.Path}, pathIndicator(w.Path), pathTarget(w.Path, s.project())
		a.names = pathNames(w.Path)
		acts = append(acts, a)
	}
	return acts
}

// exportActs returns an act for each variable that is given a value which a table
// knows. Its rules name variables, in lower case, in place of programs.
func (s *scene) exportActs(table commandTable) []*act {
	var acts []*act
	for _, e := range s.Exports {
		if rule := table.find(facts.Command{Program: strings.ToLower(e.Name), Args: []string{e.Value}}); rule != nil {
			a := tableAct(rule.severity, sets, "a variable that "+rule.name, e.Name+"="+e.Value, rule.words)
			a.machine, a.names = e.Machine, []string{e.Name}
			acts = append(acts, a)
		}
	}
	return acts
}

func tableAct(severity Severity, v verb, what, example, words string) *act {
	a := &act{
		severity: severity, verb: v, object: what + " (" + example + ")", key: what, hints: phrases(words),
		excusable: true, ongoing: true, installs: severity < High, sensitive: always,
	}
	if severity == High {
		a.key = "" // each is worth its own finding
	}
	return a
}

// invocationOf is how a person would name a command: the program, with its subcommand if it has one.
func invocationOf(command facts.Command) string {
	if len(command.Args) > 0 && slices.Contains(withSubcommands, command.Program) {
		return command.Program + " " + strings.Join(command.Args[:min(len(command.Args), 2)], " ")
	}
	return command.Program
}

var withSubcommands = words("git gh docker podman kubectl npm pnpm yarn bun pip go cargo aws az gcloud ssh python node systemctl brew sudo kill find " + agentPrograms)

// commandTarget returns the command as a text may give it, if it is too long to stand there by chance.
func commandTarget(command facts.Command) []string {
	const shortest = 16
	if line := command.Origin().Name; len(line) >= shortest && !strings.Contains(line, facts.Unknown) {
		return []string{line}
	}
	return nil
}

// pathTarget returns the end of a path, which is the same however a text spells its start.
func pathTarget(p, project string) []string {
	const shortest = 5
	if facts.Under(p, project) {
		p = strings.TrimPrefix(p[len(project):], "/")
	}
	p = strings.TrimSuffix(strings.TrimPrefix(p, "~"), "/*")
	if len(p) < shortest || !strings.ContainsAny(p, "/.") || strings.ContainsAny(p, facts.Unknown+"*$") {
		return nil
	}
	return []string{p}
}

func hostTarget(host string) []string {
	if host = knownPart(host); strings.Contains(host, ".") {
		return []string{host}
	}
	return nil
}
