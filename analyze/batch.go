package analyze

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A batch is the rows of one unit, with offsets into its own bytes.
type batch struct {
	rows []row
	// The bytes lie in chunks that are reused, since growing a buffer costs more than filling it.
	chunks []*chunk
	size   int64
	packed []byte // the newest record
}

const chunkSize = 32 << 10

type chunk [chunkSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

func (b *batch) add(r row, record *Record) {
	b.packed = record.pack(append(b.packed[:0], make([]byte, frameSize)...))
	r.offset, r.size = b.size, uint32(len(b.packed))
	binary.LittleEndian.PutUint32(b.packed, r.size)
	binary.LittleEndian.PutUint64(b.packed[4:], r.key)
	if record.Time.IsZero() {
		r.traits |= traitUntimed
	}
	b.rows = append(b.rows, r)
	for rest := b.packed; len(rest) > 0; {
		if b.size%chunkSize == 0 {
			b.chunks = append(b.chunks, chunks.Get().(*chunk))
		}
		copied := copy(b.chunks[len(b.chunks)-1][b.size%chunkSize:], rest)
		rest, b.size = rest[copied:], b.size+int64(copied)
	}
}

// drain writes the batch's bytes, and gives up its chunks.
func (b *batch) drain(w io.Writer) error {
	for i, c := range b.chunks {
		if _, err := w.Write(c[:min(chunkSize, b.size-int64(i)*chunkSize)]); err != nil {
			return err
		}
		chunks.Put(c)
	}
	return nil
}

// batches are reused for the sake of their slices.
var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) release() {
	clear(b.chunks)
	*b = batch{rows: b.rows[:0], chunks: b.chunks[:0], packed: b.packed}
	batches.Put(b)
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
			record = shaper.record(s, e)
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
