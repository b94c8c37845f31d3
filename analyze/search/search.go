// Package search finds text, patterns and indicators in all the evidence of a
// case: every version of every file, whether or not a parser knows its format.
package search

import (
	"context"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A Hit is a line of a file, or a row of a database, that matches one term of a query.
// Its strings are evidence, and must be escaped for wherever they are shown.
type Hit struct {
	Cite  analyze.Citation `json:"citation"`
	Agent string           `json:"agent,omitempty"`
	Term  string           `json:"term"`
	Text  string           `json:"text"` // around the first match
	// Earlier marks what only an earlier version of the file has, and Gone a file that the host no longer has.
	Earlier bool `json:"earlier_version,omitempty"`
	Gone    bool `json:"gone,omitempty"`
}

// Options adjust a search. The zero value masks secrets, which are searched all the same.
type Options struct {
	NoRedact bool
}

// Coverage says what a search read, and what it could not.
type Coverage struct {
	Files int           `json:"files"`
	Gaps  []analyze.Gap `json:"not_searched"`
}

// A job is one file, or a database with its log.
type job struct {
	files []*model.File
	hits  chan Hit
	gaps  []analyze.Gap // set before hits is closed
}

// Run calls found with each hit, on one goroutine: by file, the newest version first,
// and then by line. It stops at found's first error. It proves nothing about the
// case: check that first, after which a file that failed is a gap.
func Run(ctx context.Context, c *bundle.Case, query *Query, options Options, found func(Hit) error) (Coverage, error) {
	files, err := evidence.Open(c)
	if err != nil {
		return Coverage{}, err
	}
	mask := safetext.Mask
	if options.NoRedact {
		mask = func(s string) string { return s }
	}
	coverage := Coverage{Files: len(files.Files), Gaps: append([]analyze.Gap{}, files.Gaps...)}
	cores := runtime.GOMAXPROCS(0)
	todo, inOrder := make(chan *job), make(chan *job, 16*cores)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return deal(ctx, files, inOrder, todo) })
	for range cores {
		group.Go(func() error {
			s := scanner{ctx: ctx, files: files, query: query, redact: !options.NoRedact}
			for j := range todo {
				s.scan(j)
			}
			return ctx.Err()
		})
	}
	group.Go(func() error {
		for j := range inOrder {
			for hit := range j.hits {
				hit.Term, hit.Cite.Path, hit.Cite.Table = mask(hit.Term), mask(hit.Cite.Path), mask(hit.Cite.Table)
				if err := found(hit); err != nil {
					return err
				}
			}
			coverage.Gaps = append(coverage.Gaps, j.gaps...)
		}
		return nil
	})
	err = group.Wait()
	for i := range coverage.Gaps {
		gap := &coverage.Gaps[i]
		gap.Reason, gap.Cite.Path = mask(gap.Reason), mask(gap.Cite.Path)
	}
	return coverage, err
}

// deal gives each job to a worker before it queues it, so every job that is waited for gets closed.
func deal(ctx context.Context, files *evidence.Set, inOrder, todo chan<- *job) error {
	defer close(todo)
	defer close(inOrder)
	for _, f := range files.Files {
		if name, isLog := strings.CutSuffix(f.Name, logSuffix); isLog && !strings.HasSuffix(name, logSuffix) && files.Named(name) != nil {
			continue
		}
		j := &job{files: []*model.File{f}, hits: make(chan Hit, 64)}
		if log := files.Named(f.Name + logSuffix); log != nil && !strings.HasSuffix(f.Name, logSuffix) {
			j.files = append(j.files, log)
		}
		for _, queue := range []chan<- *job{todo, inOrder} {
			select {
			case queue <- j:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}
