package cas

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// folder is a layout on disk.
type folder struct{ root *os.Root }

func openFolder(path string) (*folder, error) {
	root, err := os.OpenRoot(path)
	return &folder{root}, err
}

func (f *folder) Close() error { return f.root.Close() }

func (f *folder) open(name string) (*io.SectionReader, error) {
	info, err := f.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: it is not a regular file", ErrAltered)
	}
	return io.NewSectionReader(folderFile{f.root, name}, 0, info.Size()), nil
}

func (f *folder) names() (names []string, err error) {
	err = fs.WalkDir(f.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil // a writer has just cleared its staging folder
		}
		if err != nil || !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// folderFile opens its file for each read: a case can hold more packs than a
// process may keep open, and reads are large.
type folderFile struct {
	root *os.Root
	name string
}

func (f folderFile) ReadAt(p []byte, offset int64) (int, error) {
	file, err := f.root.Open(f.name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.ReadAt(p, offset)
}
