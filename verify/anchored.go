package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/anchor"
	"github.com/locard-dfir/locard/bundle"
)

// Anchored claims that events existed by a certain time.
type Anchored struct {
	Claim
	// Through is the newest event that an anchor covers, or 0, and Time is when it existed by.
	Through int       `json:"through_event"`
	Time    time.Time `json:"time,omitzero"`
	// Anchors are the proofs that hold, by event and then by time.
	Anchors  []Anchor   `json:"anchors"`
	Unproven []Unproven `json:"unproven,omitempty"`
	// Postdated lists the events whose receipts bear a date after that of their own anchor.
	Postdated []int `json:"postdated_events,omitempty"`
}

// Anchor is a checked proof that an event, and so every event before it, existed by a time.
type Anchor struct {
	Event int       `json:"event"`
	Time  time.Time `json:"time"`
	// MarginSeconds is how far Time may be from the true time.
	MarginSeconds int `json:"margin_seconds"`
	// Witness is the block or the authority, and Trusted is whose word was taken for it.
	Witness string `json:"witness"`
	Trusted string `json:"trusted"`
	Caveat  string `json:"caveat,omitempty"`
}

func (a *Anchor) latest() time.Time { return a.Time.Add(time.Duration(a.MarginSeconds) * time.Second) }

// Unproven is a proof that shows nothing.
type Unproven struct {
	// Event is 0 for a proof over an event that the case lacks.
	Event  int        `json:"event"`
	State  ProofState `json:"state"`
	Reason string     `json:"reason"`
}

// ProofState says why a proof shows nothing.
type ProofState string

// The states.
const (
	ProofFalse     ProofState = "false"
	ProofUnchecked ProofState = "not_checked"
	ProofPending   ProofState = "pending"
)

// Earliest returns the anchor that gives the earliest time for an event, or nil.
func (a Anchored) Earliest(sequence int) (earliest *Anchor) {
	for i, anchor := range a.Anchors {
		if anchor.Event >= sequence && (earliest == nil || anchor.Time.Before(earliest.Time)) {
			earliest = &a.Anchors[i]
		}
	}
	return earliest
}

// showsBy reports whether an anchor shows that an event existed by a time, with its whole margin allowed for.
func (a Anchored) showsBy(sequence int, deadline time.Time) bool {
	return slices.ContainsFunc(a.Anchors, func(anchor Anchor) bool { return anchor.Event >= sequence && !anchor.latest().After(deadline) })
}

func checkAnchored(ctx context.Context, c *bundle.Case, options Options) (Anchored, error) {
	a := Anchored{Anchors: []Anchor{}}
	if len(c.Proofs) > 0 && len(c.Faults()) > 0 {
		// A proof speaks for earlier events, and for files, only through an unbroken chain of digests.
		a.Claim = Claim{NotChecked, "the case is not intact, so its proofs do not vouch for it as it stands"}
		return a, nil
	}
	events := map[digest.Digest]*bundle.Event{}
	for _, event := range c.Events {
		events[event.Digest] = event
	}
	for _, proof := range c.Proofs {
		event := events[proof.Event]
		if event == nil {
			a.Unproven = append(a.Unproven, Unproven{0, ProofFalse,
				fmt.Sprintf("it is for %s, which is no event of this case: events may have been cut off", proof.Event)})
			continue
		}
		attested, err := checkProof(ctx, proof, sha256.Sum256(event.Manifest), options)
		if attested != nil {
			a.Anchors = append(a.Anchors, Anchor{
				event.Sequence, attested.Time, int(attested.Margin / time.Second), attested.Witness, attested.Trusted, attested.Caveat,
			})
		}
		if state := stateOf(err); err != nil && (attested == nil || state == ProofFalse) {
			a.Unproven = append(a.Unproven, Unproven{event.Sequence, state, strings.ReplaceAll(err.Error(), "\n", "; ")})
		}
	}
	a.tidy()
	for _, event := range c.Events {
		if earliest := a.Earliest(event.Sequence); earliest != nil && event.Receipt != nil && event.Receipt.Ended.After(earliest.latest()) {
			a.Postdated = append(a.Postdated, event.Sequence)
		}
	}
	a.conclude(c)
	return a, ctx.Err()
}

func checkProof(ctx context.Context, stored bundle.Proof, event [sha256.Size]byte, options Options) (*anchor.Attestation, error) {
	switch stored.Kind {
	case bundle.OpenTimestamps:
		proof, err := anchor.ParseProof(stored.Data)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", anchor.ErrFalse, err)
		}
		if over, ok := proof.Digest(); !ok || over != event {
			return nil, fmt.Errorf("%w: it is over another digest", anchor.ErrFalse)
		}
		if heights := proof.Heights(); len(heights) > 0 && options.Headers == nil {
			return nil, fmt.Errorf("it names Bitcoin block %d, and no source of block headers was given (--bitcoin-headers, --bitcoin-rpc or --esplora)",
				heights[0])
		}
		return proof.Check(ctx, options.Headers)
	case bundle.RFC3161:
		token, err := anchor.ParseToken(stored.Data)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", anchor.ErrFalse, err)
		}
		if over, ok := token.Digest(); ok && over == event && len(options.TimestampRoots) == 0 {
			return nil, errors.New("it is a timestamp authority's token, and no root certificate was given (--tsa-roots)")
		}
		return token.Check(event, options.TimestampRoots)
	}
	return nil, fmt.Errorf("its kind, %.100q, is not known", stored.Kind)
}

func stateOf(err error) ProofState {
	switch {
	case errors.Is(err, anchor.ErrFalse):
		return ProofFalse
	case errors.Is(err, anchor.ErrPending):
		return ProofPending
	}
	return ProofUnchecked
}

// tidy sorts the results and drops repeats: a case can hold a proof both before and after its upgrade.
func (a *Anchored) tidy() {
	slices.SortFunc(a.Anchors, func(x, y Anchor) int {
		return cmp.Or(x.Event-y.Event, x.Time.Compare(y.Time), cmp.Compare(x.Witness, y.Witness))
	})
	a.Anchors = slices.Compact(a.Anchors)
	slices.SortFunc(a.Unproven, func(x, y Unproven) int { return cmp.Or(x.Event-y.Event, cmp.Compare(x.Reason, y.Reason)) })
	a.Unproven = slices.DeleteFunc(slices.Compact(a.Unproven), func(u Unproven) bool {
		return u.State == ProofPending && a.Earliest(u.Event) != nil
	})
}

// conclude lets a proof that holds outweigh one that does not, since anyone can add a proof to a case.
func (a *Anchored) conclude(c *bundle.Case) {
	if len(a.Anchors) > 0 {
		newest := a.Earliest(a.Anchors[len(a.Anchors)-1].Event)
		a.Through, a.Time = newest.Event, newest.Time
		a.Claim = Claim{Yes, fmt.Sprintf("%s existed by %s, as witnessed by %s, trusting %s",
			span(c.Events[0].Sequence, a.Through), a.Time.Format(time.RFC3339), newest.Witness, newest.Trusted)}
		if head := c.Events[len(c.Events)-1].Sequence; head > a.Through {
			a.Reason += "; no checked proof covers " + span(a.Through+1, head)
		}
		return
	}
	a.Claim = Claim{No, "the case has no timestamp proof"}
	for _, worst := range []struct {
		state  ProofState
		status Status
	}{{ProofFalse, No}, {ProofUnchecked, NotChecked}, {ProofPending, No}} {
		if found := a.inState(worst.state); len(found) > 0 {
			a.Claim = Claim{worst.status, found[len(found)-1].String()}
			return
		}
	}
}

func (a Anchored) inState(state ProofState) []Unproven {
	return slices.DeleteFunc(slices.Clone(a.Unproven), func(u Unproven) bool { return u.State != state })
}

func (u Unproven) String() string {
	text := "a proof: " + u.Reason
	if u.Event > 0 {
		text = fmt.Sprintf("the proof for event %d: %s", u.Event, u.Reason)
	}
	if u.State == ProofPending {
		text = fmt.Sprintf("the proof for event %d is pending; 'locard anchor upgrade' completes it a few hours after the stamp", u.Event)
	}
	return text
}

// remarks returns what a reader must know of the proofs, beyond the claim.
func (a Anchored) remarks(c *bundle.Case) (notes []string) {
	if len(a.Postdated) > 0 {
		event := c.Event(a.Postdated[0])
		stated := event.Receipt.Ended.UTC().Format(time.RFC3339)
		anchored := a.Earliest(event.Sequence).Time.Format(time.RFC3339)
		notes = append(notes, fmt.Sprintf("The receipt of event %d is dated %s, after its own anchor at %s: "+
			"the signer's clock was wrong, or the date is false (%s in all).",
			event.Sequence, stated, anchored, english.Plural(len(a.Postdated), "such receipt", "")))
	}
	if i := slices.IndexFunc(a.Anchors, func(anchor Anchor) bool { return anchor.Caveat != "" }); i >= 0 {
		notes = append(notes, "Bitcoin "+a.Anchors[i].Caveat+".")
	}
	if failed := a.inState(ProofFalse); len(failed) > 0 && a.Status == Yes {
		notes = append(notes, fmt.Sprintf("The case also holds %s that failed, such as %s.",
			english.Plural(len(failed), "proof", ""), failed[0]))
	}
	newer := slices.IndexFunc(a.Unproven, func(u Unproven) bool { return u.State != ProofFalse && u.Event > a.Through })
	if newer >= 0 && a.Status == Yes {
		notes = append(notes, fmt.Sprintf("Newer than the last anchor, %s.", a.Unproven[newer]))
	}
	return notes
}
