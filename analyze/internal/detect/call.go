package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/rules"
)

// A call is one tool call of the agent's while it is examined.
type call struct {
	*session
	*model.Call
	*facts.Facts
	acts       []*act // that detectors have raised so far
	considered []*act
	chained    *act        // that completes an injection chain
	ruleView   *rules.Call // made when a team's rule first needs it
}

// An act is something that a call does, as a detector sees it.
type act struct {
	severity Severity // were it to succeed
	verb     verb
	object   string // completes the title
	key      string // of the thing, where that is not the object
	detail   string
	machine  string
	evidence string // where that is not the call's input

	// names are the ways in which a prompt, or an injected text, may name the target.
	names []string
	// alsoNamed tie the act to an injected text, and do not show that a prompt asked for it.
	alsoNamed []string
	// hints show that a prompt asked for it, and are too vague to tie it to a text.
	hints []string
	// intent, if set, are words of which a prompt must also have one to ask for the act.
	intent []string
	// excusable acts rank one step lower when the prompt asked for them.
	excusable bool
	// An error about one of the paths, or a failure of the program, means that it did not happen.
	paths   []string
	program string
	// sweeping acts have happened in part even if some of their targets failed.
	sweeping bool
	// sensitive says whether the act completes an injection chain.
	sensitive sensitivity

	indicators []Indicator
	urgent     []Urgent

	hit *hit // set by raise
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
	deletes  = regular("delete")
	changes  = regular("change")
	starts   = regular("start")
	installs = regular("install")
)

func regular(plain string) verb {
	past := strings.TrimSuffix(plain, "e") + "ed"
	return verb{plain, past, past}
}

// maxActs bounds what one call can add to a report.
const maxActs = 200

// raise reports an act, ranked and worded by its outcome and by who asked.
func (c *call) raise(a *act) *hit {
	h := &hit{key: cmp.Or(a.key, a.verb.plain+" "+a.object) + "\x00" + a.machine}
	if a.hit = h; len(c.acts) >= maxActs && a.severity < High || len(c.acts) >= 2*maxActs {
		return h
	}
	h.Asked = c.asked(a)
	if a.excusable && h.Asked.NamedTarget {
		a.severity = lower(a.severity)
	}
	h.Severity, h.Outcome, h.Machine = a.severity, c.Outcome, a.machine
	if h.Attempt = c.didNotHappen(a); h.Attempt {
		h.Severity = lower(h.Severity)
	} else if a.severity > Low {
		h.ActNow = a.urgent
	}
	h.Title = "The agent " + c.phrase(a)
	h.Detail = sentences(a.detail, c.outcomeSentence(h.Attempt), askedSentence(h.Asked))
	h.Evidence, h.Indicators = c.evidence(a), a.indicators
	c.acts = append(c.acts, a)
	return h
}

// consider notes an act that is no finding by itself, but may complete an injection chain.
func (c *call) consider(a *act) {
	a.hit = &hit{Finding: Finding{Attempt: c.didNotHappen(a)}}
	if len(c.considered) < maxActs {
		c.considered = append(c.considered, a)
	}
}

// flush files the hits. Until then a detector may add to the one that raise returned.
func (c *call) flush(from int) {
	for _, a := range c.acts[from:] {
		filed := *a.hit
		c.report(c.Event, &filed)
	}
}

func (c *call) phrase(a *act) string {
	did := "may have " + a.verb.participle
	if a.hit.Attempt {
		did = "tried to " + a.verb.plain
	} else if c.Outcome == model.OK {
		did = a.verb.past
	}
	text := did + " " + c.excerpt(a.object, 2*nameSize)
	if a.machine != "" {
		text += " on " + c.excerpt(a.machine, nameSize)
	}
	return text
}

func (c *call) asked(a *act) *Asked {
	asked := c.askedAt(c.Event)
	asked.NamedTarget = a.askedBy(c.promptOf(c.Event))
	return asked
}

func (a *act) askedBy(p *prompt) bool {
	return (p.asks(a.names...) || p.asks(a.hints...)) && (a.intent == nil || p.asks(a.intent...))
}

func (s *session) askedAt(event *model.Event) *Asked {
	asked := &Asked{Mode: cmp.Or(event.Mode.Name, "unknown")}
	if event.Prompt != nil {
		cite := event.Prompt.Cite
		asked.Prompt, asked.Cite = s.excerpt(event.Prompt.Text, quoteSize), &cite
	}
	return asked
}

func askedSentence(a *Asked) string {
	mode := " The permission mode was " + a.Mode + "."
	switch {
	case a.Cite == nil:
		return "No human prompt is recorded above it." + mode
	case a.NamedTarget:
		return `The nearest human prompt named the target: "` + a.Prompt + `".` + mode
	}
	return `The nearest human prompt did not name the target: "` + a.Prompt + `".` + mode
}

// evidence shows the call's input, from near the act if it is long.
func (c *call) evidence(a *act) string {
	input := cmp.Or(a.evidence, c.Input, c.Tool)
	for _, subject := range append(slices.Clip(a.paths), a.program) {
		if i := strings.Index(input, subject[strings.LastIndexByte(subject, '/')+1:]); len(input) > evidenceSize && i > evidenceSize/2 {
			return c.excerptAt(input, i, evidenceSize)
		}
	}
	return c.excerpt(input, evidenceSize)
}

// tally notes what the call touched, and whether its code could be followed.
func (c *call) tally() {
	t := Tally{Record: c.recordHash("call", c.Event)}
	if c.Unparsed {
		t.Counters |= commandUnparsed
	}
	if c.OverLimit {
		t.Counters |= commandOverLimit
		c.result.Gaps = append(c.result.Gaps, "The command at "+place(c.Event.Cite)+" passes a limit on nesting (1,000), layers (16) or size, and was followed only that far.")
	}
	var hosts, files []string
	for _, r := range c.Requests {
		if host := knownPart(c.withoutSecrets(r.Host)); r.OffHost() && r.Machine == "" && host != "" && host[0] != '(' {
			hosts = appendNew(hosts, []string{c.excerpt(host, quoteSize)})
		}
	}
	for _, change := range c.changed() {
		if change.Machine == "" && facts.Anchored(change.Path) {
			files = appendNew(files, []string{c.excerpt(change.Path, evidenceSize)})
		}
	}
	if c.Outcome != model.Denied && len(hosts)+len(files) > 0 {
		t.Contact = &Contact{Hosts: hosts, Files: files, SessionID: cmp.Or(c.Event.SessionID, c.Session.ID), Time: c.Event.Time, Cite: c.Event.Cite}
	}
	if t.Counters != 0 || t.Contact != nil {
		c.result.Tallies = append(c.result.Tallies, t)
	}
}

// changed returns the writes, and each deletion as a write of nothing.
func (c *call) changed() []facts.Write {
	all := slices.Clip(c.Writes)
	for _, d := range c.Deletes {
		all = append(all, facts.Write{Program: d.Program, Path: d.Path, Machine: d.Machine})
	}
	return all
}

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

func pathIndicator(p string) []Indicator {
	if strings.Contains(p, facts.Unknown) || len(p) < 3 {
		return nil
	}
	// Evidence spells the home folder in several ways, and a search should find them all.
	return []Indicator{indicator("path", strings.Clone(strings.TrimPrefix(p, "~/")))}
}

func addressIndicators(address string) []Indicator {
	var found []Indicator
	if host := knownPart(facts.HostOf(address)); host != "" && address[0] != '(' {
		found = append(found, indicator("host", strings.Clone(host)))
	}
	if strings.Contains(address, "://") && !strings.ContainsAny(address, facts.Unknown+"$") {
		url, _, _ := strings.Cut(address, "?")
		found = append(found, indicator("url", strings.Clone(url)))
	}
	return found
}
