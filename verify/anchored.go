package verify

import (
	"context"
	"time"

	"github.com/locard-dfir/locard/bundle"
)

// Anchored claims that events existed by a certain time.
type Anchored struct {
	Claim
}

func checkAnchored(ctx context.Context, c *bundle.Case, _ Options) (Anchored, error) {
	if len(c.Proofs) == 0 {
		return Anchored{Claim{No, "the case has no timestamp proof"}}, ctx.Err()
	}
	return Anchored{Claim{NotChecked, "nothing outside the case was given to check its proofs against"}}, ctx.Err()
}

// existedBy returns the earliest time by which a checked proof shows the event to have existed.
func (a Anchored) existedBy(int) (time.Time, bool) { return time.Time{}, false }
