// Package stamps gets timestamp proofs for a case's events and keeps them in the
// case. It joins packages anchor and bundle, neither of which knows the other.
// The case is locked only to store a proof, never while a server is awaited.
package stamps

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/anchor"
	"github.com/locard-dfir/locard/bundle"
)

// Witnesses are the URLs of those who are asked for a timestamp.
type Witnesses struct {
	Calendars, Authorities []string
}

// Stamped is what the witnesses answered for one digest.
type Stamped struct {
	Digest digest.Digest `json:"digest"`
	// Event is 0 when the digest was stamped without its case.
	Event     int      `json:"event,omitempty"`
	Calendars []string `json:"calendars"`
	Tokens    int      `json:"tokens"`
	Failures  []string `json:"failures"`
	Files     []string `json:"files,omitempty"`

	proofs []bundle.Proof
}

// Ask has every witness stamp a digest, all at once. It fails only if none does.
// With no witness named, it asks the public calendars.
func (w Witnesses) Ask(ctx context.Context, event digest.Digest) (*Stamped, error) {
	if len(w.Calendars)+len(w.Authorities) == 0 {
		w.Calendars = anchor.DefaultCalendars()
	}
	raw, err := hex.DecodeString(event.Encoded())
	if err != nil {
		return nil, err
	}
	sum := [sha256.Size]byte(raw)
	tokens, failures := make([]*anchor.Token, len(w.Authorities)), make([]error, len(w.Authorities))
	var group sync.WaitGroup
	for i, authority := range w.Authorities {
		group.Go(func() { tokens[i], failures[i] = anchor.RequestToken(ctx, sum, authority) })
	}
	proof, calendarFailures := anchor.Stamp(ctx, sum, w.Calendars)
	group.Wait()
	failures = append(failures, calendarFailures...)

	s := &Stamped{Digest: event, Calendars: []string{}, Failures: messages(failures)}
	if proof != nil {
		s.Calendars = append(s.Calendars, proof.Calendars()...)
		s.proofs = append(s.proofs, bundle.Proof{Event: event, Kind: bundle.OpenTimestamps, Data: proof.Bytes()})
	}
	for _, token := range tokens {
		if token != nil {
			s.Tokens++
			s.proofs = append(s.proofs, bundle.Proof{Event: event, Kind: bundle.RFC3161, Data: token.Bytes()})
		}
	}
	if len(s.proofs) == 0 {
		return nil, fmt.Errorf("no timestamp was made: %w", errors.Join(failures...))
	}
	return s, nil
}

// Stamp has the witnesses stamp a case's head, and stores their proofs.
func (w Witnesses) Stamp(ctx context.Context, path string) (*Stamped, error) {
	events, _, err := readForChange(path)
	if err != nil {
		return nil, err
	}
	head := events[len(events)-1]
	stamped, err := w.Ask(ctx, head.Digest)
	if err != nil {
		return nil, err
	}
	stamped.Event = head.Sequence
	return stamped, replace(ctx, path, nil, stamped.proofs)
}

// StampOnce is like Stamp, but asks only for a kind of proof that the head
// lacks. It returns nil if there is nothing to ask for.
func (w Witnesses) StampOnce(ctx context.Context, path string) (*Stamped, error) {
	events, proofs, err := readForChange(path)
	if err != nil {
		return nil, err
	}
	if len(w.Calendars)+len(w.Authorities) == 0 {
		w.Calendars = anchor.DefaultCalendars()
	}
	for _, proof := range proofs {
		if isHead := proof.Event == events[len(events)-1].Digest; isHead && proof.Kind == bundle.OpenTimestamps {
			w.Calendars = nil
		} else if isHead && proof.Kind == bundle.RFC3161 {
			w.Authorities = nil
		}
	}
	if len(w.Calendars)+len(w.Authorities) == 0 {
		return nil, nil
	}
	return w.Stamp(ctx, path)
}

func read(path string) ([]*bundle.Event, []bundle.Proof, error) {
	c, err := bundle.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer c.Close()
	if faults := c.Faults(); len(faults) > 0 {
		return nil, nil, fmt.Errorf("%s is %w: %w", path, bundle.ErrDamaged, faults[0])
	}
	return c.Events, c.Proofs, nil
}

// readForChange refuses a case in a tar file before any server is troubled for it.
func readForChange(path string) ([]*bundle.Event, []bundle.Proof, error) {
	if err := bundle.CheckDestination(path); err != nil {
		return nil, nil, err
	}
	return read(path)
}

// replace swaps some proofs for others that hold all they did. Any that arrived meanwhile stay.
func replace(ctx context.Context, path string, superseded, added []bundle.Proof) (err error) {
	w, err := bundle.Append(ctx, path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	kept := slices.DeleteFunc(w.Proofs(), func(p bundle.Proof) bool { return holds(superseded, p) })
	return w.SetProofs(append(kept, added...))
}

func holds(proofs []bundle.Proof, wanted bundle.Proof) bool {
	return slices.ContainsFunc(proofs, func(p bundle.Proof) bool {
		return p.Event == wanted.Event && p.Kind == wanted.Kind && bytes.Equal(p.Data, wanted.Data)
	})
}

// merged joins an event's OpenTimestamps proofs into one, or nil, and returns
// those that it joined. One that is invalid, or too large to join, is left out.
func merged(event *bundle.Event, proofs []bundle.Proof) (whole *anchor.Proof, parts []bundle.Proof) {
	for _, stored := range proofs {
		if stored.Event != event.Digest || stored.Kind != bundle.OpenTimestamps {
			continue
		}
		proof, err := anchor.ParseProof(stored.Data)
		if err != nil {
			continue
		}
		if over, ok := proof.Digest(); !ok || over != sha256.Sum256(event.Manifest) {
			continue
		}
		if whole != nil {
			if proof, err = whole.Merge(proof); err != nil {
				continue
			}
		}
		whole = proof
		parts = append(parts, stored)
	}
	return whole, parts
}

// messages returns each distinct failure once.
func messages(failures []error) []string {
	texts := []string{}
	for _, failure := range failures {
		if failure != nil && !slices.Contains(texts, failure.Error()) {
			texts = append(texts, failure.Error())
		}
	}
	return texts
}
