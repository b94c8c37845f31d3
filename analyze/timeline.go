package analyze

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A timeline keeps records in a temporary file, and only what sorts them in memory.
type timeline struct {
	file *os.File // nil when only the rows are wanted
	out  *bufio.Writer
	size int64
	rows []row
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

// A batch is the rows of one unit, with offsets into its own bytes.
type batch struct {
	rows  []row
	bytes []byte
}

// batches are reused, since growing one costs more than filling it.
var batches = sync.Pool{New: func() any { return new(batch) }}

// Each record follows its row's size and key, so that a stretch of the file can be read without the rows.
const frameSize = 4 + 8

func (b *batch) add(r row, record *Record) {
	start := len(b.bytes)
	b.bytes = record.pack(append(b.bytes, make([]byte, frameSize)...))
	r.offset, r.size = int64(start), uint32(len(b.bytes)-start)
	binary.LittleEndian.PutUint32(b.bytes[start:], r.size)
	binary.LittleEndian.PutUint64(b.bytes[start+4:], r.key)
	if record.Time.IsZero() {
		r.traits |= traitUntimed
	}
	b.rows = append(b.rows, r)
}

func (a *analysis) addRows(b *batch, s *model.Session) {
	shaper, home, now := shaper{redact: !a.NoRedact}, transcript.Hash(s.Source, s.Agent), s.Start
	for _, e := range s.Events {
		if now = cmp.Or(e.Time, now); !inTimeline(e) || !a.inWindow(now, now) {
			continue
		}
		r := row{time: now.UnixMicro(), key: home ^ e.Fingerprint}
		r.flaws = flag(e.Copy, flawCopy) | flag(e.Call != nil && e.Call.Result == nil, flawNoResult) | flag(s.Earlier, flawEarlier)
		r.traits = flag(e.Kind == model.KindCall, traitCall) | flag(e.Human(), traitPrompt)
		record := Record{Time: e.Time}
		if !a.NoTimeline {
			record, _ = shaper.record(s, e)
		}
		b.add(r, &record)
	}
}

func flag(set bool, bit uint8) uint8 {
	if set {
		return bit
	}
	return 0
}

// historyRows returns the prompts that only a prompt history has.
func (a *analysis) historyRows() *batch {
	b, shaper := new(batch), shaper{redact: !a.NoRedact}
	for _, p := range a.host.History {
		if chosen, named := a.totals.present[sessionKey{p.Source, p.Agent, p.SessionID}]; !p.InTranscript && (chosen || !named) {
			b.add(row{time: p.Time.UnixMicro(), key: transcript.Hash(fmt.Sprint(p.Cite), p.Text), traits: traitPrompt}, new(shaper.historyRecord(p)))
		}
	}
	return b
}

func (t *timeline) open(keepRecords bool) (err error) {
	if !keepRecords {
		return nil
	}
	if t.file, err = os.CreateTemp("", "locard-timeline-"); err != nil {
		return fmt.Errorf("the timeline needs a temporary file: %w", err)
	}
	// Where the system allows this, not even a kill leaves evidence behind. Elsewhere close does it.
	_ = os.Remove(t.file.Name())
	t.out = bufio.NewWriterSize(t.file, 1<<20)
	return nil
}

// add takes the rows of b, which must not be used again.
func (t *timeline) add(b *batch) error {
	defer func() {
		if b.rows, b.bytes = b.rows[:0], b.bytes[:0]; cap(b.bytes) <= 256<<10 {
			batches.Put(b)
		}
	}()
	for _, r := range b.rows {
		r.offset += t.size
		t.rows = append(t.rows, r)
	}
	if t.size += int64(len(b.bytes)); t.file == nil {
		return nil
	}
	_, err := t.out.Write(b.bytes)
	return err
}

// finish drops repeats, and sorts the rest by time.
func (t *timeline) finish() error {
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

func (t *timeline) close() error {
	if t.file == nil {
		return nil
	}
	err := t.file.Close()
	if removed := os.Remove(t.file.Name()); !errors.Is(removed, os.ErrNotExist) {
		err = errors.Join(err, removed)
	}
	return err
}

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

// parts lists a record's fields by type, for pack and unpack.
func (r *Record) parts() ([31]*string, [4]*int, [4]*bool) {
	return [...]*string{
			&r.Kind, &r.Actor, &r.Origin, &r.Agent, &r.SessionID, &r.Causality, &r.EventUUID, &r.ParentUUID, &r.AgentID, &r.AgentType,
			&r.MCPServer, &r.Plugin, &r.Skill, &r.Model, &r.Tool, &r.SubagentType, &r.CallID, &r.Input, &r.Outcome, &r.ExitCode,
			&r.Result, &r.ResultUUID, &r.Stderr, &r.PermissionMode, &r.Cwd, &r.GitBranch, &r.Version, &r.Source, &r.Row,
			&r.Digest, &r.Project,
		},
		[...]*int{&r.Depth, &r.Line, &r.ResultLine, &r.PastedItems},
		[...]*bool{&r.Sidechain, &r.Withdrawn, &r.FromHistory, &r.TranscriptPresent}
}

// pack appends the record. No text in one is longer than an excerpt, so two bytes hold its length.
func (r *Record) pack(out []byte) []byte {
	texts, numbers, flags := r.parts()
	out = binary.LittleEndian.AppendUint64(out, uint64(r.Time.UnixMicro()))
	for _, n := range numbers {
		out = binary.LittleEndian.AppendUint64(out, uint64(*n))
	}
	for _, set := range flags {
		out = append(out, flag(*set, 1))
	}
	for _, text := range texts {
		size := min(len(*text), math.MaxUint16)
		out = append(binary.LittleEndian.AppendUint16(out, uint16(size)), (*text)[:size]...)
	}
	return out
}

// unpack reads what pack wrote.
func (r *Record) unpack(in string) {
	texts, numbers, flags := r.parts()
	r.Time, in = time.UnixMicro(int64(binary.LittleEndian.Uint64([]byte(in[:8])))).UTC(), in[8:]
	for _, n := range numbers {
		*n, in = int(binary.LittleEndian.Uint64([]byte(in[:8]))), in[8:]
	}
	for _, set := range flags {
		*set, in = in[0] != 0, in[1:]
	}
	for _, text := range texts {
		end := 2 + int(binary.LittleEndian.Uint16([]byte(in[:2])))
		*text, in = in[2:end], in[end:]
	}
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
