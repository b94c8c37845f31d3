package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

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
}

// inventoryReader reads a case's inventories in order.
type inventoryReader struct {
	*Case
	newest   map[string]*File
	strings  map[string]string
	examined *examined
	records  int
}

func (c *Case) readInventories() {
	c.inventory.Do(func() {
		r := &inventoryReader{Case: c, newest: map[string]*File{}, strings: map[string]string{}}
		for _, volume := range c.Volumes {
			volume.contents, r.examined, r.records = content.Table{}, nil, 0
			events := slices.DeleteFunc(slices.Clone(volume.Events), func(e *Event) bool {
				return e.Receipt == nil || e.Receipt.Kind != EventAcquire || c.faultOn(e, e.Receipt.Layers[0]) != nil
			})
			lines := c.streamLines(events)
			for _, event := range events {
				r.readEvent(event, lines)
			}
			if c.hostState == "" { // only a writer looks content up by digest again
				volume.contents = nil
			}
		}
	})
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
	if event.sealed = errors.Is(err, ErrEncrypted); event.sealed {
		return
	}
	if err == nil && got.examined == nil && event == event.volume.Events[0] {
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
	r.link(event)
}

// adder returns a function that adds each line of an event's inventory to got.
func (r *inventoryReader) adder(event *Event, got *acquired) func(*inventoryLine) error {
	seen := map[string]bool{}
	return func(line *inventoryLine) error {
		if r.records++; r.records > maxInventoryRecords {
			return fmt.Errorf("the volume passes the limit of %d records", maxInventoryRecords)
		}
		f := line.File
		if f == nil {
			got.examined = line.Examined
			return nil
		}
		if seen[f.name] {
			return fmt.Errorf("%.200q is recorded twice", f.Name())
		}
		r.intern(f)
		f.Event, seen[f.name] = event.Sequence, true
		if f.Content == Stored {
			f.bytes = event.volume.contents.Define(f.Digest, f.Size, line.Extents, got.batch.Packs)
		}
		if len(line.Extents) > 0 {
			got.batch.Contents = append(got.batch.Contents, f.bytes)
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

// link ties an event's records to the earlier versions of their paths.
func (r *inventoryReader) link(event *Event) {
	got := event.acquired
	if event == event.volume.Events[0] && len(r.newest) > 0 {
		r.compareWithLastVolume(event)
	}
	for _, f := range got.files {
		earlier := r.newest[f.name]
		if f.Change == Vanished && earlier != nil {
			*f = *earlier
			f.Change, f.Event, f.Unstable = Vanished, event.Sequence, false
		}
		f.Earlier, r.newest[f.name] = earlier, f
	}
}
