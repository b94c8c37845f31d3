package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle/internal/layout"
)

// originMarker is an empty file in the folder that acquisitions are written to.
// No copy through a registry or an archive has it, so an event that is added
// to such a copy goes on a branch.
const originMarker = ".origin"

// Writer adds custody events, analyses and timestamp proofs to a case, and
// keeps other writers out until Close.
type Writer struct {
	volumes []*lockedVolume
}

// Attachment is a file to record with an event.
type Attachment struct {
	Name    string
	Content io.Reader
}

// Append locks the case in a folder. It refuses one whose events are damaged.
func Append(ctx context.Context, path string) (_ *Writer, err error) {
	w := new(Writer)
	defer func() {
		if err != nil {
			err = errors.Join(err, w.Close())
		}
	}()
	// An acquisition may add a volume while this waits for the lock on the last one.
	for {
		paths, err := volumePaths(path)
		if err != nil {
			return nil, err
		}
		if len(paths) <= len(w.volumes) {
			return w, nil
		}
		for _, next := range paths[len(w.volumes):] {
			volume, err := lockVolume(ctx, next)
			if err != nil {
				return nil, err
			}
			w.volumes = append(w.volumes, volume)
		}
	}
}

func volumePaths(path string) (paths []string, err error) {
	c, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if len(c.faults) > 0 {
		return nil, fmt.Errorf("%s is %w, and nothing is added to it: %w", path, ErrDamaged, c.faults[0])
	}
	for _, volume := range c.Volumes {
		paths = append(paths, volume.Path)
	}
	return paths, nil
}

// Close unlocks the case.
func (w *Writer) Close() (err error) {
	for _, volume := range w.volumes {
		err = errors.Join(err, volume.Close())
	}
	return err
}

// Events returns the case's events as they now stand.
func (w *Writer) Events() (events []*Event) {
	for _, volume := range w.volumes {
		events = append(events, volume.Events...)
	}
	return events
}

// Proofs returns the case's timestamp proofs as they now stand.
func (w *Writer) Proofs() (proofs []Proof) {
	for _, volume := range w.volumes {
		proofs = append(proofs, volume.Proofs...)
	}
	return proofs
}

// Record signs and adds a custody or analysis event. The caller states the
// kind, its details, the start, the operator's name, the collector, the tool
// and the command; Record fills in the rest. A nil signer is a throw-away key.
//
// The event goes on the receipt's Branch if that is set, and otherwise on the
// branch that the case is on. In a copy of a case it starts a branch that is
// named for the operator.
func (w *Writer) Record(ctx context.Context, receipt Receipt, signer ssh.Signer, attachments ...Attachment) (*Event, error) {
	if receipt.Kind == EventAcquire {
		return nil, errors.New("an acquisition is written with BeginAcquisition")
	}
	volume := w.volumes[len(w.volumes)-1]
	head := volume.head()
	receipt.Branch = volume.branchOfNext(receipt)
	receipt.Volume, receipt.Recipients, receipt.Layers = volume.Number, head.Receipt.Recipients, make([]Layer, len(attachments))
	for i, attachment := range attachments {
		if err := errors.Join(ctx.Err(), volume.attach(attachment, receipt.Recipients, &receipt.Layers[i])); err != nil {
			return nil, fmt.Errorf("attaching %s: %w", attachment.Name, err)
		}
	}
	return volume.addEvent(head, receipt, signer)
}

// BranchOfNext returns the branch on which Record would put this receipt, or "" for the main line.
func (c *Case) BranchOfNext(receipt Receipt) string {
	return c.Volumes[len(c.Volumes)-1].branchOfNext(receipt)
}

func (v *Volume) branchOfNext(receipt Receipt) string {
	if head := v.head(); head != nil && head.Receipt != nil {
		receipt.Branch = cmp.Or(receipt.Branch, head.Receipt.Branch)
	}
	if _, err := os.Lstat(filepath.Join(v.Path, originMarker)); err != nil && receipt.Branch == "" {
		return branchFor(receipt.Operator)
	}
	return receipt.Branch
}

var notInBranchName = regexp.MustCompile(`[^a-z0-9_]+`)

func branchFor(operator Operator) string {
	name := strings.Trim(notInBranchName.ReplaceAllString(strings.ToLower(cmp.Or(operator.Name, operator.Account)), "-"), "-_")
	return cmp.Or(name[:min(len(name), 40)], "analyst")
}

func (v *lockedVolume) attach(attachment Attachment, keys []string, layer *Layer) error {
	recipients, _, err := parseRecipients(keys)
	if err != nil {
		return err
	}
	*layer = Layer{MediaType: layout.AttachmentType, Name: attachment.Name}
	blob, err := createLayer(v.folder, recipients, layer)
	if err != nil {
		return err
	}
	packed, err := newCompressor(blob)
	if err == nil {
		_, err = io.Copy(packed, attachment.Content)
		err = errors.Join(err, packed.encoder.Close())
	}
	if err != nil {
		blob.Discard()
		return err
	}
	layer.UnpackedDigest = packed.sum.Digest()
	return blob.Finish(packed.size)
}

// SetProofs makes these the case's timestamp proofs. It changes no event, and
// so not the head. To add one, pass it with those that Proofs returns.
func (w *Writer) SetProofs(proofs []Proof) error {
	home := map[digest.Digest]*lockedVolume{}
	for _, volume := range w.volumes {
		// A proof over an event that the case lacks stays where it came.
		for _, proof := range volume.Proofs {
			home[proof.Event] = volume
		}
	}
	for _, volume := range w.volumes {
		for _, event := range volume.Events {
			home[event.Digest] = volume
		}
	}
	byVolume := map[*lockedVolume][]Proof{}
	for _, proof := range proofs {
		volume := home[proof.Event]
		if volume == nil {
			return fmt.Errorf("the case has no event %s", proof.Event)
		}
		byVolume[volume] = append(byVolume[volume], proof)
	}
	for _, volume := range w.volumes {
		if err := volume.setProofs(byVolume[volume]); err != nil {
			return err
		}
	}
	return nil
}

func (v *lockedVolume) setProofs(proofs []Proof) error {
	next := *v.Volume
	if changed, err := v.stageProofs(&next, proofs); err != nil || !changed {
		return err
	}
	return v.commit(&next)
}

// stageProofs gives next these proofs, and reports whether they differ from the volume's.
func (v *lockedVolume) stageProofs(next *Volume, proofs []Proof) (changed bool, err error) {
	next.anchors, next.Proofs = nil, proofs
	if len(proofs) == 0 {
		return len(v.anchors) > 0, nil
	}
	blobs := make([]v1.Descriptor, len(proofs))
	for i, proof := range proofs {
		blobs[i] = layout.Proof(string(proof.Kind), proof.Event, proof.Data)
	}
	if err := layout.CheckProofLimits(blobs); err != nil {
		return false, err
	}
	manifest := layout.Anchors(blobs)
	next.anchors = append([]v1.Descriptor{layout.Describe(v1.MediaTypeImageManifest, manifest), layout.EmptyConfig}, blobs...)
	if len(v.anchors) > 0 && next.anchors[0].Digest == v.anchors[0].Digest {
		return false, nil
	}
	documents := [][]byte{manifest, v1.DescriptorEmptyJSON.Data}
	held := v.named()
	for i, proof := range proofs {
		if !held[blobs[i].Digest] {
			documents = append(documents, proof.Data)
		}
	}
	return true, v.stage(documents...)
}
