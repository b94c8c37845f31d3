package bundle

// Difference is what became of a file between two events.
type Difference struct {
	// Before is nil for a file that the earlier event did not know.
	Before, After *File
	// Change sums up the versions between: one rewrite among them makes it Rewritten.
	Change Change
}

// Since returns how the view differs from the case as of an earlier event. Event 0 is the empty case.
func (v *View) Since(event int) []Difference {
	weight := map[Change]int{MetadataOnly: 1, Appended: 2, Rewritten: 3, New: 3}
	var differences []Difference
	for _, f := range v.Files {
		d := Difference{Before: f, After: f, Change: Unchanged}
		for ; d.Before != nil && d.Before.Event > event; d.Before = d.Before.Earlier {
			if weight[d.Before.Change] > weight[d.Change] {
				d.Change = d.Before.Change
			}
		}
		switch {
		case d.Before == f || d.Change == Unchanged && f.Change != Vanished:
			continue
		case f.Change == Vanished:
			d.Change = Vanished
		case d.Before == nil || d.Before.Change == Vanished:
			d.Change = New
		case d.Change == New: // it went and came back
			d.Change = Rewritten
		}
		differences = append(differences, d)
	}
	return differences
}
