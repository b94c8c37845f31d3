package hostfs

import (
	"iter"
	"runtime"
)

// A run that finds nothing changed spends its time in system calls, which other
// goroutines can make ahead of the first. These bound the open folders.
const (
	entriesAhead    = 16
	foldersPerEntry = 16
	maxLanes        = 4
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
		// Each goroutine takes every so many entries, so that reading them in turn gives the order.
		lanes := make([]chan Entry, min(runtime.GOMAXPROCS(0), maxLanes))
		stop := make(chan struct{})
		for i := range lanes {
			lanes[i] = make(chan Entry, entriesAhead/len(lanes))
			go examineAhead(entries[i:], len(lanes), lanes[i], stop)
		}
		wanted := true
		for i := range entries {
			entry := <-lanes[i%len(lanes)]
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

func examineAhead(entries []Entry, step int, ready chan<- Entry, stop <-chan struct{}) {
	defer close(ready)
	for i := 0; i < len(entries); i += step {
		select {
		case <-stop:
			return
		default:
			budget := foldersPerEntry
			ready <- entries[i].examined(&budget)
		}
	}
}

// examined returns the entry with its Info and, within a budget, with the folders below it opened and examined.
func (e Entry) examined(budget *int) Entry {
	e, err := e.Stat()
	e.statErr = err
	if err != nil || !e.Info.IsDir() || *budget == 0 {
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
