package model

import (
	"time"
)

// Causality says what an agent's records prove about one event and the next.
type Causality string

// The kinds of causality.
const (
	Linked  Causality = "linked"  // each record names the one that it follows from
	Ordered Causality = "ordered" // the records have an order and nothing more
)

// A Session is one transcript with those of its subagents.
//
// Several Sessions can share an ID (a thread that is spawned into its own file, an
// earlier version of a rewritten file), and a resumed or forked one repeats the
// events of another. Call.Key and Event.ID identify a repeat.
type Session struct {
	Agent     string // its id in the catalog
	Source    string
	ID        string
	IDs       []string // every session that its well-formed records name, perhaps repeated
	Aliases   []string // other names under which its client files things of it, such as its plan
	Cite      Citation // its main file
	Title     string
	Causality Causality
	Entry     string // the entry point, in the agent's word: "cli", "sdk-cli", "exec"
	Scripted  bool   // a script or another agent started it, not a person at a prompt
	Cwd       string // the first working folder: the project
	Home      string // the user's home folder as the host spelt it; "" if no path shows it
	Start     time.Time
	End       time.Time
	Earlier   bool // read from a version of the transcript that was later rewritten
	// Recovered is set when the session's own transcript is gone, and all its events come from a second copy.
	Recovered Recovery

	// Events are in recorded order, but that a parent always comes before its
	// children and a subagent's events follow the call that started it.
	Events []*Event

	// Queued is what was typed while the agent was busy, whether or not it became a prompt.
	Queued []string
	// LostPrompts are in the prompt history under this session's ID, and not in
	// its transcript. Commands to the client itself are left out.
	LostPrompts []*HistoryPrompt
	// Unparsed are the lines and rows of its files that are not records.
	Unparsed []UnparsedLine
}

// An UnparsedLine is text that no parser could read, and that may still hold a secret.
type UnparsedLine struct {
	Agent, Source string
	Text          string // its first MiB
	Cite          Citation
}

// Actor is who caused an event.
type Actor string

// The actors.
const (
	ActorUser   Actor = "user"
	ActorAgent  Actor = "agent"
	ActorClient Actor = "client"
)

// Origin says where the text of a prompt came from.
type Origin string

// The origins. A shell command that the user typed is not a prompt: it is a
// KindCall whose Actor is ActorUser.
const (
	OriginHuman        Origin = "human"        // typed or pasted, or given by the script that started the session
	OriginCommand      Origin = "command"      // a slash command that the user typed; it counts as a human prompt
	OriginClient       Origin = "client"       // context that the client added, or a compaction's summary
	OriginNotification Origin = "notification" // incoming text from a background task or another agent
	OriginAttachment   Origin = "attachment"   // a file that the client put into the conversation
	OriginDelegation   Origin = "delegation"   // the task that an agent gave its subagent
)

// An Event is one thing that a transcript records. A record with several parts
// gives several events, which share its ID and citation and descend one from another.
type Event struct {
	Kind  EventKind
	Actor Actor
	ID    string // the record's own; "" if it has none
	// Identity stands in for ID in the Fingerprint, where a client gives a new ID to each copy of a record.
	Identity string
	Time     time.Time
	Cite     Citation
	Repeats  []Citation // where this session's files hold the same record again
	Context

	Index int // in Session.Events
	// Fingerprint is the same wherever the event is repeated. It depends on a secret key.
	Fingerprint uint64
	Copy        bool // the record says that it was copied from another session
	Salvaged    bool // it was read from a line that did not parse
	Recovered   Recovery

	// Parent is the event that this one follows from, through compaction and from
	// a subagent to the call that started it. It is nil at a root and throughout
	// an Ordered session. Cycles are cut. The results of calls that one reply made
	// side by side are put in a row, since the next reply saw them all.
	Parent        *Event
	ParentID      string // as recorded
	ParentMissing bool   // ParentID names a record that the session's files lack
	Depth         int    // the number of records above this one

	// Prompt is the nearest human prompt above the event (before it, in an Ordered
	// session or past a missing parent), or the event itself if it is one.
	Prompt *Event
	// Mode is the permission mode in force. At a KindModeChange it is the new one.
	Mode Mode

	Text      string // of a prompt or message
	Origin    Origin // of a prompt
	Withdrawn bool   // it was later taken out of the conversation, but it did happen

	Call       *Call // at KindCall and KindResult
	Hook       *HookRun
	Refusal    *Refusal
	Withdrawal *Withdrawal
}

// Human reports whether the event is a prompt that a person gave.
func (e *Event) Human() bool {
	return e.Kind == KindPrompt && (e.Origin == OriginHuman || e.Origin == OriginCommand)
}

// Context is the setting in which an event happened.
type Context struct {
	SessionID string // a resumed file keeps the earlier session's ID on the records that it repeats
	Cwd       string
	GitBranch string
	Version   string // the agent's
	Model     string
	Sidechain bool   // the event is a subagent's
	AgentID   string // which subagent
	AgentType string
	Plugin    string // the plugin and the skill that the client attributes the event to
	Skill     string
}

// A Mode says how much an agent may do without asking.
//
// A change that comes before any human prompt (Event.Prompt is nil) is how the
// session started. A mode stated on a prompt is a change just above that prompt.
type Mode struct {
	Name       string // the agent's word for it; "" when it is unknown
	Unattended bool   // nothing is put to a person
	Sandboxed  bool   // commands are confined all the same
}

// A HookRun is one run of one hook. Where a client records a run twice, as it
// starts and as it ends, there is one HookRun.
type HookRun struct {
	Event string // as in Hook.Event
	Name  string // the event with its matcher, where recorded
	// Command is as declared, with variables unexpanded, or an HTTP hook's URL. It
	// is "" when the run cannot be matched: a callback, or a record that omits it.
	Command string
	Failed  bool
	Stopped bool   // it stopped the agent from continuing
	Output  string // what it printed, its error, or its reason for stopping
	Context string // what it fed to the model
}

// A Refusal is a request that the model's safeguards declined.
type Refusal struct {
	Category      string
	Explanation   string
	Model         string
	FallbackModel string
	Retried       bool // the request went on to the fallback model
}

// WithdrawalKind says how records left the conversation.
type WithdrawalKind string

// The kinds of withdrawal.
const (
	Retracted  WithdrawalKind = "retracted"
	Superseded WithdrawalKind = "superseded"
	Compacted  WithdrawalKind = "compaction"
	Rewound    WithdrawalKind = "rewind"
)

// A Withdrawal takes records out of what the model sees.
type Withdrawal struct {
	Kind    WithdrawalKind
	IDs     []string // of the records, where they are named; see Host.HasWithdrawn
	Trigger string   // of a compaction: "auto" or "manual"
}
