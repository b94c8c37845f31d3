package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/wholefile"
)

var (
	notInFolderName = regexp.MustCompile(`[^a-z0-9]+`)
	folderNameForm  = regexp.MustCompile(`^([a-z0-9-]+-)?[0-9a-f]{16}$`)
)

// folderName is safe in a URL and on any file system, and differs for any two names.
func folderName(name string) string {
	const longest = 48
	words := notInFolderName.ReplaceAllString(strings.ToLower(name), "-")
	words = strings.Trim(words[max(0, len(words)-longest):], "-")
	return strings.TrimPrefix(words+"-"+digest.FromString(name).Encoded()[:16], "-")
}

func reportFolder(root, name string) string {
	return filepath.Join(root, reportsName, folderName(name))
}

// prepareReports empties a case's folder of reports but for its index, which it takes from an earlier run's folder if that has one.
func (o *output) prepareReports(earlier, name string) (string, error) {
	folder := reportFolder(o.folder, name)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if !isIndex(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
		}
	}
	if earlier != "" {
		// An index is changed in place, and may be linked to that of an older run, so this run needs a copy of its own.
		_ = copyFile(filepath.Join(reportFolder(earlier, name), analyze.IndexName), filepath.Join(folder, analyze.IndexName)) // it is only a cache
	}
	return folder, err
}

func isIndex(name string) bool { return strings.HasPrefix(name, analyze.IndexName) }

func digestReports(folder string) (map[string]digest.Digest, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	files := map[string]digest.Digest{}
	for _, entry := range entries {
		if isIndex(entry.Name()) {
			continue
		}
		if files[entry.Name()], err = digestFile(filepath.Join(folder, entry.Name())); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func digestFile(name string) (digest.Digest, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return digest.FromReader(file)
}

// adopt takes over a case's reports from another run's folder, if they are as that run wrote them.
func (o *output) adopt(root string, r *record) error {
	from, to := reportFolder(root, r.Name), reportFolder(o.folder, r.Name)
	for name, want := range r.Profile.Files {
		if got, err := digestFile(filepath.Join(from, filepath.Base(name))); err != nil || got != want {
			return cmp.Or(err, fmt.Errorf("%s has changed since it was written", filepath.Join(from, name)))
		}
	}
	if sameFolder(from, to) {
		return nil
	}
	err := errors.Join(os.RemoveAll(to), os.Mkdir(to, 0o700))
	for name := range r.Profile.Files {
		name = filepath.Base(name)
		err = errors.Join(err, linkOrCopy(filepath.Join(from, name), filepath.Join(to, name)))
	}
	_ = linkOrCopy(filepath.Join(from, analyze.IndexName), filepath.Join(to, analyze.IndexName)) // it is only a cache
	return err
}

// takeOverCopy returns the folder for the pulled copy of a case, and fills it from another run's folder if it is not there yet.
func (o *output) takeOverCopy(root, name string) string {
	to := filepath.Join(o.folder, copiesName, folderName(name))
	if _, err := os.Lstat(to); root == "" || err == nil {
		return to
	}
	from := filepath.Join(root, copiesName, folderName(name))
	err := fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, path), 0o700)
		case strings.Contains(path, "/blobs/"): // these never change
			return linkOrCopy(filepath.Join(from, path), filepath.Join(to, path))
		}
		return copyFile(filepath.Join(from, path), filepath.Join(to, path))
	})
	if err != nil {
		_ = os.RemoveAll(to) // the case is then pulled whole
	}
	return to
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	return copyFile(from, to)
}

func copyFile(from, to string) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	return wholefile.Write(to, 0o600, func(w io.Writer) error {
		_, err := io.Copy(w, original)
		return err
	})
}
