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
	"io"
	"time"

	"github.com/locard-dfir/locard/bundle"
)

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
