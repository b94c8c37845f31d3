package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/locard-dfir/locard/bundle/internal/content"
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
			volume.fault("", "index.json is %v", err)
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

func (v *Volume) fault(blob digest.Digest, format string, args ...any) {
	v.faults = append(v.faults, &Fault{Blob: blob, Reason: fmt.Sprintf(format, args...)})
}

// load returns an error only for a failure of this machine, which says nothing about the case.
func (v *Volume) load(pointer []byte) error {
	l := &loader{Volume: v, bytesRead: new(atomic.Int64)}
	l.load(pointer)
	return l.denied
}

func (v *Volume) isEncrypted() bool {
	head := v.head()
	return head != nil && head.Receipt != nil && len(head.Receipt.Recipients) > 0
}
