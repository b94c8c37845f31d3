// Package timeline turns events into records, keeps them in the index, and gives
// them back by time or by session. Memory holds only what sorts them.
package timeline

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/output"
)

// A Timeline is added to, sorted, and then read.
type Timeline struct {
	// Period keeps only the records that fall in it.
	Period output.Period

	rows  []row
	pages []numberedPage
	added uint32
}

// A row stands for one record.
type row struct {
	time   int64
	key    uint64
	number uint32 // in the order in which records were added
	flags  Flags
}

type numberedPage struct {
	Page
	first uint32 // the number of its first record
}

// Add takes in the records of a section.
func (t *Timeline) Add(section Section) {
	first := t.added
	for _, page := range section.Pages {
		t.pages = append(t.pages, numberedPage{page, first})
		first += uint32(page.Records)
	}
	for _, entry := range section.Entries {
		if inPeriod(t.Period, entry.Time) {
			t.rows = append(t.rows, row{entry.Time, entry.Key, t.added, entry.Flags})
		}
		t.added++
	}
}

func inPeriod(period output.Period, microseconds int64) bool {
	if period == (output.Period{}) {
		return true
	}
	at := time.UnixMicro(microseconds)
	return period.Meets(at, at)
}

// Sort drops repeats, and puts the rest in the order of time.
func (t *Timeline) Sort() {
	slices.SortFunc(t.rows, func(x, y row) int {
		if x.key != y.key {
			return cmp.Compare(x.key, y.key)
		}
		return cmp.Or(cmp.Compare(x.flags&drawbacks, y.flags&drawbacks), byTime(x, y))
	})
	t.rows = slices.CompactFunc(t.rows, func(x, y row) bool { return x.key == y.key })
	slices.SortFunc(t.rows, byTime)
}

func byTime(x, y row) int {
	if x.time != y.time {
		return cmp.Compare(x.time, y.time)
	}
	return cmp.Compare(x.number, y.number)
}

// Counts say how much a timeline holds.
type Counts struct {
	Records, Untimed int
	Hours            []output.Activity
}

// Count counts the records, and the prompts and calls of each hour.
func (t *Timeline) Count() Counts {
	counts := Counts{Records: len(t.rows)}
	const hour = int64(time.Hour / time.Microsecond)
	var current *output.Activity
	for _, r := range t.rows {
		if r.flags&untimed != 0 {
			counts.Untimed++
		}
		if r.flags&(isCall|isPrompt) == 0 || r.time <= 0 {
			continue
		}
		if start := r.time - r.time%hour; current == nil || current.Hour.UnixMicro() != start {
			counts.Hours = append(counts.Hours, output.Activity{Hour: time.UnixMicro(start).UTC()})
			current = &counts.Hours[len(counts.Hours)-1]
		}
		if r.flags&isCall != 0 {
			current.ToolCalls++
		} else {
			current.Prompts++
		}
	}
	return counts
}

// maxOpenPages bounds the memory for sessions that ran side by side. Past it, pages are read more than once.
const maxOpenPages = 1024

// Each calls yield with each record by time, until it returns false. A record lasts until the next.
func (t *Timeline) Each(store *index.Index, yield func(*output.Record) bool) error {
	unread := make([]int, len(t.pages))
	for _, r := range t.rows {
		unread[t.pageOf(r)]++
	}
	type openedPage struct {
		text string
		pageReader
	}
	open := map[int]*openedPage{}
	for _, r := range t.rows {
		n := t.pageOf(r)
		page := open[n]
		if page == nil {
			if len(open) >= maxOpenPages {
				clear(open)
			}
			reader, err := openPage(store, t.pages[n].Page)
			if err != nil {
				return err
			}
			page = &openedPage{reader.rest, *reader}
			open[n] = page
		}
		place := int(r.number - t.pages[n].first)
		if page.read > place { // a session's times need not rise
			page.pageReader = pageReader{rest: page.text}
		}
		for page.read <= place && page.next() {
		}
		if !yield(&page.current.Record) {
			return nil
		}
		unread[n]--
		if unread[n] == 0 {
			delete(open, n)
		}
	}
	return nil
}

func (t *Timeline) pageOf(r row) int {
	return sort.Search(len(t.pages), func(n int) bool { return t.pages[n].first > r.number }) - 1
}
