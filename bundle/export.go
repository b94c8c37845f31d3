package bundle

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/cas"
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
		if head := old.head(); info.Mode().IsRegular() && head != nil && slices.ContainsFunc(v.Events, func(e *Event) bool { return e.Digest == head.Digest }) {
			return nil
		}
	}
	return fmt.Errorf("%s exists, and is not an earlier export of this case", name)
}

func (v *Volume) export(ctx context.Context, name string) (err error) {
	folder, pattern := filepath.Dir(name), "."+filepath.Base(name)+".partial-"
	siblings, _ := os.ReadDir(folder) // creating the file reports a bad folder
	for _, sibling := range siblings {
		if n := sibling.Name(); len(n) > len(pattern) && n[:len(pattern)] == pattern {
			_ = os.Remove(filepath.Join(folder, n)) // left by an export that was killed
		}
	}
	partial, err := os.CreateTemp(folder, pattern+"*")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(partial.Name())
		}
	}()
	buffered := bufio.NewWriterSize(partial, 1<<20)
	err = v.store.WriteArchive(ctx, buffered, layout.Pointer(v.Index), v.Blobs())
	if err == nil {
		err = errors.Join(buffered.Flush(), partial.Sync())
	}
	if err = errors.Join(err, partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), name)
}
