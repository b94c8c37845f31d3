// Package files follows a file or folder of the host through every agent's sessions.
// It lists what was done to each file, and rebuilds the file's content from the records.
//
// It reads each call into steps, puts the steps of all sessions in order, and replays them.
package files

import (
	"context"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
)

// Options adjust a history. The zero value masks secrets, and follows each file to its last record.
type Options struct {
	NoRedact bool
	// At, if set, leaves out what happened after that time.
	At time.Time
	// Blame asks for File.Lines.
	Blame bool
}

// A History is what the case knows of the files at a path. Its strings are
// evidence, and must be escaped for wherever they are shown.
type History struct {
	Files []*File `json:"files"`
	// Gaps are the parts of transcripts that were not read, and so may hide a change.
	Gaps []output.Gap `json:"gaps"`
}

// A File is one file of the host.
type File struct {
	Home string `json:"home"` // the source in the case whose records name it
	Path string `json:"path"`
	State
	Changes []*Change `json:"changes"`
	Lines   []Line    `json:"lines,omitempty"`

	rebuilt string // its content, never masked
	place   place
	root    string // the start of its absolute path that the target matched
}

// A State says how much is known of a file's content.
type State struct {
	Status Status `json:"status"`
	// AsOf is the time of the last record that the content rests on.
	AsOf time.Time `json:"as_of,omitzero"`
	// Deleted is when the file was deleted or moved away, after which it was not seen again.
	Deleted time.Time `json:"deleted,omitzero"`
	// Notes say why the content is not exact.
	Notes []string `json:"notes,omitempty"`
}

// Status says how far a rebuilt file can be relied on.
type Status string

// The statuses.
const (
	Exact           Status = "exact"                  // the records give all of it, and none suggests a later change
	Partial         Status = "partial"                // they give only some of it, or not its very bytes
	PossiblyChanged Status = "possibly_changed_since" // they gave all of it, and then something may have changed it
	Unknown         Status = "unknown"                // they give none of it
)

// Kind says what a Change is.
type Kind string

// The kinds of change. Read, Backup and Stored change nothing, and show what the file held.
const (
	Read       Kind = "read"
	Write      Kind = "write"
	Edit       Kind = "edit"
	Delete     Kind = "delete"
	Move       Kind = "move"       // another file was given this name
	Command    Kind = "command"    // a command or a tool may have changed it, and the record does not say how
	Backup     Kind = "backup"     // a client made a copy of it
	Stored     Kind = "stored"     // an acquisition stored it
	Unrecorded Kind = "unrecorded" // the next record shows other content than the earlier ones lead to
)

// A Change is one thing that was done to a file, or tried.
type Change struct {
	Kind      Kind           `json:"kind"`
	Time      time.Time      `json:"timestamp,omitzero"`
	Agent     string         `json:"agent,omitempty"`
	SessionID string         `json:"session_id,omitempty"`
	CallID    string         `json:"call_id,omitempty"`
	Tool      string         `json:"tool,omitempty"`
	Command   string         `json:"command,omitempty"` // its start
	Outcome   output.Outcome `json:"outcome,omitempty"`
	// ByUser marks a command that the user typed.
	ByUser    bool              `json:"by_user,omitempty"`
	DecidedBy *output.DecidedBy `json:"decided_by,omitempty"`
	// Prompt is the start of the nearest one that a person gave.
	Prompt        string           `json:"prompt,omitempty"`
	PromptCite    *output.Citation `json:"prompt_citation,omitempty"`
	RecoveredFrom string           `json:"recovered_from,omitempty"`
	// Diff is in the unified form. Where the rest of the file is not known, it has only the call's own texts and no line numbers.
	Diff string          `json:"diff,omitempty"`
	Cite output.Citation `json:"citation"`
}

// Decider says who allowed or stopped the call as a phrase, which is "" if that is not known.
func (c *Change) Decider() string {
	if c.DecidedBy == nil {
		return ""
	}
	return model.Decision{By: model.Decider(c.DecidedBy.By), Rule: c.DecidedBy.Rule, File: c.DecidedBy.File, Inferred: c.DecidedBy.Inferred}.String()
}

// A Line is one of a rebuilt file.
type Line struct {
	Text string `json:"text"`
	// Change is the place in File.Changes, counting from 1, of the one that wrote the line. It is 0 if no record shows who did.
	Change int `json:"change,omitempty"`
	// CallID is that of the change.
	CallID string `json:"call_id,omitempty"`
}

// Follow returns the history of the file or folder at path. A path that is absolute, or that
// starts with "~", is as the host spelt it. Any other matches wherever its names follow one another.
func Follow(ctx context.Context, c *bundle.Case, path string, options Options) (*History, error) {
	target, err := parseTarget(path)
	if err != nil {
		return nil, err
	}
	found, err := gather(ctx, c, target, options)
	if err != nil {
		return nil, err
	}
	files, err := replay(ctx, found, options)
	if err != nil {
		return nil, err
	}
	return &History{Files: files, Gaps: found.gaps}, nil
}
