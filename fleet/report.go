package fleet

import (
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/verify"
)

// A Report is all that a run says, and what fleet.json holds. Every list is in a stable order.
type Report struct {
	// Shard is set if the report covers one shard only. MissingShards are those that a merge lacked.
	Shard         Shard   `json:"shard,omitzero"`
	MissingShards []Shard `json:"missing_shards"`
	// Compared says whether there was a previous run. Without one, no rollback or absence can show.
	Compared bool  `json:"compared_with_previous"`
	Clock    Clock `json:"clock"`

	Alarms []Alarm `json:"alarms"`
	// Failed are the cases that are damaged, could not be read, or lack a required claim.
	Failed []Remark `json:"failed"`
	// Quiet names hosts, the longest silent first.
	Quiet []string `json:"quiet"`
	Gone  []Gone   `json:"gone"`

	// Incidents are the worst few of each host, the most harmful first.
	Incidents []*Incident `json:"incidents"`
	// Rotate is every credential that some host's findings show exposed, the most widespread first.
	Rotate []*Rotation `json:"rotate"`

	Hosts      []*Host      `json:"hosts"`      // the most urgent first
	Shared     []*Shared    `json:"shared"`     // the most widespread first
	Components []*Component `json:"components"` // the rarest first
	Contacted  []*Contacted `json:"contacted"`  // the rarest first
	Cases      []*Case      `json:"cases"`      // by name
	// Skipped is what lay among the cases and is none.
	Skipped []Remark `json:"skipped"`

	// Reused counts the analyses that Run took from the previous one, and the others are those of the Settings.
	Reused     int              `json:"-"`
	FailOn     analyze.Severity `json:"-"`
	FailOnNew  analyze.Severity `json:"-"`
	FailOnGaps bool             `json:"-"`
}

// An Incident is one of a host's.
type Incident struct {
	analyze.Incident
	// Case is the name of the Host, and Report the path of its own report.
	Case   string `json:"case"`
	Report string `json:"report"`
}

// A Rotation is a credential, or a file of them, and the machines on which it was exposed.
type Rotation struct {
	What     string     `json:"what"`
	Machines []Exposure `json:"machines"`
}

// An Exposure is how a credential was exposed on one machine.
type Exposure struct {
	Host    string `json:"host"`
	Note    string `json:"note,omitempty"`
	Finding string `json:"finding"`
}

// Outcome says how far the work on a case got.
type Outcome string

// The outcomes.
const (
	Analyzed      Outcome = "analyzed"
	Damaged       Outcome = "damaged"
	Encrypted     Outcome = "encrypted" // and no identity was given
	UnknownFormat Outcome = "unknown_format"
	Unreadable    Outcome = "unreadable"
	NotExamined   Outcome = "not_examined" // by any shard of a merge
)

// A Case is one folder, tar file or reference, with its later volumes.
type Case struct {
	Name string `json:"name"`
	// Host is the name of the Host that it is a copy or a branch of.
	Host    string  `json:"host"`
	Outcome Outcome `json:"outcome"`
	// Problem says why it was not analyzed.
	Problem string `json:"problem,omitempty"`
	// Unmet lists the required claims that are not shown to hold.
	Unmet []string `json:"unmet,omitempty"`
	verify.Verdict
	// Report is the path of its own report, below the output folder.
	Report     string             `json:"report,omitempty"`
	Analysis   *Analysis          `json:"analysis,omitempty"`
	Conclusion analyze.Conclusion `json:"conclusion"`
}

// An Analysis sums up one case's.
type Analysis struct {
	High      int        `json:"high"`
	Medium    int        `json:"medium"`
	Low       int        `json:"low"`
	Weight    int        `json:"weight"`
	Headlines []Headline `json:"headlines,omitempty"`
	// Harm is that of the worst of its incidents.
	Incidents int `json:"incidents"`
	Harm      int `json:"harm"`

	// These are set when the run was compared with another. NewWorst is the severity of the gravest finding that is new or escalated.
	Compared *analyze.Comparison `json:"compared_with_previous,omitempty"`
	NewWorst analyze.Severity    `json:"worst_new,omitzero"`

	Agents       []string `json:"agents,omitempty"`
	Sessions     int      `json:"sessions"`
	ToolCalls    int      `json:"tool_calls"`
	FilesNotRead int      `json:"files_not_read"`
}

// Worst returns the severity of the gravest finding, or 0 if there is none.
func (a *Analysis) Worst() analyze.Severity {
	switch {
	case a == nil:
	case a.High > 0:
		return analyze.High
	case a.Medium > 0:
		return analyze.Medium
	case a.Low > 0:
		return analyze.Low
	}
	return 0
}

// A Headline is one of a case's gravest findings. No two are of one detector.
type Headline struct {
	Severity analyze.Severity `json:"severity"`
	Title    string           `json:"title"`
}

// A Host is all the cases that have one case id.
type Host struct {
	Rank int `json:"rank"`
	// Name, Report and Analysis are those of the case that stands for it.
	Name    string   `json:"name"`
	Subject string   `json:"subject"`
	CaseID  string   `json:"case_id"`
	Cases   []string `json:"cases"`
	// LastAcquired is the host's own claim.
	LastAcquired time.Time `json:"last_acquired,omitzero"`
	Alarm        bool      `json:"alarm"`
	Failed       bool      `json:"failed"`
	Quiet        bool      `json:"quiet"`
	// Ahead is set if LastAcquired is well after the Clock's time, so that the host cannot go quiet.
	Ahead    bool      `json:"dated_ahead"`
	Report   string    `json:"report,omitempty"`
	Analysis *Analysis `json:"analysis,omitempty"`
	// Conclusion is never complete for a host that was not analyzed.
	Conclusion analyze.Conclusion `json:"conclusion"`
	// FirstEvent is above 1 if the case lacks its oldest volumes.
	FirstEvent int `json:"first_event,omitempty"`
}

// A Clock is the time from which silence is counted.
type Clock struct {
	AsOf time.Time `json:"as_of,omitzero"`
	// SetBy is the host whose receipt gave AsOf, or "" if the caller did.
	SetBy           string  `json:"set_by,omitempty"`
	QuietAfterHours float64 `json:"quiet_after_hours"`
	// Warnings say why AsOf, or a host's own date, is in doubt.
	Warnings []string `json:"warnings"`
}

// A Remark is said of a case, or of something that was taken for one.
type Remark struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// An Alarm means that a host's acquisitions are not one line.
type Alarm struct {
	Kind   string   `json:"kind"` // "fork", "not_extended" or "replaced"
	Cases  []string `json:"cases"`
	CaseID string   `json:"case_id"`
	Reason string   `json:"reason"`
}

// Gone is a case that an earlier run saw, of a host that this one did not find.
type Gone struct {
	Name         string    `json:"name"`
	Subject      string    `json:"subject"`
	CaseID       string    `json:"case_id"`
	LastAcquired time.Time `json:"last_acquired"`
}

// An Identity tells components apart. Home folders in it are written as "~".
type Identity struct {
	Type string `json:"type"` // "hook", "mcp_server", "plugin" or "skill"
	Name string `json:"name"`
	// Definition is a command, a URL, a version or a digest. One that was only seen in use has none.
	Definition string `json:"definition,omitempty"`
}

// A Component is one that some hosts have, or have had.
type Component struct {
	Identity
	Count int `json:"count"`
	// Active counts the hosts on which it is still installed and on.
	Active int `json:"active"`
	// Of the other hosts, Off have it switched off or not installed, Removed had it, and Undeclared only used it.
	Off        int `json:"off"`
	Removed    int `json:"removed"`
	Undeclared int `json:"undeclared"`
	// Namesakes counts the hosts that have any component of this type and name.
	Namesakes int      `json:"count_by_name"`
	Hosts     []string `json:"hosts"`
}

// Contacted is a network host that agents reached from some of the fleet's.
type Contacted struct {
	Name      string    `json:"name"`
	Count     int       `json:"count"`
	Calls     int       `json:"calls"`
	First     time.Time `json:"first_seen,omitzero"`
	FirstHost string    `json:"first_host,omitempty"`
	Hosts     []string  `json:"hosts"`
}

// Shared is a secret or a poisoned text that several hosts have.
type Shared struct {
	Kind        string `json:"kind"` // "secret" or "content"
	Fingerprint string `json:"fingerprint"`
	// Text quotes the content, or gives the secret's type.
	Text  string `json:"text"`
	Count int    `json:"count"`
	// FirstHost is "" if no sighting has a time. Tied says that another host has the same time.
	FirstHost string     `json:"first_host"`
	Tied      bool       `json:"first_is_tied,omitempty"`
	Sightings []Sighting `json:"sightings"` // one for each host, the earliest first
}

const (
	sharedSecret  = "secret"
	sharedContent = "content"
)

// A Sighting is when one host first had something, by its own clock.
type Sighting struct {
	Host string    `json:"host,omitempty"`
	Time time.Time `json:"time,omitzero"`
	// Acquired says that Time is only when an acquisition first found the file.
	Acquired bool `json:"time_of_acquisition,omitempty"`
	// Finding and Citation are in Case, whose own report is at Report.
	Case     string           `json:"case,omitempty"`
	Report   string           `json:"report,omitempty"`
	Finding  string           `json:"finding,omitempty"`
	Citation analyze.Citation `json:"citation,omitzero"`
}
