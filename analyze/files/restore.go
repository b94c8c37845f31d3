package files

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/internal/portable"
)

// Restored says what Restore did with one file.
type Restored struct {
	Home string `json:"home"`
	Path string `json:"path"`
	State
	// As is the file's path in the folder, or "" if it was not written.
	As     string `json:"as,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// CheckEmpty returns an error unless Restore can write into folder.
func CheckEmpty(folder string) error {
	entries, err := os.ReadDir(folder)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty", folder)
	}
	return err
}

// Restore writes what is known of each file into a new or empty folder, with its secrets. It makes
// only private regular files and folders. A deleted file is written as it last was, if withDeleted is set.
func (h *History) Restore(folder string, withDeleted bool) ([]Restored, error) {
	if err := CheckEmpty(folder); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	names, nameOf := portable.NewNames(), h.namer()
	results := []Restored{}
	for _, f := range h.Files {
		result := Restored{Home: f.Home, Path: f.Path, State: f.State}
		if f.Status != Unknown && (withDeleted || f.Deleted.IsZero()) {
			result.As = names.File(nameOf(f))
			result.Digest = digest.FromString(f.rebuilt).String()
			if err := writeFile(root, result.As, f.rebuilt); err != nil {
				return results, err
			}
		}
		results = append(results, result)
	}
	return results, nil
}

// namer names files from the folder that the target matched. If it matched several, each has its home and its whole path.
func (h *History) namer() func(*File) string {
	isElsewhere := func(f *File) bool {
		first := h.Files[0]
		return f.place.source != first.place.source || f.place.fold(f.root) != first.place.fold(first.root)
	}
	if slices.ContainsFunc(h.Files, isElsewhere) {
		return func(f *File) string { return f.Home + path.Clean("/"+strings.TrimPrefix(f.place.path, "~")) }
	}
	return func(f *File) string {
		below := path.Clean("/" + f.place.absolute()[len(f.root):])[1:]
		return cmp.Or(below, path.Base(f.root))
	}
}

func writeFile(root *os.Root, name, content string) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	if err := root.WriteFile(name, []byte(content), 0o600); err != nil {
		_ = root.Remove(name) // a file that was cut short must not pass for the true one
		return err
	}
	return nil
}
