package bundle

import (
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"
)

// history links each record to the earlier versions of its path, and works out from the content how
// the file changed. The record's own label is only compared with that: whoever holds a key can sign
// any label, and a false one would hide the earlier version from those who read the case.
type history struct {
	// newest holds the latest record of each name.
	newest map[string]*File
	// missingThrough is the last event that could not be read or that the copy lacks, or 0.
	// A label that may refer to such an event cannot be checked.
	missingThrough int
	// held counts the files that the current volume has and that have not vanished.
	held Counts
	// prefixes remembers which content starts with which, since many records may ask about one pair.
	prefixes map[[2]digest.Digest]bool
	// believe is set for a host that adds to its own case. It needs only the newest records, and may
	// hold no key to their content.
	believe bool
}

func newHistory() *history {
	return &history{newest: map[string]*File{}, prefixes: map[[2]digest.Digest]bool{}}
}

// add links the records of an acquisition, and returns what is false in them and in its receipt.
// before is the volume before the event's own, or nil.
func (h *history) add(event *Event, before *Volume) []*Fault {
	got := event.acquired
	// A writer knows only the volume that it adds to or, as it starts a new one, the last.
	knownFrom := event.volume.Events[0].Sequence
	mayHaveForgotten := false
	if event.startsVolume() {
		h.held = Counts{}
		if before != nil && len(before.Events) > 0 {
			knownFrom = before.Events[0].Sequence
			mayHaveForgotten = before.isEncrypted()
		} else {
			knownFrom = 0 // the volume before it, if there was one, is not in this copy
		}
	}
	canCheck := !h.believe && (h.missingThrough == 0 || h.missingThrough < knownFrom)

	var stated Counts
	var mislabelled []falseLabel
	linked := got.files[:0]
	for _, f := range got.files {
		stated.addRecord(f)
		label, earlier := f.Change, h.newest[f.name]
		if canCheck {
			due, isTrue := h.checkLabel(f, earlier, knownFrom)
			if !isTrue && (label != New || !mayHaveForgotten) {
				mislabelled = append(mislabelled, falseLabel{f.name, label, due})
			}
			if !isTrue && label == Vanished {
				continue // there is no such file to list
			}
		}
		h.link(f, earlier, event)
		linked = append(linked, f)
	}
	got.files = linked
	if event.startsVolume() {
		h.addLeftOut(event)
	}
	for _, f := range got.files {
		got.found.countChange(f.Change)
	}
	got.found.Files, got.found.Withheld = h.held.Files, h.held.Withheld
	got.found.Unreadable, got.found.Unstable = h.held.Unreadable, h.held.Unstable
	if h.believe {
		return nil
	}
	faults := append(labelFaults(event, mislabelled), sourceFaults(event)...)
	// What the volume holds is known only if all of its earlier inventories were read.
	if h.missingThrough < event.volume.Events[0].Sequence {
		faults = append(faults, countFaults(event, stated, h.held)...)
	}
	return faults
}

// link makes f the newest version of its name, and replaces its label with what the content shows.
func (h *history) link(f, earlier *File, event *Event) {
	if earlier != nil && earlier.Event >= event.volume.Events[0].Sequence {
		h.held.countState(earlier, -1)
	}
	switch {
	case earlier == nil && h.missingThrough > 0: // there is nothing to compare it with
	case f.Change == Vanished && earlier != nil:
		*f = *earlier
		f.Change, f.Event, f.Unstable = Vanished, event.Sequence, false
	case f.Change != Vanished && !h.believe:
		// Where the bytes are lost, Rewritten keeps the earlier version in sight.
		f.Change, _ = h.change(earlier, earlier.LastStored(), f)
	}
	f.Earlier = earlier
	h.newest[f.name] = f
	h.held.countState(f, 1)
}

// change reports false, with Rewritten, if the bytes that would tell that from Appended cannot be had.
func (h *history) change(earlier, stored, f *File) (_ Change, isSure bool) {
	hasGrown := stored != nil && f.Size > stored.Size
	change := changeOf(earlier, stored, f, hasGrown)
	if change != Appended {
		return change, true
	}
	pair := [2]digest.Digest{stored.Digest, f.Digest}
	extends, known := h.prefixes[pair]
	if !known {
		var err error
		if extends, err = f.bytes.StartsWith(stored.bytes); err != nil {
			return Rewritten, false
		}
		h.prefixes[pair] = extends
	}
	return changeOf(earlier, stored, f, extends), true
}

// checkLabel returns the label that an honest writer, who knew the events from knownFrom on, would give f.
func (h *history) checkLabel(f, earlier *File, knownFrom int) (due Change, isTrue bool) {
	if earlier != nil && (earlier.Event < knownFrom || earlier.Change == Vanished) {
		earlier = nil
	}
	if f.Change == Vanished {
		return "", earlier != nil
	}
	stored := earlier
	for stored != nil && (stored.Content != Stored || stored.Change == Vanished) {
		stored = stored.Earlier
	}
	if stored != nil && stored.Event < knownFrom {
		stored = nil
	}
	due, isSure := h.change(earlier, stored, f)
	// A writer compares a file in one pass and may store it in a second. If the file changed in
	// between, it is marked unstable, and the label is that of the first pass.
	raced := f.Unstable && stored != nil
	if (raced || !isSure) && changesContent(due) && changesContent(f.Change) {
		return due, true
	}
	return due, f.Change == due
}

func changesContent(c Change) bool { return c == Appended || c == Rewritten }

// addLeftOut adds, as vanished, the files that a volume's first inventory does not record although it
// looked where they were. A host that lost its copy of an encrypted inventory cannot name them itself.
func (h *history) addLeftOut(event *Event) {
	got := event.acquired
	var gone []*File
	for name, f := range h.newest {
		if f.Event != event.Sequence && f.Change != Vanished && Covered(got.examined.Roots, f) {
			gone = append(gone, &File{Source: f.Source, Path: f.Path, Change: Vanished, name: name})
		}
	}
	slices.SortFunc(gone, compareNames)
	for _, f := range gone {
		h.link(f, h.newest[f.name], event)
	}
	got.files = append(got.files, gone...)
}

type falseLabel struct {
	name        string
	stated, due Change
}

func labelFaults(event *Event, labels []falseLabel) []*Fault {
	if len(labels) == 0 {
		return nil
	}
	first := labels[0]
	truth := fmt.Sprintf("the stored versions show it to be %q", first.due)
	if first.stated == Vanished {
		truth = "the case had no such file"
	}
	fault := &Fault{
		Event:  event.Sequence,
		Reason: fmt.Sprintf("its inventory has a false label: it calls %.200s %q, and %s", first.name, first.stated, truth),
	}
	for _, label := range labels {
		fault.Files = append(fault.Files, label.name)
	}
	return []*Fault{fault}
}

// sourceFaults finds files of a source that the inventory does not describe, and sources described twice.
func sourceFaults(event *Event) []*Fault {
	got := event.acquired
	if got.examined == nil {
		return nil // it is in an earlier inventory, which is damaged
	}
	described := map[string]bool{}
	for _, source := range got.examined.Sources {
		if described[source.ID] {
			reason := fmt.Sprintf("its inventory describes the source %.100q twice", source.ID)
			return []*Fault{{Event: event.Sequence, Reason: reason}}
		}
		described[source.ID] = true
	}
	fault := &Fault{Event: event.Sequence, Reason: "its inventory records files of a source that it did not examine"}
	for _, f := range got.files {
		if !described[f.Source] && f.Change != Vanished {
			fault.Files = append(fault.Files, f.name)
		}
	}
	if fault.Files == nil {
		return nil
	}
	return []*Fault{fault}
}
