package output

import "time"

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
