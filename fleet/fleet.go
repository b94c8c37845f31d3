// Package fleet verifies and analyzes many cases, and correlates them.
//
// The work has two steps. Each case is examined by itself, into a record. The
// records are then correlated, which reads no case and asks the machine for
// nothing. That is why shards can be merged into the very Report that one run gives.
//
// Every string in a Report may be evidence. Secrets in it are masked, but it
// must still be escaped for wherever it is shown.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"time"

	"filippo.io/age"
	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle/registry"
	"github.com/locard-dfir/locard/fleet/internal/sources"
	"github.com/locard-dfir/locard/verify"
)

// DefaultQuietAfter lets a host miss one of the events that a schedule writes every day.
const DefaultQuietAfter = 48 * time.Hour

// Settings are what all shards of one run must agree on.
type Settings struct {
	// Label tells apart runs that are otherwise alike, such as today's and yesterday's.
	Label string `json:"label,omitempty"`
	// Version names the build of Locard. An analysis by any other is not reused.
	Version string `json:"version"`
	// Trust has the digests of the files that Options.Verify was made from.
	Trust []string `json:"trust,omitempty"`
	// Require lists the claims that a case fails without: "intact", "authentic" or "anchored".
	Require []string `json:"require,omitempty"`
	// These three are carried to the Report, so that a merge can end as one run would.
	FailOn     analyze.Severity `json:"fail_on,omitzero"`
	FailOnNew  analyze.Severity `json:"fail_on_new,omitzero"`
	FailOnGaps bool             `json:"fail_on_gaps,omitzero"`
	// A host is quiet when its last acquisition is more than QuietAfter before
	// AsOf. They default to DefaultQuietAfter and the fleet's newest receipt.
	AsOf       time.Time     `json:"as_of,omitzero"`
	QuietAfter time.Duration `json:"quiet_after,omitzero"`
}

// A Renderer writes the files of an output folder. Package report has one.
type Renderer interface {
	// WriteCase writes one case's reports into a folder. It is called on many goroutines.
	WriteCase(ctx context.Context, folder string, result *analyze.Result, verdict *verify.Verdict) error
	WriteJSON(w io.Writer, r *Report) error
	WriteHTML(w io.Writer, r *Report) error
}

// Options adjust a run. Only Renderer is required.
type Options struct {
	Settings
	Renderer   Renderer
	Verify     verify.Options
	Identities []age.Identity
	RuleFiles  []string
	Registry   *registry.Client
	Shard      Shard

	// Previous is the output folder of an earlier run, and may be this run's own. Its findings,
	// its indexes and the cases that it pulled are all used again.
	Previous string
	// Forget names cases of that run that are no longer to be compared with.
	Forget []string

	// Jobs is how many cases are examined at once; by default, one for each core.
	Jobs int
	// Progress is told of each case that is done, one call at a time.
	Progress func(done, total int)
}

// Run examines the cases of the given sources, and writes the reports into a folder. A
// source is a folder of cases, a case, a registry repository or one reference.
//
// A case that fails is part of the Report. An error means that there is no Report.
func Run(ctx context.Context, given []string, folder string, options Options) (_ *Report, err error) {
	options.Jobs = cmp.Or(options.Jobs, runtime.GOMAXPROCS(0))
	options.QuietAfter = cmp.Or(options.QuietAfter, DefaultQuietAfter)
	options.Registry = cmp.Or(options.Registry, registry.NewClient(registry.Options{}))
	e := &examiner{Options: options}
	s := &survey{Format: surveyFormat, Shard: options.Shard}
	if err := options.Shard.check(); err != nil {
		return nil, err
	}
	if e.rules, err = digestRules(options.RuleFiles); err != nil {
		return nil, err
	}
	if s.Earlier, e.previous, err = readPrevious(options); err != nil {
		return nil, err
	}
	if e.out, err = openOutput(folder); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, e.out.close()) }()

	e.listing = sources.List(ctx, options.Registry, given)
	s.Run = run{Settings: options.Settings, Sources: sources.Names(given), Rules: e.rules, Compared: options.Previous != ""}
	if err := e.examineAll(ctx, s); err != nil {
		return nil, err
	}
	r, err := e.out.finish(s, options.Renderer)
	if err == nil {
		r.Reused = int(e.reused.Load())
	}
	return r, err
}

// examineAll fills the survey with what is this shard's.
func (e *examiner) examineAll(ctx context.Context, s *survey) error {
	var mine []sources.Target
	for _, t := range e.listing.Targets {
		s.Listed = append(s.Listed, t.Name)
		if e.Shard.owns(t.Name) {
			mine = append(mine, t)
		}
	}
	for _, failed := range e.listing.Failed {
		s.Records = append(s.Records, unread(failed.Name, Unreadable, failed.Reason))
	}
	for _, skipped := range e.listing.Skipped {
		s.Skipped = append(s.Skipped, Remark(skipped))
	}
	var mu sync.Mutex
	var done int
	var group errgroup.Group
	group.SetLimit(e.Jobs)
	for _, t := range mine {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			r, skipped := e.examine(ctx, t)
			mu.Lock()
			defer mu.Unlock()
			if skipped != "" {
				s.Skipped = append(s.Skipped, Remark{t.Name, skipped})
			} else if r != nil {
				s.Records = append(s.Records, r)
			}
			done++
			if e.Progress != nil {
				e.Progress(done, len(mine))
			}
			return nil
		})
	}
	// A case that an interruption cut short must not pass for one that failed.
	return cmp.Or(group.Wait(), ctx.Err())
}
