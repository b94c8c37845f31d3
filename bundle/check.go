package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/bundle/internal/content"
	"github.com/locard-dfir/locard/bundle/internal/layout"
)

// Checked says how much Check covered.
type Checked struct {
	Blobs int `json:"blobs"`
	// Files counts the stored versions of files, and Good those that match their digests.
	Files int `json:"files"`
	Good  int `json:"good_files"`
	// Sealed lists the events whose content no identity opened. Their stored bytes were checked.
	Sealed []int `json:"sealed_events,omitempty"`
	// Unnamed lists the blobs that nothing names. They are never read as evidence.
	Unnamed []digest.Digest `json:"unnamed_blobs,omitempty"`
	// Others lists the files that are no part of a case, such as those of an unfinished run.
	Others []string `json:"other_files,omitempty"`
}

// Check reads every blob and every version of every file, and adds what fails
// to Faults. Damaged content can no longer be read afterwards. progress, which
// may be nil, is told of each run of unpacked bytes. An error means that the
// check could not be made, not that it failed. Call it once, before other use.
func (c *Case) Check(ctx context.Context, progress func(bytes int64)) (Checked, error) {
	return c.CheckAfter(ctx, Span{}, progress)
}

// Span is a run of events: a copy's FirstEvent, and its Head at some time.
type Span struct {
	FirstEvent int           `json:"first_event"`
	Head       digest.Digest `json:"head"`
}

// CheckAfter is Check for a caller that has already seen the events of a span pass it, with no fault and
// none sealed. It hashes their blobs again, which shows that they are the same bytes, and unpacks only
// those of the other events. The outcome is that of Check. A span that the case lacks saves nothing.
func (c *Case) CheckAfter(ctx context.Context, passed Span, progress func(bytes int64)) (Checked, error) {
	if progress == nil {
		progress = func(int64) {}
	}
	var checked Checked
	if err := c.hashLayers(ctx, true); err != nil {
		return checked, err
	}
	hasPassed := c.eventsIn(passed)
	var batches []*content.Batch
	for _, event := range c.Events {
		if event.acquired != nil && !hasPassed[event] {
			isDamaged := func(l Layer) bool { return c.faultOn(event, l) != nil }
			event.acquired.batch.Suspect = slices.ContainsFunc(event.Receipt.Layers, isDamaged)
			batches = append(batches, &event.acquired.batch)
		}
	}
	malformed, err := content.Check(ctx, batches, progress)
	if err != nil {
		return checked, err
	}
	blamed := map[*content.Content]*Fault{}
	for _, event := range c.Events {
		c.checkAttachments(event, hasPassed[event])
		if event.sealed {
			checked.Sealed = append(checked.Sealed, event.Sequence)
		}
		if event.acquired != nil {
			c.blameContents(event, malformed, blamed)
			c.nameFiles(event, blamed, &checked)
		}
	}
	return checked, errors.Join(ctx.Err(), c.listContents(&checked))
}

// eventsIn returns the events of a span. If the case has any fault, it returns none: only unpacking
// can say which files are affected.
func (c *Case) eventsIn(span Span) map[*Event]bool {
	last := slices.IndexFunc(c.Events, func(e *Event) bool { return e.Digest == span.Head })
	if last < 0 || len(c.faults) > 0 {
		return nil
	}
	events := map[*Event]bool{}
	for _, event := range c.Events[:last+1] {
		events[event] = event.Sequence >= span.FirstEvent
	}
	return events
}

// CheckBlobs only hashes every stored blob, and adds those that fail to Faults. It shows that the
// case holds the bytes that were signed, and not that what they say is true. It needs no identity.
func (c *Case) CheckBlobs(ctx context.Context) error { return c.hashLayers(ctx, false) }

// hashLayers hashes the layers, unless that has been done; Open has hashed the other blobs.
// With readInventories it reads those meanwhile, which hashes them.
func (c *Case) hashLayers(ctx context.Context, readInventories bool) error {
	type job struct {
		event *Event
		layer Layer
		err   error
	}
	var jobs []*job
	for _, event := range c.Events {
		if event.Receipt == nil || c.layersHashed {
			continue
		}
		for _, layer := range event.Receipt.Layers {
			isRead := readInventories && layer.plainType() == layout.InventoryType
			if !isRead && c.faultOn(event, layer) == nil {
				jobs = append(jobs, &job{event: event, layer: layer})
			}
		}
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	if readInventories {
		workers.Go(func() error {
			c.readInventories()
			return c.denied
		})
	}
	for _, j := range jobs {
		workers.Go(func() error {
			j.err = j.event.volume.store.Check(ctx, j.layer.descriptor())
			if errors.Is(j.err, fs.ErrPermission) {
				return j.err
			}
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	c.layersHashed = true
	for _, j := range jobs {
		if j.err != nil {
			c.fault(j.event, j.layer.Digest, "%s %s", j.layer.role(), blobFailure(j.err))
		}
	}
	return nil
}

func (c *Case) checkAttachments(event *Event, hasPassed bool) {
	if event.Receipt == nil {
		return
	}
	for _, layer := range event.Receipt.Attachments() {
		if c.faultOn(event, layer) != nil {
			continue
		}
		var err error
		if hasPassed {
			_, err = c.decrypted(event, layer) // this caller may lack the identity that the last one had
		} else {
			err = c.WriteAttachment(io.Discard, event, layer)
		}
		if errors.Is(err, ErrEncrypted) {
			event.sealed = true
		} else if err != nil {
			c.fault(event, layer.Digest, "%s is refused: %v", layer.role(), err)
		}
	}
}

// blameContents finds, for each content of an event that touches damage, the fault that explains it.
func (c *Case) blameContents(event *Event, malformed map[*content.Pack]error, blamed map[*content.Content]*Fault) {
	batch := event.acquired.batch
	packFaults := map[*content.Pack]*Fault{}
	for i, layer := range event.Receipt.layersOf(layout.PackType) {
		fault := c.faultOn(event, layer)
		if err := malformed[batch.Packs[i]]; err != nil && fault == nil {
			c.fault(event, layer.Digest, "a pack is refused: %v", err)
			fault = c.lastFault()
		}
		packFaults[batch.Packs[i]] = fault
	}
	for _, defined := range batch.Contents {
		if cause := blamed[defined.Base()]; cause != nil {
			blamed[defined] = cause
		}
		for pack := range defined.Packs {
			if fault := packFaults[pack]; fault != nil {
				blamed[defined] = fault
			}
		}
	}
	if event.Key != nil {
		return
	}
	// No signature stands behind this event's records.
	unsigned := c.firstFaults[faultKey{event: event.Sequence}]
	for _, f := range event.acquired.files {
		if f.Content == Stored && f.Change != Vanished {
			f.bytes = &content.Content{Digest: f.Digest, Size: f.Size, Lost: errors.New("its event has no valid signature")}
			blamed[f.bytes] = unsigned
		}
	}
}

// nameFiles adds each affected file of an event to its fault, and counts the good ones.
func (c *Case) nameFiles(event *Event, blamed map[*content.Content]*Fault, checked *Checked) {
	for _, f := range event.acquired.files {
		if f.Content != Stored || f.Change == Vanished {
			continue
		}
		checked.Files++
		fault := blamed[f.bytes]
		if f.bytes.Lost == nil {
			checked.Good++
			if fault != nil {
				fault.Salvaged = append(fault.Salvaged, f.Name())
			}
			continue
		}
		if fault == nil {
			c.fault(event, "", "a file does not match its record: %v", f.bytes.Lost)
			fault = c.lastFault()
			blamed[f.bytes] = fault
		}
		name := f.Name()
		if fault.Event != event.Sequence {
			name = fmt.Sprintf("%s (as of event %d)", name, event.Sequence)
		}
		fault.Files = append(fault.Files, name)
	}
}

func (c *Case) listContents(checked *Checked) error {
	for _, volume := range c.Volumes {
		if volume.store == nil {
			continue
		}
		blobs, others, err := volume.store.Contents()
		if err != nil {
			return err
		}
		named := volume.named()
		checked.Blobs += len(named)
		checked.Unnamed = append(checked.Unnamed, slices.DeleteFunc(blobs, func(d digest.Digest) bool { return named[d] })...)
		for _, name := range others {
			if name != originMarker {
				checked.Others = append(checked.Others, filepath.Base(volume.Path)+"/"+name)
			}
		}
	}
	return nil
}
