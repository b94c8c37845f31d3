// Package search finds text, patterns and indicators in all the evidence of a
// case: every version of every file, whether or not a parser knows its format.
package search

import (
	"cmp"
	"context"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/analyze/internal/walk"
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
	// IsDigest says that the term is the digest of the whole file, and not a text in it.
	IsDigest bool `json:"is_digest,omitempty"`

	// These are set where the hit lies in a session's record.
	Time      time.Time `json:"timestamp,omitzero"`
	SessionID string    `json:"session_id,omitempty"`
	Actor     string    `json:"actor,omitempty"` // "user", "agent", "client", or "tool" for what a call returned
}

// Options adjust a search. The zero value masks secrets, which are searched all the same.
type Options struct {
	NoRedact bool
	// Only, if set, keeps some of the hits.
	Only *Only
}

// Only narrows a search. The Filter's severity and detectors keep the hits in the
// sessions, and the host's files, that have such a finding among Findings.
type Only struct {
	analyze.Filter
	Findings []*analyze.Finding
}

// Coverage says what a search read, and what it could not.
type Coverage struct {
	Files int           `json:"files"`
	Gaps  []analyze.Gap `json:"not_searched"`
}

// A job is one file, with its log if it is a database.
type job struct {
	files []*model.File
	hits  chan Hit
	gaps  []analyze.Gap // set before hits is closed
}

// Run calls found with each hit, on one goroutine: first the files whose digest is a term, and then by
// file, the newest version first, and by line. It stops at found's first error. It proves nothing
// about the case: check that first, after which a file that failed is a gap.
func Run(ctx context.Context, c *bundle.Case, query *Query, options Options, found func(Hit) error) (Coverage, error) {
	files, err := evidence.Open(c)
	if err != nil {
		return Coverage{}, err
	}
	mask := func(value any) {
		if !options.NoRedact {
			walk.Strings(value, safetext.Mask)
		}
	}
	give := func(hit Hit) error {
		text := hit.Text // masked already, and with its context
		hit.Text = ""
		mask(&hit)
		hit.Text = text
		return found(hit)
	}
	filter := newHitFilter(cmp.Or(options.Only, new(Only)))
	if err := findDigests(files.View, query, filter, give); err != nil {
		return Coverage{}, err
	}
	jobs := jobsOf(files, &filter.Filter)
	coverage := Coverage{Gaps: append([]analyze.Gap{}, files.Gaps...)}
	transcripts := reread.New(files)
	newScanner := func(ctx context.Context) *scanner {
		return &scanner{reader: transcripts.NewReader(ctx, !options.NoRedact), ctx: ctx, query: query, filter: filter, redact: !options.NoRedact}
	}
	err = scanAll(ctx, jobs, newScanner, func(j *job) error {
		for hit := range j.hits {
			if err := give(hit); err != nil {
				return err
			}
		}
		coverage.Files += len(j.files)
		coverage.Gaps = append(coverage.Gaps, j.gaps...)
		return nil
	})
	mask(&coverage)
	return coverage, err
}

// jobsOf puts together a database and its log, and the entries of a file that had several roles.
func jobsOf(files *evidence.Set, filter *analyze.Filter) (jobs []*job) {
	byName := map[string]*job{}
	for _, f := range files.Files {
		if !filter.HasAgent(f.Agent) {
			continue
		}
		name := strings.TrimSuffix(f.Name, database.LogSuffix)
		if byName[name] == nil {
			byName[name] = new(job)
			jobs = append(jobs, byName[name])
		}
		byName[name].files = append(byName[name].files, f)
	}
	return jobs
}

// scanAll scans on all cores, and calls take with each job, in their order, while its hits are still coming.
func scanAll(ctx context.Context, jobs []*job, newScanner func(context.Context) *scanner, take func(*job) error) error {
	cores := runtime.GOMAXPROCS(0)
	toScan := make(chan *job, 16*cores)
	toTake := make(chan *job, 64*cores)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(toScan)
		defer close(toTake)
		for _, j := range jobs {
			j.hits = make(chan Hit, 16)
			// A job goes to the scanners first, so that every job that is waited for gets closed.
			for _, queue := range []chan *job{toScan, toTake} {
				select {
				case queue <- j:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		return nil
	})
	for range cores {
		group.Go(func() error {
			s := newScanner(ctx)
			for j := range toScan {
				s.scan(j)
			}
			return s.reader.Err()
		})
	}
	group.Go(func() error {
		for j := range toTake {
			if err := take(j); err != nil {
				return err
			}
			j.hits = nil
		}
		return nil
	})
	return group.Wait()
}
