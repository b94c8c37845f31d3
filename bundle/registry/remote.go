package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/bundle/registry/internal/wire"
	"github.com/locard-dfir/locard/cas"
)

// ErrNotACase means that a tag holds something else, such as a container image.
var ErrNotACase = errors.New("it is not a Locard case")

// repository reads the cases in one repository.
type repository struct {
	*wire.Repository
	name name.Repository
}

// volume is what one tag holds. No signature has been checked.
type volume struct {
	number  int
	index   []byte
	events  []v1.Descriptor
	anchors []v1.Descriptor // the anchors manifest, if there is one
	proofs  []v1.Descriptor
}

var volumeSuffix = regexp.MustCompile(`\.[1-9][0-9]*$`)

// volumes reads the case at a reference: that volume, and those that follow it.
func (r *repository) volumes(ctx context.Context, reference name.Reference) ([]*volume, error) {
	first, err := r.volume(ctx, reference)
	if err != nil {
		return nil, err
	}
	if _, isTag := reference.(name.Tag); !isTag {
		return []*volume{first}, nil
	}
	later, err := r.volumesAfter(ctx, baseOf(reference.Identifier(), first.number), first.number)
	return append([]*volume{first}, later...), err
}

// baseOf undoes bundle.VolumeName.
func baseOf(volumeName string, number int) string {
	if number == 1 {
		return volumeName
	}
	return strings.TrimSuffix(volumeName, "."+strconv.Itoa(number))
}

func (r *repository) volumesAfter(ctx context.Context, base string, number int) (volumes []*volume, err error) {
	for {
		number++
		next, err := r.volumeAt(ctx, base, number)
		if next == nil {
			return volumes, err
		}
		volumes = append(volumes, next)
	}
}

// volumeAt returns nil where the tag is free, or only looks like a volume's, as v1.2 does beside v1.
func (r *repository) volumeAt(ctx context.Context, base string, number int) (*volume, error) {
	tag := bundle.VolumeName(base, number)
	if !validTag.MatchString(tag) {
		return nil, nil
	}
	v, err := r.volume(ctx, r.name.Tag(tag))
	// A forbidden tag with nothing readable beside it is met only by a first push.
	isFree := errors.Is(err, ErrNotFound) || errors.Is(err, wire.ErrForbiddenTag)
	if isFree || errors.Is(err, ErrNotACase) || err == nil && v.number != number {
		return nil, nil
	}
	return v, err
}

// checkNoGap reports a volume that is missing between the last one found and a later one.
func (r *repository) checkNoGap(ctx context.Context, base string, last int) error {
	tags, err := r.Tags(ctx)
	if err != nil { // an account may be allowed to pull, and not to list
		tags = []string{bundle.VolumeName(base, last+2)}
	}
	for _, tag := range tags {
		suffix, ok := strings.CutPrefix(tag, base+".")
		number, err := strconv.Atoi(suffix)
		if !ok || err != nil || number <= last+1 {
			continue
		}
		if v, err := r.volumeAt(ctx, base, number); err != nil {
			return err
		} else if v != nil {
			return damaged("volume %d is missing: %s follows it", last+1, tag)
		}
	}
	return nil
}

func (r *repository) volume(ctx context.Context, reference name.Reference) (_ *volume, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", reference.Name(), err)
		}
	}()
	v := &volume{number: 1}
	pinned, byDigest := reference.(name.Digest)
	if byDigest {
		v.index, err = r.Manifest(ctx, digest.Digest(pinned.DigestStr()))
	} else {
		v.index, err = r.Tagged(ctx, reference.Identifier())
	}
	if err != nil {
		return nil, asDamage(err)
	}
	if err := r.readIndex(ctx, v); err != nil {
		return nil, err
	}
	if byDigest || volumeSuffix.MatchString(reference.Identifier()) {
		receipt, err := r.receipt(ctx, v.events[0])
		if err != nil {
			return nil, err
		}
		v.number = max(receipt.Volume, 1)
	}
	return v, nil
}

func (r *repository) readIndex(ctx context.Context, v *volume) error {
	entries, refused := layout.ParseIndex(v.index)
	if len(entries) == 0 {
		return fmt.Errorf("%w (skopeo copies a case only with --all --preserve-digests)", ErrNotACase)
	}
	_, last, err := r.manifest(ctx, entries[len(entries)-1])
	switch {
	case err != nil:
		return err
	case !strings.HasPrefix(last.ArtifactType, "application/vnd.locard."):
		return ErrNotACase
	case refused != nil:
		return damaged("the case index is refused: %v", refused)
	}
	v.events = entries
	if last.ArtifactType == layout.AnchorsType {
		v.events, v.anchors, v.proofs = entries[:len(entries)-1], entries[len(entries)-1:], last.Layers
		if digest.FromBytes(layout.Anchors(v.proofs)) != v.anchors[0].Digest || len(v.events) == 0 {
			return damaged("the manifest of the timestamp proofs is refused")
		}
	}
	return checkBlobs(v.events...)
}

// manifest fetches one that an index names.
func (r *repository) manifest(ctx context.Context, entry v1.Descriptor) ([]byte, v1.Manifest, error) {
	if err := checkBlobs(entry); err != nil {
		return nil, v1.Manifest{}, err
	}
	data, err := r.Manifest(ctx, entry.Digest)
	if err != nil {
		return nil, v1.Manifest{}, namedButBad(entry, err)
	}
	manifest, err := parseManifest(data)
	return data, manifest, err
}

func parseManifest(data []byte) (v1.Manifest, error) {
	manifest, err := layout.ParseManifest(data)
	if err != nil {
		return manifest, damaged("the manifest %s is refused: %v", digest.FromBytes(data), err)
	}
	return manifest, checkBlobs(blobsOf(manifest)...)
}

func blobsOf(manifest v1.Manifest) []v1.Descriptor {
	return append([]v1.Descriptor{manifest.Config}, manifest.Layers...)
}

// checkBlobs makes descriptors from a registry safe to use in a path or a URL.
func checkBlobs(blobs ...v1.Descriptor) error {
	for _, blob := range blobs {
		if !cas.ValidDigest(blob.Digest) || blob.Size < 0 {
			return damaged("%.80q is not a SHA-256 digest with a size", blob.Digest)
		}
	}
	return nil
}

// receipt returns an event's receipt as far as it can be read, unverified. It only steers, and words messages.
func (r *repository) receipt(ctx context.Context, event v1.Descriptor) (*bundle.Receipt, error) {
	_, manifest, err := r.manifest(ctx, event)
	if err != nil {
		return nil, err
	}
	receipt := new(bundle.Receipt)
	var data []byte
	if manifest.Config.Size <= cas.MaxDocument {
		err = r.Fetch(ctx, manifest.Config, func(body io.Reader) (err error) {
			data, err = io.ReadAll(body)
			return err
		})
	}
	if err != nil {
		return nil, namedButBad(manifest.Config, err)
	}
	if err := json.Unmarshal(data, receipt); err != nil {
		return nil, damaged("the receipt %s is refused: %v", manifest.Config.Digest, err)
	}
	return receipt, nil
}

func chainOf(volumes []*volume) (events []v1.Descriptor) {
	for _, v := range volumes {
		events = append(events, v.events...)
	}
	return slices.Clip(events)
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the case in the registry is %w: %s", bundle.ErrDamaged, fmt.Sprintf(format, args...))
}

func asDamage(err error) error {
	if errors.Is(err, wire.ErrWrongBytes) {
		return damaged("%v", err)
	}
	return err
}

var errLost = errors.New("missing")

// namedButBad explains a failure to fetch something that the case names, and so must have.
func namedButBad(blob v1.Descriptor, err error) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("the case in the registry is %w: the blob %s is %w", bundle.ErrDamaged, blob.Digest, errLost)
	}
	return fmt.Errorf("blob %s: %w", blob.Digest, asDamage(err))
}
