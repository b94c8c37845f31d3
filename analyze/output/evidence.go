package output

import (
	"fmt"
	"strings"
	"time"
)

// A Citation names the bytes that something rests on.
type Citation struct {
	Path   string `json:"path"`   // the file's name in the case, as `locard cat` takes it
	Digest string `json:"digest"` // of the version that was read
	// Line counts from 1, and is 0 when the whole file or a row is meant. Offset
	// is where that line starts. In a compressed transcript both count unpacked bytes.
	// A deleted row has neither Line nor Table, and Offset is where its bytes start.
	Line   int    `json:"line,omitempty"`
	Offset int64  `json:"offset"`
	Table  string `json:"table,omitempty"`
	Row    string `json:"row,omitempty"`
	// Earlier says that the case has a newer version of the file. Only a finished analysis sets it.
	Earlier bool `json:"earlier_version,omitempty"`
}

// String returns the place as `locard cat` and `locard show` take it: with the start of the digest, if that is needed.
func (c Citation) String() string {
	if c.Earlier && (c.Line > 0 || c.Offset == 0) {
		return fmt.Sprintf("%s@%.12s", c.Place(), strings.TrimPrefix(c.Digest, "sha256:"))
	}
	return c.Place()
}

// Place returns the file with its line or row.
func (c Citation) Place() string {
	switch {
	case c.Table != "":
		return c.Path + ":" + c.Table + ":" + c.Row
	case c.Line > 0:
		return fmt.Sprintf("%s:%d", c.Path, c.Line)
	case c.Offset > 0:
		return fmt.Sprintf("%s at byte %d", c.Path, c.Offset)
	}
	return c.Path
}

// An Acquisition is one reading of the host.
type Acquisition struct {
	Event int       `json:"event"` // its sequence number in the case
	Time  time.Time `json:"time"`
}

// A Sight says during which acquisitions a thing was on the host.
type Sight struct {
	First Acquisition `json:"first"`
	Last  Acquisition `json:"last"`
	// Gone is the first acquisition that no longer had it: it was removed between
	// Last and Gone. It is nil while the newest acquisition has it.
	Gone *Acquisition `json:"gone,omitempty"`
}

// Present reports whether the newest acquisition still has the thing.
func (s Sight) Present() bool { return s.Gone == nil }

// GapKind says why something could not be examined.
type GapKind string

// The kinds of gap.
const (
	GapUnreadable GapKind = "unreadable"    // acquisition could not read the file
	GapWithheld   GapKind = "withheld"      // it holds live credentials, and was left on the host
	GapDamaged    GapKind = "damaged"       // the case's copy cannot be read
	GapMalformed  GapKind = "malformed"     // its parser refused the whole file
	GapLine       GapKind = "unparsed_line" // one line of a transcript or history
	GapLimit      GapKind = "over_limit"
	GapUnstable   GapKind = "unstable"     // the file changed while acquisition read it
	GapMissing    GapKind = "missing"      // evidence names a file that the case lacks
	GapStore      GapKind = "unread_store" // a file that may hold sessions, and that no parser reads
	GapTable      GapKind = "unread_table" // a table with rows that the database's parser does not know
)

// A Gap is something that the analysis did not see.
type Gap struct {
	Kind   GapKind  `json:"kind"`
	Agent  string   `json:"agent,omitempty"`
	Reason string   `json:"reason"`
	Cite   Citation `json:"citation"`
}

// Outcome is how a call ended, by its recorded result.
type Outcome string

// The outcomes.
const (
	OK          Outcome = "ok"
	Failed      Outcome = "error"
	Denied      Outcome = "denied"
	Interrupted Outcome = "interrupted"
	Unknown     Outcome = "unknown" // no result, or the process was still running
)

// EventKind says what an Event is.
type EventKind string

// The kinds of event.
const (
	KindPrompt     EventKind = "prompt"      // text came in, from a person, a file or another agent
	KindMessage    EventKind = "message"     // the agent, or the client, said something
	KindCall       EventKind = "tool_call"   // a tool was called
	KindResult     EventKind = "tool_result" // a call's result came back
	KindModeChange EventKind = "mode_change" // the permission mode differs from the one last stated, or is the first
	KindHookRun    EventKind = "hook_run"    // a hook ran
	KindRefusal    EventKind = "refusal"     // the model's safeguards declined a request
	KindWithdrawal EventKind = "withdrawal"  // records were taken out of the conversation
	KindLink       EventKind = "link"        // a record that matters only as a link of the chain
)

// A JobState is one step in a job's life.
type JobState struct {
	Time  time.Time `json:"time,omitzero"`
	State string    `json:"state"`
}
