package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/cas"
)

// ErrDamaged marks content that the case has lost, or cannot vouch for.
var ErrDamaged = errors.New("damaged")

// View is the union of a case's acquisitions up to one event. It is an fs.FS
// of the stored content, in which a file's name is its Name.
type View struct {
	// Files holds the newest version of every path ever seen, vanished ones included, sorted by Name.
	Files   []*File
	Sources []Source
	// Roots are, for each source, those of the newest acquisition that examined it.
	Roots []Root

	// sorted is what Files was, whatever a caller has done with that. A map would take ten times the memory.
	sorted []*File
	folded func() map[string]*File
}

// View returns the case as of the event with this sequence number, or as it is
// now if that is 0. It fails if an event is encrypted or of an unknown format.
// An inventory that is damaged is left out, and shows in Faults.
func (c *Case) View(at int) (*View, error) {
	if at != 0 && c.Event(at) == nil {
		return nil, fmt.Errorf("the case has no event %d", at)
	}
	c.readInventories()
	if c.denied != nil {
		return nil, c.denied
	}
	view := newView()
	newest, sources, roots := map[string]*File{}, map[string]Source{}, map[string][]Root{}
	var last *examined
	for _, event := range c.Events {
		switch {
		case at != 0 && event.Sequence > at:
			continue
		case event.Unknown != nil:
			return nil, event.Unknown
		case event.sealed && event.Receipt.Kind == EventAcquire:
			return nil, ErrEncrypted
		case event.acquired == nil:
			continue
		}
		for _, f := range event.acquired.files {
			newest[f.name] = f
		}
		if now := event.acquired.examined; now != nil && now != last {
			last = now
			for _, source := range now.Sources {
				sources[source.ID], roots[source.ID] = source, nil
			}
			for _, root := range now.Roots {
				roots[root.Source] = append(roots[root.Source], root)
			}
		}
	}
	view.sorted = slices.SortedFunc(maps.Values(newest), compareNames)
	view.Files = slices.Clone(view.sorted)
	for _, id := range slices.Sorted(maps.Keys(sources)) {
		view.Sources = append(view.Sources, sources[id])
		view.Roots = append(view.Roots, roots[id]...)
	}
	return view, nil
}

func newView() *View {
	view := new(View)
	view.folded = sync.OnceValue(func() map[string]*File {
		folded := make(map[string]*File, len(view.Files))
		for _, f := range view.Files {
			folded[strings.ToLower(f.Name())] = f
		}
		return folded
	})
	return view
}

func compareNames(a, b *File) int { return strings.Compare(a.name, b.name) }

// Recorded returns the records of one acquisition: what differed from the one
// before. It returns nil for any other event, and if the inventory cannot be read.
func (c *Case) Recorded(event *Event) []*File {
	c.readInventories()
	if event.acquired == nil {
		return nil
	}
	return event.acquired.files
}

// File returns the file with this Name, or nil.
func (v *View) File(name string) *File {
	i, found := slices.BinarySearchFunc(v.sorted, name, func(f *File, name string) int { return strings.Compare(f.name, name) })
	if !found {
		return nil
	}
	return v.sorted[i]
}

// Resolve returns the file that the evidence in a source means by hostPath, or
// nil. It follows the links that the case records.
func (v *View) Resolve(source, hostPath string) *File {
	source, path, ok := Locate(v.Sources, source, hostPath)
	if !ok {
		return nil
	}
	name := source + "/" + path
	for range maxLinks {
		f := v.File(name)
		if f == nil && (driveLetter.MatchString(hostPath) || strings.HasPrefix(hostPath, "/Users/")) {
			f = v.folded()[strings.ToLower(name)] // Windows and macOS ignore letter case
		}
		if f != nil && f.Type != Link {
			return f
		}
		name = v.throughLink(name)
		if name == "" {
			break
		}
	}
	return nil
}

const maxLinks = 40

// throughLink replaces the link that name is, or lies below, with its target. With no such link it returns "".
func (v *View) throughLink(name string) string {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if link := v.File(name[:end]); link != nil && link.LeadsTo != "" {
			return link.LeadsTo + name[end:]
		}
	}
	return ""
}

// Content returns the stored bytes of a version. They are not compared with
// their digest: Check does that for a whole case, and CheckedContent for one file.
func (c *Case) Content(f *File) (*io.SectionReader, error) { return f.open() }

// CheckedContent is like Content, but first reads the bytes and compares them with their digest.
func (c *Case) CheckedContent(ctx context.Context, f *File) (*io.SectionReader, error) {
	return f.openChecked(ctx)
}

func (f *File) open() (*io.SectionReader, error) {
	switch {
	case f.Type == Link:
		return nil, fmt.Errorf("%s is a link to %s", f.Name(), f.LinkTarget)
	case f.Content == Withheld:
		return nil, fmt.Errorf("%s was withheld, because it holds credentials", f.Name())
	case f.Content == Unreadable:
		return nil, fmt.Errorf("%s could not be read on its host: %s", f.Name(), f.Error)
	case f.bytes == nil:
		return nil, fmt.Errorf("%s has no stored content", f.Name())
	}
	reader, err := f.bytes.Reader()
	if err != nil {
		return nil, f.damaged(err)
	}
	return reader, nil
}

func (f *File) openChecked(ctx context.Context) (*io.SectionReader, error) {
	reader, err := f.open()
	if err != nil {
		return nil, err
	}
	sum, err := cas.Sum(ctx, reader)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, f.damaged(err)
	case sum != f.Digest:
		return nil, f.damaged(fmt.Errorf("its bytes have the digest %s", sum))
	}
	return reader, nil
}

func (f *File) damaged(cause error) error {
	return fmt.Errorf("%s is %w: %w", f.Name(), ErrDamaged, cause)
}

// Examined reports whether an acquisition looked where f is. Call it after View.
func (e *Event) Examined(f *File) bool {
	return e.acquired != nil && e.acquired.examined != nil && slices.ContainsFunc(e.acquired.examined.Roots, func(r Root) bool {
		return r.Source == f.Source && r.State == RootExamined && r.Contains(f.Path)
	})
}
