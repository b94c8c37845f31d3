package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/bundle/internal/content"
)

// AcquisitionOptions says how an acquisition is stored.
type AcquisitionOptions struct {
	// Recipients are age or SSH public keys to encrypt to. With none, the case stays as it is.
	Recipients []string
	// NewVolume starts the next volume now, which is the only way to change the recipients.
	NewVolume bool
	// ReadAll reads every file and writes an event even if nothing has changed, as happens once a day anyway.
	ReadAll bool
	// VolumeEvents starts the next volume once the last has this many events. Some registries limit
	// how many a volume may have. It is at most MaxVolumeEvents, which 0 stands for.
	VolumeEvents int
}

// MaxVolumeEvents is the most acquisitions that the format allows in a volume.
const MaxVolumeEvents = 1000

// BeginAcquisition creates or locks the case in a folder. End it with Close.
func BeginAcquisition(ctx context.Context, path string, options AcquisitionOptions) (_ *Acquisition, err error) {
	a := &Acquisition{base: filepath.Clean(path), previous: newView(), lastSeen: map[string]time.Time{}}
	defer func() {
		if err != nil {
			err = errors.Join(err, a.Close())
		}
	}()
	if options.VolumeEvents < 0 || options.VolumeEvents > MaxVolumeEvents {
		return nil, fmt.Errorf("a volume holds 1 to %d events, not %d", MaxVolumeEvents, options.VolumeEvents)
	}
	if _, a.keys, err = parseRecipients(options.Recipients); err != nil {
		return nil, err
	}
	a.keys = slices.Compact(slices.Sorted(slices.Values(a.keys)))
	if err := a.lockLast(ctx); err != nil {
		return nil, err
	}
	a.started = time.Now()
	a.target = a.last
	if head := a.last.head(); head != nil {
		if err := a.resume(ctx, head, options); err != nil {
			return nil, err
		}
	}
	if a.target.contents == nil {
		a.target.contents = content.Table{}
	}
	return a, a.startPacking(ctx)
}

// lockLast locks the case's last volume.
func (a *Acquisition) lockLast(ctx context.Context) (err error) {
	for {
		path := lastVolume(a.base)
		if a.last != nil && a.last.Path == path {
			break
		}
		if a.last != nil { // another writer added a volume during the wait
			err = a.last.Close()
			a.last = nil
			if err != nil {
				return err
			}
		}
		if a.last, err = a.lockOrCreate(ctx, path); err != nil {
			return err
		}
	}
	if suffix := "." + strconv.Itoa(a.last.Number); a.last.Number > 1 && a.last.Path == a.base {
		// The caller named a later volume, whose successors are named for the first.
		if first := strings.TrimSuffix(a.base, suffix); first != a.base {
			a.base = first
			return a.lockLast(ctx)
		}
	}
	return nil
}

// lastVolume returns the highest-numbered volume that has been written.
func lastVolume(base string) string {
	for _, number := range slices.Backward(laterVolumes(base, 2)) {
		if volume := new(Case).openLater(VolumeName(base, number), number); volume != nil {
			if volume.store != nil {
				_ = volume.store.Close() // it was only read
			}
			return volume.Path
		}
	}
	return base
}

// CheckDestination returns an error if path holds something other than a case in a folder.
func CheckDestination(path string) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, and only a case in a folder can be added to; unpack it with tar first", path)
	}
	entries, _ := os.ReadDir(path) // a folder that is not there will be made
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	// Only an interrupted first acquisition leaves parts of a layout beside a staging folder.
	ours := []string{".lock", originMarker, ".staging"}
	if slices.Contains(names, ".staging") {
		ours = append(ours, "blobs", "oci-layout")
	}
	if !slices.Contains(names, "index.json") && slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(ours, name) }) {
		return fmt.Errorf("%s is not empty and is not a case: it has no index.json", path)
	}
	return nil
}

func (a *Acquisition) lockOrCreate(ctx context.Context, path string) (*lockedVolume, error) {
	_, missing := os.Stat(path)
	volume, err := lockVolume(ctx, path)
	if err != nil || len(volume.Events) > 0 {
		return volume, err
	}
	if missing != nil {
		a.created = volume
	}
	// A folder that the user made may be open to others. Some file systems have no modes.
	_ = os.Chmod(path, 0o700)
	return volume, nil
}

// resume prepares to follow the case's head, in its volume or the next.
func (a *Acquisition) resume(ctx context.Context, head *Event, options AcquisitionOptions) (err error) {
	if branch := head.Receipt.Branch; branch != "" {
		return fmt.Errorf("%s is on the branch %q, and a branch takes no acquisitions", a.last.Path, branch)
	}
	if a.keys == nil {
		a.keys = head.Receipt.Recipients
	} else if !slices.Equal(a.keys, head.Receipt.Recipients) && !options.NewVolume {
		return fmt.Errorf("%s was begun with other recipients, or none, and they are fixed for a volume; start a new volume or a new case",
			a.last.Path)
	}
	known := &Case{hostState: HostStateFolder(a.base)}
	known.add(a.last.Volume)
	view, err := known.View(0)
	switch {
	case errors.Is(err, ErrEncrypted):
		a.StateLost = true
	case err != nil:
		return err
	case len(known.faults) > 0:
		return fmt.Errorf("%s is %w, and nothing is added to it: %w", a.last.Path, ErrDamaged, known.faults[0])
	default:
		a.previous = view
	}
	a.mustWrite = options.ReadAll || options.NewVolume || a.StateLost || a.dailyReadIsDue()
	a.mayAssume = !a.mustWrite
	if !options.NewVolume && !a.StateLost && len(a.last.Events) < cmp.Or(options.VolumeEvents, eventsPerVolume) {
		return nil
	}
	number := a.last.Number + 1
	next, err := a.lockOrCreate(ctx, VolumeName(a.base, number))
	if err != nil {
		return err
	}
	a.target, a.mayAssume = next, false
	if len(next.Events) > 0 {
		return fmt.Errorf("the next volume cannot be written: %s is another case", next.Path)
	}
	next.Number = number
	return nil
}

// dailyReadIsDue also notes when each source was last examined.
func (a *Acquisition) dailyReadIsDue() bool {
	var lastFullRead time.Time
	for _, event := range a.last.Events {
		if event.acquired == nil || event.acquired.examined == nil {
			continue
		}
		a.examined = event.acquired.examined
		for _, source := range a.examined.Sources {
			a.lastSeen[source.ID] = event.Receipt.Started
		}
		if counts := event.Receipt.Counts; counts.Assumed == 0 {
			lastFullRead = event.Receipt.Started
		}
	}
	since := a.started.Sub(lastFullRead)
	return since >= 24*time.Hour || since < 0 // or the clock was put back
}
