package output

import (
	"fmt"
	"time"
)

// A Review is what is added to a finding after the detectors have made it.
type Review struct {
	// Host is the name of the machine that the case is about.
	Host string `json:"host,omitempty"`
	// Incident is the id of the incident that the finding is part of, if any.
	Incident string `json:"incident,omitempty"`
	// Status is set when the analysis was compared with an earlier one.
	Status Status `json:"status,omitempty"`
	// Marks are the analysts' verdicts on the finding or its incident, the oldest first.
	Marks []Mark `json:"marks,omitempty"`
}

// Status says how a finding compares with those of an earlier analysis.
type Status string

// The statuses.
const (
	New       Status = "new"
	Escalated Status = "escalated" // it was less severe, or had been set aside
	Seen      Status = "seen"
)

// A Mark is an analyst's verdict on a finding or an incident, as a signed event of the case records it.
type Mark struct {
	Verdict string `json:"verdict"` // "confirmed", "benign" or "unsure"
	Note    string `json:"note,omitempty"`
	// Target is the id of the finding or incident that the analyst named.
	Target string `json:"target"`
	// Substance is a digest of what the analyst judged.
	Substance string `json:"substance"`

	Author      string    `json:"author"`
	Fingerprint string    `json:"fingerprint,omitempty"` // of the author's key
	Event       int       `json:"event"`
	Time        time.Time `json:"timestamp"` // the author's own claim

	// Trusted says that the caller's list of signers trusts the author. Otherwise Distrust says why not.
	Trusted  bool   `json:"trusted"`
	Distrust string `json:"distrust,omitempty"`
	// Lapsed says that what was judged has changed since, so that the verdict no longer counts.
	Lapsed bool `json:"lapsed,omitempty"`
}

// Deciding returns the newest of some marks that is trusted and has not lapsed, or nil.
func Deciding(marks []Mark) *Mark {
	for i := len(marks) - 1; i >= 0; i-- {
		if marks[i].Trusted && !marks[i].Lapsed {
			return &marks[i]
		}
	}
	return nil
}

// String says in a sentence who gave which verdict, and whether it counts.
func (m Mark) String() string {
	text := fmt.Sprintf("Marked %s by %s on %s (event %d)", m.Verdict, m.Author, m.Time.UTC().Format(time.DateOnly), m.Event)
	if m.Note != "" {
		text += ": “" + m.Note + "”"
	}
	switch {
	case m.Lapsed:
		return text + ". This no longer counts, because what was judged has changed since."
	case !m.Trusted:
		return text + ". This does not count, because its author is not shown to be trusted: " + m.Distrust + "."
	}
	return text + "."
}

// An EarlierFinding is what a comparison needs of a line of an earlier findings.jsonl.
type EarlierFinding struct {
	ID         string   `json:"id"`
	OtherIDs   []string `json:"other_ids"`
	Severity   Severity `json:"severity"`
	Substance  string   `json:"substance"`
	Suppressed string   `json:"suppressed"`
}
