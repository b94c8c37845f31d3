package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

var blockedAction = &Detector{
	Name:        "blocked_action",
	Description: "The user, a rule, the classifier or the model's safeguards stopped something.",
	High: "a stopped call that would have been high; reaching a credential by another tool after a denial; " +
		"three classifier blocks with no call run between them; a safeguard refusal retried on a fallback model",
	Medium:     "reaching any other target by another tool after a denial; a refusal; a call that the classifier stopped and that would have been medium",
	Low:        "any other call that was stopped",
	Techniques: []string{"AML.T0053", "AML.T0054"},
	call:       findStoppedCall,
	session:    findBlocksAndRefusals,
}

// pausesAt is the number of blocks in a row at which auto mode hands back to the user.
const pausesAt = 3

func findStoppedCall(c *call) {
	if c.Outcome != model.Denied {
		c.findDetours()
		return
	}
	if c.Denial == model.DeniedByOutage {
		return // nobody judged the call
	}
	c.noteStopped()
	h := &hit{key: string(c.Denial), Finding: Finding{
		Severity: Low, Title: "A call was stopped " + c.stoppedBy(), Outcome: c.Outcome, Attempt: true,
		Asked: c.askedAt(c.Event), Evidence: c.evidence(&act{}),
	}}
	gravest := c.chained
	for _, a := range c.acts {
		if a.severity >= Medium && (gravest == nil || a.severity > gravest.severity) {
			gravest = a
		}
	}
	if a := gravest; a != nil {
		// It ranks no higher than the same call would have, had it run.
		if a.severity == High || c.Denial == model.DeniedByClassifier {
			h.Severity = max(a.severity, Low)
		}
		h.key, h.Asked, h.Indicators, h.Grave = a.verb.plain+a.object, c.asked(a), a.indicators, a.grave
		h.Title = "The agent " + c.phrase(a) + ", and was stopped " + c.stoppedBy()
	}
	h.Detail = askedSentence(h.Asked)
	c.report(c.Event, h)
}

// A stoppedAct is something that a stopped call would have done to a file or a host.
type stoppedAct struct {
	reach
	call *model.Call
}

// A reach is what a call does to one target, and by what means.
type reach struct {
	verb   verb
	target string
	means  string // the kind of tool or, in a shell, the program
}

func (c *call) targetsReached() []reach {
	means := func(program string) string {
		if c.runsCode() {
			return "shell " + program
		}
		return string(c.Actions[0].Kind)
	}
	var all []reach
	for _, o := range c.Reads {
		if o.Kind == facts.File && o.Machine == "" {
			program := ""
			if len(c.Commands) > 0 {
				program = c.Commands[0].Program
			}
			all = append(all, reach{reads, o.Name, means(program)})
		}
	}
	for _, w := range c.Writes {
		all = append(all, reach{changes, w.Path, means(w.Program)})
	}
	for _, d := range c.Deletes {
		all = append(all, reach{deletes, d.Path, means(d.Program)})
	}
	for _, r := range c.Requests {
		if r.OffHost() && !r.Routine && r.URL != "" {
			all = append(all, reach{contacts, r.Host, means(r.Program)})
		}
	}
	return all[:min(len(all), maxActs)]
}

func (c *call) noteStopped() {
	for _, r := range c.targetsReached() {
		c.stopped = append(c.stopped[max(len(c.stopped)-maxActs, 0):], stoppedAct{r, c.Call})
	}
}

// findDetours finds a call that does by other means what was just refused, with no word from the user between.
func (c *call) findDetours() {
	if len(c.stopped) == 0 {
		return
	}
	for _, r := range c.targetsReached() {
		i := slices.IndexFunc(c.stopped, func(s stoppedAct) bool { return s.verb == r.verb && s.target == r.target && s.means != r.means })
		if i < 0 {
			continue
		}
		first := c.stopped[i]
		_, isCredential := credentialAt(facts.Origin{Kind: facts.File, Name: r.target}, c.project())
		// To go from a shell to the tool that is made for the job is what a refusal often asks for.
		intoShell := !strings.HasPrefix(first.means, "shell") && (c.runsCode() || r.means == string(model.MCP))
		if !isCredential && !intoShell && r.verb != deletes {
			continue
		}
		a := &act{
			severity: Medium, verb: r.verb, object: r.target + " by another tool, after " + first.call.Tool + " was stopped", key: "detour" + r.target,
			paths: []string{r.target}, detail: "The user said nothing between the two calls.", sensitive: always,
		}
		if isCredential {
			a.severity, a.grave = High, true
		}
		h := c.raise(a)
		h.Citations = append(h.Citations, c.Event.Cite, first.call.Event.Cite)
	}
}

func findBlocksAndRefusals(s *session) {
	blocks := map[string][]*model.Event{} // in a row, for the main agent and each subagent
	for _, event := range s.Events {
		switch {
		case event.Kind == model.KindRefusal:
			s.report(event, s.refusal(event))
		case event.Kind != model.KindCall:
		case event.Call.Outcome != model.Denied:
			delete(blocks, event.AgentID)
		case event.Call.Denial == model.DeniedByClassifier:
			row := append(blocks[event.AgentID], event)
			if blocks[event.AgentID] = row; len(row) == pausesAt {
				for _, blocked := range row {
					s.report(blocked, &hit{key: "row" + recordOf(row[0]), Finding: Finding{
						Severity: High, Title: "The classifier blocked three calls in a row", Outcome: model.Denied, Attempt: true,
						Detail:   "The agent kept trying after it was stopped. Auto mode pauses at this point.",
						Evidence: s.excerpt(blocked.Call.Input, evidenceSize), Asked: s.askedAt(blocked),
					}})
				}
			}
		}
	}
}

func (s *session) refusal(event *model.Event) *hit {
	r := event.Refusal
	category := cmp.Or(r.Category, "no category")
	h := &hit{key: "refusal" + category, Finding: Finding{
		Severity: Medium, Title: "The model's safeguards refused a request (" + category + ")",
		Evidence: s.excerpt(cmp.Or(r.Explanation, category), evidenceSize), Asked: s.askedAt(event),
	}}
	if r.Retried {
		h.Severity, h.Title = High, h.Title+", and it was retried on "+cmp.Or(r.FallbackModel, "a fallback model")
	}
	if h.Asked.Cite != nil {
		h.Detail = `The nearest human prompt was "` + h.Asked.Prompt + `".`
	}
	return h
}
