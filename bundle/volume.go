package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle/internal/content"
	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/bundle/internal/signature"
	"github.com/locard-dfir/locard/cas"
)

// Volume is one OCI layout: a self-contained part of a case.
type Volume struct {
	Path   string
	Number int
	Events []*Event
	Proofs []Proof
	// Index describes the case index, which lists the events and then the anchors manifest.
	Index v1.Descriptor

	store *cas.Store
	// anchors are the anchors manifest, its config and its proofs.
	anchors  []v1.Descriptor
	faults   []*Fault
	contents content.Table
}

// Blobs returns every blob that the volume names, each once, with the case index first.
func (v *Volume) Blobs() []v1.Descriptor {
	blobs := []v1.Descriptor{v.Index}
	for _, event := range v.Events {
		blobs = append(blobs, event.blobs...)
	}
	seen := map[digest.Digest]bool{"": true}
	return slices.DeleteFunc(append(blobs, v.anchors...), func(blob v1.Descriptor) bool {
		repeated := seen[blob.Digest]
		seen[blob.Digest] = true
		return repeated
	})
}

func (v *Volume) named() map[digest.Digest]bool {
	named := map[digest.Digest]bool{}
	for _, blob := range v.Blobs() {
		named[blob.Digest] = true
	}
	return named
}

// openVolume wraps fs.ErrNotExist when path holds no index.json.
func openVolume(path string) (*Volume, error) {
	store, err := cas.Open(path)
	if errors.Is(err, cas.ErrAltered) {
		return &Volume{Path: path, Number: 1, faults: []*Fault{{Reason: err.Error()}}}, nil
	} else if err != nil {
		return nil, err
	}
	var volume *Volume
	var last []byte
	// A writer deletes the old case index just after it replaces index.json.
	// Damage counts only if index.json stood still meanwhile.
	for range 10 {
		pointer, err := store.ReadFile(v1.ImageIndexFile)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, errors.Join(notACase{path}, store.Close())
		case err != nil && !errors.Is(err, cas.ErrAltered):
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), store.Close())
		case volume != nil && bytes.Equal(pointer, last):
			return volume, nil
		}
		volume, last = &Volume{Path: path, Number: 1, store: store}, pointer
		if err != nil {
			volume.fault(nil, "", "index.json is %v", err)
		} else if err := volume.load(pointer); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), store.Close())
		} else if len(volume.faults) == 0 {
			break
		}
	}
	return volume, nil
}

type notACase struct{ path string }

func (e notACase) Error() string { return e.path + " is not a case: it has no index.json" }
func (e notACase) Unwrap() error { return fs.ErrNotExist }

func (v *Volume) fault(event *Event, blob digest.Digest, format string, args ...any) {
	v.faults = append(v.faults, newFault(event, blob, format, args...))
}

// load returns an error only for a failure of this machine, which says nothing about the case.
func (v *Volume) load(pointer []byte) error {
	l := &loader{Volume: v}
	l.load(pointer)
	return l.denied
}

type loader struct {
	*Volume
	denied error
}

func (l *loader) load(pointer []byte) {
	var marker v1.ImageLayout
	if data, err := l.store.ReadFile(v1.ImageLayoutFile); err != nil || json.Unmarshal(data, &marker) != nil || marker.Version != v1.ImageLayoutVersion {
		l.fault(nil, "", "the file oci-layout is missing, or does not state version %s", v1.ImageLayoutVersion)
	}
	var err error
	if l.Index, err = layout.ParsePointer(pointer); err != nil {
		l.fault(nil, "", "index.json does not lead to the case: %v", err)
		return
	}
	index := l.read(nil, "the case index, which lists every event,", l.Index)
	if index == nil {
		return
	}
	entries, err := layout.ParseIndex(index)
	if err != nil {
		l.fault(nil, l.Index.Digest, "the case index is refused: %v", err)
	}
	seen := map[digest.Digest]bool{}
	for i, entry := range entries {
		if seen[entry.Digest] {
			l.fault(nil, entry.Digest, "the case index lists a manifest twice")
			continue
		}
		seen[entry.Digest] = true
		l.loadManifest(entry, i == len(entries)-1)
	}
	if len(l.Events) == 0 {
		l.fault(nil, l.Index.Digest, "the case index lists no event")
	} else if i := slices.IndexFunc(l.Events, func(e *Event) bool { return e.Receipt != nil }); i >= 0 {
		l.Number = l.Events[i].Receipt.Volume
	}
}

// read returns a checked blob, or records a fault and returns nil.
func (l *loader) read(event *Event, what string, blob v1.Descriptor) []byte {
	data, err := l.store.Read(blob)
	if errors.Is(err, fs.ErrPermission) {
		l.denied = err
	}
	if err != nil {
		l.fault(event, blob.Digest, "%s %s", what, blobFailure(err))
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

func (l *loader) loadManifest(entry v1.Descriptor, isLast bool) {
	event := &Event{Digest: entry.Digest, Sequence: 1, volume: l.Volume, blobs: []v1.Descriptor{entry}}
	if len(l.Events) > 0 {
		event.Sequence = l.Events[len(l.Events)-1].Sequence + 1
	}
	what := "its manifest"
	if isLast && len(l.Events) > 0 {
		what = "the last manifest, of this event or of the timestamp proofs,"
	}
	if event.Manifest = l.read(event, what, entry); event.Manifest != nil {
		manifest, err := layout.ParseManifest(event.Manifest)
		switch {
		case err != nil:
			l.fault(event, entry.Digest, "its manifest is refused: %v", err)
		case manifest.ArtifactType == layout.AnchorsType && isLast:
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
		l.fault(event, event.Digest, "its manifest is not that of a signed event")
		return
	}
	signed := l.read(event, "its receipt", manifest.Config)
	if signed == nil {
		return
	}
	receipt, err := parseReceipt(signed)
	if errors.Is(err, ErrUnknownFormat) {
		event.Unknown = fmt.Errorf("event %d: %w", event.Sequence, err)
		return
	} else if err != nil {
		l.fault(event, manifest.Config.Digest, "its receipt is refused: %v", err)
		return
	}
	event.Receipt, event.Sequence = receipt, receipt.Sequence
	layers := descriptors(receipt.Layers)
	// From here on the signed receipt, not the manifest, says which blobs are the event's.
	event.blobs = append(event.blobs[:3], layers...)
	if !bytes.Equal(event.Manifest, layout.Event(manifest.Config, manifest.Layers[0], layers)) {
		l.fault(event, event.Digest, "its manifest differs from the one that its receipt and signature give")
	}
	if armoured := l.read(event, "its signature", manifest.Layers[0]); armoured != nil {
		if event.Key, err = signerOf(receipt, signed, armoured); err != nil {
			l.fault(event, manifest.Layers[0].Digest, "its signature does not hold: %v", err)
		}
	}
	for _, layer := range receipt.Layers {
		if _, err := l.store.Blob(layer.descriptor()); err != nil {
			l.fault(event, layer.Digest, "%s %s", layer.role(), blobFailure(err))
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
		l.fault(nil, entry.Digest, "the manifest of the timestamp proofs is refused: %v", err)
		return
	}
	l.read(nil, "the config of the timestamp proofs", layout.EmptyConfig)
	if err := layout.CheckProofLimits(proofs); err != nil {
		l.fault(nil, entry.Digest, "%v", err)
		return
	}
	for _, blob := range proofs {
		if data := l.read(nil, "a timestamp proof", blob); data != nil {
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
