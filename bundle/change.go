package bundle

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
		inOtherProject := root.Scope == ScopeProject && root.Path != f.Root && root.Path != f.Path && f.As == ""
		if root.Scope == f.Scope && !inOtherProject {
			covered = true
		}
	}
	return covered
}

// changeOf compares a version with the one before it, and with the last one whose content was stored.
// extends says that f starts with that content. The writer labels by it, and the reader checks by it.
func changeOf(earlier, stored, f *File, extends bool) Change {
	if earlier == nil || earlier.Change == Vanished {
		return New
	}
	differs := f.Content == Stored && stored != nil && f.Digest != stored.Digest
	switch {
	case f.Type != earlier.Type || f.LinkTarget != earlier.LinkTarget:
		return Rewritten
	case differs && extends:
		return Appended
	case differs:
		return Rewritten
	case !sameMetadata(earlier, f):
		return MetadataOnly
	case f.Content != earlier.Content || f.Error != earlier.Error || f.Unstable != earlier.Unstable:
		return MetadataOnly
	}
	return Unchanged
}

// sameMetadata compares everything that is known of a file without reading it.
func sameMetadata(a, b *File) bool {
	return a.Type == b.Type && a.Size == b.Size && a.Inode == b.Inode && a.Links == b.Links &&
		a.Modified.Equal(b.Modified.Time) && a.Changed.Equal(b.Changed.Time) &&
		a.Mode == b.Mode && a.Owner == b.Owner && a.LinkTarget == b.LinkTarget && a.LeadsTo == b.LeadsTo
}
