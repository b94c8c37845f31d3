package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/locard-dfir/locard/fleet/internal/sources"
	"github.com/locard-dfir/locard/internal/wholefile"
)

// The files of an output folder that are meant to be read.
const (
	JSONName = "fleet.json"
	HTMLName = "fleet.html"
	// AlertsName joins the alerts of every host. It is there only if the run was compared with another.
	AlertsName = "alerts.jsonl"
)

const (
	surveyName     = sources.SurveyName
	unfinishedName = sources.UnfinishedName
	findingsName   = "findings.jsonl"
	copiesName     = "cases"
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
	for _, name := range []string{HTMLName, JSONName, AlertsName} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(folder, name)))
	}
	if err = errors.Join(err, os.MkdirAll(filepath.Join(folder, scratchName), 0o700)); err != nil {
		return nil, errors.Join(err, o.close())
	}
	return o, nil
}

func (o *output) close() error {
	_ = os.RemoveAll(filepath.Join(o.folder, scratchName)) // failing to tidy must not fail finished reports
	err := o.lock.Unlock()
	if err == nil && o.finished {
		err = os.Remove(o.lock.Path())
	}
	return err
}

// finish correlates a survey, and puts it in place with its reports.
func (o *output) finish(s *survey, renderer Renderer) (*Report, error) {
	s.sort()
	scratch := filepath.Join(o.folder, scratchName)
	if err := wholefile.Write(filepath.Join(scratch, surveyName), 0o600, s.write); err != nil {
		return nil, err
	}
	// The report comes from the stored survey, as it does in a merge, so that both see the same values.
	s, err := readSurvey(scratch)
	if err != nil {
		return nil, err
	}
	r := s.correlate()
	if err := errors.Join(
		wholefile.Write(filepath.Join(scratch, JSONName), 0o600, func(w io.Writer) error { return renderer.WriteJSON(w, r) }),
		wholefile.Write(filepath.Join(scratch, HTMLName), 0o600, func(w io.Writer) error { return renderer.WriteHTML(w, r) }),
		o.removeStale(s),
	); err != nil {
		return nil, err
	}
	names := []string{surveyName, JSONName, HTMLName}
	if s.Run.Compared || s.Run.FailOnNew != 0 {
		if err := wholefile.Write(filepath.Join(scratch, AlertsName), 0o600, func(w io.Writer) error { return o.joinAlerts(w, r) }); err != nil {
			return nil, err
		}
		names = append([]string{AlertsName}, names...) // before the survey, by which the next run calls them seen
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(scratch, name), filepath.Join(o.folder, name)); err != nil {
			return nil, err
		}
	}
	o.finished = true
	return r, nil
}

// joinAlerts takes each host's alerts from the case that stands for it, so that its copies and branches repeat none.
func (o *output) joinAlerts(w io.Writer, r *Report) error {
	for _, host := range r.Hosts {
		if host.Analysis == nil || host.Analysis.NewWorst == 0 {
			continue
		}
		alerts, err := os.ReadFile(filepath.Join(reportFolder(o.folder, host.Name), AlertsName))
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // another Renderer may write none
			return err
		}
		if _, err := w.Write(alerts); err != nil {
			return err
		}
	}
	return nil
}

// removeStale leaves no report that calls a case verified when this run did not find it so, and no copy of a case that is gone.
func (o *output) removeStale(s *survey) error {
	analyzed := map[string]bool{}
	pulled := map[string]bool{}
	for _, r := range s.Records {
		analyzed[folderName(r.Name)] = r.Profile != nil
		pulled[folderName(r.Name)] = r.Chain != nil
	}
	return errors.Join(keepOnly(filepath.Join(o.folder, reportsName), analyzed), keepOnly(filepath.Join(o.folder, copiesName), pulled))
}

func keepOnly(parent string, kept map[string]bool) error {
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !kept[entry.Name()] && folderNameForm.MatchString(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(parent, entry.Name())))
		}
	}
	return err
}
