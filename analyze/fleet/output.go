package fleet

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
	"github.com/opencontainers/go-digest"
)

// The files of an output folder that are meant to be read.
const (
	JSONName = "fleet.json"
	HTMLName = "fleet.html"
)

const (
	surveyName = "survey.json"
	// unfinishedName is there from the start of a run to its end, and is its lock.
	unfinishedName = "UNFINISHED"
	reportsName    = "hosts"
	scratchName    = ".locard-scratch"
)

// An output is a folder that a run is writing. The survey of the run before stays
// until the last moment, so a kill never loses what that run had seen.
type output struct {
	folder   string
	lock     *flock.Flock
	finished bool
}

func exists(folder, name string) bool {
	_, err := os.Lstat(filepath.Join(folder, name))
	return err == nil
}

func isOutput(folder string) bool {
	return exists(folder, surveyName) || exists(folder, unfinishedName)
}

func sameFolder(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}

func openOutput(given string) (*output, error) {
	folder, err := filepath.Abs(given)
	if err != nil {
		return nil, err
	}
	for at := folder; at != filepath.Dir(at); at = filepath.Dir(at) {
		if exists(at, "oci-layout") {
			return nil, fmt.Errorf("%s is inside a case; name a folder beside it", given)
		}
	}
	if err := os.MkdirAll(filepath.Join(folder, reportsName), 0o700); err != nil {
		return nil, err
	}
	o := &output{folder: folder, lock: flock.New(filepath.Join(folder, unfinishedName))}
	if locked, err := o.lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("another run is writing to %s", given))
	}
	for _, name := range []string{HTMLName, JSONName, scratchName} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(folder, name)))
	}
	if err = errors.Join(err, os.Mkdir(filepath.Join(folder, scratchName), 0o700)); err != nil {
		return nil, errors.Join(err, o.close())
	}
	return o, nil
}

func (o *output) close() error {
	err := errors.Join(os.RemoveAll(filepath.Join(o.folder, scratchName)), o.lock.Unlock())
	if err == nil && o.finished {
		err = os.Remove(o.lock.Path())
	}
	return err
}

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

// scratch returns a folder's name for what is needed only while one case is examined.
func (o *output) scratch(name string) string {
	return filepath.Join(o.folder, scratchName, folderName(name))
}

// writeCase has write fill a case's folder afresh, and returns the digests of what it wrote.
func (o *output) writeCase(name string, write func(folder string) error) (map[string]digest.Digest, error) {
	folder := reportFolder(o.folder, name)
	if err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o700)); err != nil {
		return nil, err
	}
	if err := write(folder); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	files := map[string]digest.Digest{}
	for _, entry := range entries {
		if files[entry.Name()], err = digestFile(filepath.Join(folder, entry.Name())); err != nil {
			break
		}
	}
	return files, err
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
	return err
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	return create(to, func(w io.Writer) error {
		_, err := io.Copy(w, original)
		return err
	})
}

func create(name string, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return cmp.Or(write(buffered), buffered.Flush(), file.Sync(), file.Close())
}

// finish correlates a survey, and puts it in place with its reports.
func (o *output) finish(s *survey, renderer Renderer) (*Report, error) {
	s.sort()
	scratch := filepath.Join(o.folder, scratchName)
	if err := create(filepath.Join(scratch, surveyName), s.write); err != nil {
		return nil, err
	}
	// The report comes from the stored survey, as it does in a merge, so that both see the same values.
	s, err := readSurvey(scratch)
	if err != nil {
		return nil, err
	}
	r := s.correlate()
	if err := errors.Join(
		create(filepath.Join(scratch, JSONName), func(w io.Writer) error { return renderer.WriteJSON(w, r) }),
		create(filepath.Join(scratch, HTMLName), func(w io.Writer) error { return renderer.WriteHTML(w, r) }),
		o.removeStale(s),
	); err != nil {
		return nil, err
	}
	for _, name := range []string{surveyName, JSONName, HTMLName} {
		if err := os.Rename(filepath.Join(scratch, name), filepath.Join(o.folder, name)); err != nil {
			return nil, err
		}
	}
	o.finished = true
	return r, nil
}

// removeStale leaves no report that calls a case verified when this run did not find it so.
func (o *output) removeStale(s *survey) error {
	current := map[string]bool{}
	for _, r := range s.Records {
		if r.Profile != nil {
			current[folderName(r.Name)] = true
		}
	}
	reports := filepath.Join(o.folder, reportsName)
	entries, err := os.ReadDir(reports)
	for _, entry := range entries {
		if !current[entry.Name()] && folderNameForm.MatchString(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(reports, entry.Name())))
		}
	}
	return err
}
