package examine

import (
	"bytes"
	"hash/maphash"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// citedLostLines is how many of the lines that a rewrite lost are cited. All are counted.
const citedLostLines = 20

// A loss is the lines of one version that the next one lacks.
type loss struct {
	Count int
	First []lineStart
}

type lineStart struct {
	Line   int
	Offset int64
}

// rewrite returns what became of the task's earlier version, or nil if no line of it was lost.
func (w *worker) rewrite() *model.TranscriptChange {
	before, after := w.task.earlier, w.task.later
	key := w.Index.Key("loss", signature(before), signature(after))
	var lost loss
	if !w.StoreResults || !w.Index.Load(key, &lost) {
		var err error
		if lost, err = findLostLines(before, after); err != nil {
			return nil // a version that cannot be read is a gap already, and is no sign of a cut
		}
		if w.StoreResults {
			w.fail(w.Index.Save(key, lost))
		}
	}
	if lost.Count == 0 {
		return nil
	}
	change := &model.TranscriptChange{
		Kind: model.Rewritten, Agent: w.task.unit.Agent, Source: after.Source,
		Cite: before.Cite(), Before: before.Sight.Last, After: after.Sight.First, LostLines: lost.Count,
	}
	for _, start := range lost.First {
		change.Lost = append(change.Lost, before.CiteLine(start.Line, start.Offset))
	}
	return change
}

func findLostLines(before, after *model.File) (lost loss, err error) {
	var lines record.Splitter
	var parser record.Parser
	seed := maphash.MakeSeed()
	hash := func(line record.Line) uint64 { return maphash.Bytes(seed, bytes.TrimSpace(line.Text)) }
	kept := map[uint64]bool{}
	err = lines.Lines(after, func(line record.Line) bool {
		kept[hash(line)] = true
		return true
	})
	if err != nil {
		return loss{}, err
	}
	err = lines.Lines(before, func(line record.Line) bool {
		if kept[hash(line)] {
			return true
		}
		if _, err := parser.Parse(line.Text); err != nil {
			return true // a client may mend a torn line by itself
		}
		lost.Count++
		if lost.Count <= citedLostLines {
			lost.First = append(lost.First, lineStart{line.Cite.Line, line.Cite.Offset})
		}
		return true
	})
	return lost, err
}
