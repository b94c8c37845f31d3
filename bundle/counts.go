package bundle

import (
	"fmt"
	"strings"
)

// Counts sums up an acquisition. Files is how many it saw; of those it read
// some, and assumed from their metadata that others had not changed.
type Counts struct {
	Files       int   `json:"files"`
	Read        int   `json:"read"`
	Assumed     int   `json:"assumed"`
	New         int   `json:"new"`
	Appended    int   `json:"appended"`
	Rewritten   int   `json:"rewritten"`
	Metadata    int   `json:"metadata"`
	Vanished    int   `json:"vanished"`
	Withheld    int   `json:"withheld"`
	Unreadable  int   `json:"unreadable"`
	Unstable    int   `json:"unstable"`
	BytesRead   int64 `json:"bytes_read"`
	BytesStored int64 `json:"bytes_stored"`
}

// addRecord counts a file that an acquisition read or recorded.
func (c *Counts) addRecord(f *File) {
	c.countChange(f.Change)
	c.countState(f, 1)
}

func (c *Counts) countChange(change Change) {
	switch change {
	case New:
		c.New++
	case Appended:
		c.Appended++
	case Rewritten:
		c.Rewritten++
	case MetadataOnly:
		c.Metadata++
	case Vanished:
		c.Vanished++
	}
}

// countState counts a file that is present, or with a step of -1 takes it out again.
func (c *Counts) countState(f *File, step int) {
	if f.Change == Vanished {
		return
	}
	c.Files += step
	switch f.Content {
	case Stored:
		c.Read += step
		c.BytesRead += int64(step) * f.Size
	case Withheld:
		c.Withheld += step
	case Unreadable:
		c.Unreadable += step
	}
	if f.Unstable {
		c.Unstable += step
	}
}

// countFaults compares a receipt's counts with the inventory. An inventory leaves out the files that did
// not change, so some counts have a range: from what it records to all that the volume holds.
func countFaults(event *Event, recorded, held Counts) []*Fault {
	stated := event.Receipt.Counts
	var wrong []string
	compare := func(name string, count, least, most int64) {
		switch {
		case least <= count && count <= most:
		case least == most:
			wrong = append(wrong, fmt.Sprintf("%s is %d, and the inventory shows %d", name, count, least))
		default:
			wrong = append(wrong, fmt.Sprintf("%s is %d, and the inventories allow %d to %d", name, count, least, most))
		}
	}
	within := func(name string, count, least, most int) { compare(name, int64(count), int64(least), int64(most)) }

	within("new", stated.New, recorded.New, recorded.New)
	within("appended", stated.Appended, recorded.Appended, recorded.Appended)
	within("rewritten", stated.Rewritten, recorded.Rewritten, recorded.Rewritten)
	within("metadata", stated.Metadata, recorded.Metadata, recorded.Metadata)
	within("vanished", stated.Vanished, recorded.Vanished, recorded.Vanished)
	within("withheld", stated.Withheld, recorded.Withheld, held.Withheld)
	within("unreadable", stated.Unreadable, recorded.Unreadable, held.Unreadable)
	within("unstable", stated.Unstable, recorded.Unstable, held.Unstable)
	within("read", stated.Read, recorded.Read, held.Read)
	compare("bytes_read", stated.BytesRead, recorded.BytesRead, held.BytesRead)
	compare("bytes_stored", stated.BytesStored, event.acquired.packedBytes, event.acquired.packedBytes)
	if wrong == nil { // the last two are judged by those above
		within("assumed", stated.Assumed, 0, held.Read-stated.Read)
	}
	if wrong == nil {
		regular := stated.regularFiles()
		within("files", stated.Files, regular+recorded.Files-recorded.regularFiles(), regular+held.Files-held.regularFiles())
	}
	if wrong == nil {
		return nil
	}
	return []*Fault{{Event: event.Sequence, Reason: "its receipt has a false count: " + strings.Join(wrong, "; ")}}
}

// regularFiles is Files without the links and special files.
func (c Counts) regularFiles() int { return c.Read + c.Assumed + c.Withheld + c.Unreadable }

// Found returns what an acquisition's inventory and content show, whatever its receipt says. The five
// changes are those of this event. Files, Withheld, Unreadable and Unstable count the files that its
// volume then held and that had not vanished. Found returns nil for an event that is no acquisition,
// and if the inventory is encrypted or damaged.
func (c *Case) Found(event *Event) *Counts {
	c.readInventories()
	if event.acquired == nil {
		return nil
	}
	return new(event.acquired.found)
}
