package registry

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/bundle/registry/internal/wire"
)

// A tag can outlive what it names: clean-up rules delete untagged manifests, and then their blobs.
// So a push does not take the index's word that the registry has an event.

// heldVolume reads what a volume's tag holds. As far as the index names the local volume's own events,
// it fetches no manifest, so it does not depend on one that the registry has lost.
func (p *push) heldVolume(ctx context.Context, local *bundle.Volume, tag string) (volume, error) {
	index, err := p.Tagged(ctx, tag)
	// moveTag settles what a forbidden tag is, once there is a manifest of ours to try reading.
	if errors.Is(err, ErrNotFound) || errors.Is(err, wire.ErrForbiddenTag) {
		return volume{}, nil
	} else if err != nil {
		return volume{}, asDamage(err)
	}
	held := volume{number: local.Number, index: index}
	entries, refused := layout.ParseIndex(index)
	shared := sharedEvents(local.Events, entries)
	if refused == nil && shared > 0 && shared == len(entries) {
		held.events = entries
		return held, nil
	}
	err = p.readIndex(ctx, &held)
	// A lost last entry after the case's own events is taken for the list of proofs, if the case has any.
	if errors.Is(err, errLost) && refused == nil && shared > 0 && shared == len(entries)-1 && len(local.Proofs) > 0 {
		held.events = entries[:shared]
		p.result.Repaired++
		return held, nil
	}
	return held, err
}

// findLost adds to the plan the manifests and blobs that the registry should have and does not.
// With a limit, it asks about that many events, chosen at random, and about all only if one is lost.
func (p *push) findLost(ctx context.Context, limit int) error {
	var listed []listedEvent
	for _, v := range p.volumes {
		for _, event := range v.local.Events[:len(v.local.Events)-len(v.missing)] {
			listed = append(listed, listedEvent{v, event})
		}
	}
	if limit == 0 || limit > len(listed) {
		limit = len(listed)
	}
	rand.Shuffle(len(listed), func(i, j int) { listed[i], listed[j] = listed[j], listed[i] })
	if err := p.askAbout(ctx, listed[:limit]); err != nil || p.result.Repaired == 0 {
		return err
	}
	return p.askAbout(ctx, listed[limit:])
}

// listedEvent is an event that the registry's index names.
type listedEvent struct {
	volume *pushedVolume
	event  *bundle.Event
}

func (p *push) askAbout(ctx context.Context, events []listedEvent) error {
	var plan sync.Mutex
	return inParallel(ctx, events, func(ctx context.Context, listed listedEvent) error {
		manifest, err := parseManifest(listed.event.Manifest)
		if err != nil {
			return err
		}
		hasManifest, err := p.HasManifest(ctx, listed.event.Digest)
		if err != nil {
			return err
		}
		var lost []v1.Descriptor
		for _, blob := range blobsOf(manifest) {
			if has, err := p.HasBlob(ctx, blob.Digest); err != nil {
				return err
			} else if !has {
				lost = append(lost, blob)
			}
		}
		plan.Lock()
		defer plan.Unlock()
		listed.volume.blobs = append(listed.volume.blobs, lost...)
		p.result.Repaired += len(lost)
		if !hasManifest {
			listed.volume.missing = append(slices.Clip(listed.volume.missing), listed.event)
			p.result.Repaired++
		}
		return nil
	})
}

// keptProofs returns those of a tag's proofs whose blobs the registry still has. The push sends the
// others again if the case has them. If it does not, they are gone, and a list that named them would
// keep the case from being pulled.
func (p *push) keptProofs(ctx context.Context, listed []v1.Descriptor, limit int) ([]v1.Descriptor, error) {
	if len(listed) == 0 {
		return nil, nil
	}
	asked := slices.Clone(listed)
	if limit > 0 && limit < len(asked) && p.result.Repaired == 0 {
		rand.Shuffle(len(asked), func(i, j int) { asked[i], asked[j] = asked[j], asked[i] })
		asked = asked[:limit]
	}
	var plan sync.Mutex
	lost := map[digest.Digest]bool{}
	err := inParallel(ctx, append(asked, layout.EmptyConfig), func(ctx context.Context, proof v1.Descriptor) error {
		if err := checkBlobs(proof); err != nil {
			return err
		}
		has, err := p.HasBlob(ctx, proof.Digest)
		if err == nil && !has {
			plan.Lock()
			defer plan.Unlock()
			lost[proof.Digest] = true
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("asking for the timestamp proofs: %w", err)
	}
	p.result.Repaired += len(lost)
	return slices.DeleteFunc(slices.Clone(listed), func(proof v1.Descriptor) bool { return lost[proof.Digest] }), nil
}
