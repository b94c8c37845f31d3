package bundle

import (
	"context"
	"io"
	"slices"

	"github.com/locard-dfir/locard/cas"
)

// compareWithLastVolume works out what changed between two volumes. A host that
// lost its copy of an encrypted inventory records every file as new.
func (r *inventoryReader) compareWithLastVolume(event *Event) {
	got, recorded := event.acquired, map[string]bool{}
	for _, f := range got.files {
		recorded[f.name] = true
		if earlier := r.newest[f.name]; f.Change == New && earlier != nil && earlier.Change != Vanished {
			f.Change = changeOf(earlier, f, startsWith(f, earlier.LastStored()))
		}
	}
	var gone []*File
	for key, f := range r.newest {
		if !recorded[key] && f.Change != Vanished && Covered(got.examined.Roots, f) {
			gone = append(gone, &File{Source: f.Source, Path: f.Path, Change: Vanished, Event: event.Sequence, name: key})
		}
	}
	slices.SortFunc(gone, compareNames)
	got.files = append(got.files, gone...)
}

func startsWith(f, earlier *File) bool {
	if earlier == nil || f.bytes == nil || f.Size <= earlier.Size {
		return false
	}
	whole, err := f.bytes.Reader()
	if err != nil {
		return false
	}
	sum, err := cas.Sum(context.Background(), io.NewSectionReader(whole, 0, earlier.Size))
	return err == nil && sum == earlier.Digest
}

// Covered reports whether an acquisition with these roots would have seen f if
// it were there. Only then can f be said to have vanished.
func Covered(roots []Root, f *File) bool {
	covered := false
	for _, root := range roots {
		if root.Source != f.Source || !root.Contains(f.Path) {
			continue
		}
		if root.State == RootUnreadable {
			return false
		}
		// A project is examined only for the catalog's names, so it says nothing of a project inside it.
		covered = covered || root.Scope == f.Scope && (root.Scope != ScopeProject || root.Path == f.Root || root.Path == f.Path || f.As != "")
	}
	return covered
}

// changeOf compares a version with the one before it. extends says that its content starts with the last stored content.
func changeOf(earlier, f *File, extends bool) Change {
	if earlier == nil || earlier.Change == Vanished {
		return New
	}
	stored := earlier.LastStored()
	switch {
	case f.Type != earlier.Type || f.LinkTarget != earlier.LinkTarget:
		return Rewritten
	case f.Content == Stored && stored != nil && f.Digest != stored.Digest && extends:
		return Appended
	case f.Content == Stored && stored != nil && f.Digest != stored.Digest:
		return Rewritten
	case !sameMetadata(earlier, f) || f.Content != earlier.Content || f.Error != earlier.Error || f.Unstable != earlier.Unstable:
		return MetadataOnly
	}
	return Unchanged
}

// sameMetadata compares everything that is known of a file without reading it.
func sameMetadata(a, b *File) bool {
	return a.Type == b.Type && a.Size == b.Size && a.Inode == b.Inode && a.Modified.Equal(b.Modified.Time) && a.Changed.Equal(b.Changed.Time) &&
		a.Mode == b.Mode && a.Owner == b.Owner && a.Links == b.Links && a.LinkTarget == b.LinkTarget && a.LeadsTo == b.LeadsTo
}
