package hostfs

import "iter"

// A run that finds nothing changed spends its time in system calls, which a
// second goroutine can make ahead of the first. These bound the open folders.
const (
	entriesAhead    = 16
	foldersPerEntry = 16
)

// Examine yields the folder's entries in order, each with its Info or the reason
// why it has none. A failure of the listing itself is List's to report.
func (f *Folder) Examine() iter.Seq2[Entry, error] {
	entries, _ := f.List()
	if len(entries) < entriesAhead || f.isExamined {
		return func(yield func(Entry, error) bool) {
			for _, entry := range entries {
				err := entry.statErr
				if !f.isExamined {
					entry, err = entry.Stat()
				}
				if !yield(entry, err) {
					return
				}
			}
		}
	}
	return func(yield func(Entry, error) bool) {
		ready, stop := make(chan Entry, entriesAhead), make(chan struct{})
		go examineAhead(entries, ready, stop)
		wanted := true
		for entry := range ready {
			if wanted && !yield(entry, entry.statErr) {
				wanted = false
				close(stop)
			}
			if entry.entered != nil {
				entry.entered.Close()
			}
		}
	}
}

func examineAhead(entries []Entry, ready chan<- Entry, stop <-chan struct{}) {
	defer close(ready)
	for _, entry := range entries {
		select {
		case <-stop:
			return
		default:
			budget := foldersPerEntry
			ready <- entry.examined(&budget)
		}
	}
}

// examined returns the entry with its Info and, within a budget, with the folders below it opened and examined.
func (e Entry) examined(budget *int) Entry {
	e, err := e.Stat()
	if e.statErr = err; err != nil || !e.Info.IsDir() || *budget == 0 {
		return e
	}
	*budget--
	folder, err := e.Enter()
	if err != nil {
		return e // the caller's own Enter reports it
	}
	e.entered = folder
	if below, _ := folder.List(); len(below) <= 1024 {
		for i := range below {
			below[i] = below[i].examined(budget)
		}
		folder.isExamined = true
	}
	return e
}
