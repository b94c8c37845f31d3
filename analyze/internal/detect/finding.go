package detect

import (
	"fmt"
	"slices"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// Severity says how urgently a person should look. A greater one is more urgent.
type Severity int

// The severities.
const (
	Low Severity = 1 + iota
	Medium
	High
)

var severityNames = []string{"none", "low", "medium", "high"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText returns the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText accepts "low", "medium" and "high".
func (s *Severity) UnmarshalText(name []byte) error {
	i := slices.Index(severityNames, string(name))
	if i < int(Low) {
		return fmt.Errorf("%q is not a severity: use low, medium or high", name)
	}
	*s = Severity(i)
	return nil
}

// Weight is what a finding of this severity adds to the rank of its session.
func (s Severity) Weight() int { return [...]int{0, 1, 3, 10}[s] }

// lower is one step less urgent. What is expected stays at Low, and is not hidden.
func (s Severity) lower() Severity { return max(s-1, Low) }

// A Finding is one thing worth a look, however often it happened. Its text is
// masked unless Options.NoRedact is set, and is otherwise raw evidence.
type Finding struct {
	ID        string    `json:"id"` // the same on every run and machine
	Detector  string    `json:"detector"`
	Severity  Severity  `json:"severity"`
	Title     string    `json:"title"`
	Detail    string    `json:"detail"`
	Agent     string    `json:"agent"`
	SessionID string    `json:"session_id"` // "" when the finding is about the host
	Time      time.Time `json:"timestamp,omitzero"`
	LastTime  time.Time `json:"last_timestamp,omitzero"`
	Source    string    `json:"source"` // the file of the first citation
	Home      string    `json:"home"`   // the source, in the case, that the file came from
	Evidence  string    `json:"evidence"`
	Count     int       `json:"count"`

	Citations  []model.Citation `json:"citations"`
	Techniques []string         `json:"techniques"`

	// Calls are the ids of the tool calls that it rests on, and Linked the other
	// findings on those calls. Of such a group only the first has a Weight.
	Calls  []string `json:"calls,omitempty"`
	Linked []string `json:"linked,omitempty"`
	Weight int      `json:"weight"`

	Outcome model.Outcome `json:"outcome,omitempty"`
	Attempt bool          `json:"attempt,omitempty"` // the result shows that the step did not happen
	Machine string        `json:"machine,omitempty"` // where it acted, if not on the host
	Asked   *Asked        `json:"asked,omitempty"`
	Since   *Since        `json:"since,omitempty"`
	Chain   []Step        `json:"chain,omitempty"`
	Change  *Change       `json:"change,omitempty"`

	Indicators []Indicator `json:"indicators,omitempty"`
	ActNow     []Urgent    `json:"act_now,omitempty"`
	// Fingerprint names a secret or a poisoned text alike on every host.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Suppressed is the reason that a rule file gave for setting the finding aside.
	Suppressed string `json:"suppressed,omitempty"`
}

// Intake cites the record of the chain by which its poisoned content came in: a call, or else the content itself.
func (f *Finding) Intake() (cite model.Citation, found bool) {
	for _, step := range f.Chain {
		if step.Role == RoleIntake || step.Role == RoleContent {
			return step.Cite, true
		}
	}
	return cite, false
}

// Asked says who asked for a call. It never means that anyone approved it.
type Asked struct {
	Prompt      string          `json:"prompt"` // the nearest human prompt above; "" if there is none
	Cite        *model.Citation `json:"citation,omitempty"`
	NamedTarget bool            `json:"named_target"`
	Mode        string          `json:"permission_mode"`
}

// Since says how long a piece of configuration was in place.
type Since struct {
	model.Sight
	Present      bool     `json:"present"`       // the newest acquisition still has it
	SessionCount int      `json:"session_count"` // of sessions in which it could have run
	Sessions     []string `json:"sessions"`      // the newest of them
}

// Role is the part that a record plays in a chain.
type Role string

// The roles, in the order in which they come.
const (
	RolePrompt  Role = "prompt"  // the human prompt under which the content came in
	RoleIntake  Role = "intake"  // the call that brought it in
	RoleContent Role = "content" // the instruction-like text
	RoleBetween Role = "between"
	RoleAction  Role = "action"
)

// A Step is one record on the path from a prompt to an action.
type Step struct {
	Role    Role            `json:"role"`
	Kind    model.EventKind `json:"kind"`
	EventID string          `json:"event_uuid,omitempty"`
	Time    time.Time       `json:"timestamp,omitzero"`
	Tool    string          `json:"tool,omitempty"`
	AgentID string          `json:"agent_id,omitempty"` // of the subagent, if it is one's
	Text    string          `json:"text"`
	Cite    model.Citation  `json:"citation"`
	// Omitted counts the records between the step before and this one.
	Omitted int `json:"omitted,omitempty"`
}

// A Change shows what a write did to a file.
type Change struct {
	Path   string `json:"path"`
	Before string `json:"before,omitempty"` // where file history has it
	Diff   string `json:"diff"`             // unified
}

// An Indicator is something to search other evidence for.
type Indicator struct {
	Type  string `json:"type"` // "host", "url", "path" or "package"
	Value string `json:"value"`
}

// UrgentKind is a heading under "Act now".
type UrgentKind string

// The kinds of urgent matter.
const (
	Rotate      UrgentKind = "rotate"      // a secret whose value was seen, or a file of them that was read or sent
	Destination UrgentKind = "destination" // where data went
	Persistence UrgentKind = "persistence" // something that will run again, unless the case shows it gone
	Destroyed   UrgentKind = "destroyed"
)

// An Urgent is something that a responder should deal with first.
type Urgent struct {
	Kind UrgentKind `json:"kind"`
	What string     `json:"what"`
	Note string     `json:"note,omitempty"`
}
