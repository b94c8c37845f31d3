package sqlcopy

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"modernc.org/sqlite/vfs"

	"github.com/locard-dfir/locard/internal/scratch"
)

// The names under which SQLite asks for the two files of a copy.
const (
	mainName = "copy"
	logName  = mainName + "-wal"
)

// ErrNoTemporaryFile means that this machine could not hold the copy of a database. It says nothing of the evidence.
var ErrNoTemporaryFile = errors.New("a database could not be copied into the temporary folder (TMPDIR)")

// A privateCopy is a database and its log, by name, in temporary files that no
// folder lists. However the process ends, the system frees them. It is all the
// file system that SQLite sees, so a hostile database can name no other file.
type privateCopy map[string]*os.File

// add copies content. With nil, the file is empty.
func (c privateCopy) add(name string, content io.Reader) error {
	file, err := scratch.Unlisted("")
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoTemporaryFile, err)
	}
	c[name] = file
	if content == nil {
		return nil
	}
	_, err = io.CopyBuffer(copyFile{file}, content, make([]byte, 256<<10))
	return err
}

func (c privateCopy) close() {
	for _, file := range c {
		_ = file.Close() // nothing in it is wanted any more
	}
}

// Open implements vfs.VFS.
func (c privateCopy) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if c[name] == nil {
		return nil, flags, fs.ErrNotExist
	}
	return copyFile{c[name]}, flags, nil
}

// Access implements vfs.VFS. An empty log counts as none, as it does on a disk.
func (c privateCopy) Access(name string, _ vfs.AccessFlag) (bool, error) {
	if c[name] == nil {
		return false, nil
	}
	size, err := copyFile{c[name]}.Size()
	return size > 0, err
}

// Delete implements vfs.VFS.
func (privateCopy) Delete(string, bool) error { return nil }

// FullPathname implements vfs.VFS.
func (privateCopy) FullPathname(name string) (string, error) { return name, nil }

// A copyFile is one file of a privateCopy. SQLite may read it, and nothing else.
type copyFile struct{ file *os.File }

// Write fills the file. Its errors are the machine's, unlike those of reading the case.
func (f copyFile) Write(content []byte) (int, error) {
	n, err := f.file.Write(content)
	if err != nil {
		return n, fmt.Errorf("%w: %w", ErrNoTemporaryFile, err)
	}
	return n, nil
}

func (f copyFile) ReadAt(into []byte, offset int64) (int, error) { return f.file.ReadAt(into, offset) }
func (copyFile) WriteAt([]byte, int64) (int, error)              { return 0, fs.ErrPermission }
func (copyFile) Truncate(int64) error                            { return fs.ErrPermission }
func (copyFile) Sync(vfs.SyncFlag) error                         { return nil }
func (copyFile) Close() error                                    { return nil }

func (f copyFile) Size() (int64, error) {
	info, err := f.file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
