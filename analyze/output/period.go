package output

import "time"

// A Period runs from one time to another. Where it is a filter, a zero time leaves that end open.
type Period struct{ First, Last time.Time }

// Add widens the period to take in times. A zero time is no time.
func (p *Period) Add(times ...time.Time) {
	for _, t := range times {
		if !t.IsZero() && (p.First.IsZero() || t.Before(p.First)) {
			p.First = t
		}
		if t.After(p.Last) {
			p.Last = t
		}
	}
}

// Meets reports whether something that lasted from first to last falls in the
// period at all. What has no time cannot be ruled out.
func (p Period) Meets(first, last time.Time) bool {
	if first.IsZero() {
		return true
	}
	return !last.Before(p.First) && (p.Last.IsZero() || !first.After(p.Last))
}
