package output

import (
	"fmt"
	"slices"
	"time"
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
	// TimeIs says what Time is, when it is not the time of a record.
	TimeIs   TimeKind `json:"timestamp_is,omitempty"`
	Source   string   `json:"source"` // the file of the first citation
	Home     string   `json:"home"`   // the source, in the case, that the file came from
	Evidence string   `json:"evidence"`
	Count    int      `json:"count"`

	// OtherIDs are the ids of the findings that this one joins, and the id that it had before it grew more severe.
	OtherIDs []string `json:"other_ids,omitempty"`
	// Substance is a digest of what was found. It changes with the severity, the
	// indicators, the scripts that were judged and what its calls ran or wrote, and not with mere repeats.
	Substance string `json:"substance"`
	// Sessions are set when it happened in more than one. SessionID is then the one that the text describes.
	Sessions []string `json:"sessions,omitempty"`
	// Habit says that the same thing happened in three sessions or more.
	Habit bool `json:"habit,omitempty"`

	Citations  []Citation `json:"citations"`
	Techniques []string   `json:"techniques"`

	// Calls are the ids of the tool calls that it rests on, and Linked the other
	// findings on those calls. Of such a group only the first has a Weight.
	Calls  []string `json:"calls,omitempty"`
	Linked []string `json:"linked,omitempty"`
	Weight int      `json:"weight"`

	Outcome Outcome `json:"outcome,omitempty"`
	Attempt bool    `json:"attempt,omitempty"` // the result shows that the step did not happen
	Machine string  `json:"machine,omitempty"` // where it acted, if not on the host
	// DecidedBy is who allowed or stopped the call, where that is known.
	DecidedBy *DecidedBy `json:"decided_by,omitempty"`
	// RecoveredFrom is the kind of second copy that the record was read from, and RecoveredCertainty how sure that reading is.
	RecoveredFrom      string `json:"recovered_from,omitempty"`
	RecoveredCertainty string `json:"recovered_certainty,omitempty"`

	Asked  *Asked  `json:"asked,omitempty"`
	Since  *Since  `json:"since,omitempty"`
	Chain  []Step  `json:"chain,omitempty"`
	Change *Change `json:"change,omitempty"`

	Indicators []FindingIndicator `json:"indicators,omitempty"`
	ActNow     []UrgentMatter     `json:"act_now,omitempty"`
	// Fingerprint names a secret or a poisoned text alike on every host.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Suppressed is the reason that a rule file gave for setting the finding aside.
	Suppressed string `json:"suppressed,omitempty"`

	Review
}

// FirstID returns the start of an id, which a finding keeps when it grows more severe or its scripts change.
func FirstID(id string) string {
	const size = 12
	return id[:min(len(id), size)]
}

// TimeKind says what the time of a finding on configuration is.
type TimeKind string

// The kinds of time.
const (
	FileModified  TimeKind = "file_modified"  // the file system's, which a copy resets and anyone can set
	FirstAcquired TimeKind = "first_acquired" // that of the acquisition that first saw it
)

// DecidedBy says who let a call run, or stopped it.
type DecidedBy struct {
	By   string `json:"by"`             // "user", "rule", "hook", "model", "mode" or "nobody"
	Rule string `json:"rule,omitempty"` // the rule as it is written, the hook's command, or the mode's name
	File string `json:"file,omitempty"` // the file in the case that declares Rule
	// Inferred says that the client did not record it, and that Locard worked it out from the settings and the mode.
	Inferred bool `json:"inferred,omitempty"`
}

// Intake cites the record of the chain by which its poisoned content came in: a call, or else the content itself.
func (f *Finding) Intake() (cite Citation, found bool) {
	for _, step := range f.Chain {
		if step.Role == RoleIntake || step.Role == RoleContent {
			return step.Cite, true
		}
	}
	return cite, false
}

// Asked says who asked for a call. It never means that anyone approved it.
type Asked struct {
	Prompt      string    `json:"prompt"` // the nearest human prompt above; "" if there is none
	Cite        *Citation `json:"citation,omitempty"`
	NamedTarget bool      `json:"named_target"`
	// Agreed says that the prompt named the target only by saying yes to what had just been proposed.
	Agreed bool   `json:"agreed,omitempty"`
	Mode   string `json:"permission_mode"`
}

// Since says how long a piece of configuration was in place.
type Since struct {
	Sight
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
	Role    Role      `json:"role"`
	Kind    EventKind `json:"kind"`
	EventID string    `json:"event_uuid,omitempty"`
	Time    time.Time `json:"timestamp,omitzero"`
	Tool    string    `json:"tool,omitempty"`
	AgentID string    `json:"agent_id,omitempty"` // of the subagent, if it is one's
	Text    string    `json:"text"`
	Cite    Citation  `json:"citation"`
	// Omitted counts the records between the step before and this one.
	Omitted int `json:"omitted,omitempty"`
}

// A Change shows what a write did to a file.
type Change struct {
	Path   string `json:"path"`
	Before string `json:"before,omitempty"` // where file history has it
	Diff   string `json:"diff"`             // unified
}

// A FindingIndicator is something to search other evidence for.
type FindingIndicator struct {
	Type  string `json:"type"` // "host", "url", "path", "package", "email" or "account"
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

// An UrgentMatter is something that a responder should deal with first.
type UrgentMatter struct {
	Kind UrgentKind `json:"kind"`
	What string     `json:"what"`
	Note string     `json:"note,omitempty"`
}

// Examined says how much was examined. A repeated record counts once.
type Examined struct {
	ResultsScanned     int `json:"results_scanned"`
	ResultsWithMarkers int `json:"results_with_markers"`
	HookRuns           int `json:"hook_runs"`
	HookRunsDeclared   int `json:"hook_runs_declared"`
	HookRunsUnmatched  int `json:"hook_runs_unmatchable"` // callbacks, and runs recorded without a command
	CommandsUnparsed   int `json:"commands_unparsed"`     // matched as text instead
	CommandsOverLimit  int `json:"commands_over_limit"`
	Suppressed         int `json:"suppressed_findings"`
}

// A Lead is instruction-like text in a session whose records show no cause, so
// that no chain can be drawn from it.
type Lead struct {
	Agent       string    `json:"agent"`
	SessionID   string    `json:"session_id"`
	Time        time.Time `json:"timestamp,omitzero"`
	Tool        string    `json:"tool,omitempty"`
	Markers     []string  `json:"markers"`
	Text        string    `json:"text"`
	Fingerprint string    `json:"fingerprint"`
	Cite        Citation  `json:"citation"`
}

// Touched is a host or a file, and the calls that reached it.
type Touched struct {
	Name     string    `json:"name"`
	Calls    int       `json:"calls"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Sessions []string  `json:"sessions"`
	Cite     Citation  `json:"citation"` // of the first call
}
