package collection

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
)

// The limits on what a collection lists.
const (
	maxEntries   = 2_000_000
	maxName      = 4096
	maxNameBytes = 256 << 20
)

// node is a file or folder of a collection. It implements fs.FileInfo, and as a folder hostfs.Dir.
type node struct {
	name     string
	parent   *node
	children map[string]*node
	mode     fs.FileMode
	size     int64
	modified time.Time
	details  hostfs.Details
	target   string
	content  func() (io.ReaderAt, io.Closer, error)
	// twins are further members of the same name and size.
	twins []*node
	// failure is why the file cannot be read, or the folder not listed.
	failure error
}

// tree builds nodes within the limits.
type tree struct {
	top                *node
	entries, nameBytes int
	// room is how many more bytes its files may hold.
	room int64
}

// newTree returns an empty tree whose top is at a location of this machine.
func newTree(location string, room int64) *tree {
	return &tree{top: newFolder(location, nil), room: room}
}

func newFolder(name string, parent *node) *node {
	return &node{name: name, parent: parent, mode: fs.ModeDir | 0o755, children: map[string]*node{}}
}

// splitName refuses a name that no collector writes.
func splitName(name string) ([]string, error) {
	parts := slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == "." })
	switch {
	case len(name) > maxName:
		return nil, fmt.Errorf("the name %.80q… passes the limit of %d bytes", name, maxName)
	case slices.Contains(parts, ".."):
		return nil, fmt.Errorf("the name %.200q climbs out of the archive", name)
	case strings.Contains(name, "\x00"):
		return nil, fmt.Errorf("the name %.200q holds a NUL byte", name)
	}
	return parts, nil
}

var errTwice = errors.New("the archive holds two different files of this name")

// add puts a member in its place, and makes the folders above it.
func (t *tree) add(name string, member *node) error {
	parts, err := splitName(name)
	if err != nil || len(parts) == 0 {
		return err
	}
	folder := t.top
	for i, part := range parts {
		isLast := i == len(parts)-1
		existing := folder.children[part]
		switch {
		case existing == nil && isLast && !member.IsDir():
			return t.attach(folder, part, member)
		case existing != nil && !existing.IsDir() && isLast && !member.IsDir():
			existing.meetAgain(member)
		case existing.IsDir() && (!isLast || member.IsDir() || member.isLink()):
		// A collector that followed a link stores files below it, and may store the link too. The files count.
		case existing == nil || existing.isLink():
			existing = newFolder("", nil)
			if err := t.attach(folder, part, existing); err != nil {
				return err
			}
		default:
			return fmt.Errorf("it holds %.200q both as a folder and as a file", strings.Join(parts[:i+1], "/"))
		}
		folder = existing
	}
	return nil
}

// meetAgain handles a second member of the same name. Each program that unpacks the archive would pick its own.
func (n *node) meetAgain(other *node) {
	const mostTwins = 8
	if n.mode.Type() != other.mode.Type() || n.target != other.target || n.size != other.size || len(n.twins) == mostTwins {
		n.mode = n.mode.Perm()
		n.failure = errTwice
		return
	}
	n.twins = append(n.twins, other)
}

func (t *tree) attach(folder *node, name string, child *node) error {
	t.entries++
	t.nameBytes += len(name) + len(child.target)
	if t.entries > maxEntries || t.nameBytes > maxNameBytes {
		return fmt.Errorf("it passes the limit of %d files and folders, or of 256 MiB for their names", maxEntries)
	}
	// Hard links and duplicates count too, since each is read again.
	if child.content != nil {
		t.room -= child.size
	}
	if t.room < 0 {
		return errBomb
	}
	child.name = strings.Clone(name)
	child.parent = folder
	folder.children[child.name] = child
	return nil
}

// find returns the node at a slash-separated path below n, or nil.
func (n *node) find(name string) *node {
	for part := range strings.SplitSeq(name, "/") {
		if n != nil && part != "" && part != "." {
			n = n.children[part]
		}
	}
	return n
}

func (n *node) Name() string       { return n.name }
func (n *node) Size() int64        { return n.size }
func (n *node) Mode() fs.FileMode  { return n.mode }
func (n *node) ModTime() time.Time { return n.modified }
func (n *node) IsDir() bool        { return n != nil && n.mode.IsDir() }
func (n *node) isLink() bool       { return n != nil && n.mode&fs.ModeSymlink != 0 }
func (n *node) Sys() any           { return nil }

func (n *node) Location() string {
	if n.parent == nil {
		return n.name
	}
	return filepath.Join(n.parent.Location(), n.name)
}

func (n *node) Names() ([]string, error) { return slices.Sorted(maps.Keys(n.children)), n.failure }

func (n *node) Stat(name string) (fs.FileInfo, error) {
	if child := n.find(name); child != nil {
		return child, nil
	}
	return nil, fs.ErrNotExist
}

func (n *node) Details(name string, _ fs.FileInfo) hostfs.Details {
	details := n.find(name).details
	details.Secondhand = true
	return details
}

func (n *node) LinkTarget(name string) (string, error) {
	if child := n.find(name); child.isLink() {
		return child.target, nil
	}
	return "", fs.ErrInvalid
}

func (n *node) Enter(name string) (hostfs.Dir, error) {
	if child := n.find(name); child.IsDir() {
		return child, nil
	}
	return nil, fs.ErrNotExist
}

func (n *node) Open(name string) (hostfs.File, error) {
	child := n.find(name)
	switch {
	case child == nil:
		return nil, fs.ErrNotExist
	case child.failure != nil:
		return nil, child.failure
	case child.content == nil:
		return nil, fs.ErrInvalid
	}
	for _, twin := range child.twins {
		if sum := child.sum(); sum == "" || sum != twin.sum() {
			return nil, errTwice
		}
	}
	content, closer, err := child.content()
	if err != nil {
		return nil, err
	}
	return openNode{content, closer, child}, nil
}

// Close does nothing: the archive or folder that the nodes read from is closed by whoever opened it.
func (n *node) Close() {}

type openNode struct {
	io.ReaderAt
	io.Closer
	info *node
}

func (f openNode) Stat() (fs.FileInfo, error) { return f.info, nil }

// sum returns the digest of a file, or "" if it cannot be read.
func (n *node) sum() digest.Digest {
	if n.content == nil {
		return ""
	}
	content, closer, err := n.content()
	if err != nil {
		return ""
	}
	defer closer.Close()
	sum, _ := digest.FromReader(io.NewSectionReader(content, 0, n.size))
	return sum
}
