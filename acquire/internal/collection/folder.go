package collection

import (
	"io"
	"io/fs"
	"slices"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
)

const (
	maxDepth = 200
	// roomForDuplicates bounds the files that are put back from a collector's log.
	roomForDuplicates = 16 << 30
)

// treeOf lists a collection that has been unpacked, so that its metadata applies as it would in the archive.
func treeOf(dir hostfs.Dir) (*tree, error) {
	if top, isListed := dir.(*node); isListed {
		return &tree{top: top, room: roomForDuplicates}, nil
	}
	t := newTree(dir.Location(), roomForDuplicates)
	return t, t.listFolder(dir, dir, t.top, nil)
}

func (t *tree) listFolder(top, dir hostfs.Dir, folder *node, path []string) error {
	var names []string
	names, folder.failure = dir.Names()
	for _, name := range names {
		child := &node{}
		if err := t.attach(folder, name, child); err != nil {
			return err
		}
		info, err := dir.Stat(name)
		if err != nil {
			child.failure = err
			continue
		}
		child.mode = info.Mode()
		child.size = info.Size()
		child.modified = info.ModTime()
		childPath := append(slices.Clip(path), name)
		switch {
		case info.Mode().IsRegular():
			child.content = func() (io.ReaderAt, io.Closer, error) { return openBelow(top, childPath) }
		case info.Mode()&fs.ModeSymlink != 0:
			child.target, child.failure = dir.LinkTarget(name)
		case info.IsDir() && len(path) < maxDepth:
			child.children = map[string]*node{}
			below, err := dir.Enter(name)
			if err != nil {
				child.failure = err
				continue
			}
			err = t.listFolder(top, below, child, childPath)
			below.Close()
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func openBelow(dir hostfs.Dir, path []string) (io.ReaderAt, io.Closer, error) {
	if len(path) == 1 {
		file, err := dir.Open(path[0])
		return file, file, err
	}
	below, err := dir.Enter(path[0])
	if err != nil {
		return nil, nil, err
	}
	defer below.Close()
	return openBelow(below, path[1:])
}
