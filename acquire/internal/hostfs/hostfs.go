// Package hostfs reads a host's files without changing them. It follows no
// link by itself, never leaves the folder that it was given, opens only
// regular files and folders, and keeps access times where the system allows.
package hostfs

import (
	"errors"
	"io/fs"
	"net/url"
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

	dir Dir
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

// Open opens a folder of this machine as the top of a tree.
func Open(location string) (*Folder, error) {
	dir, err := OnDisk(location)
	if err != nil {
		return nil, err
	}
	return Top(dir), nil
}

// Top returns dir as the top of a tree. Closing the Folder closes dir.
func Top(dir Dir) *Folder { return &Folder{dir: dir} }

// AsTop opens the folder again, as the top of a tree of its own.
func (f *Folder) AsTop() (*Folder, error) {
	dir, err := f.dir.Enter(".")
	if err != nil {
		return nil, err
	}
	return &Folder{Escaped: f.Escaped, dir: dir}, nil
}

// Dir returns what the folder is read from.
func (f *Folder) Dir() Dir { return f.dir }

// Location returns where the folder is on this machine.
func (f *Folder) Location() string { return filepath.Clean(f.dir.Location()) }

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
	if f.dir != nil {
		f.dir.Close()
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
	if f.dir != nil {
		f.listErr = f.readNames()
	}
	slices.SortFunc(f.listed, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return f.listed, f.listErr
}

func (f *Folder) readNames() error {
	names, err := f.dir.Names()
	prefix := strings.TrimPrefix(f.Path+"/", "/")
	f.listed = slices.Grow(f.listed, len(names))
	if f.Escaped {
		slices.Sort(names)
	}
	for _, real := range names {
		name := real
		if f.Escaped {
			name = unescaped(real, names)
		}
		f.listed = append(f.listed, Entry{Name: name, Path: prefix + name, in: f, real: real})
	}
	return err
}

// unescaped undoes a collector's encoding of a name, unless that gives no name, or another entry's.
func unescaped(name string, sortedNames []string) string {
	plain, err := url.PathUnescape(name)
	if err != nil || !fs.ValidPath(plain) || plain == "." || strings.ContainsAny(plain, "/\x00") {
		return name
	}
	if _, isTaken := slices.BinarySearch(sortedNames, plain); isTaken {
		return name
	}
	return plain
}

// listedAs returns the entry of the listing that has exactly this name.
func (f *Folder) listedAs(name string) (Entry, bool) {
	i, found := slices.BinarySearchFunc(f.listed, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return Entry{}, false
	}
	return f.listed[i], true
}

// Size returns how many entries have been listed.
func (f *Folder) Size() int { return len(f.listed) }

// Find returns the entry with this name or, failing that, one that differs only
// as names may on Windows and macOS, whose disks are also read from Linux.
func (f *Folder) Find(name string) (Entry, error) {
	entries, err := f.List()
	if err != nil {
		return Entry{}, err
	}
	if entry, found := f.listedAs(name); found {
		return entry.Stat()
	}
	if f.byName == nil {
		f.byName = make(map[string]Entry, len(entries))
		for _, entry := range entries {
			f.byName[fold(entry.Name)] = entry
		}
	}
	entry, found := f.byName[fold(name)]
	switch {
	case found:
		return entry.Stat()
	case f.mounts != nil:
		return entry, ErrNotMounted
	}
	return entry, fs.ErrNotExist
}

func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// Stat returns the entry with its Info.
func (e Entry) Stat() (_ Entry, err error) {
	e.Info, err = e.in.dir.Stat(e.real)
	return e, err
}

// Location returns where the entry is on this machine.
func (e Entry) Location() string { return filepath.Join(e.in.dir.Location(), e.real) }

// Details returns what is known of the entry beyond info, which describes it.
func (e Entry) Details(info fs.FileInfo) Details { return e.in.dir.Details(e.real, info) }

// Renamed returns, with no Info, the entry beside this one whose name ends in suffix rather than in
// oldSuffix, and reports whether the folder's listing had it.
func (e Entry) Renamed(oldSuffix, suffix string) (Entry, bool) {
	rename := func(name string) string { return strings.TrimSuffix(name, oldSuffix) + suffix }
	beside := Entry{Name: rename(e.Name), Path: rename(e.Path), in: e.in, real: rename(e.real)}
	_, isListed := e.in.listedAs(beside.Name)
	return beside, isListed
}

// From returns the entry as a copy of its folder has it.
func (e Entry) From(copied Dir) (Entry, error) {
	return Entry{Name: e.Name, Path: e.Path, in: &Folder{dir: copied}, real: e.real}.Stat()
}

// Source returns the folder that the entry is read from, and its name there.
func (e Entry) Source() (Dir, string) { return e.in.dir, e.real }

// LinkTarget returns the text of a link, and false for anything else.
func (e Entry) LinkTarget() (string, bool) {
	// A Windows junction is irregular rather than a link.
	if e.Info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return "", false
	}
	target, err := e.in.dir.LinkTarget(e.real)
	return target, err == nil
}

// Enter opens an entry that is a folder.
func (e Entry) Enter() (*Folder, error) {
	if e.entered != nil {
		return e.entered, nil
	}
	dir, err := e.in.dir.Enter(e.real)
	if err != nil {
		return nil, err
	}
	folder := &Folder{Path: e.Path, Escaped: e.in.Escaped, dir: dir}
	if info, err := dir.Stat("."); err == nil && !SameFile(info, e.Info) {
		folder.Close()
		return nil, ErrReplaced
	}
	return folder, nil
}

// EnterAsTop opens an entry that is a folder, as the top of a tree of its own.
func (e Entry) EnterAsTop() (*Folder, error) {
	e.Path, e.entered = "", nil
	return e.Enter()
}

// Open opens an entry that is a regular file.
func (e Entry) Open() (File, fs.FileInfo, error) {
	file, err := e.in.dir.Open(e.real)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && (!info.Mode().IsRegular() || !SameFile(info, e.Info)) {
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
