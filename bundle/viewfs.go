package bundle

import (
	"context"
	"io"
	"io/fs"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

// Open implements fs.FS. A file has its last stored content, checked against its
// digest; one that never had any is absent. Where a name has been both a file
// and a folder, it is the folder.
func (v *View) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	if entries := v.entries(name); len(entries) > 0 || name == "." {
		return &viewFolder{viewInfo{name: path.Base(name)}, entries}, nil
	}
	f := v.File(name).LastStored()
	if f == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	content, err := f.openChecked(context.Background())
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &viewFile{content, viewInfo{path.Base(name), f}}, nil
}

// below returns the files whose names start with prefix.
func (v *View) below(prefix string) []*File {
	files := v.Files[sort.Search(len(v.Files), func(i int) bool { return v.Files[i].Name() >= prefix }):]
	return files[:sort.Search(len(files), func(i int) bool { return !strings.HasPrefix(files[i].Name(), prefix) })]
}

func (v *View) entries(folder string) []fs.DirEntry {
	prefix := folder + "/"
	if folder == "." {
		prefix = ""
	}
	children := map[string]viewInfo{}
	for _, f := range v.below(prefix) {
		stored := f.LastStored()
		if child, _, isFolder := strings.Cut(f.Name()[len(prefix):], "/"); stored != nil && isFolder {
			children[child] = viewInfo{name: child}
		} else if stored != nil {
			children[child] = viewInfo{child, stored}
		}
	}
	entries := make([]fs.DirEntry, 0, len(children))
	for _, info := range children {
		entries = append(entries, fs.FileInfoToDirEntry(info))
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

// viewInfo describes a file or, with none, a folder.
type viewInfo struct {
	name string
	file *File
}

func (i viewInfo) Name() string { return i.name }
func (i viewInfo) IsDir() bool  { return i.file == nil }
func (i viewInfo) Sys() any     { return i.file }

func (i viewInfo) Size() int64 {
	if i.IsDir() {
		return 0
	}
	return i.file.Size
}

func (i viewInfo) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir | 0o500
	}
	bits, _ := strconv.ParseUint(i.file.Mode, 8, 32) // none, if the host recorded none
	return fs.FileMode(bits).Perm()
}

func (i viewInfo) ModTime() time.Time {
	if i.IsDir() {
		return time.Time{}
	}
	return i.file.Modified.Time
}

type viewFile struct {
	*io.SectionReader
	info viewInfo
}

func (f *viewFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *viewFile) Close() error               { return nil }

type viewFolder struct {
	info   viewInfo
	unread []fs.DirEntry
}

func (f *viewFolder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *viewFolder) Close() error               { return nil }

func (f *viewFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.name, Err: fs.ErrInvalid}
}

func (f *viewFolder) ReadDir(most int) ([]fs.DirEntry, error) {
	if most > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if most <= 0 || most > len(f.unread) {
		most = len(f.unread)
	}
	entries := f.unread[:most]
	f.unread = f.unread[most:]
	return entries, nil
}
