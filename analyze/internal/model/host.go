package model

import (
	"time"
)

// A Host is everything in a case that is not a session. It may hold several
// users' homes, which Source tells apart. Every list is in a stable order.
//
// It is read before any session. The fields marked "late" are set only once
// every session has been read.
type Host struct {
	Files        Files
	Acquisitions []Acquisition

	Hooks        []*Hook
	MCPServers   []*MCPServer
	Plugins      []*Plugin
	Marketplaces []*Marketplace
	Instructions []*Instruction
	Settings     []*Setting
	Permissions  []*Permission
	Workspaces   []*Workspace
	// SettingsFiles are the files that could declare hooks, whether or not they do.
	SettingsFiles []*SettingsFile

	// Ledger is the clients' own count of how often components were used.
	Ledger []Usage

	History      []*HistoryPrompt
	Pastes       []*Paste
	Jobs         []*Job
	Snapshots    []*ShellSnapshot
	FileVersions []*FileVersion
	// Unparsed are the lines of prompt histories and other such files that are not records.
	Unparsed []UnparsedLine

	Sessions []*SessionSummary   // late
	Changes  []*TranscriptChange // late
	Newest   time.Time           // late: the newest activity in the case, from which "recent" counts
	// HasWithdrawn reports whether any transcript holds the record with this one of Withdrawal.IDs. Late.
	HasWithdrawn func(id string) bool
}

// A Usage is a client's count of the uses of a "skill" or a "plugin".
type Usage struct {
	Source, Kind, Name string
	Count              int
	Last               time.Time
}

// A SettingsFile is a file in which hooks can be declared.
type SettingsFile struct {
	Declared
	// Parsed is false when some version of it could not be read or parsed, so
	// that what it declares is not known.
	Parsed bool
}

// A SessionSummary is what is kept of the Sessions with one ID.
type SessionSummary struct {
	Agent, Source, ID string
	Cwd               string
	Start, End        time.Time
	// Recovered is set when the case has the session only from a second copy, which Cite then cites.
	Recovered Recovery
	Cite      Citation
}

// A HistoryPrompt is a prompt as the client's own history recalls it.
type HistoryPrompt struct {
	Agent, Source string
	SessionID     string // may be ""
	Project       string
	Time          time.Time
	Text          string
	Pasted        []Pasted
	Cite          Citation
	// Indexed says that it comes from an index of sessions. Such a prompt is kept
	// only if nothing else recalls its session.
	Indexed bool

	TranscriptPresent bool // late: the case has its session's transcript
	InTranscript      bool // late: and that transcript has the prompt
}

// Pasted is something pasted into a prompt: its text, or the Paste.Hash of its text.
type Pasted struct {
	Text string
	Hash string
}

// A Paste is a file in the client's cache of pasted text.
type Paste struct {
	Agent   string
	File    *File
	Hash    string // the digest in its name
	Matches bool   // the content has that digest
}

// A Job is a session that a client runs in the background.
type Job struct {
	Agent     string     `json:"agent"`
	Source    string     `json:"source"`
	ID        string     `json:"id"`
	SessionID string     `json:"session_id,omitempty"`
	State     string     `json:"state,omitempty"`
	Detail    string     `json:"detail,omitempty"`
	Cwd       string     `json:"cwd,omitempty"`
	Version   string     `json:"version,omitempty"`
	Created   time.Time  `json:"created,omitzero"`
	Updated   time.Time  `json:"updated,omitzero"`
	Flags     []string   `json:"flags,omitempty"`       // with which it is launched
	Mode      Mode       `json:"-"`                     // what those flags, or its state, select
	Shell     []string   `json:"shell_tasks,omitempty"` // the commands that it fanned out
	States    []JobState `json:"states,omitempty"`
	Cite      Citation   `json:"citation"`
	Sight     Sight      `json:"sight"`
}

// A ShellSnapshot is a script that restores the functions, aliases and PATH of
// the user's shell before each command that the agent runs.
type ShellSnapshot struct {
	Agent string
	File  *File
	Shell string    // "bash", "zsh", "sh" or "powershell"
	Time  time.Time // from its name, or else its file
}

// A FileVersion is a client's backup of a file that its agent changed.
type FileVersion struct {
	Agent     string
	File      *File
	SessionID string
	Hash      string // of the file's path
	Version   int
	// Path is the file that it is a version of, or "" if nothing names it. Late.
	Path string
	// ResolvedBy says what named the path: "transcript", "configuration" or "suspect". Late.
	ResolvedBy string
	Time       time.Time // late: when the backup was made, where a transcript says
}

// ChangeKind says what happened to a transcript between two acquisitions.
type ChangeKind string

// The kinds of change. Growth is not one, nor is what clients do by themselves:
// archiving, compressing, and rewriting a database or a whole-file transcript.
const (
	Rewritten ChangeKind = "rewritten" // lines were changed or cut
	Vanished  ChangeKind = "vanished"
)

// A TranscriptChange is a transcript that lost something between two acquisitions.
type TranscriptChange struct {
	Kind          ChangeKind
	Agent, Source string
	SessionID     string
	Cite          Citation    // the version that had it
	Before, After Acquisition // it happened between these
	LastActivity  time.Time   // in the version that had it
	InDatabase    bool        // which holds other sessions too
	RetentionDays int         // how long the client keeps transcripts; 0 for ever
	LostLines     int         // lines of a Rewritten file that the next version lacks
	Lost          []Citation  // the first of them
}
