package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"filippo.io/age"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/internal/layout"
)

// Pull brings the case at a reference into a folder, or brings the copy there up
// to date. It fetches into a hidden folder beside that one and checks everything,
// with the identities if the case is encrypted, before the folder changes. After
// an interruption, the next pull fetches only the blobs that had not arrived.
//
// Events and proofs that only the local copy has are kept. If each side has
// events that the other lacks, Pull returns a [*Conflict].
func (c *Client) Pull(ctx context.Context, reference, folder string, identities ...age.Identity) (*Transfer, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	if err := bundle.CheckDestination(folder); err != nil {
		return nil, err
	}
	r, parsed, err := c.connect(ctx, reference, false)
	if err != nil {
		return nil, err
	}
	volumes, err := r.volumes(ctx, parsed)
	if err != nil {
		return nil, err
	}
	if _, isTag := parsed.(name.Tag); isTag {
		if err := r.checkNoGap(ctx, baseOf(parsed.Identifier(), volumes[0].number), volumes[len(volumes)-1].number); err != nil {
			return nil, fmt.Errorf("%s: %w", parsed.Name(), err)
		}
	}
	s, err := openStage(ctx, r, folder, c.progress)
	if err != nil {
		return nil, err
	}
	result := &Transfer{Reference: parsed.Name()}
	err = s.pull(ctx, volumes, folder, identities, result)
	return result, errors.Join(err, s.close(err == nil))
}

func (s *stage) pull(ctx context.Context, volumes []*volume, folder string, identities []age.Identity, result *Transfer) error {
	local, err := bundle.Open(folder)
	if errors.Is(err, fs.ErrNotExist) {
		local = new(bundle.Case)
	} else if err != nil {
		return err
	}
	defer local.Close()
	if err := usable(local, folder); err != nil {
		return err
	}
	if volumes, err = s.compare(ctx, local, volumes, result); err != nil {
		return err
	}
	result.FirstEvent = local.FirstEvent()
	if result.Events+result.Proofs == 0 {
		return s.clearUp(ctx, folder)
	}
	pulled, err := s.assemble(ctx, volumes, local, identities)
	if err != nil {
		return fmt.Errorf("%s: %w", result.Reference, err)
	}
	defer pulled.Close()
	result.FirstEvent = cmp.Or(result.FirstEvent, pulled.FirstEvent())
	if result.Events > 0 {
		result.Head = pulled.Head()
		result.Branch = lastOf(pulled.Events).Receipt.Branch
	}
	result.Blobs, result.Bytes, result.Sealed = s.blobs, s.bytes, s.sealed
	return bundle.Import(ctx, folder, pulled)
}

// clearUp finishes after a pull that was killed as it committed: a writer clears what the last one left.
func (s *stage) clearUp(ctx context.Context, folder string) error {
	if s.isEmpty() {
		return nil
	}
	w, err := bundle.Append(ctx, folder)
	if err != nil {
		return err
	}
	return w.Close()
}

// compare counts what is new, and returns the remote volumes from the local case's first on.
func (s *stage) compare(ctx context.Context, local *bundle.Case, volumes []*volume, result *Transfer) ([]*volume, error) {
	events := local.Events
	if head := lastOf(events); head != nil {
		result.Head, result.Branch = head.Digest, head.Receipt.Branch
		volumes = slices.DeleteFunc(volumes, func(v *volume) bool { return v.number < local.Volumes[0].Number })
		if len(volumes) == 0 || volumes[0].number > head.Receipt.Volume {
			return nil, fmt.Errorf("%s and %s have no volume in common: pull into a new folder", result.Reference, local.Volumes[0].Path)
		}
		events = events[slices.IndexFunc(events, func(e *bundle.Event) bool { return e.Receipt.Volume >= volumes[0].number }):]
	}
	chain := chainOf(volumes)
	shared := sharedEvents(events, chain)
	result.Events, result.Ahead = len(chain)-shared, len(events)-shared
	if result.Events > 0 && result.Ahead > 0 {
		return nil, s.conflict(ctx, result.Reference, events, chain)
	}
	held := map[proofKey]bool{}
	for _, proof := range local.Proofs {
		held[keyOf(layout.Proof(string(proof.Kind), proof.Event, proof.Data))] = true
	}
	for _, v := range volumes {
		for _, proof := range v.proofs {
			if !held[keyOf(proof)] {
				result.Proofs++
			}
		}
	}
	return volumes, nil
}
