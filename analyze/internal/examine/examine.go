// Package examine reads each session once, and does all that needs its events: it
// runs the detectors, writes the timeline's records, and notes what is counted.
//
// What comes out is plain data. It is filed in the index under the digests that it
// came from, so a later run reads only the sessions that have changed.
package examine

import (
	"context"
	"fmt"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/history"
	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/parallel"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// An Examiner is all that a session's result depends on, apart from the session.
type Examiner struct {
	Files   *evidence.Set
	Host    *model.Host
	Prompts *history.Prompts
	Engine  *detect.Engine
	Redact  bool

	Index *index.Index
	// StoreResults files each result for a later pass or run.
	StoreResults bool
	// NeedRecords says that this run will read the timeline's records. They are
	// written in any case when the index outlasts the run.
	NeedRecords bool
}

// A Result is what one reading gave: that of a unit as it is now, or of one earlier version of one of its files.
type Result struct {
	Unit transcript.Unit
	// Earlier is the version that was read, or nil for the unit as it is now.
	Earlier  *model.File
	Tally    transcript.Tally
	Sessions []*Session
	// Rewrite says what the next version lost of Earlier. It is nil if it lost nothing.
	Rewrite *model.TranscriptChange
}

// A task is one reading to be done.
type task struct {
	unit transcript.Unit
	// earlier is the version to read, and later the one that replaced it. Both are nil for the unit as it is now.
	earlier, later *model.File
	turn           *turn
}

func (t task) files() []*model.File {
	if t.earlier != nil {
		return []*model.File{t.earlier}
	}
	return t.unit.Files
}

// Each examines the units on all cores, and calls take with the results in the units' order.
func (e *Examiner) Each(ctx context.Context, units []transcript.Unit, take func(*Result)) error {
	settings := fmt.Sprint(e.Engine.SessionKey(), agents.DecisionsKey(e.Host), e.Redact, e.WritesRecords())
	newWorker := func(ctx context.Context) func(task) (*Result, error) {
		w := &worker{Examiner: e, ctx: ctx, settings: settings}
		if e.WritesRecords() {
			w.records.Index = e.Index
		}
		return w.do
	}
	return parallel.InOrder(ctx, tasksOf(units), newWorker, func(result *Result) error {
		take(result)
		return nil
	})
}

// WritesRecords reports whether the timeline's records go into the index.
func (e *Examiner) WritesRecords() bool { return e.NeedRecords || e.Index.Lasts() }

func tasksOf(units []transcript.Unit) []task {
	tasks := make([]task, 0, len(units))
	for _, unit := range units {
		current := firstTurn()
		tasks = append(tasks, task{unit: unit, turn: current})
		for _, f := range unit.Files {
			for later := f; later.Earlier != nil; later = later.Earlier {
				current = current.next()
				tasks = append(tasks, task{unit, later.Earlier, later, current})
			}
		}
	}
	return tasks
}
