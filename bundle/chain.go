package bundle

import "slices"

// eventsPerVolume is where acquisition moves on to the next volume. Tests lower it.
var eventsPerVolume = 1000

// checkChain confirms that each event follows the one before it.
func (c *Case) checkChain() {
	var previous *Event
	acquisitions := map[*Volume]int{}
	for _, event := range c.Events {
		if event.Receipt != nil {
			if event.Receipt.Kind == EventAcquire {
				acquisitions[event.volume]++
			}
			if reason := linkFault(previous, event); reason != "" {
				c.fault(event, event.Digest, "the chain is broken: %s", reason)
			} else if acquisitions[event.volume] == eventsPerVolume+1 {
				c.fault(event, event.Digest, "its volume passes the limit of %d acquisitions", eventsPerVolume)
			}
		}
		previous = event
	}
}

// linkFault says why event cannot follow previous, which is nil at the start.
func linkFault(previous, event *Event) string {
	now, startsVolume := event.Receipt, event == event.volume.Events[0]
	switch {
	case startsVolume && now.Volume == 1 && now.Sequence != 1:
		return "the events before it are missing"
	case startsVolume && (now.Kind != EventAcquire || now.Counts.Assumed > 0):
		return "a volume must start with a complete acquisition, so events before it are missing"
	case previous == nil:
		return ""
	case now.Previous != previous.Digest:
		return "it names " + orNone(string(now.Previous)) + " as the event before it, and the case has " + string(previous.Digest)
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

func orNone(text string) string {
	if text == "" {
		return "none"
	}
	return text
}
