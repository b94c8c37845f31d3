package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/bundle/registry/internal/wire"
	"github.com/locard-dfir/locard/cas"
)

// How often a push starts over because another writer moved the tag meanwhile.
const maxRaces = 5

var errRaced = errors.New("another writer keeps changing the tag")

// push is the plan for one push, and its progress.
type push struct {
	*repository
	meter
	result  Transfer
	recheck int
	volumes []*pushedVolume
}

type pushedVolume struct {
	local *bundle.Volume
	tag   string
	// remote is what the tag holds, and trunk what the main line's tag holds when pushing a branch. Either may be empty.
	remote, trunk volume
	// missing are the events that the repository is not known to have, and blobs are theirs.
	missing []*bundle.Event
	blobs   []v1.Descriptor
}

// Push sends what the registry lacks or has lost of a case, and then moves the tag. It keeps
// the proofs that only the registry has, and never writes to the local case. It
// returns a [*Conflict] rather than replace a head that the case does not extend.
//
// A registry cannot move a tag on condition. The tag is read again just before
// it is moved, which leaves the time of one request for two writers to collide.
func (c *Client) Push(ctx context.Context, local *bundle.Case, reference string) (*Transfer, error) {
	if err := usable(local, local.Volumes[0].Path); err != nil {
		return nil, err
	}
	for races := 0; ; races++ {
		p, err := c.planPush(ctx, local, reference, lastOf(local.Events).Receipt.Branch)
		if err != nil {
			return nil, err
		}
		err = p.run(ctx)
		if err == nil {
			return &p.result, nil
		} else if !errors.Is(err, errRaced) || races == maxRaces {
			return nil, fmt.Errorf("%s: %w", p.result.Reference, err)
		}
	}
}

// CanPushNext returns the error with which Push would refuse the case once it
// has one more event, on a branch or on the main line. It sends nothing.
func (c *Client) CanPushNext(ctx context.Context, local *bundle.Case, reference, branch string) error {
	if err := usable(local, local.Volumes[0].Path); err != nil {
		return err
	}
	_, err := c.planPush(ctx, local, reference, branch)
	return err
}

func (c *Client) planPush(ctx context.Context, local *bundle.Case, reference, branch string) (*push, error) {
	r, parsed, err := c.connect(ctx, reference, true)
	if err != nil {
		return nil, err
	}
	if _, isTag := parsed.(name.Tag); !isTag {
		return nil, errors.New("a push needs a tag, not a digest")
	}
	first := local.Volumes[0].Number
	base := baseOf(parsed.Identifier(), first)
	trunk := base
	if branch != "" {
		trunk = strings.TrimSuffix(base, branchSeparator+branch)
		base = trunk + branchSeparator + branch
	}
	p := &push{repository: r, meter: meter{report: c.progress}, recheck: c.recheck}
	p.result = Transfer{
		Reference: r.name.Tag(bundle.VolumeName(base, first)).Name(),
		Head:      local.Head(), Branch: branch, FirstEvent: local.FirstEvent(),
	}
	for _, volume := range local.Volumes {
		if err := p.planVolume(ctx, volume, base, trunk); err != nil {
			return nil, err
		}
	}
	later, err := r.volumeAt(ctx, base, local.Volumes[len(local.Volumes)-1].Number+1)
	if err != nil {
		return nil, err
	}
	chain := p.remoteChain(later)
	if sharedEvents(local.Events, chain) < len(chain) {
		return nil, r.conflict(ctx, p.result.Reference, local.Events, chain)
	}
	return p, nil
}

// remoteChain returns the registry's events. Where a volume's tag is free and a
// later one is not, the local volume stands in, since the push will put it there.
func (p *push) remoteChain(later *volume) (chain []v1.Descriptor) {
	if later != nil {
		chain = later.events
	}
	for _, v := range slices.Backward(p.volumes) {
		if v.remote.events != nil {
			chain = slices.Concat(v.remote.events, chain)
		} else if chain != nil {
			chain = slices.Concat(manifestsOf(v.local.Events), chain)
		}
	}
	return chain
}

func (p *push) planVolume(ctx context.Context, local *bundle.Volume, base, trunk string) error {
	v := &pushedVolume{local: local, tag: bundle.VolumeName(base, local.Number)}
	if !validTag.MatchString(v.tag) {
		return fmt.Errorf("the tag %s passes the limit of 128 characters", v.tag)
	}
	var err error
	if v.remote, err = p.heldVolume(ctx, local, v.tag); err != nil {
		return fmt.Errorf("%s: %w", p.name.Tag(v.tag).Name(), err)
	}
	// The main line only saves work and adds proofs, so a branch does not depend on it.
	if trunk != base {
		if main, _ := p.volumeAt(ctx, trunk, local.Number); main != nil {
			v.trunk = *main
		}
	}
	v.missing = local.Events[max(sharedEvents(local.Events, v.remote.events), sharedEvents(local.Events, v.trunk.events)):]
	for _, event := range v.missing {
		manifest, err := parseManifest(event.Manifest)
		if err != nil {
			return err
		}
		v.blobs = append(v.blobs, blobsOf(manifest)...)
	}
	p.volumes = append(p.volumes, v)
	return nil
}

func manifestsOf(events []*bundle.Event) []v1.Descriptor {
	manifests := make([]v1.Descriptor, len(events))
	for i, event := range events {
		manifests[i] = layout.Describe(v1.MediaTypeImageManifest, event.Manifest)
	}
	return manifests
}

// run goes oldest volume first, so that the registry holds a whole case at every moment.
func (p *push) run(ctx context.Context) error {
	if err := p.findLost(ctx, p.recheck); err != nil {
		return fmt.Errorf("asking for the earlier events: %w", err)
	}
	for _, v := range p.volumes {
		for _, blob := range v.blobs {
			p.total += blob.Size
		}
	}
	for _, v := range p.volumes {
		if err := p.sendEvents(ctx, v); err != nil {
			return err
		}
		anchors, err := p.sendProofs(ctx, v)
		if err != nil {
			return err
		}
		if err := p.moveTag(ctx, v, layout.Index(append(manifestsOf(v.local.Events), anchors...))); err != nil {
			return err
		}
		p.result.Events += len(v.local.Events) - len(v.remote.events)
	}
	p.result.Blobs, p.result.Bytes = p.blobs, p.bytes
	return nil
}

func (p *push) sendEvents(ctx context.Context, v *pushedVolume) error {
	store, err := cas.Open(v.local.Path)
	if err != nil {
		return err
	}
	defer store.Close()
	err = inParallel(ctx, v.blobs, func(ctx context.Context, blob v1.Descriptor) error {
		// Not every registry checks a digest, and none says which side is at fault.
		if err := store.Check(ctx, blob); errors.Is(err, cas.ErrAltered) || errors.Is(err, cas.ErrMissing) {
			return fmt.Errorf("%s is %w: the blob %s is %w", v.local.Path, bundle.ErrDamaged, blob.Digest, err)
		}
		content, err := store.Blob(blob)
		if err != nil {
			return err
		}
		return p.send(ctx, blob, content)
	})
	if err != nil {
		return err
	}
	return inParallel(ctx, v.missing, func(ctx context.Context, event *bundle.Event) error { return p.PutManifest(ctx, event.Manifest) })
}

func (p *push) send(ctx context.Context, blob v1.Descriptor, content io.ReaderAt) error {
	progress := &gauge{meter: &p.meter}
	sent, err := p.Upload(ctx, blob, func() io.Reader {
		progress.set(0)
		return io.TeeReader(io.NewSectionReader(content, 0, blob.Size), progress)
	})
	if err != nil {
		return fmt.Errorf("sending the blob %s: %w", blob.Digest, err)
	}
	progress.set(blob.Size)
	if sent {
		p.moved(blob.Size)
	}
	return nil
}

// sendProofs stores the union of both sides' proofs, and returns its manifest if there are any.
func (p *push) sendProofs(ctx context.Context, v *pushedVolume) ([]v1.Descriptor, error) {
	lostBefore := p.result.Repaired
	proofs, err := p.keptProofs(ctx, v.remote.proofs, p.recheck)
	if err != nil {
		return nil, err
	}
	kept := len(proofs)
	listed := map[proofKey]bool{}
	for _, proof := range proofs {
		listed[keyOf(proof)] = true
	}
	add := func(proof v1.Descriptor) bool {
		isNew := !listed[keyOf(proof)]
		if isNew {
			listed[keyOf(proof)] = true
			proofs = append(proofs, proof)
		}
		return isNew
	}
	for _, proof := range v.trunk.proofs {
		if slices.ContainsFunc(v.local.Events, func(e *bundle.Event) bool { return e.Digest == keyOf(proof).event }) {
			add(proof)
		}
	}
	unsent := [][]byte{v1.DescriptorEmptyJSON.Data}
	for _, proof := range v.local.Proofs {
		if add(layout.Proof(string(proof.Kind), proof.Event, proof.Data)) {
			unsent = append(unsent, proof.Data)
		}
	}
	if len(proofs) == 0 {
		return nil, nil
	}
	if len(proofs) == kept && p.result.Repaired == lostBefore {
		return v.remote.anchors, nil
	}
	p.result.Proofs += len(proofs) - kept
	manifest := layout.Anchors(proofs)
	if err := layout.CheckProofLimits(proofs); err != nil {
		return nil, fmt.Errorf("together with the registry's, %w", err)
	}
	err = inParallel(ctx, unsent, func(ctx context.Context, data []byte) error {
		return p.send(ctx, layout.Describe("", data), bytes.NewReader(data))
	})
	if err != nil {
		return nil, err
	}
	return []v1.Descriptor{layout.Describe(v1.MediaTypeImageManifest, manifest)}, p.PutManifest(ctx, manifest)
}

type proofKey struct{ event, blob digest.Digest }

func keyOf(proof v1.Descriptor) proofKey {
	return proofKey{digest.Digest(proof.Annotations[layout.EventAnnotation]), proof.Digest}
}

func (p *push) moveTag(ctx context.Context, v *pushedVolume, index []byte) error {
	if bytes.Equal(index, v.remote.index) {
		return nil
	}
	now, err := p.Tagged(ctx, v.tag)
	if errors.Is(err, wire.ErrForbiddenTag) {
		// An account that can read the manifest that it has just sent would be shown the tag, if there were one.
		if _, denied := p.Manifest(ctx, v.local.Events[0].Digest); denied == nil {
			now, err = p.Tagged(ctx, v.tag)
		}
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if !bytes.Equal(now, v.remote.index) {
		return errRaced
	}
	err = p.PutIndex(ctx, v.tag, index)
	if errors.Is(err, ErrIndexLimit) {
		return fmt.Errorf("volume %d has %d events, and %w", v.local.Number, len(v.local.Events), err)
	}
	return err
}

// inParallel stops at the first error.
func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(wire.Jobs)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, item)
		})
	}
	return group.Wait()
}
