// Package analyze turns a case into findings, a timeline and a triage.
//
// It sees only the case. It opens no path that the evidence names and asks the
// machine for no home folder, clock or time zone, so the same case and options
// give the same Result anywhere, on any number of cores.
//
// Every string in a Result is evidence. Secrets in it are masked unless
// Options.NoRedact is set, but it must still be escaped for wherever it is shown.
package analyze

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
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

	// Progress is told of each run of transcript bytes that has been read.
	Progress func(bytes int64) `json:"-"`
}

// An analysis is the state of one Run.
type analysis struct {
	Options
	files   *evidence.Set
	host    *model.Host
	units   []transcript.Unit
	engine  *detect.Engine
	history historyIndex
	backups backupIndex
	chosen  map[sessionKey]bool // nil when every session is

	totals   totals
	timeline timeline
}

// Run analyzes a case. It proves nothing about the case: call verify.Check first,
// after which content that failed is left out and the Result is marked as damaged.
// The caller must Close the Result.
func Run(ctx context.Context, c *bundle.Case, options Options) (*Result, error) {
	a, err := prepare(c, options)
	if err != nil {
		return nil, err
	}
	a.totals = newTotals(append(a.files.Gaps, agents.ReadHost(a.host, a.files.Files, a.units)...))
	if err := a.choose(ctx); err != nil {
		return nil, err
	}
	a.history, a.backups = indexHistory(a.host.History), indexBackups(a.host.FileVersions)
	if a.engine, err = detect.New(a.host, detect.Options{RuleFiles: a.RuleFiles, NoRedact: a.NoRedact}); err != nil {
		return nil, err
	}
	if err := a.timeline.open(!a.NoTimeline); err != nil {
		return nil, err
	}
	detected, err := a.examineAll(ctx)
	if err == nil {
		err = a.timeline.finish()
	}
	if err != nil {
		return nil, errors.Join(err, a.totals.records.Close(), a.timeline.close())
	}
	return a.result(c, detected), nil
}

// examineAll runs the detectors, and lets go of what only they need before the timeline is sorted.
func (a *analysis) examineAll(ctx context.Context) (*detect.Result, error) {
	defer func() { a.engine = nil }()
	err := inOrder(ctx, a, a.examine, a.merge)
	if a.units = nil; err == nil {
		err = a.finishHost()
	}
	if err != nil {
		return nil, err
	}
	return a.engine.Finish(), nil
}

func prepare(c *bundle.Case, options Options) (*analysis, error) {
	files, err := evidence.Open(c)
	if err != nil {
		return nil, err
	}
	host := &model.Host{Files: files, Acquisitions: files.Acquisitions}
	return &analysis{Options: options, files: files, host: host, units: agents.Units(files.Files)}, nil
}

// Parses reports whether the transcripts of the agent with this id in the catalog are parsed.
func Parses(agent string) bool { return agents.Parsers[agent].Units != nil }

// Timeline yields the records by time, and one without a time where it was
// written. A Record lasts until the next is yielded. Several goroutines may each range over it.
func (r *Result) Timeline() iter.Seq2[*Record, error] { return r.timeline.records }

// Close removes the temporary file that holds the timeline.
func (r *Result) Close() error { return r.timeline.close() }
