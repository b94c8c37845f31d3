// Package hostfs reads a host's files without changing them. It follows no
// link by itself, never leaves the folder that it was given, opens only
// regular files and folders, and keeps access times where the system allows.
package hostfs

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// ErrNotMounted means that a name lies outside the parts of a home that were named.
var ErrNotMounted = errors.New("it lies outside the folders that were named")

// ErrReplaced means that a name came to mean another file while it was being opened.
var ErrReplaced = errors.New("it was replaced while it was being opened")

// Folder is an open folder.
type Folder struct {
	// Path is slash-separated, and empty at the top of a tree.
	Path string
	// Escaped is set in a tree whose names a collector has percent-encoded.
	Escaped bool

	root *os.Root
	// mounts, if set, are all that a made-up folder holds.
	mounts  map[string]Entry
	listed  []Entry
	byName  map[string]Entry
	listErr error
	// isExamined is set when the listed entries have their Info already.
	isExamined bool
}

// Entry is a name in a folder.
type Entry struct {
	Name string
	Path string
	// Info is from lstat. It is nil in a listing, until Stat.
	Info fs.FileInfo

	in   *Folder
	real string
	// These are set when the entry was examined ahead.
	statErr error
	entered *Folder
}

// Open opens a folder as the top of a tree.
func Open(location string) (*Folder, error) {
	keepAccessTimes()
	root, err := os.OpenRoot(location)
	return &Folder{root: root}, err
}

// Mounted returns a made-up top folder that holds these files and folders under these names.
func Mounted(locations map[string]string) (*Folder, error) {
	top := &Folder{mounts: map[string]Entry{}}
	for name, location := range locations {
		parent, err := Open(filepath.Dir(location))
		if err != nil {
			top.Close()
			return nil, err
		}
		top.mounts[name] = Entry{Name: name, Path: name, in: parent, real: filepath.Base(location)}
	}
	return top, nil
}

// Close releases the folder, after which its entries cannot be used.
func (f *Folder) Close() {
	for _, mount := range f.mounts {
		mount.in.Close()
	}
	for _, entry := range f.listed {
		if entry.entered != nil {
			entry.entered.Close()
		}
	}
	if f.root != nil {
		_ = f.root.Close() // it was only read, and may be closed twice
	}
}

// List returns the folder's entries, sorted by name. It reads the folder once.
func (f *Folder) List() ([]Entry, error) {
	if f.listed != nil {
		return f.listed, f.listErr
	}
	f.listed = []Entry{}
	for _, mount := range f.mounts {
		f.listed = append(f.listed, mount)
	}
	if f.root != nil {
		f.listErr = f.readNames()
	}
	slices.SortFunc(f.listed, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return f.listed, f.listErr
}

func (f *Folder) readNames() error {
	folder, err := openFolder(f.root)
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	prefix := strings.TrimPrefix(f.Path+"/", "/")
	f.listed = slices.Grow(f.listed, len(names))
	for _, real := range names {
		name := real
		if plain, err := url.PathUnescape(real); f.Escaped && err == nil && fs.ValidPath(plain) && plain != "." &&
			!strings.ContainsAny(plain, "/\x00") && (plain == real || !slices.Contains(names, plain)) {
			name = plain
		}
		f.listed = append(f.listed, Entry{Name: name, Path: prefix + name, in: f, real: real})
	}
	return err
}

// Find returns the entry with this name or, failing that, one that differs only
// as names may on Windows and macOS, whose disks are also read from Linux.
func (f *Folder) Find(name string) (Entry, error) {
	entries, err := f.List()
	if err != nil {
		return Entry{}, err
	}
	if f.byName == nil {
		f.byName = make(map[string]Entry, len(entries))
		for _, entry := range entries {
			f.byName[fold(entry.Name)] = entry
		}
	}
	entry, found := f.byName[fold(name)]
	if i, exact := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) }); exact {
		entry = entries[i]
	} else if !found && f.mounts != nil {
		return entry, ErrNotMounted
	} else if !found {
		return entry, fs.ErrNotExist
	}
	return entry.Stat()
}

func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// Stat returns the entry with its Info.
func (e Entry) Stat() (_ Entry, err error) {
	e.Info, err = e.in.root.Lstat(e.real)
	return e, err
}

// Location returns where the entry is on this machine.
func (e Entry) Location() string { return filepath.Join(e.in.root.Name(), e.real) }

// LinkTarget returns the text of a link, and false for anything else.
func (e Entry) LinkTarget() (string, bool) {
	// A Windows junction is irregular rather than a link.
	if e.Info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return "", false
	}
	target, err := e.in.root.Readlink(e.real)
	return target, err == nil
}

// Enter opens an entry that is a folder.
func (e Entry) Enter() (*Folder, error) {
	if e.entered != nil {
		return e.entered, nil
	}
	root, err := e.in.root.OpenRoot(e.real)
	if err != nil {
		return nil, err
	}
	folder := &Folder{Path: e.Path, Escaped: e.in.Escaped, root: root}
	if info, err := root.Stat("."); err == nil && !os.SameFile(info, e.Info) {
		folder.Close()
		return nil, ErrReplaced
	}
	return folder, nil
}

// Open opens an entry that is a regular file.
func (e Entry) Open() (*os.File, fs.FileInfo, error) {
	file, err := openFile(e)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && (!info.Mode().IsRegular() || !os.SameFile(info, e.Info)) {
		err = ErrReplaced
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// Cause returns an error's text without the path, which names this machine's mount point.
func Cause(err error) string {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err.Error()
	}
	return err.Error()
}

// Mounts returns what a made-up folder was made from.
func (f *Folder) Mounts() map[string]string {
	locations := map[string]string{}
	for name, mount := range f.mounts {
		locations[name] = mount.Location()
	}
	return locations
}
