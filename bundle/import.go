package bundle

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
)

// Import adds to the case in a folder, which it makes if need be, the events and
// timestamp proofs that another copy has and it lacks. That copy must have passed
// Check. Import drops nothing, and refuses a copy whose events part from the folder's.
func Import(ctx context.Context, path string, from *Case) (err error) {
	if len(from.faults) > 0 {
		return fmt.Errorf("the copy to import is %w: %w", ErrDamaged, from.faults[0])
	}
	paths, err := importPaths(filepath.Clean(path), from)
	if err != nil {
		return err
	}
	w := new(Writer)
	defer func() { err = errors.Join(err, w.Close()) }()
	for i, source := range from.Volumes {
		target, err := lockVolume(ctx, paths[i])
		if err != nil {
			return err
		}
		w.volumes = append(w.volumes, target)
		if err := target.mayImport(source, i == len(from.Volumes)-1); err != nil {
			return err
		}
	}
	// With the oldest volume first, the folder holds a whole case at every moment.
	for i, source := range from.Volumes {
		if err := errors.Join(ctx.Err(), w.volumes[i].take(source)); err != nil {
			return err
		}
	}
	return nil
}

// importPaths returns the folder that each volume of from goes to.
func importPaths(path string, from *Case) (paths []string, err error) {
	first := from.Volumes[0].Number
	if existing, err := Open(path); err == nil {
		defer existing.Close()
		first = existing.Volumes[0].Number
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	base := path
	if first > 1 {
		base = strings.TrimSuffix(path, "."+strconv.Itoa(first))
	}
	for _, volume := range from.Volumes {
		paths = append(paths, VolumeName(base, volume.Number))
		if volume.Number == first {
			paths[len(paths)-1] = path
		}
	}
	return paths, nil
}

func (v *lockedVolume) mayImport(source *Volume, isLast bool) error {
	shared := min(len(v.Events), len(source.Events))
	if shared > 0 && v.Events[shared-1].Digest != source.Events[shared-1].Digest || len(v.Events) > shared && !isLast {
		return fmt.Errorf("%s has events that the other copy lacks, and is left as it was", v.Path)
	}
	if _, err := os.Lstat(filepath.Join(v.Path, originMarker)); err == nil && len(source.Events) > shared && source.head().Receipt.Branch != "" {
		return fmt.Errorf("acquisitions are written to %s, and the branch %q would stop them: use another folder",
			v.Path, source.head().Receipt.Branch)
	}
	return nil
}

func (v *lockedVolume) take(source *Volume) error {
	next := *v.Volume
	held := v.named()
	if len(v.Events) == 0 {
		_ = os.Chmod(v.Path, 0o700) // the user may have made it; some file systems have no modes
	}
	added := source.Events[min(len(v.Events), len(source.Events)):]
	for _, event := range added {
		for _, blob := range event.blobs {
			if held[blob.Digest] {
				continue
			}
			if err := v.folder.Adopt(source.store, blob); err != nil {
				return err
			}
			held[blob.Digest] = true
		}
	}
	next.Events = slices.Concat(v.Events, added)
	// The manifest of proofs lists a repeated one once.
	changed, err := v.stageProofs(&next, slices.Concat(v.Proofs, source.Proofs))
	if err != nil || !changed && len(added) == 0 {
		return err
	}
	return v.commit(&next)
}
