package verify

import (
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle"
)

// Entry is one event of the chain of custody, with what a verdict says of it.
type Entry struct {
	Sequence int
	Digest   digest.Digest
	// Receipt is the signer's own account, or nil if it cannot be read.
	Receipt *bundle.Receipt
	// Found is what an acquisition's stored evidence shows, as bundle.Case.Found gives it, or nil.
	Found  *bundle.Counts
	Signer Run
	// Anchor gives the earliest time by which the event is shown to have existed, or is nil.
	Anchor             *Anchor
	Damaged, Postdated bool
}

// Chain returns the chain of custody of the case that the verdict is on, oldest first.
func (v *Verdict) Chain(c *bundle.Case) []Entry {
	chain := make([]Entry, len(c.Events))
	for i, event := range c.Events {
		n := event.Sequence
		chain[i] = Entry{
			Sequence: n, Digest: event.Digest, Receipt: event.Receipt, Found: c.Found(event),
			Signer:    v.signerOf(n),
			Anchor:    v.Anchored.Earliest(n),
			Damaged:   slices.ContainsFunc(v.Intact.Faults, func(f bundle.Fault) bool { return f.Event == n }),
			Postdated: slices.Contains(v.Anchored.Postdated, n),
		}
	}
	return chain
}

// signerOf returns the run that an event is in. In a broken chain two events can bear one number,
// and no signer is then named for either.
func (v *Verdict) signerOf(sequence int) Run {
	var found []Run
	for _, run := range v.Authentic.Runs {
		if run.First <= sequence && sequence <= run.Last {
			found = append(found, run)
		}
	}
	if len(found) != 1 {
		return Run{}
	}
	return found[0]
}
