package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/locard-dfir/locard/internal/wholefile"
)

// History is how a job's runs have gone.
type History struct {
	LastSuccess *Outcome `json:"last_success"`
	LastError   *Outcome `json:"last_error"`
	// RunningSince is set while a run is under way.
	RunningSince time.Time `json:"running_since,omitzero"`
}

// Outcome is how one run ended.
type Outcome struct {
	Time    time.Time `json:"time"`
	Message string    `json:"message"`
	// Incomplete marks a success that left something unread.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Failing reports whether the latest run that ended, ended in an error.
func (h History) Failing() bool {
	return h.LastError != nil && (h.LastSuccess == nil || !h.LastSuccess.Time.After(h.LastError.Time))
}

// ErrRunning is returned by [Record] while another run of the job is under way.
var ErrRunning = errors.New("an earlier run is still under way")

// ErrIncomplete is what a run returns, with its message, if it did its job and yet left something unread.
// [Record] keeps that as a success that is Incomplete, and returns no error.
var ErrIncomplete = errors.New("the run was incomplete")

// Record calls run, and keeps its message or its error in the history of the
// job of that name, in folder. One run of a job goes at a time. A history that
// is damaged or cannot be saved is no reason to lose an hour's evidence, so it
// does not stop the run.
func Record(folder, name string, run func() (message string, err error)) error {
	if err := checkName(name); err != nil {
		return err
	}
	path := filepath.Join(folder, name+".json")
	lock := flock.New(path + ".lock")
	defer lock.Close()
	if os.MkdirAll(folder, 0o700) == nil {
		if got, err := lock.TryLock(); err == nil && !got {
			return ErrRunning
		}
	}
	history, _ := loadHistory(path)
	history.endAbandonedRun()
	history.RunningSince = time.Now().UTC()
	_ = history.save(path) // the save after the run reports a lasting fault

	message, err := run()
	if err != nil && !errors.Is(err, ErrIncomplete) {
		history.LastError = &Outcome{Time: time.Now().UTC(), Message: err.Error()}
	} else {
		history.LastSuccess = &Outcome{Time: time.Now().UTC(), Message: message, Incomplete: err != nil}
		err = nil
	}
	history.RunningSince = time.Time{}
	return errors.Join(err, history.save(path))
}

// ReadHistory returns what [Record] has kept, which is nothing for a job that has not run.
func ReadHistory(folder, name string) (History, error) {
	if err := checkName(name); err != nil {
		return History{}, err
	}
	path := filepath.Join(folder, name+".json")
	history, err := loadHistory(path)
	if err != nil || history.RunningSince.IsZero() {
		return history, err
	}
	lock := flock.New(path + ".lock")
	defer lock.Close()
	if idle, err := lock.TryRLock(); err != nil || !idle {
		return history, err
	}
	// The run may have ended since the first reading.
	history, err = loadHistory(path)
	history.endAbandonedRun()
	return history, err
}

// endAbandonedRun is called with the lock held, when any run still marked must have died.
func (h *History) endAbandonedRun() {
	if !h.RunningSince.IsZero() {
		h.LastError = &Outcome{Time: h.RunningSince, Message: "the run did not finish: it was killed, or the machine stopped"}
		h.RunningSince = time.Time{}
	}
}

func loadHistory(path string) (History, error) {
	var history History
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return history, nil
	}
	if err != nil {
		return history, err
	}
	if err := json.Unmarshal(data, &history); err != nil {
		return History{}, fmt.Errorf("%s is damaged, and the next run will replace it: %w", path, err)
	}
	return history, nil
}

func (h History) save(path string) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return wholefile.WriteBytes(path, 0o600, data)
}
