package sources

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/registry"
)

// IsLaterVolume reports whether reading the target before this one leads on to it.
// A name is not enough to go by: 10.0.0.2 may be a host.
func (l *Listing) IsLaterVolume(ctx context.Context, client *registry.Client, t Target) bool {
	suffix := filepath.Ext(t.Place)
	number, err := strconv.Atoi(strings.TrimPrefix(suffix, "."))
	before := bundle.VolumeName(strings.TrimSuffix(t.Place, suffix), number-1)
	if err != nil || number < 2 || !l.places[before] {
		return false
	}
	if t.Remote {
		own, err := client.State(ctx, t.Place)
		if err != nil {
			return false
		}
		whole, err := client.State(ctx, before)
		return err == nil && slices.Contains(whole.Indexes[1:], own.Indexes[0])
	}
	c, err := bundle.Open(before)
	if err != nil {
		return false
	}
	defer c.Close()
	return slices.ContainsFunc(c.Volumes, func(v *bundle.Volume) bool { return v.Path == t.Place })
}

// Pull leaves in folder exactly what a reference holds, and returns the path of its first volume.
// A copy that is there already spares the blobs that it has.
func Pull(ctx context.Context, client *registry.Client, reference, folder string) (string, error) {
	pulled := filepath.Join(folder, "case")
	if _, err := os.Lstat(folder); err == nil && update(ctx, client, reference, pulled) {
		return firstVolume(pulled), nil
	}
	if err := errors.Join(ctx.Err(), os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return "", err
	}
	_, err := client.Pull(ctx, reference, pulled)
	return firstVolume(pulled), err
}

// update reports whether an earlier copy could be made the same as what the registry holds. It must not
// keep events or proofs that the registry has lost, and its own damage must not be laid to the host.
func update(ctx context.Context, client *registry.Client, reference, pulled string) bool {
	if _, err := client.Pull(ctx, reference, pulled); err != nil {
		return false
	}
	state, err := client.State(ctx, reference)
	if err != nil {
		return false
	}
	c, err := bundle.Open(firstVolume(pulled))
	if err != nil {
		return false
	}
	defer c.Close()
	sameIndex := func(volume *bundle.Volume, remote digest.Digest) bool { return volume.Index.Digest == remote }
	return slices.EqualFunc(c.Volumes, state.Indexes, sameIndex) && c.CheckBlobs(ctx) == nil && len(c.Faults()) == 0
}

// firstVolume finds where a pull began, since a reference may name a later volume.
func firstVolume(base string) string {
	entries, _ := os.ReadDir(filepath.Dir(base)) // opening the case reports what is wrong
	var numbers []int
	for _, entry := range entries {
		if entry.Name() == filepath.Base(base) && isCaseFolder(base) {
			return base
		} else if n, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), filepath.Base(base)+".")); err == nil {
			numbers = append(numbers, n)
		}
	}
	if len(numbers) == 0 {
		return base
	}
	return bundle.VolumeName(base, slices.Min(numbers))
}

// Open opens a case. One that has lost its index.json is damaged, and not merely absent.
func Open(path string, identities []age.Identity) (*bundle.Case, error) {
	c, err := bundle.Open(path, identities...)
	if _, absent := os.Stat(path); errors.Is(err, fs.ErrNotExist) && absent == nil && isCaseFolder(path) {
		return nil, fmt.Errorf("the case is %w: its index.json is missing", bundle.ErrDamaged)
	}
	return c, err
}
