// Package analyze turns a case into findings, incidents, a timeline and a triage.
//
// It sees only the case. It opens no path that the evidence names and asks the
// machine for no home folder, clock or time zone, so the same case and options
// give the same Result anywhere, on any number of cores, with an Index or without.
//
// Every string in a Result is evidence. Secrets in it are masked unless
// Options.NoRedact is set, but it must still be escaped for wherever it is shown.
// Package output defines the values that a Result holds.
package analyze

import (
	"context"
	"errors"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/bundle"
)

// Options adjust an analysis. The zero value analyzes everything, and masks secrets.
type Options struct {
	// Since and Until keep the sessions that were active between them, and of those
	// the records and findings that fall between them. SinceDays sets Since, counting
	// back from the newest activity in the case. Limit keeps the newest sessions.
	Since     time.Time `json:"since,omitzero"`
	Until     time.Time `json:"until,omitzero"`
	SinceDays int       `json:"since_days,omitempty"`
	Limit     int       `json:"limit,omitempty"`

	NoTimeline bool `json:"no_timeline,omitempty"` // Result.Timeline yields nothing
	NoHistory  bool `json:"no_history,omitempty"`  // the clients' prompt histories are left out
	NoRedact   bool `json:"no_redact,omitempty"`

	// RuleFiles hold a team's own rules and suppressions.
	RuleFiles []string `json:"rule_files,omitempty"`
	// SuspectPaths are tried as the names of anonymous file versions.
	SuspectPaths []string `json:"suspect_paths,omitempty"`

	// Marks are the analysts' verdicts, with the trust that verify.Verdict.Marks gives each.
	Marks []Mark `json:"-"`
	// Previous, if set, gives each finding a Status.
	Previous *Previous `json:"-"`

	// KeepCase promises that the case stays open for as long as the Result. Result.Whole needs that,
	// and with it report.html holds records whole, and not only their starts.
	KeepCase bool `json:"-"`
	// Index, if set, spares the work on the sessions that an earlier analysis has seen.
	// Keep it open for as long as the Result.
	Index *Index `json:"-"`
	// Progress is told of each run of transcript bytes that has been read.
	Progress func(bytes int64) `json:"-"`
}

// choosesSessions reports whether some sessions may be left out.
func (o *Options) choosesSessions() bool {
	return o.SinceDays > 0 || o.Limit > 0 || !o.Since.IsZero() || !o.Until.IsZero()
}

// Run analyzes a case. It proves nothing about the case: call verify.Check first,
// after which content that failed is left out and the Result is marked as damaged.
// The caller must Close the Result.
func Run(ctx context.Context, c *bundle.Case, options Options) (*Result, error) {
	return runIndexed(ctx, c, options, true)
}

// runIndexed gives the analysis an index, if only a temporary one for its records, and starts
// again if that turns out to be damaged. With sweep, the index loses what this analysis did not use.
func runIndexed(ctx context.Context, c *bundle.Case, options Options, sweep bool) (*Result, error) {
	x := options.Index
	if !x.serves(c, options) {
		x = &Index{store: index.Open("", 0)}
	}
	attempt := func() (*Result, error) {
		result, err := run(ctx, c, options, x.store)
		if err != nil {
			return nil, err
		}
		return result, x.commit(c, options, result, sweep)
	}
	result, err := attempt()
	if errors.Is(err, index.ErrDamaged) {
		result, err = attempt()
	}
	temporary := x != options.Index
	if err != nil && temporary {
		return nil, errors.Join(err, x.Close())
	}
	if err != nil {
		return nil, err
	}
	result.ownsStore = temporary
	result.review()
	return result, nil
}

// Parses reports whether the transcripts of the agent with this id in the catalog are parsed.
func Parses(agent string) bool { return agents.Parsers[agent].Units != nil }
