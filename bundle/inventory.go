package bundle

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/locard-dfir/locard/bundle/internal/content"
	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/cas"
)

// These bound the memory that a hostile inventory can take.
const (
	maxInventoryLine    = 16 << 20
	maxInventoryRecords = 2_000_000
	maxInventoryBytes   = 2 << 30
)

// inventoryLine is a line of an inventory: a file, or what was examined.
type inventoryLine struct {
	*File
	Extents  []content.Extent `json:"extents,omitempty"`
	Examined *examined        `json:"examined,omitempty"`
}

// examined is where an acquisition looked. An inventory leaves it out when it
// is the same as that of the acquisition before it in the volume.
type examined struct {
	Sources []Source `json:"sources"`
	Roots   []Root   `json:"roots"`
}

// acquired is an acquisition's inventory, once read.
type acquired struct {
	files    []*File
	examined *examined
	batch    content.Batch
}

// inventoryReader reads a case's inventories in order.
type inventoryReader struct {
	*Case
	newest   map[fileKey]*File
	strings  map[string]string
	examined *examined
	records  int
	bytes    int64
}

type fileKey struct{ source, path string }

func (f *File) key() fileKey { return fileKey{f.Source, f.Path} }

func (c *Case) readInventories() {
	c.inventory.Do(func() {
		r := &inventoryReader{Case: c, newest: map[fileKey]*File{}, strings: map[string]string{}}
		for _, volume := range c.Volumes {
			volume.contents, r.examined, r.records, r.bytes = content.Table{}, nil, 0, 0
			for _, event := range volume.Events {
				if event.Receipt != nil && event.Receipt.Kind == EventAcquire {
					r.readEvent(event)
				}
			}
		}
	})
}

func (r *inventoryReader) readEvent(event *Event) {
	layer := event.Receipt.Layers[0]
	if r.faultOn(event, layer) != nil {
		return
	}
	if err := event.volume.store.Check(context.Background(), layer.descriptor()); errors.Is(err, fs.ErrPermission) {
		r.denied = err
		return
	} else if err != nil {
		r.fault(event, layer.Digest, "%s %s", layer.role(), blobFailure(err))
		return
	}
	compressed, err := r.openInventory(event, layer)
	if event.sealed = errors.Is(err, ErrEncrypted); event.sealed {
		return
	}
	got := &acquired{examined: r.examined}
	for _, pack := range event.Receipt.layersOf(layout.PackType) {
		got.batch.Packs = append(got.batch.Packs, r.pack(event, pack))
	}
	if err == nil && layer.UnpackedSize > maxInventoryBytes-r.bytes {
		err = errors.New("the volume's inventories pass the limit of 2 GiB")
	}
	if err == nil {
		r.bytes += layer.UnpackedSize
		err = unpack(compressed, layer, func(lines io.Reader) error { return r.readLines(event, got, lines) })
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

func (r *inventoryReader) openInventory(event *Event, layer Layer) (io.Reader, error) {
	if layer.encrypted() && r.hostState != "" {
		return readHostInventory(r.hostState, layer)
	}
	return r.decrypted(event, layer)
}

// faultOn returns the fault already recorded for an event's layer, or nil.
func (c *Case) faultOn(event *Event, layer Layer) *Fault {
	if i := slices.IndexFunc(c.faults, func(f *Fault) bool { return f.Event == event.Sequence && f.Blob == layer.Digest }); i >= 0 {
		return c.faults[i]
	}
	return nil
}

func (r *inventoryReader) readLines(event *Event, got *acquired, from io.Reader) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxInventoryLine)
	seen := map[fileKey]bool{}
	for number := 1; lines.Scan(); number++ {
		if r.records++; r.records > maxInventoryRecords {
			return fmt.Errorf("the volume passes the limit of %d records", maxInventoryRecords)
		}
		var line inventoryLine
		err := json.Unmarshal(lines.Bytes(), &line, json.RejectUnknownMembers(true))
		if err == nil {
			err = line.validate()
		}
		if err == nil && line.File != nil && seen[line.key()] {
			err = fmt.Errorf("%.200q is recorded twice", line.Name())
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if line.Examined != nil {
			got.examined = line.Examined
			continue
		}
		f := line.File
		r.intern(f)
		f.Event, seen[f.key()] = event.Sequence, true
		if f.Content == Stored {
			f.bytes = event.volume.contents.Define(f.Digest, f.Size, line.Extents, got.batch.Packs)
		}
		if len(line.Extents) > 0 {
			got.batch.Contents = append(got.batch.Contents, f.bytes)
		}
		got.files = append(got.files, f)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errors.New("a line passes the limit of 16 MiB")
	}
	return lines.Err()
}

func (line *inventoryLine) validate() error {
	f := line.File
	switch {
	case (f == nil) == (line.Examined == nil) || f == nil && line.Extents != nil:
		return errors.New("it is neither a file nor what was examined")
	case f == nil:
		return nil
	case !validName(f.Source, f.Path):
		return fmt.Errorf("%.200q is not a plain relative path", f.Name())
	case !slices.Contains([]Change{New, Appended, Rewritten, MetadataOnly, Vanished, Unchanged}, f.Change):
		return fmt.Errorf("the change %.40q is unknown", f.Change)
	case f.Change == Vanished && (f.Type != "" || f.Content != ""):
		return errors.New("a vanished file has no type or content")
	case f.Change != Vanished && !slices.Contains([]FileType{Regular, Link, Special}, f.Type):
		return fmt.Errorf("the type %.40q is unknown", f.Type)
	case (f.Type == Regular) != slices.Contains([]ContentState{Stored, Withheld, Unreadable}, f.Content) || f.Type != Regular && f.Content != "":
		return errors.New("a regular file, and nothing else, states whether its content was stored")
	case f.Size < 0 || f.Content == Stored && !cas.ValidDigest(f.Digest):
		return errors.New("it has no valid size and digest")
	case f.Content != Stored && (f.Digest != "" || line.Extents != nil):
		return errors.New("content that was not stored has no digest or extents")
	}
	return nil
}

// intern shares the strings that thousands of records repeat.
func (r *inventoryReader) intern(f *File) {
	for _, text := range []*string{
		&f.Source, &f.Root, &f.User, &f.Agent, &f.Kind, &f.Mode, &f.Owner,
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
		earlier := r.newest[f.key()]
		if f.Change == Vanished && earlier != nil {
			*f = *earlier
			f.Change, f.Event, f.Unstable = Vanished, event.Sequence, false
		}
		f.Earlier, r.newest[f.key()] = earlier, f
	}
}

// compareWithLastVolume works out what changed between two volumes. A host that
// lost its copy of an encrypted inventory records every file as new.
func (r *inventoryReader) compareWithLastVolume(event *Event) {
	got, recorded := event.acquired, map[fileKey]bool{}
	for _, f := range got.files {
		recorded[f.key()] = true
		if earlier := r.newest[f.key()]; f.Change == New && earlier != nil && earlier.Change != Vanished {
			f.Change = changeOf(earlier, f, startsWith(f, earlier.LastStored()))
		}
	}
	var gone []*File
	for key, f := range r.newest {
		if !recorded[key] && f.Change != Vanished && Covered(got.examined.Roots, f) {
			gone = append(gone, &File{Source: f.Source, Path: f.Path, Change: Vanished, Event: event.Sequence})
		}
	}
	slices.SortFunc(gone, compareNames)
	got.files = append(got.files, gone...)
}

func startsWith(f, earlier *File) bool {
	if earlier == nil || f.bytes == nil || f.Size <= earlier.Size {
		return false
	}
	whole, err := f.bytes.Reader()
	if err != nil {
		return false
	}
	sum, err := cas.Sum(context.Background(), io.NewSectionReader(whole, 0, earlier.Size))
	return err == nil && sum == earlier.Digest
}

// Covered reports whether an acquisition with these roots would have seen f if
// it were there. Only then can f be said to have vanished.
func Covered(roots []Root, f *File) bool {
	covered := false
	for _, root := range roots {
		if root.Source != f.Source || !root.Contains(f.Path) {
			continue
		}
		if root.State == RootUnreadable {
			return false
		}
		// A project is examined only for the catalog's names, so it says nothing of a project inside it.
		covered = covered || root.Scope == f.Scope && (root.Scope != ScopeProject || root.Path == f.Root || root.Path == f.Path || f.As != "")
	}
	return covered
}

// changeOf compares a version with the one before it. extends says that its content starts with the last stored content.
func changeOf(earlier, f *File, extends bool) Change {
	if earlier == nil || earlier.Change == Vanished {
		return New
	}
	stored := earlier.LastStored()
	switch {
	case f.Type != earlier.Type || f.LinkTarget != earlier.LinkTarget:
		return Rewritten
	case f.Content == Stored && stored != nil && f.Digest != stored.Digest && extends:
		return Appended
	case f.Content == Stored && stored != nil && f.Digest != stored.Digest:
		return Rewritten
	case !sameMetadata(earlier, f) || f.Content != earlier.Content || f.Error != earlier.Error || f.Unstable != earlier.Unstable:
		return MetadataOnly
	}
	return Unchanged
}

// sameMetadata compares everything that is known of a file without reading it.
func sameMetadata(a, b *File) bool {
	return a.Type == b.Type && a.Size == b.Size && a.Inode == b.Inode && a.Modified.Equal(b.Modified.Time) && a.Changed.Equal(b.Changed.Time) &&
		a.Mode == b.Mode && a.Owner == b.Owner && a.Links == b.Links && a.LinkTarget == b.LinkTarget && a.LeadsTo == b.LeadsTo
}
