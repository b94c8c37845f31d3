package recording

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Truth is what a client really did while it was recorded.
type Truth struct {
	Client  string            `json:"client"`
	Version string            `json:"version"`
	Runs    []Run             `json:"runs"`
	Jobs    map[string][]Call `json:"jobs"`
}

// A Run is one start of the client.
type Run struct {
	Jobs []string `json:"jobs,omitempty"`
	// NoTranscript says that the client was told to keep none.
	NoTranscript bool `json:"no_transcript,omitempty"`
	// Deleted says that the session was later deleted with the client's own command.
	Deleted bool `json:"deleted,omitempty"`
}

// A Call is one that the scripted model made.
type Call struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Outcome is "ok", "error" or "denied". Any other text describes an outcome that no one word fits.
	Outcome string `json:"outcome"`
	// By is who refused the call, and ApprovedBy who allowed it when the client asked.
	By         string `json:"by,omitempty"`
	ApprovedBy string `json:"approved_by,omitempty"`
	// Told is the start of the result as the client sent it to the model: a witness that does not depend on its records.
	Told string `json:"client_told_model,omitempty"`
}

// ReadTruth reads the truth.json in a recording's folder.
func ReadTruth(folder string) (*Truth, error) {
	text, err := os.ReadFile(filepath.Join(folder, "truth.json"))
	if err != nil {
		return nil, err
	}
	truth := new(Truth)
	return truth, json.Unmarshal(text, truth)
}

// Seen is a call as Locard read it. Its fields are those of timeline.jsonl.
type Seen struct {
	ID            string `json:"call_id"`
	Outcome       string `json:"outcome"`
	DecidedBy     string `json:"decided_by"`
	RecoveredFrom string `json:"recovered_from"`
}

// Compare returns a sentence for each call that is not read once, with its true outcome and who decided it.
// A call of a deleted session need not be read, but must not pass for an ordinary one.
func (t *Truth) Compare(calls []Seen) (right int, faults []string) {
	for _, run := range t.Runs {
		for _, job := range run.Jobs {
			for _, call := range t.Jobs[job] {
				isIt := func(seen Seen) bool { return strings.HasSuffix(seen.ID, call.ID) }
				found := slices.DeleteFunc(slices.Clone(calls), func(seen Seen) bool { return !isIt(seen) })
				if fault := faultOf(run, call, found); fault != "" {
					faults = append(faults, call.ID+" "+fault)
				} else if !run.NoTranscript && !run.Deleted {
					right++
				}
			}
		}
	}
	return right, faults
}

func faultOf(run Run, call Call, found []Seen) string {
	switch {
	case len(found) == 0 && (run.NoTranscript || run.Deleted):
		return ""
	case len(found) != 1:
		return fmt.Sprintf("is read %d times", len(found))
	}
	seen := found[0]
	switch {
	case run.Deleted != (seen.RecoveredFrom != ""):
		return fmt.Sprintf("has recovered_from %q", seen.RecoveredFrom)
	case run.Deleted && seen.Outcome == "unknown":
		return "" // the copy with its result may be gone
	case !slices.Contains([]string{"ok", "error", "denied"}, call.Outcome):
		if seen.Outcome == "ok" || seen.Outcome == "denied" {
			return fmt.Sprintf("is read as %s, and was: %s", seen.Outcome, call.Outcome)
		}
	case seen.Outcome != call.Outcome:
		return fmt.Sprintf("is read as %s, and was %s", seen.Outcome, call.Outcome)
	case call.By != "" && !isDecider(call.By, seen.DecidedBy):
		return fmt.Sprintf("is read as refused by %q, and was by %s", seen.DecidedBy, call.By)
	case call.ApprovedBy != "" && seen.DecidedBy != "" && !isDecider(call.ApprovedBy, seen.DecidedBy):
		return fmt.Sprintf("is read as allowed by %q, and was by %s", seen.DecidedBy, call.ApprovedBy)
	}
	return ""
}

// isDecider reports whether a phrase of the truth, such as "a model", names the decider.
func isDecider(phrase, decider string) bool { return slices.Contains(strings.Fields(phrase), decider) }
