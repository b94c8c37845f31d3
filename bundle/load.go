package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/bundle/internal/signature"
	"github.com/locard-dfir/locard/cas"
)

// loader reads a volume, or one manifest of it, and records what is wrong.
type loader struct {
	*Volume
	denied error
	// bytesRead counts the volume's documents. Many manifests could name one large receipt.
	bytesRead *atomic.Int64
}

const maxDocumentBytes = 128 << 20

func (l *loader) load(pointer []byte) {
	var marker v1.ImageLayout
	data, err := l.store.ReadFile(v1.ImageLayoutFile)
	if err != nil || json.Unmarshal(data, &marker) != nil || marker.Version != v1.ImageLayoutVersion {
		l.fault("", "the file oci-layout is missing, or does not state version %s", v1.ImageLayoutVersion)
	}
	if l.Index, err = layout.ParsePointer(pointer); err != nil {
		l.fault("", "index.json does not lead to the case: %v", err)
		return
	}
	index := l.read("the case index, which lists every event,", l.Index)
	if index == nil {
		return
	}
	entries, err := layout.ParseIndex(index)
	if err != nil {
		l.fault(l.Index.Digest, "the case index is refused: %v", err)
	}
	seen := map[digest.Digest]bool{}
	l.loadManifests(slices.DeleteFunc(entries, func(entry v1.Descriptor) bool {
		isRepeat := seen[entry.Digest]
		seen[entry.Digest] = true
		if isRepeat {
			l.fault(entry.Digest, "the case index lists a manifest twice")
		}
		return isRepeat
	}))
	if len(l.Events) == 0 {
		l.fault(l.Index.Digest, "the case index lists no event")
	} else if i := slices.IndexFunc(l.Events, func(e *Event) bool { return e.Receipt != nil }); i >= 0 {
		l.Number = l.Events[i].Receipt.Volume
	}
}

// read returns a checked blob, or records a fault and returns nil.
func (l *loader) read(what string, blob v1.Descriptor) []byte {
	if l.bytesRead.Add(min(max(blob.Size, 0), cas.MaxDocument)) > maxDocumentBytes {
		l.fault(blob.Digest, "%s was not read: the volume's manifests, receipts and proofs pass the limit of 128 MiB", what)
		return nil
	}
	data, err := l.store.Read(blob)
	if errors.Is(err, fs.ErrPermission) {
		l.denied = err
	}
	if err != nil {
		l.fault(blob.Digest, "%s %s", what, blobFailure(err))
		return nil
	}
	return data
}

func blobFailure(err error) string {
	if errors.Is(err, cas.ErrMissing) || errors.Is(err, cas.ErrAltered) {
		return "is " + err.Error()
	}
	return "cannot be read: " + err.Error()
}

// loadManifests loads each entry on its own, on all cores, and then numbers the events that cannot say their number.
func (l *loader) loadManifests(entries []v1.Descriptor) {
	parts := make([]loader, len(entries))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, entry := range entries {
		parts[i] = loader{Volume: &Volume{store: l.store}, bytesRead: l.bytesRead}
		workers.Go(func() error {
			parts[i].loadManifest(entry, i > 0 && i == len(entries)-1)
			return parts[i].denied
		})
	}
	l.denied = cmp.Or(workers.Wait(), l.denied)
	sequence := 0
	for _, part := range parts {
		for _, event := range part.Events {
			sequence = cmp.Or(event.Sequence, sequence+1)
			event.Sequence, event.volume = sequence, l.Volume
			if event.Unknown != nil {
				event.Unknown = fmt.Errorf("event %d: %w", sequence, event.Unknown)
			}
			for _, fault := range part.faults {
				fault.Event = sequence
			}
		}
		l.Events = append(l.Events, part.Events...)
		l.faults = append(l.faults, part.faults...)
		l.anchors, l.Proofs = part.anchors, part.Proofs
	}
}

func (l *loader) loadManifest(entry v1.Descriptor, mayBeAnchors bool) {
	event := &Event{Digest: entry.Digest, blobs: []v1.Descriptor{entry}}
	what := "its manifest"
	if mayBeAnchors {
		what = "the last manifest, of this event or of the timestamp proofs,"
	}
	event.Manifest = l.read(what, entry)
	if event.Manifest != nil {
		manifest, err := layout.ParseManifest(event.Manifest)
		switch {
		case err != nil:
			l.fault(entry.Digest, "its manifest is refused: %v", err)
		case manifest.ArtifactType == layout.AnchorsType && mayBeAnchors:
			l.loadAnchors(entry, event.Manifest, manifest.Layers)
			return
		default:
			l.loadEvent(event, manifest)
		}
	}
	l.Events = append(l.Events, event)
}

func (l *loader) loadEvent(event *Event, manifest v1.Manifest) {
	event.blobs = append(append(event.blobs, manifest.Config), manifest.Layers...)
	if !strings.HasPrefix(manifest.ArtifactType, "application/vnd.locard.event.") || len(manifest.Layers) == 0 {
		l.fault(event.Digest, "its manifest is not that of a signed event")
		return
	}
	signed := l.read("its receipt", manifest.Config)
	if signed == nil {
		return
	}
	receipt, err := parseReceipt(signed)
	if errors.Is(err, ErrUnknownFormat) {
		event.Unknown = err
		return
	} else if err != nil {
		l.fault(manifest.Config.Digest, "its receipt is refused: %v", err)
		return
	}
	event.Receipt, event.Sequence = receipt, receipt.Sequence
	layers := descriptors(receipt.Layers)
	// From here on the signed receipt, not the manifest, says which blobs are the event's.
	event.blobs = append(event.blobs[:3], layers...)
	if !bytes.Equal(event.Manifest, layout.Event(manifest.Config, manifest.Layers[0], layers)) {
		l.fault(event.Digest, "its manifest differs from the one that its receipt and signature give")
	}
	if armoured := l.read("its signature", manifest.Layers[0]); armoured != nil {
		if event.Key, err = signerOf(receipt, signed, armoured); err != nil {
			l.fault(manifest.Layers[0].Digest, "its signature does not hold: %v", err)
		}
	}
	for _, layer := range receipt.Layers {
		if _, err := l.store.Blob(layer.descriptor()); err != nil {
			l.fault(layer.Digest, "%s %s", layer.role(), blobFailure(err))
		}
	}
}

func signerOf(receipt *Receipt, signed, armoured []byte) (ssh.PublicKey, error) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(receipt.Operator.PublicKey))
	if err != nil || keyText(key) != receipt.Operator.PublicKey {
		return nil, errors.New("the receipt states no plain public key")
	}
	if err := signature.Check(key, receipt.Kind.Namespace(), signed, armoured); err != nil {
		return nil, err
	}
	return key, nil
}

func keyText(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func (l *loader) loadAnchors(entry v1.Descriptor, manifest []byte, proofs []v1.Descriptor) {
	l.anchors = append([]v1.Descriptor{entry, layout.EmptyConfig}, proofs...)
	if err := layout.CheckAnchors(manifest, proofs); err != nil {
		l.fault(entry.Digest, "the manifest of the timestamp proofs is refused: %v", err)
		return
	}
	l.read("the config of the timestamp proofs", layout.EmptyConfig)
	if err := layout.CheckProofLimits(proofs); err != nil {
		l.fault(entry.Digest, "%v", err)
		return
	}
	for _, blob := range proofs {
		if data := l.read("a timestamp proof", blob); data != nil {
			l.Proofs = append(l.Proofs, Proof{digest.Digest(blob.Annotations[layout.EventAnnotation]), ProofKind(blob.MediaType), data})
		}
	}
}

func descriptors(layers []Layer) []v1.Descriptor {
	blobs := make([]v1.Descriptor, len(layers))
	for i, layer := range layers {
		blobs[i] = layer.descriptor()
	}
	return blobs
}

// role names a layer in a message.
func (l Layer) role() string {
	switch l.plainType() {
	case layout.InventoryType:
		return "its inventory, which lists the files that it recorded,"
	case layout.PackType:
		return "a pack"
	}
	return fmt.Sprintf("the attachment %.200q", l.Name)
}
