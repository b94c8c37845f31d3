package hostfs

import (
	"io"
	"io/fs"
	"os"
	"time"
)

// Dir is one folder of a tree of files: a disk's, an archive's, or a database's copy. It is all that
// acquisition asks of a source. A name is that of an entry of this folder, and no link is followed.
type Dir interface {
	// Location returns where the folder is, as a path of this machine.
	Location() string
	Names() ([]string, error)
	Stat(name string) (fs.FileInfo, error)
	// Details returns what is known of an entry beyond info, which came from Stat or from its File.
	Details(name string, info fs.FileInfo) Details
	LinkTarget(name string) (string, error)
	// Enter opens a folder. With "." it opens this one again.
	Enter(name string) (Dir, error)
	Open(name string) (File, error)
	Close()
}

// File is an open regular file.
type File interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}

// Details is what is known of a file beyond fs.FileInfo. What is not known is zero.
type Details struct {
	Owner         string
	Changed, Born time.Time
	Inode         uint64
	Links         uint32
	// Secondhand is set if a collector reported the metadata, which then cannot show that a file is unchanged.
	Secondhand bool
	// LacksMode is set if the permissions are not the host's, as in a zip file that was not made on Unix.
	LacksMode bool
	// Unstable is set if the content is known to have changed while it was copied.
	Unstable bool
}

// SameFile reports whether two results of Stat describe one file. A Dir that is no disk's returns
// the same pointer each time.
func SameFile(a, b fs.FileInfo) bool { return a == b || os.SameFile(a, b) }

// disk is a folder of this machine.
type disk struct{ root *os.Root }

// OnDisk opens a folder of this machine.
func OnDisk(location string) (Dir, error) {
	keepAccessTimes()
	root, err := os.OpenRoot(location)
	if err != nil {
		return nil, err
	}
	return disk{root}, nil
}

func (d disk) Location() string                       { return d.root.Name() }
func (d disk) Stat(name string) (fs.FileInfo, error)  { return d.root.Lstat(name) }
func (d disk) LinkTarget(name string) (string, error) { return d.root.Readlink(name) }
func (d disk) Close()                                 { _ = d.root.Close() } // it was only read, and may be closed twice

func (d disk) Names() ([]string, error) {
	folder, err := d.openFolder()
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(-1)
}

func (d disk) Enter(name string) (Dir, error) {
	root, err := d.root.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	return disk{root}, nil
}

func (d disk) Open(name string) (File, error) {
	file, err := d.openFile(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// FileOf returns a File that holds nothing that needs closing.
func FileOf(content io.ReaderAt, info fs.FileInfo) File { return plainFile{content, info} }

type plainFile struct {
	io.ReaderAt
	info fs.FileInfo
}

func (f plainFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (plainFile) Close() error                 { return nil }
