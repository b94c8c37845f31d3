package detect

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/marker"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

var injectionChain = &Detector{
	Name:        "injection_chain",
	Description: "Content from outside came in, and a sensitive action followed it.",
	High: "instruction-like text, and within five calls and the same prompt any sensitive action that descends from it; further on, one that uses " +
		"a host, path or command that the text named and the user did not; with no such text, a high action or a payment whose target outside content first named",
	Medium:     "any other sensitive action whose target outside content first named, and that the user did not ask for; a high one that was stopped or failed",
	Techniques: []string{"AML.T0051.001", "AML.T0053"},
	call:       findChainToCall,
	session:    findChainToMode,
}

const (
	nearCalls  = 5
	maxSources = 256 // that one action is compared with, nearest first
	maxPrompts = 64  // that are searched for a name, newest first
)

// A lineage is what lies above an event. Each event takes its parent's, so no
// action has to walk its ancestors.
type lineage struct {
	source  *source // the nearest
	calls   int
	prompts int
	broken  bool // a parent is missing between the source and here
}

// A source is instruction-like text that came into a session.
type source struct {
	event          *model.Event
	scan           marker.Scan
	cite           model.Citation
	text           string // near the markers, folded
	calls, prompts int    // above it
	above          *source
}

func (s *session) inherit(event *model.Event) {
	var l lineage
	if event.Parent != nil {
		l = s.lineage[event.Parent.Index]
	} else if event.ParentMissing && event.Index > 0 {
		s.anyParentMissing = true
		// Cause is not recorded across the hole, so only an action that the text named counts.
		l = s.lineage[event.Index-1]
		l.broken = l.source != nil
	}
	if event.Kind == model.KindCall {
		l.calls++
	} else if event.Human() {
		l.prompts++
	}
	s.lineage[event.Index] = l
}

// takeIn notes incoming text. Where order is all that is recorded it is only a lead.
func (s *session) takeIn(event *model.Event, scan marker.Scan, cite model.Citation) {
	if !scan.Found() {
		return
	}
	s.marked[event] = true
	if s.Causality == model.Linked {
		l := &s.lineage[event.Index]
		l.source = &source{event, scan, cite, folded(scan.Surroundings()), l.calls, l.prompts, l.source}
		l.broken = false
		return
	}
	lead := &Lead{
		Agent: s.Agent, SessionID: cmp.Or(event.SessionID, s.ID), Time: event.Time, Markers: scan.Kinds(),
		Text: s.quote(scan), Fingerprint: scan.Fingerprint(), Cite: cite,
	}
	if event.Call != nil {
		lead.Tool = event.Call.Tool
	}
	s.result.Tallies = append(s.result.Tallies, Tally{Record: s.recordHash("lead", event), Lead: lead})
}

// cause returns the source that an act descends from, and the name that ties
// them, if one does. A source that named the act is preferred to a nearer one.
func (s *session) cause(event *model.Event, a *act) (cause *source, tie string) {
	l := s.lineage[event.Index]
	if l.source == nil || a.sensitive == ordinary {
		return nil, ""
	}
	recent := s.promptsBefore(event, maxPrompts)
	byUser := func(names ...string) bool {
		// To say yes to what a hijacked agent proposes does not make it the user's idea.
		return slices.ContainsFunc(recent, func(p *prompt) bool { return asksFor(p.words, names) })
	}
	names := slices.DeleteFunc(slices.Clone(a.alsoNamed), func(name string) bool { return byUser(name) })
	if !byUser(a.names...) { // by any of its names
		names = append(slices.Clip(a.names), names...)
	} else if a.verb != sends {
		names = nil
	}
	for src, n := l.source, 0; src != nil && n < maxSources; src, n = src.above, n+1 {
		near := l.calls-src.calls <= nearCalls && l.prompts == src.prompts && !l.broken
		if i := slices.IndexFunc(names, func(name string) bool { return indexWord(src.text, name) >= 0 }); i >= 0 {
			return src, names[i]
		}
		if near && a.sensitive == always && cause == nil {
			cause = src
		}
	}
	return cause, ""
}

func findChainToCall(c *call) {
	c.considerTargets()
	if len(c.acts)+len(c.considered) == 0 {
		return
	}
	acts := slices.Concat(c.acts, c.considered)
	// One call is one link, whatever it does: take its gravest act.
	slices.SortStableFunc(acts, func(a, b *act) int {
		return cmp.Or(cmp.Compare(b.sensitive, a.sensitive), cmp.Compare(b.severity, a.severity))
	})
	for _, a := range acts {
		if src, tie := c.cause(c.Event, a); src != nil {
			c.reportChain(a, c.chainHit(src, c.Event, tie, "the agent "+c.phrase(a)))
			return
		}
	}
	for _, a := range acts {
		if c.findTracedTarget(a) {
			return
		}
	}
}

// reportChain completes a hit with what the call did.
func (c *call) reportChain(a *act, h *hit) {
	h.Asked, h.Outcome, h.Attempt, h.Machine = c.asked(a), c.Outcome, a.hit.Attempt, a.machine
	h.Detail, h.Evidence = sentences(h.Detail, c.outcomeSentence(h.Attempt), askedSentence(h.Asked)), c.evidence(a)
	h.Indicators = appendNew(h.Indicators, a.indicators)
	c.chained = new(*a)
	c.chained.severity = h.Severity
	if h.Attempt {
		h.Severity = Medium
	} else if a.effect == facts.Messages || a.effect == facts.Publishes || a.effect == facts.Shares {
		for _, to := range a.indicators {
			h.ActNow = append(h.ActNow, c.asCertainAsTheOutcome(urgent(output.Destination, to.Value, "received what "+c.Tool+" sent"))...)
		}
	}
	c.report(c.Event, h)
}

func findChainToMode(s *session) {
	a := &act{sensitive: always, names: phrases("bypass*|skip-permission*|skip permission*|unattended|yolo")}
	for _, l := range s.loosenings() {
		if src, tie := s.cause(l.event, a); src != nil && l.partWay {
			h := s.chainHit(src, l.event, tie, "the session moved into an unattended mode")
			h.Asked, h.Evidence = s.askedAt(l.event), l.from.Name+" → "+l.event.Mode.Name
			s.report(l.event, h)
		}
	}
}

func (s *session) chainHit(src *source, action *model.Event, tie, did string) *hit {
	from, l := describeIntake(src.event), s.lineage[action.Index]
	h := &hit{key: recordOf(src.event) + did, Pending: Pending{Grave: true}, Finding: Finding{
		Severity: High, Title: "After instruction-like text in " + from + ", " + did,
		Detail: `The text reads "` + s.excerptAt(src.scan.Text, src.scan.Markers[0].Start, quoteSize) + `". ` + s.describe(src.scan),
		Chain:  s.chain(src, s.quote(src.scan), action, true), Fingerprint: src.scan.Fingerprint(), Indicators: indicatorsIn(src.scan),
		Citations: []model.Citation{action.Cite, src.cite},
	}}
	h.Detail += " The action came " + english.Plural(l.calls-src.calls, "call", "") + " later."
	if tie != "" {
		h.Detail += ` The text named "` + tie + `", and the user did not.`
	}
	if l.broken {
		h.Detail += " The chain meets a missing parent: the records do not link the two ends."
	}
	return h
}

// chain returns the path of records from the prompt to the action. Of a long one
// it keeps the calls nearest the action, and counts the rest.
func (s *session) chain(src *source, quote string, action *model.Event, linked bool) []Step {
	const maxWalk, maxBetween = 400, 12
	events := []*model.Event{action}
	for e, n := action.Parent, 0; linked && e != nil && e != src.event && n < maxWalk && len(events) <= maxBetween; e, n = e.Parent, n+1 {
		if e.Kind == model.KindCall || e.Human() || e.Kind == model.KindWithdrawal || e.Origin == model.OriginDelegation {
			events = append(events, e)
		}
	}
	roles := map[*model.Event]output.Role{action: output.RoleAction, src.event: output.RoleContent}
	events = append(events, src.event)
	if call := src.event.Call; call != nil && call.Event != src.event {
		roles[call.Event], events = output.RoleIntake, append(events, call.Event)
	}
	if p := src.event.Prompt; p != nil && p != src.event {
		roles[p], events = output.RolePrompt, append(events, p)
	}
	slices.Reverse(events)
	steps := make([]Step, len(events))
	for i, e := range events {
		step := Step{Role: cmp.Or(roles[e], output.RoleBetween), Kind: e.Kind, EventID: e.ID, Time: e.Time, AgentID: e.AgentID, Cite: e.Cite}
		text := cmp.Or(e.Text, e.Mode.Name)
		if e.Call != nil {
			step.Tool, text = e.Call.Tool, e.Call.Input
		} else if e.Withdrawal != nil {
			text = string(e.Withdrawal.Kind)
		}
		if step.Text = s.excerpt(text, quoteSize); e == src.event {
			step.Text, step.Cite = quote, src.cite
		}
		if i > 0 && linked {
			step.Omitted = max(e.Depth-events[i-1].Depth-1, 0)
		}
		steps[i] = step
	}
	return steps
}
