package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/cas"
	"github.com/locard-dfir/locard/internal/wholefile"
)

// Export writes the case as one tar file, and each later volume as a further
// file beside it, and returns their names. A file appears only once it is
// whole. It replaces nothing but an earlier export of this case that it extends.
func (c *Case) Export(ctx context.Context, file string) (written []string, err error) {
	if len(c.faults) > 0 {
		return nil, fmt.Errorf("the case is %w: %w", ErrDamaged, c.faults[0])
	}
	for i, volume := range c.Volumes {
		name := file
		if i > 0 {
			name = VolumeName(file, volume.Number)
		}
		if err := volume.mayReplace(name); err != nil {
			return nil, err
		}
		written = append(written, name)
	}
	// The first volume goes last: until it is there, the others do not pass for a whole case.
	for i, volume := range slices.Backward(c.Volumes) {
		if err := volume.export(ctx, written[i]); errors.Is(err, cas.ErrAltered) || errors.Is(err, cas.ErrMissing) {
			return nil, fmt.Errorf("the case is %w: %w", ErrDamaged, err)
		} else if err != nil {
			return nil, err
		}
	}
	return written, nil
}

func (v *Volume) mayReplace(name string) error {
	info, err := os.Lstat(name)
	if err != nil {
		return nil
	}
	if old, err := openVolume(name); err == nil && old.store != nil {
		defer old.store.Close()
		head := old.head()
		isEarlierHead := head != nil && slices.ContainsFunc(v.Events, func(e *Event) bool { return e.Digest == head.Digest })
		if info.Mode().IsRegular() && isEarlierHead {
			return nil
		}
	}
	return fmt.Errorf("%s exists, and is not an earlier export of this case", name)
}

func (v *Volume) export(ctx context.Context, name string) error {
	wholefile.RemoveLeftovers(name)
	return wholefile.Write(name, 0o600, func(w io.Writer) error {
		return v.store.WriteArchive(ctx, w, layout.Pointer(v.Index), v.Blobs())
	})
}
