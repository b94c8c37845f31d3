package analyze

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"runtime/debug"
	"slices"
	"time"
	"unsafe"

	"github.com/locard-dfir/locard/analyze/internal/spool"
)

// A timeline keeps records in a temporary file, and only what sorts them in memory.
type timeline struct {
	file  *spool.File // nil when only the rows are wanted
	out   *bufio.Writer
	size  int64
	added spool.List[row]
	rows  []row // once finished
}

// A row stands for one record.
type row struct {
	time   int64  // in microseconds; that of the record before, if it has none
	key    uint64 // the same for repeats
	offset int64  // in the file, and so the order in which rows came
	size   uint32
	flaws  uint8 // of repeats, the one with the fewest is kept
	traits uint8
}

// The flaws of a row, the worst last.
const (
	flawCopy = 1 << iota
	flawNoResult
	flawEarlier
)

// The traits of a row.
const (
	traitCall = 1 << iota
	traitPrompt
	traitUntimed
)

func (t *timeline) open(keepRecords bool) (err error) {
	if !keepRecords {
		return nil
	}
	if t.file, err = spool.Create(); err != nil {
		return err
	}
	t.out = bufio.NewWriterSize(t.file, 256<<10)
	return nil
}

// add takes the rows of b, which must not be used again.
func (t *timeline) add(b *batch) error {
	defer b.release()
	for i := range b.rows {
		b.rows[i].offset += t.size
	}
	if err := t.added.Add(b.rows...); err != nil {
		return err
	}
	if t.size += b.size; t.file == nil {
		return b.drain(io.Discard)
	}
	return b.drain(t.out)
}

const manyRows = 1 << 19

// finish drops repeats, and sorts the rest by time.
func (t *timeline) finish() error {
	if t.added.Len() > manyRows {
		debug.FreeOSMemory() // the rows would fit no hole that garbage leaves, and so come on top of it
	}
	t.rows = make([]row, 0, t.added.Len())
	if err := t.added.Drain(func(some []row) { t.rows = append(t.rows, some...) }); err != nil {
		return err
	}
	byTime := func(x, y row) int {
		if x.time != y.time {
			return cmp.Compare(x.time, y.time)
		}
		return cmp.Compare(x.offset, y.offset)
	}
	slices.SortFunc(t.rows, func(x, y row) int {
		if x.key != y.key {
			return cmp.Compare(x.key, y.key)
		}
		return cmp.Or(cmp.Compare(x.flaws, y.flaws), byTime(x, y))
	})
	t.rows = slices.CompactFunc(t.rows, func(x, y row) bool { return x.key == y.key })
	slices.SortFunc(t.rows, byTime)
	if t.file == nil {
		return nil
	}
	return t.out.Flush()
}

func (t *timeline) close() error { return errors.Join(t.added.Close(), t.file.Close()) }

// windowSize is how many bytes of records are read at once.
const windowSize = 2 << 20

func (t *timeline) records(yield func(*Record, error) bool) {
	if t.file == nil {
		return
	}
	var record Record
	for rest := t.rows; len(rest) > 0; {
		count, size := 0, 0
		for ; count < len(rest) && size < windowSize; count++ {
			size += int(rest[count].size)
		}
		packed, err := t.read(rest[:count], size)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, one := range packed {
			if record.unpack(one[frameSize:]); !yield(&record, nil) {
				return
			}
		}
		rest = rest[count:]
	}
}

// read returns the packed record of each row. Sessions that ran side by side are
// interleaved in time, so it reads in the file's order, and neighbours together.
func (t *timeline) read(rows []row, size int) ([]string, error) {
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(x, y int) int { return cmp.Compare(rows[x].offset, rows[y].offset) })
	packed, room := make([]string, len(rows)), make([]byte, size)
	for len(order) > 0 {
		from, run := rows[order[0]].offset, 0
		for ; len(order) > 0 && rows[order[0]].offset == from+int64(run); order = order[1:] {
			// Nothing writes to these bytes once they are read.
			packed[order[0]] = unsafe.String(&room[run], rows[order[0]].size)
			run += len(packed[order[0]])
		}
		if _, err := t.file.ReadAt(room[:run], from); err != nil {
			return nil, err
		}
		room = room[run:]
	}
	return packed, nil
}

// activity counts prompts and calls by the hour, and returns how many records have no time.
func (t *timeline) activity() (hours []Activity, untimed int) {
	for _, r := range t.rows {
		if r.traits&traitUntimed != 0 {
			untimed++
		}
		if r.traits&(traitCall|traitPrompt) == 0 || r.time <= 0 {
			continue
		}
		if hour := time.UnixMicro(r.time).UTC().Truncate(time.Hour); len(hours) == 0 || !hours[len(hours)-1].Hour.Equal(hour) {
			hours = append(hours, Activity{Hour: hour})
		}
		if r.traits&traitCall != 0 {
			hours[len(hours)-1].ToolCalls++
		} else {
			hours[len(hours)-1].Prompts++
		}
	}
	return hours, untimed
}
