package bundle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"filippo.io/age"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle/internal/content"
	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/cas"
)

// Acquisition writes one acquire event. Give it every file that was seen, each
// once, then those that vanished, then Commit. It is not safe for concurrent use.
type Acquisition struct {
	// StateLost is set when the host's copy of an encrypted inventory is gone, so that a new volume starts.
	StateLost bool

	base string
	// last holds the head. The event goes in target, which is last or the next volume.
	last, target, created *lockedVolume
	keys                  []string
	recipients            []age.Recipient
	started               time.Time
	previous              *View
	examined              *examined
	lastSeen              map[string]time.Time
	mayAssume, mustWrite  bool

	abandon    context.CancelFunc
	packer     *cas.Packer
	storer     *content.Storer
	queue      *content.Queue
	packs      []*Layer
	inventory  *compressor
	compressed bytes.Buffer
	line       bytes.Buffer
	counts     Counts
	// keep names the files of the host's state that the next run needs.
	keep map[string]bool
}

func (a *Acquisition) startPacking(ctx context.Context) (err error) {
	if a.recipients, _, err = parseRecipients(a.keys); err != nil {
		return err
	}
	ctx, a.abandon = context.WithCancel(ctx)
	a.packer = cas.NewPacker(ctx, func() (cas.PackSink, error) {
		a.packs = append(a.packs, &Layer{MediaType: layout.PackType})
		return createLayer(a.target.folder, a.recipients, a.packs[len(a.packs)-1])
	})
	a.storer = content.NewStorer(ctx, a.packer, a.target.contents)
	a.keep = map[string]bool{}
	a.queue = content.NewQueue(a.storer)
	a.storer.Blocks = content.BlockDigests
	if len(a.keys) > 0 {
		a.storer.Blocks = func(earlier *content.Content) []byte {
			blocks, _ := os.ReadFile(blocksCopy(HostStateFolder(a.base), earlier.Digest)) // without them all is stored
			return blocks
		}
	}
	a.inventory, err = newCompressor(&a.compressed)
	return err
}

// Previous returns the case's last volume as it was before this acquisition. Its content may not be readable.
func (a *Acquisition) Previous() *View { return a.previous }

// Folder returns the folder that this acquisition is written to.
func (a *Acquisition) Folder() string { return a.target.Path }

// Folders returns the folders that this case occupies, none of which is evidence.
func (a *Acquisition) Folders() []string {
	folders := []string{a.base, HostStateFolder(a.base)}
	for _, number := range laterVolumes(a.base, 2) {
		folders = append(folders, VolumeName(a.base, number))
	}
	return folders
}

// Encrypted reports whether what is stored is encrypted.
func (a *Acquisition) Encrypted() bool { return len(a.keys) > 0 }

// Assume reports whether a regular file's metadata shows that the case has its
// content already. If so the file is counted, gets the Kind that it was recorded
// with, and must not be added.
func (a *Acquisition) Assume(f *File) bool {
	earlier := a.previous.File(f.Name())
	if !a.mayAssume || earlier == nil || earlier.Change == Vanished || earlier.Content != Stored || earlier.Unstable ||
		f.Changed.IsZero() || !sameMetadata(earlier, f) {
		return false
	}
	// A file's clock ticks coarsely, so a write just after the last read could have left the same times.
	tick := 20 * time.Millisecond
	if f.Changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if !f.Changed.Add(tick).Before(a.lastSeen[f.Source]) {
		return false
	}
	f.Kind = earlier.Kind
	a.counts.Files++
	a.counts.Assumed++
	a.keepBlocks(earlier)
	return true
}

// Store reads up to f.Size bytes of a regular file and records it. It then asks
// changed whether the file moved under the read. A failed read is recorded in
// f; an error means that the case could not be written. A new file may be hashed
// while the next are read: its Digest is set by the time of Commit, and f must not be changed.
func (a *Acquisition) Store(f *File, file io.ReaderAt, changed func() bool) error {
	previous := a.previous.File(f.Name())
	if previous == nil && f.Size <= cas.MaxMember {
		return a.storeNew(f, file, changed)
	}
	if err := a.queue.Flush(); err != nil {
		return err
	}
	var earlier *content.Content
	if last := previous.LastStored(); last != nil {
		earlier = last.bytes
	}
	stored, err := a.storer.Store(file, f.Size, earlier)
	if err != nil {
		return err
	}
	a.noteRead(f, stored, changed)
	if err := a.noteStored(f, stored); err != nil {
		return err
	}
	return a.record(f, stored.Extends, stored.Extents)
}

// storeNew settles at once all that does not wait for the digest.
func (a *Acquisition) storeNew(f *File, file io.ReaderAt, changed func() bool) error {
	read, err := a.queue.Add(file, f.Size, func(stored content.Stored) error {
		if err := a.noteStored(f, stored); err != nil {
			return err
		}
		return a.write(inventoryLine{File: f, Extents: stored.Extents})
	})
	if err != nil {
		return err
	}
	a.noteRead(f, read, changed)
	f.Change = New
	a.counts.addRecord(f)
	return nil
}

func (a *Acquisition) noteRead(f *File, read content.Stored, changed func() bool) {
	if read.ReadError != nil {
		f.Error = read.ReadError.Error()
	}
	if f.Error != "" && read.Size == 0 {
		f.Content = Unreadable
		return
	}
	f.Unstable = read.Size != f.Size || changed()
	f.Content, f.Size = Stored, read.Size
}

func (a *Acquisition) noteStored(f *File, stored content.Stored) error {
	if f.Content == Unreadable {
		return nil
	}
	f.Digest = stored.Digest
	a.counts.BytesStored += stored.NewBytes
	a.keepBlocks(f)
	if stored.Blocks == nil || !a.Encrypted() {
		return nil
	}
	return writeHostState(blocksCopy(HostStateFolder(a.base), f.Digest), stored.Blocks)
}

func (a *Acquisition) keepBlocks(f *File) {
	if a.Encrypted() && f.Size > content.BlockSize {
		a.keep[blocksCopy(HostStateFolder(a.base), f.Digest)] = true
	}
}

// Add records a link, a special file, or a file that is withheld or unreadable.
func (a *Acquisition) Add(f *File) error { return a.record(f, false, nil) }

// Vanish records that a file of Previous is gone.
func (a *Acquisition) Vanish(f *File) error {
	a.counts.Vanished++
	return a.writeNext(inventoryLine{File: &File{Source: f.Source, Path: f.Path, Change: Vanished}})
}

func (a *Acquisition) record(f *File, extends bool, extents []content.Extent) error {
	earlier := a.previous.File(f.Name())
	f.Change = changeOf(earlier, earlier.LastStored(), f, extends)
	a.counts.addRecord(f)
	if f.Change == Unchanged && a.target == a.last && extents == nil {
		return nil
	}
	return a.writeNext(inventoryLine{File: f, Extents: extents})
}

// writeNext writes a line after those of the queue, so that their order does not depend on the number of cores.
func (a *Acquisition) writeNext(line inventoryLine) error {
	if err := a.queue.Flush(); err != nil {
		return err
	}
	return a.write(line)
}

func (a *Acquisition) write(line inventoryLine) error {
	if err := line.validate(); err != nil {
		return fmt.Errorf("a record is not valid: %w", err)
	}
	a.line.Reset()
	if err := json.MarshalWrite(&a.line, line, jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	a.line.WriteByte('\n')
	if a.line.Len() >= maxInventoryLine {
		return errors.New("a record would pass the inventory's limit of 16 MiB for a line")
	}
	_, err := a.inventory.Write(a.line.Bytes())
	return err
}

// Counts returns the counts so far. BytesStored is whole only after Commit.
func (a *Acquisition) Counts() Counts { return a.counts }

// Head returns the case's newest event, or nil before the first is committed.
func (a *Acquisition) Head() *Event {
	if head := a.target.head(); head != nil {
		return head
	}
	return a.last.head()
}

// Changed reports whether there is anything to commit: a change in the files or
// in the roots, or the event that shows a quiet host to be alive.
func (a *Acquisition) Changed(roots []Root) bool {
	c := a.counts
	if a.mustWrite || a.last.head() == nil || c.New+c.Appended+c.Rewritten+c.Metadata+c.Vanished > 0 {
		return true
	}
	now, sources := map[Root]bool{}, map[string]bool{}
	for _, root := range roots {
		now[root], sources[root.Source] = true, true
	}
	before := slices.DeleteFunc(slices.Clone(a.previous.Roots), func(root Root) bool { return !sources[root.Source] })
	return len(before) != len(now) || slices.ContainsFunc(before, func(root Root) bool { return !now[root] })
}

// Commit signs and adds the event. The caller states the operator's name, the
// collector, the subject, the tool and the command. A nil signer is a throw-away key.
func (a *Acquisition) Commit(receipt Receipt, signer ssh.Signer, sources []Source, roots []Root) (*Event, error) {
	if err := a.queue.Flush(); err != nil {
		return nil, err
	}
	if err := a.packer.Close(); err != nil {
		return nil, err
	}
	if now := (&examined{sources, roots}); a.target != a.last || !reflect.DeepEqual(now, a.examined) {
		if err := a.write(inventoryLine{Examined: now}); err != nil {
			return nil, err
		}
	}
	inventory := Layer{MediaType: layout.InventoryType}
	if err := a.inventory.stageLayer(a.target.folder, a.recipients, &inventory, &a.compressed); err != nil {
		return nil, err
	}
	state := HostStateFolder(a.base)
	if a.Encrypted() {
		if err := writeHostState(inventoryCopy(state, inventory), a.compressed.Bytes()); err != nil {
			return nil, err
		}
	}
	receipt.Kind, receipt.Started, receipt.Counts, receipt.Branch = EventAcquire, a.started, &a.counts, ""
	receipt.Volume, receipt.Recipients, receipt.Layers = a.target.Number, a.keys, []Layer{inventory}
	for _, pack := range a.packs {
		receipt.Layers = append(receipt.Layers, *pack)
	}
	if err := markOrigin(a.target.Path); err != nil {
		return nil, err
	}
	event, err := a.target.addEvent(a.last.head(), receipt, signer)
	if err != nil {
		return nil, err
	}
	for _, written := range a.target.Events {
		if written.Receipt.Kind == EventAcquire {
			a.keep[inventoryCopy(state, written.Receipt.Layers[0])] = true
		}
	}
	_ = pruneHostState(state, a.keep) // the event stands, and the next run prunes again
	return event, nil
}

func markOrigin(folder string) error {
	marker, err := os.OpenFile(filepath.Join(folder, originMarker), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return marker.Close()
}

// Close drops what was not committed, and unlocks the case.
func (a *Acquisition) Close() (err error) {
	if a.packer != nil {
		a.abandon()
		_ = a.packer.Close() // its failure has been reported, or is this abandonment
	}
	if a.target != nil && a.target != a.last {
		err = a.target.Close()
	}
	if a.last != nil {
		err = errors.Join(err, a.last.Close())
	}
	if a.created != nil && len(a.created.Events) == 0 {
		cas.RemoveUnused(a.created.Path, originMarker)
	}
	return err
}
