// Package parallel spreads work over the cores, and keeps the order of its results.
package parallel

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// lookAhead is how many items, for each core, may be finished while an earlier one is not.
const lookAhead = 32

// InOrder works on every item, on all cores, and gives the results to take in the
// items' order. That order is what makes a run repeatable. newWorker is called once
// for each core, so that a worker can reuse its memory. Its context ends when any work fails.
func InOrder[Item, Result any](
	ctx context.Context, items []Item, newWorker func(context.Context) func(Item) (Result, error), take func(Result) error,
) error {
	type job struct {
		item Item
		done chan Result
	}
	cores := runtime.GOMAXPROCS(0)
	toWork := make(chan job, lookAhead*cores)
	toTake := make(chan job, lookAhead*cores)
	group, ctx := errgroup.WithContext(ctx)

	group.Go(func() error {
		defer close(toWork)
		defer close(toTake)
		for _, item := range items {
			next := job{item, make(chan Result, 1)}
			for _, queue := range []chan job{toTake, toWork} {
				select {
				case queue <- next:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		return nil
	})
	for range cores {
		group.Go(func() (err error) {
			defer panicAsError(&err)
			work := newWorker(ctx)
			for next := range toWork {
				if ctx.Err() != nil {
					return ctx.Err()
				}
				result, err := work(next.item)
				if err != nil {
					return err
				}
				next.done <- result
			}
			return nil
		})
	}
	group.Go(func() (err error) {
		defer panicAsError(&err)
		for next := range toTake {
			select {
			case result := <-next.done:
				if err := take(result); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}

// panicAsError is deferred by each goroutine. No caller could recover from a panic
// there, and one case would end the analysis of a whole fleet.
func panicAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a fault in Locard stopped the analysis: %v", cause)
	}
}
