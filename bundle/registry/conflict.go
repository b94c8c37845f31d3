package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/locard-dfir/locard/bundle"
)

// Conflict is the refusal to replace events that the other side lacks. Nothing was changed.
type Conflict struct {
	Reference string
	// Shared is the last event that both sides have, or nil if they have none.
	Shared *bundle.Event
	// Local and Remote describe each side's next event. Local is empty if the local case is only behind.
	Local, Remote string
	// Alarm is set if both sides go on to an acquisition. A host has one chain of
	// those, so the case was rolled back or copied, or another machine writes in its name.
	Alarm bool
}

func (c *Conflict) Error() string {
	switch {
	case c.Shared == nil:
		return fmt.Sprintf("%s holds a case that shares no event with this one: it starts with %s, and this one with %s; use another reference or folder",
			c.Reference, c.Remote, c.Local)
	case c.Local == "":
		return fmt.Sprintf("%s is ahead of this case, which does not extend it: after event %d (%s) the registry has %s; pull first",
			c.Reference, c.Shared.Sequence, c.Shared.Digest, c.Remote)
	}
	advice := "pull the registry's into a new folder to have both"
	if c.Alarm {
		advice = "ALARM: two different acquisitions follow the same event, so one side was rolled back, copied or forged; keep both"
	}
	return fmt.Sprintf("%s and this case part after event %d (%s): the registry has %s, and this case has %s; %s",
		c.Reference, c.Shared.Sequence, c.Shared.Digest, c.Remote, c.Local, advice)
}

// sharedEvents counts the events with which two chains both start.
func sharedEvents(local []*bundle.Event, remote []v1.Descriptor) (shared int) {
	for shared < min(len(local), len(remote)) && local[shared].Digest == remote[shared].Digest {
		shared++
	}
	return shared
}

// conflict explains a remote chain that has events which the local one lacks.
func (r *repository) conflict(ctx context.Context, reference string, local []*bundle.Event, remote []v1.Descriptor) error {
	shared := sharedEvents(local, remote)
	local, remote, c := local[shared:], remote[shared:], &Conflict{Reference: reference, Shared: lastOf(local[:shared])}
	if len(local) > 0 {
		c.Local = describe(local[0].Digest, local[0].Receipt)
	}
	acquiresHere := slices.ContainsFunc(local, func(e *bundle.Event) bool { return e.Receipt.Kind == bundle.EventAcquire })
	for _, event := range remote {
		receipt, err := r.receipt(ctx, event)
		if err != nil {
			return fmt.Errorf("%s has events that this case lacks: %w", reference, err)
		}
		c.Remote = cmp.Or(c.Remote, describe(event.Digest, receipt))
		c.Alarm = c.Shared != nil && acquiresHere && receipt.Kind == bundle.EventAcquire
		if c.Alarm || c.Shared == nil || !acquiresHere || receipt.Branch != "" {
			break
		}
	}
	return c
}

func lastOf(events []*bundle.Event) *bundle.Event {
	if len(events) == 0 {
		return nil
	}
	return events[len(events)-1]
}

func describe(event digest.Digest, r *bundle.Receipt) string {
	return fmt.Sprintf("%.19s (%.20s by %.60s, %s)",
		event, r.Kind, cmp.Or(r.Operator.Name, r.Operator.Account), r.Ended.UTC().Format(time.RFC3339))
}

// usable refuses a case whose events are not all known to be whole.
func usable(c *bundle.Case, what string) error {
	if faults := c.Faults(); len(faults) > 0 {
		return faultError(what, faults)
	}
	for _, event := range c.Events {
		if event.Unknown != nil {
			return fmt.Errorf("%s: %w", what, event.Unknown)
		}
	}
	return nil
}

func faultError(what string, faults []bundle.Fault) error {
	more := ""
	if len(faults) > 1 {
		more = fmt.Sprintf(" (and %d more)", len(faults)-1)
	}
	return fmt.Errorf("%s is %w: %w%s", what, bundle.ErrDamaged, faults[0], more)
}
