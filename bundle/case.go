// Package bundle reads and writes Locard cases: OCI image layouts that hold a
// chain of signed events. docs/format.md gives the bytes.
//
// Open finds damage and records it rather than failing, so that a caller can
// say what is affected and use what is still good. Nothing read from a case is
// proven until Check has run and Faults is empty.
package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/cas"
)

// Case is an open case: one volume or several.
type Case struct {
	Volumes []*Volume
	// Events are those of every volume, oldest first.
	Events []*Event
	Proofs []Proof

	identities   []age.Identity
	frames       cas.FrameCache
	faults       []*Fault
	firstFaults  map[faultKey]*Fault
	notes        []string
	inventory    sync.Once
	layersHashed bool
	// denied is set when this user may not read an inventory, which is no damage to the case.
	denied error
	// hostState is the folder with this host's own copies of encrypted inventories. Only a writer sets it.
	hostState string
}

// Event is one link of the chain.
type Event struct {
	// Digest is that of the event's manifest, and commits to everything before it.
	Digest digest.Digest
	// Sequence is the receipt's number or, without a receipt, the event's place in its volume.
	Sequence int
	// Receipt is nil if the event is too damaged to read, or of an unknown format.
	Receipt *Receipt
	// Key is the key whose signature of the receipt holds, or nil.
	Key ssh.PublicKey
	// Unknown wraps ErrUnknownFormat if the event's version or kind is not known.
	Unknown error
	// Manifest is the blob that Digest is of, and that timestamp proofs are over.
	Manifest []byte

	volume *Volume
	// blobs are the manifest, the receipt, the signature and the layers.
	blobs    []v1.Descriptor
	acquired *acquired
	// sealed is set when no identity opens the event's layers.
	sealed bool
	// followsGap is set when the copy lacks the event that this one names as the one before it.
	followsGap bool
}

func (e *Event) isAcquisition() bool { return e.Receipt != nil && e.Receipt.Kind == EventAcquire }
func (e *Event) startsVolume() bool  { return e == e.volume.Events[0] }

// ProofKind is the protocol of a timestamp proof.
type ProofKind string

// The kinds of proof, as their media types.
const (
	OpenTimestamps ProofKind = layout.OTSType
	RFC3161        ProofKind = layout.RFC3161Type
)

// Proof is a timestamp proof over an event's digest. No signature covers it, and this package does not check it.
type Proof struct {
	Event digest.Digest
	Kind  ProofKind
	Data  []byte
}

// Fault is one piece of damage, with all that it affects.
type Fault struct {
	// Blob is empty when the fault is in index.json or in the chain.
	Blob digest.Digest `json:"blob,omitempty"`
	// Event is a sequence number, or 0 when the fault is in no one event.
	Event  int    `json:"event,omitempty"`
	Reason string `json:"reason"`
	// Files names the evidence that is lost or cannot be trusted.
	Files []string `json:"files,omitempty"`
	// Salvaged names the evidence in a damaged pack that still matches its signed digest.
	Salvaged []string `json:"salvaged,omitempty"`
}

func (f Fault) Error() string {
	text := f.Reason
	if f.Blob != "" {
		text = fmt.Sprintf("%s (blob %.80s)", text, f.Blob)
	}
	if f.Event > 0 {
		text = fmt.Sprintf("event %d: %s", f.Event, text)
	}
	return text
}

// Open opens the case in a folder or tar file, with its later volumes, and
// checks its manifests, receipts, signatures and chain. It returns an error
// only when path is no case at all. The identities open encrypted layers.
func Open(path string, identities ...age.Identity) (*Case, error) {
	c := &Case{identities: identities}
	path = filepath.Clean(path)
	first, err := openVolume(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	base, next := path, 1
	if first != nil {
		c.add(first)
		base = strings.TrimSuffix(path, "."+strconv.Itoa(first.Number))
		next = first.Number + 1
	}
	for _, number := range laterVolumes(base, next) {
		volume := c.openLater(VolumeName(base, number), number)
		if volume == nil {
			continue
		}
		if number > next {
			c.fault(nil, "", "volume %d is missing: %s follows it", next, filepath.Base(volume.Path))
		}
		c.add(volume)
		next = number + 1
	}
	if len(c.Volumes) == 0 {
		return nil, err
	}
	c.checkChain()
	return c, nil
}

// VolumeName returns the folder, file or tag of a case's volume.
func VolumeName(base string, number int) string {
	if number == 1 {
		return base
	}
	return base + "." + strconv.Itoa(number)
}

// laterVolumes returns the numbers, from first on, for which a sibling of base is named.
func laterVolumes(base string, first int) (numbers []int) {
	base, _ = filepath.Abs(base)
	siblings, err := os.ReadDir(filepath.Dir(base))
	for _, sibling := range siblings {
		suffix, ok := strings.CutPrefix(sibling.Name(), filepath.Base(base)+".")
		if n, err := strconv.Atoi(suffix); ok && err == nil && n >= max(first, 2) && strconv.Itoa(n) == suffix {
			numbers = append(numbers, n)
		}
	}
	// A folder may let its entries be opened and not listed.
	for n := max(first, 2); err != nil; n++ {
		if _, missing := os.Lstat(VolumeName(base, n)); missing != nil {
			break
		}
		numbers = append(numbers, n)
	}
	slices.Sort(numbers)
	return numbers
}

// openLater returns nil for something that only has a volume's name.
func (c *Case) openLater(path string, number int) *Volume {
	volume, err := openVolume(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		c.fault(nil, "", "volume %d cannot be read: %v", number, err)
		return nil
	case err != nil:
		c.notes = append(c.notes, fmt.Sprintf("%s is named like a volume but holds no case, and was not read", filepath.Base(path)))
		return nil
	case volume.Number == 1 && len(volume.faults) == 0 && volume.Events[0].Receipt != nil:
		c.notes = append(c.notes, fmt.Sprintf("%s is named like a volume but is a case of its own, and was not read", filepath.Base(path)))
		_ = volume.store.Close() // it was only read
		return nil
	}
	return volume
}

func (c *Case) add(volume *Volume) {
	c.Volumes = append(c.Volumes, volume)
	c.Events = append(c.Events, volume.Events...)
	c.Proofs = append(c.Proofs, volume.Proofs...)
	for _, fault := range volume.faults {
		c.addFault(fault)
	}
}

// Close releases the case's files.
func (c *Case) Close() error {
	var err error
	for _, volume := range c.Volumes {
		if volume.store != nil {
			err = errors.Join(err, volume.store.Close())
		}
	}
	return err
}

// Head returns the newest event's digest, or "" if no event can be found.
func (c *Case) Head() digest.Digest {
	if len(c.Events) == 0 {
		return ""
	}
	return c.Events[len(c.Events)-1].Digest
}

// FirstEvent returns the number of the oldest event in this copy. It is above 1 if the oldest volumes
// are not there, which takes no key to bring about, and 0 if no event can be found.
func (c *Case) FirstEvent() int {
	if len(c.Events) == 0 {
		return 0
	}
	return c.Events[0].Sequence
}

// Event returns the event with this sequence number, or nil.
func (c *Case) Event(sequence int) *Event {
	i, found := slices.BinarySearchFunc(c.Events, sequence, func(e *Event, n int) int { return e.Sequence - n })
	if !found {
		return nil
	}
	return c.Events[i]
}

// Faults returns the damage found so far: by Open, by View in the inventories, and by Check in everything.
func (c *Case) Faults() []Fault {
	faults := make([]Fault, len(c.faults))
	for i, fault := range c.faults {
		faults[i] = *fault
	}
	return faults
}

// Notes returns remarks that are no damage, such as blobs that nothing names.
func (c *Case) Notes() []string { return c.notes }

// Encrypted reports whether every acquisition is encrypted.
func (c *Case) Encrypted() bool {
	return !slices.ContainsFunc(c.Events, func(e *Event) bool { return e.Receipt == nil || len(e.Receipt.Recipients) == 0 })
}

func (c *Case) fault(event *Event, blob digest.Digest, format string, args ...any) {
	fault := &Fault{Blob: blob, Reason: fmt.Sprintf(format, args...)}
	if event != nil {
		fault.Event = event.Sequence
	}
	c.addFault(fault)
}

func (c *Case) lastFault() *Fault { return c.faults[len(c.faults)-1] }

// faultKey is a blob of an event or, with no blob, the event.
type faultKey struct {
	event int
	blob  digest.Digest
}

func (c *Case) addFault(fault *Fault) {
	if c.firstFaults == nil {
		c.firstFaults = map[faultKey]*Fault{}
	}
	c.faults = append(c.faults, fault)
	for _, key := range []faultKey{{fault.Event, fault.Blob}, {fault.Event, ""}} {
		c.firstFaults[key] = cmp.Or(c.firstFaults[key], fault)
	}
}

// faultOn returns the fault already recorded for an event's layer, or nil.
func (c *Case) faultOn(event *Event, layer Layer) *Fault {
	return c.firstFaults[faultKey{event.Sequence, layer.Digest}]
}
