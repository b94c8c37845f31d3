package bundle

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/bundle/internal/signature"
	"github.com/locard-dfir/locard/cas"
)

// lockedVolume is a volume that this process alone may change. It has no events until its first commit.
type lockedVolume struct {
	*Volume
	folder *cas.Writer
}

// lockVolume locks a folder, reads the volume in it if there is one, and clears what an interrupted writer left.
func lockVolume(ctx context.Context, path string) (*lockedVolume, error) {
	if err := CheckDestination(path); err != nil {
		return nil, err
	}
	folder, err := cas.Lock(ctx, path)
	if err != nil {
		return nil, err
	}
	v := &lockedVolume{&Volume{Path: path, Number: 1}, folder}
	if err := v.load(); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

func (v *lockedVolume) load() error {
	volume, err := openVolume(v.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return v.folder.Recover(nil)
	} else if err != nil {
		return err
	}
	v.Volume = volume
	alone := new(Case)
	alone.add(volume)
	alone.checkChain()
	if len(alone.faults) > 0 {
		return fmt.Errorf("%s is %w, and nothing is added to it: %w", v.Path, ErrDamaged, alone.faults[0])
	}
	if i := slices.IndexFunc(v.Events, func(e *Event) bool { return e.Unknown != nil }); i >= 0 {
		return fmt.Errorf("%s: %w", v.Path, v.Events[i].Unknown)
	}
	return v.folder.Recover(v.named())
}

func (v *lockedVolume) Close() error {
	err := v.folder.Close()
	if v.store != nil {
		err = errors.Join(err, v.store.Close())
	}
	return err
}

func (v *Volume) head() *Event {
	if len(v.Events) == 0 {
		return nil
	}
	return v.Events[len(v.Events)-1]
}

// addEvent completes a receipt whose layers are staged, signs it and commits it after previous, which is nil in a new case.
func (v *lockedVolume) addEvent(previous *Event, receipt Receipt, signer ssh.Signer) (_ *Event, err error) {
	receipt.Operator.Throwaway = signer == nil
	if signer == nil {
		if signer, err = throwawayKey(); err != nil {
			return nil, err
		}
	}
	receipt.follow(previous)
	receipt.Operator.PublicKey = keyText(signer.PublicKey())
	signed, err := json.Marshal(receipt, jsontext.AllowInvalidUTF8(true), jsontext.WithIndent(" "))
	if err != nil {
		return nil, err
	}
	signed = append(signed, '\n')
	// What cannot be read back must not be signed.
	event := &Event{Sequence: receipt.Sequence, Key: signer.PublicKey(), volume: v.Volume}
	if event.Receipt, err = parseReceipt(signed); err != nil {
		return nil, fmt.Errorf("the receipt is not valid: %w", err)
	}
	armoured, err := signature.Sign(signer, receipt.Kind.Namespace(), signed)
	if err != nil {
		return nil, fmt.Errorf("signing: %w", err)
	}
	config := layout.Describe(layout.ReceiptType, signed)
	sig := layout.Describe(layout.SignatureType, armoured)
	layers := descriptors(receipt.Layers)
	event.Manifest = layout.Event(config, sig, layers)
	event.blobs = append([]v1.Descriptor{layout.Describe(v1.MediaTypeImageManifest, event.Manifest), config, sig}, layers...)
	event.Digest = event.blobs[0].Digest
	if err := v.stage(signed, armoured, event.Manifest); err != nil {
		return nil, err
	}
	next := *v.Volume
	next.Events = append(slices.Clip(v.Events), event)
	return event, v.commit(&next)
}

// follow fills in the receipt's place in the chain and its end, and what it inherits.
func (r *Receipt) follow(previous *Event) {
	r.Format, r.Sequence, r.CaseID, r.Previous = FormatVersion, 1, uuid.NewString(), ""
	if previous != nil {
		before := previous.Receipt
		r.Sequence, r.CaseID, r.Previous = before.Sequence+1, before.CaseID, previous.Digest
		r.Subject, r.CaseNumber = cmp.Or(r.Subject, before.Subject), cmp.Or(r.CaseNumber, before.CaseNumber)
	}
	now := time.Now()
	if r.Started.IsZero() {
		r.Started = now
	}
	r.Started, r.Ended, r.Zone = r.Started.UTC(), now.UTC(), now.Format("-07:00 MST")
}

func throwawayKey() (ssh.Signer, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	return ssh.NewSignerFromKey(key)
}

// CheckSigner returns an error if the key is of a type or size that cannot sign a case.
func CheckSigner(key ssh.PublicKey) error { return signature.Usable(key) }

func (v *lockedVolume) stage(documents ...[]byte) error {
	for _, document := range documents {
		if len(document) > cas.MaxDocument {
			return fmt.Errorf("a receipt, manifest or proof of %d bytes would pass the limit of 4 MiB", len(document))
		}
		if _, err := v.folder.Put("", document); err != nil {
			return err
		}
	}
	return nil
}

// commit makes next, whose new blobs are staged, the state of the volume.
func (v *lockedVolume) commit(next *Volume) error {
	var manifests []v1.Descriptor
	for _, event := range next.Events {
		manifests = append(manifests, event.blobs[0])
	}
	index := layout.Index(append(manifests, next.anchors[:min(1, len(next.anchors))]...))
	if err := v.stage(index); err != nil {
		return err
	}
	next.Index = layout.Describe(v1.MediaTypeImageIndex, index)
	if err := v.folder.Commit(layout.Pointer(next.Index), v.named(), next.named()); err != nil {
		return err
	}
	*v.Volume = *next
	return nil
}
