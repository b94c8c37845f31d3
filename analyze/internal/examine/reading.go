package examine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A reading is what a parser made of some files, or of one part of a database.
type reading struct {
	Tally    transcript.Tally
	Sessions []*Session
	// Parts are the sessions of a database. Each has a reading of its own.
	Parts []partDigest
	// Lookups are what the reading learnt from outside its files. It holds while their answers do.
	Lookups []lookup
	// Opened names those of its files that the parser read.
	Opened []string
	// Digests are those that its citations give for the unit's files, by their names.
	Digests []fileDigest

	asked map[lookup]bool
}

type fileDigest struct{ Name, Digest string }

// A worker does one task after another, and reuses its memory.
type worker struct {
	*Examiner
	ctx      context.Context
	settings string
	reader   transcript.Reader
	records  timeline.Writer

	// These belong to the task in hand.
	task    task
	current *reading // that the parser is filling
	parts   map[partDigest]*reading
	failure error // of this machine, and not of the evidence
}

func (w *worker) do(t task) (*Result, error) {
	w.task = t
	w.parts = map[partDigest]*reading{}
	w.failure = nil
	whole := w.recall()
	if whole == nil {
		whole = w.parse()
	}
	if err := cmp.Or(w.failure, t.turn.awaitPrevious(w.ctx)); err != nil {
		return nil, err
	}
	result := &Result{Unit: t.unit, Earlier: t.earlier}
	result.add(whole)
	for _, digest := range whole.Parts {
		if t.turn.claim(digest) {
			result.add(w.parts[digest])
		}
	}
	close(t.turn.done)
	if t.earlier != nil && !t.unit.Replaced {
		result.Rewrite = w.rewrite()
	}
	return result, w.failure
}

func (r *Result) add(more *reading) {
	r.Sessions = append(r.Sessions, more.Sessions...)
	r.Tally.Files += more.Tally.Files
	r.Tally.SubagentFiles += more.Tally.SubagentFiles
	r.Tally.UnparsedLines += more.Tally.UnparsedLines
	r.Tally.Gaps = append(r.Tally.Gaps, more.Tally.Gaps...)
	r.Tally.Backups = append(r.Tally.Backups, more.Tally.Backups...)
	for drift, count := range more.Tally.Drift {
		if r.Tally.Drift == nil {
			r.Tally.Drift = map[transcript.Drift]int{}
		}
		r.Tally.Drift[drift] += count
	}
}

// parse reads the task's files, and stores what they gave.
func (w *worker) parse() (whole *reading) {
	// One crafted transcript must not be able to keep all the others from being read.
	defer func() {
		if cause := recover(); cause != nil {
			whole = w.afterPanic(cause)
		}
	}()
	r := &w.reader
	r.Agent = w.task.unit.Agent
	r.Files = trackedFiles{w}
	r.Key = w.Index.Secret()
	r.Ask = w.ask
	r.Emit = w.emit
	r.ReadPart = w.readPart
	whole = w.collect(func() { w.task.unit.Read(r, w.task.files()) })
	for _, f := range w.task.files() {
		if w.Files.Opened(f) {
			whole.Opened = append(whole.Opened, f.Name)
		}
	}
	w.store(w.wholeKey(), whole)
	return whole
}

// collect returns what the parser emits, tallies and looks up during read.
func (w *worker) collect(read func()) *reading {
	outer, outerTally := w.current, w.reader.Tally
	inner := new(reading)
	w.current, w.reader.Tally = inner, transcript.Tally{}
	read()
	inner.Tally = w.reader.Tally
	w.current, w.reader.Tally = outer, outerTally
	return inner
}

func (w *worker) readPart(digest partDigest, read func()) {
	w.current.Parts = append(w.current.Parts, digest)
	w.fail(w.task.turn.awaitFirst(w.ctx))
	if w.failure != nil || !w.task.turn.claim(digest) {
		return
	}
	w.parts[digest] = w.recallPart(digest)
	if w.parts[digest] != nil {
		return
	}
	part := w.collect(read)
	for _, s := range part.Sessions {
		s.Part = digest
	}
	for _, f := range w.task.unit.Files {
		part.Digests = append(part.Digests, fileDigest{f.Name, f.Digest})
	}
	w.parts[digest] = part
	w.store(w.partKey(digest), part)
}

func (w *worker) emit(s *model.Session) {
	s.Earlier = w.task.earlier != nil
	if w.failure == nil {
		w.current.Sessions = append(w.current.Sessions, w.examine(s))
	}
}

func (w *worker) fail(err error) { w.failure = cmp.Or(w.failure, err) }

func (w *worker) afterPanic(cause any) *reading {
	w.reader = transcript.Reader{}
	w.records = timeline.Writer{Index: w.records.Index}
	w.current = nil
	// Older versions may have passed over the parts that were read before the fault.
	lost := new(reading)
	for digest, part := range w.parts {
		if part != nil {
			lost.Parts = append(lost.Parts, digest)
		}
	}
	slices.SortFunc(lost.Parts, func(x, y partDigest) int { return slices.Compare(x[:], y[:]) })
	for _, f := range w.task.files() {
		lost.Tally.Gaps = append(lost.Tally.Gaps, model.Gap{
			Kind: model.GapMalformed, Agent: w.task.unit.Agent, Cite: f.Cite(),
			Reason: fmt.Sprintf("its session was not analyzed, through a fault in Locard: %.200v", cause),
		})
	}
	return lost
}
