package analyze

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A stretch is where the records of one transcript lie in the timeline's file.
type stretch struct {
	from, size int64
	earlier    bool
}

// Records yields those of one of r.Sessions as they were recorded: each after its
// parent, and a subagent's after the call that started it. Records that were cut
// from a transcript come last. A Record lasts until the next is yielded.
func (r *Result) Records(s *Session) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		if r.timeline.file == nil {
			return
		}
		stretches := slices.Clone(s.stretches)
		slices.SortStableFunc(stretches, func(x, y stretch) int { return one(x.earlier) - one(y.earlier) })
		in := stretchReaders.Get().(*bufio.Reader)
		defer stretchReaders.Put(in)
		var record Record
		seen, tree := map[uint64]bool{}, subagentTree{levels: map[string]int{"": 0}}
		for _, part := range stretches {
			in.Reset(io.NewSectionReader(r.timeline.file, part.from, part.size))
			tree.caller = nil
			for {
				key, err := readRecord(in, &record)
				if errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					yield(nil, err)
					return
				}
				if record.Nesting = tree.level(&record); !seen[key] && !yield(&record, nil) {
					return
				}
				seen[key] = true
			}
		}
	}
}

// stretchReaders can hold the largest record.
var stretchReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 256<<10) }}

func readRecord(in *bufio.Reader, record *Record) (key uint64, err error) {
	frame, err := in.Peek(frameSize)
	if err != nil {
		return 0, err
	}
	size, key := int(binary.LittleEndian.Uint32(frame)), binary.LittleEndian.Uint64(frame[4:])
	packed, err := in.Peek(size)
	if err != nil {
		return 0, err
	}
	record.unpack(string(packed[frameSize:]))
	_, err = in.Discard(size)
	return key, err
}

// A subagentTree tells how deep each subagent is, from the call that its first record follows.
type subagentTree struct {
	levels map[string]int
	caller *int // the level of the record before, if that is a call
}

func (t *subagentTree) level(r *Record) int {
	level, known := t.levels[r.AgentID]
	if !known {
		if level = 1; t.caller != nil && r.Depth > 0 {
			level += *t.caller
		}
		t.levels[r.AgentID] = level
	}
	if t.caller = nil; r.Kind == string(model.KindCall) {
		t.caller = &level
	}
	return level
}
