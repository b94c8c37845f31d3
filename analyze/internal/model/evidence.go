// Package model is what every agent's parser produces and every detector reads:
// sessions of events, and the components and artifacts of a host, in terms that
// belong to no one agent.
//
// Every string is evidence: unmasked, untrusted, and not always UTF-8. A zero
// time means that the record has none. A session is dropped once it has been
// examined, so whatever outlives it must be copied (strings.Clone for a part of
// a long text), and must not point to an Event.
package model

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/locard-dfir/locard/bundle"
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

// Scope says whom a piece of configuration applies to.
type Scope string

// The scopes. ScopeLocal is one user's private configuration for one project.
const (
	ScopeUser    Scope = "user"
	ScopeProject Scope = "project"
	ScopeLocal   Scope = "local"
	ScopeManaged Scope = "managed"
	ScopePlugin  Scope = "plugin"
)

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

// A Store is where files were collected from. Thousands share one, and nothing changes it.
type Store struct {
	Source  string // the home or other folder
	Top     string // the source's own path, as Files.Find takes it
	Root    string // the start of a file's Path that is the agent's store or the project
	Project string // the folder of a project's file, as Files.Find takes it
	Agent   string // "shared" for a file that several agents read
	Scope   Scope
}

// A File is one stored version of a file in the case.
type File struct {
	*Store
	Name     string // in the case: Source, a slash, and Path
	Path     string // below the source, with slashes
	Rel      string // the rest of Path, after Root
	Digest   string
	Size     int64
	Modified time.Time // the file system's, which a copy resets
	Sight    Sight     // of this version
	Earlier  *File     // the version that this one replaced; nil if the file only ever grew
	Open     func() (io.Reader, error)
	// Table and Row are set when this stands for the text in one row of a database.
	Table, Row string
}

// HostPath returns the file's path as Files.Find takes it.
func (f *File) HostPath() string { return f.Top + "/" + bundle.UnescapePath(f.Path) }

// At returns the version that an acquisition saw, or nil. It takes a nil File.
func (f *File) At(event int) *File {
	for f != nil && f.Sight.First.Event > event {
		f = f.Earlier
	}
	if f == nil || f.Sight.Gone != nil && f.Sight.Gone.Event <= event {
		return nil
	}
	return f
}

// Cite cites the whole file.
func (f *File) Cite() Citation {
	return Citation{Path: f.Name, Digest: f.Digest, Table: f.Table, Row: f.Row}
}

// CiteLine cites the line that starts at offset.
func (f *File) CiteLine(line int, offset int64) Citation {
	return Citation{Path: f.Name, Digest: f.Digest, Line: line, Offset: offset}
}

// Files finds files of the case. It is safe on many goroutines.
type Files interface {
	// Find returns the newest stored version of the file that evidence from source
	// calls path: absolute in the host's own spelling, or starting with "~/".
	// It returns nil when the case has no content for that path.
	Find(source, path string) *File
	// Named returns the newest stored version of the file with this Name, or nil.
	Named(name string) *File
}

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
