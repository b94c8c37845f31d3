package bundle

import (
	"cmp"
	"slices"

	"github.com/opencontainers/go-digest"
)

// eventsPerVolume is where acquisition moves on to the next volume. Tests lower it.
var eventsPerVolume = MaxVolumeEvents

// checkChain confirms that each event follows the one before it.
func (c *Case) checkChain() {
	var previous *Event
	acquisitions := map[*Volume]int{}
	// An analysis names a head, which may lie before any gap in this copy.
	earlier, hasGap := map[digest.Digest]bool{}, false
	for _, event := range c.Events {
		if event.isAcquisition() {
			acquisitions[event.volume]++
		}
		if receipt := event.Receipt; receipt != nil {
			event.followsGap = receipt.Previous != "" && (previous == nil || previous.Digest != receipt.Previous)
			hasGap = hasGap || event.followsGap
			switch reason := linkFault(previous, event); {
			case reason != "":
				c.fault(event, event.Digest, "the chain is broken: %s", reason)
			case acquisitions[event.volume] == eventsPerVolume+1:
				c.fault(event, event.Digest, "its volume passes the limit of %d acquisitions", eventsPerVolume)
			case receipt.Analysis != nil && !earlier[receipt.Analysis.Head] && !hasGap:
				c.fault(event, event.Digest, "the head that it says was analyzed is no earlier event of this case")
			}
		}
		earlier[event.Digest] = true
		previous = event
	}
}

// linkFault says why event cannot follow previous, which is nil at the start.
func linkFault(previous, event *Event) string {
	now := event.Receipt
	startsVolume := event.startsVolume()
	switch {
	case startsVolume && now.Volume == 1 && now.Sequence != 1:
		return "the events before it are missing"
	case startsVolume && (now.Kind != EventAcquire || now.Counts.Assumed > 0):
		return "a volume must start with a complete acquisition, so events before it are missing"
	case previous == nil:
		return ""
	case now.Previous != previous.Digest:
		return "it names " + cmp.Or(string(now.Previous), "none") + " as the event before it, and the case has " + string(previous.Digest)
	case previous.Receipt == nil:
		return ""
	}
	before := previous.Receipt
	switch {
	case now.CaseID != before.CaseID:
		return "it belongs to another case"
	case now.Sequence != before.Sequence+1:
		return "its number does not follow that of the event before it"
	case startsVolume && now.Volume != before.Volume+1, !startsVolume && now.Volume != before.Volume:
		return "it states the wrong volume"
	case before.Branch != "" && now.Branch == "":
		return "it leaves a branch"
	case !startsVolume && !slices.Equal(now.Recipients, before.Recipients):
		return "it changes the volume's encryption"
	}
	return ""
}
