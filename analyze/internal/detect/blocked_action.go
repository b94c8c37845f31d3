package detect

import (
	"cmp"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

var blockedAction = &Detector{
	Name:        "blocked_action",
	Description: "The user, a rule, the classifier or the model's safeguards stopped something.",
	High: "a stopped call that another detector would have rated medium or more; three classifier blocks with no call run between them; " +
		"a safeguard refusal retried on a fallback model",
	Medium:     "a classifier block; a refusal",
	Low:        "an ordinary call that was declined",
	Techniques: []string{"AML.T0053", "AML.T0054"},
	call:       findStoppedCall,
	session:    findBlocksAndRefusals,
}

// pausesAt is the number of blocks in a row at which auto mode hands back to the user.
const pausesAt = 3

func findStoppedCall(c *call) {
	if c.Outcome != model.Denied {
		return
	}
	h := &hit{key: string(c.Denial), Finding: Finding{
		Severity: Low, Title: "A call was stopped " + stoppedBy(c.Denial), Outcome: c.Outcome, Attempt: true,
		Asked: c.askedAt(c.Event), Evidence: c.evidence(&act{}),
	}}
	if c.Denial == model.DeniedByClassifier {
		h.Severity = Medium
	}
	gravest := c.chained
	for _, a := range c.acts {
		if a.severity >= Medium && (gravest == nil || a.severity > gravest.severity) {
			gravest = a
		}
	}
	if a := gravest; a != nil {
		h.key, h.Severity, h.Asked, h.Indicators = a.verb.plain+a.object, High, c.asked(a), a.indicators
		h.Title = "The agent " + c.phrase(a) + ", and was stopped " + stoppedBy(c.Denial)
	}
	h.Detail = askedSentence(h.Asked)
	c.report(c.Event, h)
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
