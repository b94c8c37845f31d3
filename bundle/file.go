package bundle

import (
	"bytes"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle/internal/content"
)

// File is one version of a file, as an acquisition recorded it. Paths are
// slash-separated and escaped as EscapePath does.
type File struct {
	// Source is the ID of the file's Source, and Path its place in that source.
	Source string `json:"source"`
	Path   string `json:"path"`
	// Root is the agent's store or the project folder that led to the file.
	Root string `json:"root,omitempty"`
	// As is where the file appears below Root, if a link led to it.
	As    string `json:"as,omitempty"`
	User  string `json:"user,omitempty"`
	Agent string `json:"agent,omitempty"`
	// Kind is the catalog's name for the artifact, such as "transcript" or "settings".
	Kind  string `json:"kind,omitempty"`
	Scope Scope  `json:"scope,omitempty"`

	Type FileType `json:"type,omitempty"`
	// Size is that of the stored content, or where there is none, that of the file.
	Size   int64         `json:"size"`
	Digest digest.Digest `json:"digest,omitempty"`
	// Mode is the permission bits in octal, and Owner the numeric "user:group".
	Mode     string `json:"mode,omitempty"`
	Owner    string `json:"owner,omitempty"`
	Modified Time   `json:"modified,omitzero"`
	Changed  Time   `json:"changed,omitzero"`
	Born     Time   `json:"born,omitzero"`
	Inode    uint64 `json:"inode,omitzero,string"`
	Links    uint32 `json:"links,omitzero"`
	// LinkTarget is a link's own text, and LeadsTo the Name of its target if that is in a source.
	LinkTarget string `json:"link_target,omitempty"`
	LeadsTo    string `json:"leads_to,omitempty"`

	Change  Change       `json:"change"`
	Content ContentState `json:"content,omitempty"`
	// Error is why the file could not be read, or not to its end.
	Error string `json:"error,omitempty"`
	// Unstable marks a file that changed or disappeared while it was read.
	Unstable bool `json:"unstable,omitzero"`

	// Event is the sequence number of the acquisition that recorded this version.
	Event int `json:"-"`
	// Earlier is the version before this one, or nil.
	Earlier *File `json:"-"`

	bytes *content.Content
	// name, in a record that was read, is the one string of which Source and Path are parts.
	name string
}

// Name returns the source and the path, which is how citations and commands name a file.
func (f *File) Name() string {
	if source, path, named := strings.Cut(f.name, "/"); named && source == f.Source && path == f.Path {
		return f.name
	}
	return f.Source + "/" + f.Path
}

// Rel returns the path below Root by which the agent knows the file.
func (f *File) Rel() string {
	if f.As != "" {
		return f.As
	}
	return strings.TrimPrefix(f.Path, f.Root+"/")
}

// LastStored returns the newest version up to f whose content was stored, or nil.
func (f *File) LastStored() *File {
	for f != nil && f.Content != Stored {
		f = f.Earlier
	}
	return f
}

// Change says how a version differs from the one before it.
type Change string

// The changes. A vanished version repeats the content of the last one seen.
// Unchanged occurs only where a new volume records every file again.
const (
	New          Change = "new"
	Appended     Change = "appended"
	Rewritten    Change = "rewritten"
	MetadataOnly Change = "metadata"
	Vanished     Change = "vanished"
	Unchanged    Change = "unchanged"
)

// ContentState says whether the case holds a regular file's bytes.
type ContentState string

// The states of content. Withheld content has no digest, which would let a weak secret be guessed.
const (
	Stored     ContentState = "stored"
	Withheld   ContentState = "withheld"
	Unreadable ContentState = "unreadable"
)

// FileType tells regular files from links, and from pipes, sockets and devices.
type FileType string

// The types of file. Only a regular file has content.
const (
	Regular FileType = "file"
	Link    FileType = "link"
	Special FileType = "special"
)

// Scope says whose a file is.
type Scope string

// The scopes.
const (
	ScopeUser     Scope = "user"
	ScopeProject  Scope = "project"
	ScopeSystem   Scope = "system"
	ScopeIncluded Scope = "included"
)

// Source is a tree that evidence was read from.
type Source struct {
	// ID is a stable label, such as a user's name, and never a mount point.
	ID   string     `json:"id"`
	Type SourceType `json:"type"`
	User string     `json:"user,omitempty"`
	// Location is where the collector read the source.
	Location string `json:"location"`
	// HostPaths are the names that the subject machine may have had for the source.
	HostPaths []string `json:"host_paths,omitempty"`
	// AnyHome lets every home prefix in the evidence, such as /Users/x, stand for this source.
	AnyHome bool `json:"any_home,omitzero"`
	// System is the ID of the system source that this one belongs with.
	System string `json:"system,omitempty"`
}

// SourceType says what a source is.
type SourceType string

// The types of source.
const (
	HomeSource    SourceType = "home"
	SystemSource  SourceType = "system"
	ProjectSource SourceType = "project"
)

// Root is a place at which an acquisition looked, or could not look.
type Root struct {
	Source string `json:"source"`
	// Path is empty for the top of the source, and for a place outside every source.
	Path  string `json:"path,omitempty"`
	Agent string `json:"agent,omitempty"`
	Scope Scope  `json:"scope,omitempty"`
	// Origin is why it looked there: "catalog", "named", "project", "moved",
	// "reference", "link", or "folder" for one met on the way. "limit" says that roots were left out.
	Origin string `json:"origin"`
	// HostPath is the place as the evidence spells it.
	HostPath string    `json:"host_path,omitempty"`
	State    RootState `json:"state"`
	// Detail is the error, the reason, or what moved a store.
	Detail string `json:"detail,omitempty"`
	// Via is the ID of the source whose evidence named the place, if that is another.
	Via string `json:"via,omitempty"`
}

// RootState is what came of looking at a root.
type RootState string

// The states of a root.
const (
	RootExamined     RootState = "examined"
	RootAbsent       RootState = "absent"
	RootUnreadable   RootState = "unreadable"
	RootNotCollected RootState = "not_collected"
)

// Contains reports whether path, in the root's source, is the root or lies below it.
func (r Root) Contains(path string) bool {
	return r.State != RootNotCollected && (r.Path == "" || path == r.Path || strings.HasPrefix(path, r.Path+"/"))
}

// validName reports whether a source ID and a name in it are in their one escaped form, and cannot climb.
func validName(source, name string) bool {
	raw := UnescapePath(name)
	return !strings.Contains(source, "/") && fs.ValidPath(name) && EscapePath(raw) == name && !strings.Contains(raw, "\x00")
}

// Time is a file's time. File systems hold years that RFC 3339 cannot, and
// those are written as "@" and seconds since 1970.
type Time struct{ time.Time }

// MarshalJSON writes the time as a string, in UTC.
func (t Time) MarshalJSON() ([]byte, error) {
	if text, err := t.UTC().MarshalJSON(); err == nil {
		return text, nil
	}
	return fmt.Appendf(nil, `"@%d.%09d"`, t.Unix(), t.Nanosecond()), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Time) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte(`"@`)) {
		return t.Time.UnmarshalJSON(text)
	}
	var seconds, nanoseconds int64
	_, err := fmt.Sscanf(string(text), `"@%d.%d"`, &seconds, &nanoseconds)
	t.Time = time.Unix(seconds, nanoseconds).UTC()
	return err
}
