package bundle

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/locard-dfir/locard/bundle/internal/content"
	"github.com/locard-dfir/locard/bundle/internal/layout"
)

// These bound the memory that a hostile inventory can take.
const (
	maxInventoryLine    = 16 << 20
	maxInventoryRecords = 2_000_000
	maxInventoryBytes   = 2 << 30
)

// acquired is an acquisition's inventory, once read.
type acquired struct {
	files    []*File
	examined *examined
	batch    content.Batch
	// packedBytes is the size of all the members of its packs, and found is what Case.Found returns.
	packedBytes int64
	found       Counts
}

// inventoryReader reads a case's inventories in order.
type inventoryReader struct {
	*Case
	history  *history
	strings  map[string]string
	examined *examined
	records  int
}

func (c *Case) readInventories() {
	c.inventory.Do(func() {
		r := &inventoryReader{Case: c, history: newHistory(), strings: map[string]string{}}
		r.history.believe = c.hostState != ""
		var before *Volume
		for _, volume := range c.Volumes {
			r.readVolume(volume, before)
			before = volume
		}
	})
}

func (r *inventoryReader) readVolume(volume, before *Volume) {
	volume.contents = content.Table{}
	r.examined, r.records = nil, 0
	var readable []*Event
	for _, event := range volume.Events {
		if event.isAcquisition() && r.faultOn(event, event.Receipt.Layers[0]) == nil {
			readable = append(readable, event)
		}
	}
	lines := r.streamLines(readable)
	for _, event := range volume.Events {
		if event.followsGap {
			r.history.missingThrough = max(r.history.missingThrough, event.Sequence-1)
		}
		if len(readable) > 0 && readable[0] == event {
			readable = readable[1:]
			r.readEvent(event, lines)
		}
		if event.acquired != nil {
			for _, fault := range r.history.add(event, before) {
				r.addFault(fault)
			}
		} else if event.Receipt == nil || event.isAcquisition() {
			r.history.missingThrough = event.Sequence
		}
	}
	if r.hostState == "" { // only a writer looks content up by digest again
		volume.contents = nil
	}
}

func (r *inventoryReader) readEvent(event *Event, lines *lineStream) {
	layer, got := event.Receipt.Layers[0], &acquired{examined: r.examined}
	for _, pack := range event.Receipt.layersOf(layout.PackType) {
		got.batch.Packs = append(got.batch.Packs, r.pack(event, pack))
	}
	err := lines.next(event, r.adder(event, got))
	if blob, failed := errors.AsType[blobError](err); failed && errors.Is(blob.error, fs.ErrPermission) {
		r.denied = blob.error
		return
	} else if failed {
		r.fault(event, layer.Digest, "%s %s", layer.role(), blobFailure(blob.error))
		return
	}
	event.sealed = errors.Is(err, ErrEncrypted)
	if event.sealed {
		return
	}
	if err == nil && got.examined == nil && event.startsVolume() {
		err = errors.New("it does not say what was examined")
	}
	if err != nil {
		r.fault(event, layer.Digest, "%s is refused: %v", layer.role(), err)
		for _, defined := range got.batch.Contents {
			defined.Lost = errors.New("its inventory is refused")
		}
		return
	}
	event.acquired, r.examined = got, got.examined
}

// adder returns a function that adds each line of an event's inventory to got.
func (r *inventoryReader) adder(event *Event, got *acquired) func(*inventoryLine) error {
	seen := map[string]bool{}
	saysExamined := false
	return func(line *inventoryLine) error {
		r.records++
		if r.records > maxInventoryRecords {
			return fmt.Errorf("the volume passes the limit of %d records", maxInventoryRecords)
		}
		f := line.File
		if f == nil {
			if saysExamined {
				return errors.New("it says twice what was examined")
			}
			got.examined, saysExamined = line.Examined, true
			return nil
		}
		if seen[f.name] {
			return fmt.Errorf("%.200q is recorded twice", f.Name())
		}
		r.intern(f)
		f.Event = event.Sequence
		seen[f.name] = true
		if f.Content == Stored {
			f.bytes = event.volume.contents.Define(f.Digest, f.Size, line.Extents, got.batch.Packs)
		}
		if len(line.Extents) > 0 {
			got.batch.Contents = append(got.batch.Contents, f.bytes)
		}
		for _, extent := range line.Extents {
			if extent.Pack != nil {
				got.packedBytes += extent.Size
			}
		}
		got.files = append(got.files, f)
		return nil
	}
}

// intern shares the strings that thousands of records repeat.
func (r *inventoryReader) intern(f *File) {
	for _, text := range []*string{
		&f.Root, &f.User, &f.Agent, &f.Kind, &f.Mode, &f.Owner,
		(*string)(&f.Scope), (*string)(&f.Type), (*string)(&f.Change), (*string)(&f.Content),
	} {
		if shared, known := r.strings[*text]; known {
			*text = shared
		} else {
			r.strings[*text] = *text
		}
	}
}
