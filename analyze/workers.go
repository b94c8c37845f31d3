package analyze

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// lookAhead is how many units, for each core, may be finished while an earlier one is not.
const lookAhead = 32

// inOrder runs work on every unit, on all cores, and gives the results to merge
// in the units' order. That order is what makes a run repeatable.
func inOrder[T any](ctx context.Context, a *analysis, work func(*transcript.Reader, transcript.Unit) T, merge func(T) error) error {
	type job struct {
		unit transcript.Unit
		done chan T
	}
	cores := runtime.GOMAXPROCS(0)
	jobs, queue := make(chan job, lookAhead*cores), make(chan job, lookAhead*cores)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(jobs)
		defer close(queue)
		for _, unit := range a.units {
			j := job{unit, make(chan T, 1)}
			select {
			case queue <- j:
			case <-ctx.Done():
				return ctx.Err()
			}
			select {
			case jobs <- j:
			case <-ctx.Done(): // no worker may be left
				return ctx.Err()
			}
		}
		return nil
	})
	for range cores {
		group.Go(func() (err error) {
			defer asError(&err)
			reader := transcript.Reader{Files: a.files}
			for j := range jobs {
				if ctx.Err() == nil {
					j.done <- work(&reader, j.unit)
				}
			}
			return nil
		})
	}
	group.Go(func() (err error) {
		defer asError(&err)
		for j := range queue {
			select {
			case result := <-j.done:
				if err := merge(result); err != nil {
					return err
				}
				a.progress(j.unit)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}

// asError turns a panic into an error. On a worker no caller could recover it, and
// one case would end the analysis of a whole fleet.
func asError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a fault in Locard stopped the analysis: %v", cause)
	}
}

func (a *analysis) progress(done transcript.Unit) {
	for _, f := range done.Files {
		if a.Progress != nil {
			a.Progress(f.Size)
		}
	}
}

// readUnit reads a unit as it is now, and then each version of a file that was
// later rewritten. The counts are of the newest versions, and the gaps of all.
func readUnit(r *transcript.Reader, unit transcript.Unit, emit func(*model.Session)) transcript.Tally {
	r.Agent, r.Tally, r.Emit = unit.Agent, transcript.Tally{}, emit
	r.Ask = unit.Answer
	unit.Read(r, unit.Files)
	newest := r.Tally
	r.Emit = func(s *model.Session) {
		s.Earlier = true
		emit(s)
	}
	for _, f := range unit.Files {
		for earlier := f.Earlier; earlier != nil; earlier = earlier.Earlier {
			r.Drift = nil
			unit.Read(r, []*model.File{earlier})
		}
	}
	newest.Gaps, newest.Backups = r.Gaps, r.Backups
	return newest
}
