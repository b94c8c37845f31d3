package stamps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/anchor"
	"github.com/locard-dfir/locard/bundle"
)

const (
	upgradesAtOnce = 4
	// After this no further proof is tried: a dead calendar would cost a deadline for each.
	upgradeTime = 2 * time.Minute
)

// Upgraded counts the OpenTimestamps proofs of a case or a file, after an upgrade.
type Upgraded struct {
	// Upgraded proofs gained something. Each proof is Complete, if it names a Bitcoin block, or else Pending.
	Upgraded int      `json:"upgraded"`
	Complete int      `json:"complete"`
	Pending  int      `json:"pending"`
	Failures []string `json:"failures"`
	// NotAllowed are the calendars that a proof names and that were not contacted.
	NotAllowed []string `json:"not_allowed"`
}

// attempt is the upgrade of one proof.
type attempt struct {
	before, after *anchor.Proof
	parts         []bundle.Proof
	failures      []error
}

// Upgrade completes a case's pending proofs, from the public calendars and those
// named. With onlyPending, a proof that has a block is not taken to further calendars.
func Upgrade(ctx context.Context, path string, calendars []string, onlyPending bool) (*Upgraded, error) {
	events, proofs, err := readForChange(path)
	if err != nil {
		return nil, err
	}
	var attempts []*attempt
	var group errgroup.Group
	group.SetLimit(upgradesAtOnce)
	deadline := time.Now().Add(upgradeTime)
	for _, event := range slices.Backward(events) {
		proof, parts := merged(event, proofs)
		if proof == nil {
			continue
		}
		a := &attempt{before: proof, after: proof, parts: parts}
		attempts = append(attempts, a)
		if onlyPending && len(proof.Heights()) > 0 {
			continue
		}
		group.Go(func() error {
			if time.Now().After(deadline) {
				a.failures = []error{fmt.Errorf("some older proofs were not tried, after %v of waiting on calendars", upgradeTime)}
			} else {
				a.after, a.failures = proof.Upgrade(ctx, calendars)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var superseded, added []bundle.Proof
	for _, a := range attempts {
		if a.after != a.before {
			superseded = append(superseded, a.parts...)
			added = append(added, bundle.Proof{Event: a.parts[0].Event, Kind: bundle.OpenTimestamps, Data: a.after.Bytes()})
		}
	}
	// Even with nothing to add, this clears what an upgrade that was killed has left.
	return summarize(attempts), replace(ctx, path, superseded, added)
}

// UpgradeFile completes the proof in a .ots file, in place.
func UpgradeFile(ctx context.Context, path string, calendars []string) (*Upgraded, error) {
	data, err := readProofFile(path)
	if err != nil {
		return nil, err
	}
	a := new(attempt)
	if a.before, err = anchor.ParseProof(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	a.after, a.failures = a.before.Upgrade(ctx, calendars)
	if a.after != a.before {
		err = writeFile(path, a.after.Bytes())
	}
	return summarize([]*attempt{a}), errors.Join(err, ctx.Err())
}

func summarize(attempts []*attempt) *Upgraded {
	u := &Upgraded{NotAllowed: []string{}}
	var failures []error
	for _, a := range attempts {
		if a.after != a.before {
			u.Upgraded++
		}
		if len(a.after.Heights()) > 0 {
			u.Complete++
		} else {
			u.Pending++
		}
		for _, failure := range a.failures {
			if refused, ok := errors.AsType[*anchor.NotAllowedError](failure); ok {
				u.NotAllowed = append(u.NotAllowed, refused.Calendar)
			} else {
				failures = append(failures, failure)
			}
		}
	}
	slices.Sort(u.NotAllowed)
	u.NotAllowed, u.Failures = slices.Compact(u.NotAllowed), messages(failures)
	return u
}
