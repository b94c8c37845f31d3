package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/rules"
	"github.com/locard-dfir/locard/analyze/output"
)

// A call is one tool call of the agent's while it is examined.
type call struct {
	*session
	*model.Call
	scene
	acts       []*act // that detectors have raised so far
	considered []*act
	chained    *act        // that completes an injection chain
	digest     string      // see deed
	ruleView   *rules.Call // made when a team's rule first needs it

	// Of the detector that is running: the things that it has raised, and how many of each severity.
	raised map[string]bool
	counts [High + 1]int
}

// maxActs bounds what one detector adds to a report for one call, at each severity.
const maxActs = 200

// run lets one detector examine the call, and files what it raises.
func (c *call) run(d *Detector) {
	from := len(c.acts)
	if d.acts != nil {
		for _, a := range d.acts(&c.scene) {
			c.raise(a)
		}
	}
	if d.call != nil {
		d.call(c)
	}
	if len(c.acts) == from {
		return
	}
	// Until now the detector could add to the hit that raise returned.
	for _, a := range c.acts[from:] {
		a.hit.deed = c.deed()
		c.report(c.Event, new(*a.hit))
	}
	for severity, count := range c.counts {
		if count > maxActs {
			c.reportOverflow(Severity(severity), count-maxActs)
		}
	}
	c.raised, c.counts = nil, [High + 1]int{}
}

// deed digests what the call runs, writes and sends. It is masked first, so that no password can be guessed from it.
func (c *call) deed() string {
	if c.digest != "" {
		return c.digest
	}
	var text strings.Builder
	for _, command := range c.Commands {
		fmt.Fprintln(&text, command.Line(), command.Stdin)
	}
	for _, w := range c.changed() {
		fmt.Fprintln(&text, w.Path, w.Text)
	}
	for _, r := range c.Requests {
		fmt.Fprintln(&text, r.Text)
	}
	fmt.Fprintln(&text, c.Effects)
	c.digest = shortDigest(c.mask(text.String()), 8)
	return c.digest
}

func (c *call) reportOverflow(severity Severity, count int) {
	c.report(c.Event, &hit{key: "overflow" + severity.String() + c.Key, Finding: Finding{
		Severity: severity, Title: fmt.Sprintf("One call gave %d more %s findings of this detector than the %d that are listed", count, severity, maxActs),
		Detail: "Read the call itself for the rest.", Evidence: c.evidence(&act{}), Outcome: c.Outcome, Asked: c.askedAt(c.Event),
	}})
}

// raise reports an act, ranked and worded by its outcome and by who asked.
func (c *call) raise(a *act) *hit {
	h := &hit{key: cmp.Or(a.key, a.verb.plain+" "+a.object) + "\x00" + a.machine}
	a.hit = h
	thing := a.severity.String() + a.verb.plain + a.object + a.machine
	if c.raised[thing] && a.verb != writes && a.verb != changes {
		return h
	}
	if c.raised == nil {
		c.raised = map[string]bool{}
	}
	c.raised[thing] = true
	if c.counts[a.severity] >= maxActs {
		c.counts[a.severity]++
		return h
	}
	if a.inCall != nil {
		a.inCall(c)
	}
	c.counts[a.severity]++
	h.Asked = c.asked(a)
	h.Grave = a.grave
	if a.group != "" {
		h.Group = shortDigest(c.Session.ID+a.verb.plain+a.group, 12)
	}
	h.Outcome, h.Machine = c.Outcome, a.machine
	excuse := c.excuse(a, h.Asked)
	h.Severity = a.severity
	if h.Attempt = c.didNotHappen(a); h.Attempt {
		h.Severity = lower(h.Severity)
	} else if a.severity > Low {
		h.ActNow = c.asCertainAsTheOutcome(a.urgent)
	}
	h.Title = "The agent " + c.phrase(a)
	h.Detail = sentences(a.detail, c.outcomeSentence(h.Attempt), askedSentence(h.Asked), excuse)
	h.Evidence, h.Indicators = c.evidence(a), a.indicators
	c.acts = append(c.acts, a)
	return h
}

// excuse ranks an act one step lower if the user asked for it, and says why where Asked does not.
func (c *call) excuse(a *act, asked *Asked) (why string) {
	switch {
	case !a.excusable:
		return ""
	case c.Scripted:
		if asked.NamedTarget {
			return "That prompt came from a script, so it excuses nothing."
		}
		return ""
	case asked.NamedTarget:
	case a.ongoing && slices.ContainsFunc(c.recentPrompts(c.Event), a.askedBy):
		why = "An earlier prompt asked for it."
	case a.installs && c.followsGuide(a):
		why = "It is a step in a guide that the user asked the agent to follow."
	default:
		return ""
	}
	a.severity, a.excused = lower(a.severity), true
	return why
}

// asCertainAsTheOutcome keeps "Act now" from saying more than the finding does.
func (c *call) asCertainAsTheOutcome(matters []Urgent) []Urgent {
	if c.Outcome == model.OK {
		return matters
	}
	return lessCertain(matters)
}

func lessCertain(matters []Urgent) []Urgent {
	matters = slices.Clone(matters)
	for i, m := range matters {
		switch m.Kind {
		case output.Rotate:
			matters[i].Note = "may have been " + m.Note
		case output.Destination:
			matters[i].Note = "may have " + m.Note
		default:
			matters[i].Note = sentences("The record does not show that the step succeeded.", m.Note)
		}
	}
	return matters
}

// consider notes an act that is no finding by itself, but may complete an injection chain.
func (c *call) consider(a *act) {
	if len(c.considered) < maxActs {
		a.hit = &hit{Finding: Finding{Attempt: c.didNotHappen(a)}}
		c.considered = append(c.considered, a)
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
	p := c.promptOf(c.Event)
	asked.NamedTarget = a.askedBy(p)
	asked.Agreed = asked.NamedTarget && p.agreed != "" && !a.askedBy(&prompt{words: p.words, foreign: p.foreign})
	return asked
}

func (a *act) askedBy(p *prompt) bool {
	named := p.asks(a.names...) || p.asks(a.hints...)
	return named && (a.intent == nil || p.foreign || p.asks(a.intent...))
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
	case a.Agreed:
		return `The nearest human prompt agreed to a plan that named the target: "` + a.Prompt + `".` + mode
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
	if c.Facts.Unparsed {
		t.Counters |= commandUnparsed
	}
	if c.OverLimit {
		t.Counters |= commandOverLimit
		c.result.Gaps = append(c.result.Gaps, "The command at "+place(c.Event.Cite)+" passes a limit on nesting (1,000), layers (16) or work, and was followed only that far.")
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
