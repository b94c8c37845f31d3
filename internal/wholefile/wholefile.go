// Package wholefile writes a file so that its name holds either the old content or all of the new,
// whenever the process or the machine stops. The content goes to a hidden file in the same folder,
// which is synced and then renamed.
package wholefile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write creates or replaces a file with what fill writes.
func Write(name string, mode fs.FileMode, fill func(io.Writer) error) error {
	file, err := Create(name, mode)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := fill(file); err != nil {
		return err
	}
	return file.Commit()
}

// WriteBytes creates or replaces a file with data.
func WriteBytes(name string, mode fs.FileMode, data []byte) error {
	return Write(name, mode, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// File is a buffered file that does not have its name yet.
type File struct {
	*bufio.Writer
	name    string
	partial *os.File
}

// Create starts a file. Defer Discard, and end with Commit.
func Create(name string, mode fs.FileMode) (*File, error) {
	partialName := filepath.Join(filepath.Dir(name), partialPrefix(name)+rand.Text()[:10])
	partial, err := os.OpenFile(partialName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	return &File{Writer: bufio.NewWriterSize(partial, 64<<10), name: name, partial: partial}, nil
}

func partialPrefix(name string) string { return "." + filepath.Base(name) + ".partial-" }

// Commit gives the files their names. All are on disk before the first is renamed,
// so a full disk leaves the whole set as it was.
func Commit(files ...*File) error {
	for _, f := range files {
		if err := errors.Join(f.Flush(), f.partial.Sync(), f.partial.Close()); err != nil {
			return err
		}
	}
	for _, f := range files {
		if err := os.Rename(f.partial.Name(), f.name); err != nil {
			return err
		}
	}
	return nil
}

// Commit gives the file its name.
func (f *File) Commit() error { return Commit(f) }

// Discard removes a file that was not committed. After Commit it does nothing.
func (f *File) Discard() {
	_ = f.partial.Close()
	_ = os.Remove(f.partial.Name())
}

// RemoveLeftovers removes the hidden files that killed writers of this name left behind.
// Call it only where no other process is writing the same name.
func RemoveLeftovers(name string) {
	folder := filepath.Dir(name)
	siblings, _ := os.ReadDir(folder) // creating the file reports a bad folder
	for _, sibling := range siblings {
		if strings.HasPrefix(sibling.Name(), partialPrefix(name)) {
			_ = os.Remove(filepath.Join(folder, sibling.Name()))
		}
	}
}
