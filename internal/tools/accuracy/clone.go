package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// A clone is a git repository at one commit.
type clone struct{ folder, commit string }

// A blob is one regular file of a commit.
type blob struct {
	path, id string
	size     int
}

func (c *clone) git(args ...string) ([]byte, error) {
	out, err := exec.Command("git", append([]string{"-C", c.folder}, args...)...).Output()
	if err != nil {
		return nil, fmt.Errorf("git %s in %s: %w", args[0], c.folder, err)
	}
	return out, nil
}

// largestFile leaves out what some mirrors of GitHub lack, so that any clone gives the same figures.
const largestFile = 4<<20 - 1

func (c *clone) files() ([]blob, error) {
	listing, err := c.git("ls-tree", "-r", "-l", "-z", c.commit)
	if err != nil {
		return nil, err
	}
	var files []blob
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(listing), "\x00"), "\x00") {
		details, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(details) // mode, type, id and size
		size, err := strconv.Atoi(fields[3])
		if err == nil && size <= largestFile && strings.HasPrefix(fields[0], "100") && filepath.IsLocal(name) {
			files = append(files, blob{path: name, id: fields[2], size: size})
		}
	}
	return files, nil
}

func (c *clone) read(b blob) ([]byte, error) { return c.git("cat-file", "blob", b.id) }

// copyTo writes a file that cannot be executed.
func (c *clone) copyTo(b blob, target string) error {
	content, err := c.read(b)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	return os.WriteFile(target, content, 0o600)
}
