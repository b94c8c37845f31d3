package cas

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// folder is a layout on disk.
type folder struct {
	root *os.Root
	// blobs, if it could be opened, saves walking down to each of thousands of blobs.
	blobs *os.Root
}

func openFolder(path string) (*folder, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	f := &folder{root: root}
	if info, err := root.Lstat(blobFolder); err == nil && info.IsDir() {
		f.blobs, _ = root.OpenRoot(blobFolder) // each blob then reports the failure
	}
	return f, nil
}

func (f *folder) Close() error {
	if f.blobs == nil {
		return f.root.Close()
	}
	return errors.Join(f.blobs.Close(), f.root.Close())
}

func (f *folder) open(name string) (*io.SectionReader, error) {
	root := f.root
	if hex, isBlob := strings.CutPrefix(name, blobFolder+"/"); isBlob && f.blobs != nil {
		root, name = f.blobs, hex
	}
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: it is not a regular file", ErrAltered)
	}
	return io.NewSectionReader(folderFile{root, name}, 0, info.Size()), nil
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
	// Should the name have become a pipe since it was examined, opening must not block.
	file, err := f.root.OpenFile(f.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.ReadAt(p, offset)
}
