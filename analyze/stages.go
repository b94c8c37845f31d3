package analyze

import (
	"cmp"
	"context"
	"slices"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/combine"
	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/examine"
	"github.com/locard-dfir/locard/analyze/internal/history"
	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/analyze/internal/summarize"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/analyze/internal/walk"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
)

// run takes a case through the stages: to evidence, to examined sessions, to the
// combined case, and to the lists and counts of a Result.
func run(ctx context.Context, c *bundle.Case, options Options, store *index.Index) (*Result, error) {
	files, err := evidence.Open(c)
	if err != nil {
		return nil, err
	}
	units := agents.Units(files.Files)
	host := &model.Host{Files: files, Acquisitions: files.Acquisitions}
	hostGaps := slices.Concat(files.Gaps, agents.ReadHost(host, files.Files, units))

	engine, err := detect.New(host, detect.Options{RuleFiles: options.RuleFiles, NoRedact: options.NoRedact})
	if err != nil {
		return nil, err
	}
	if err := store.Begin(); err != nil {
		return nil, err
	}
	examiner := newExaminer(files, host, engine, options, store)
	choice, err := choose(ctx, examiner, units, options)
	if err != nil {
		return nil, err
	}
	whole, err := examineAndCombine(ctx, examiner, units, choice, options)
	if err != nil {
		return nil, err
	}

	options.Since = choice.Period.First
	result := resultOf(whole, files, hostGaps, options)
	result.store = store
	result.keepCase(c, files)
	result.describeCase(c)
	markEarlierVersions(result, files)
	if !options.NoRedact {
		if err := result.mask(ctx, files); err != nil {
			return nil, err
		}
	}
	result.findPagesByKey()
	return result, nil
}

func newExaminer(files *evidence.Set, host *model.Host, engine *detect.Engine, options Options, store *index.Index) *examine.Examiner {
	prompts := history.New(host.History)
	if options.NoHistory {
		prompts = history.New(nil)
	}
	return &examine.Examiner{
		Files: files, Host: host, Prompts: prompts, Engine: engine, Redact: !options.NoRedact,
		Index: store, StoreResults: store.Lasts() || options.choosesSessions(), NeedRecords: !options.NoTimeline,
	}
}

// choose applies the options that leave sessions out. That takes a pass of its own, whose results the next one finds in the index.
func choose(ctx context.Context, examiner *examine.Examiner, units []transcript.Unit, options Options) (combine.Choice, error) {
	choice := combine.Choice{Period: output.Period{First: options.Since, Last: options.Until}, NoHistory: options.NoHistory}
	if !options.choosesSessions() {
		return choice, nil
	}
	survey := combine.NewSurvey(examiner.Host)
	if err := examiner.Each(ctx, units, withProgress(survey.Add, options.Progress)); err != nil {
		return choice, err
	}
	return survey.Narrow(choice, options.SinceDays, options.Limit), nil
}

func examineAndCombine(
	ctx context.Context, examiner *examine.Examiner, units []transcript.Unit, choice combine.Choice, options Options,
) (*combine.Case, error) {
	combiner := combine.New(combine.Inputs{
		Files: examiner.Files, Host: examiner.Host, Prompts: examiner.Prompts, Engine: examiner.Engine,
		Choice: choice, SuspectPaths: options.SuspectPaths,
	})
	if err := examiner.Each(ctx, units, withProgress(combiner.Add, options.Progress)); err != nil {
		return nil, err
	}
	var records timeline.Writer
	if examiner.WritesRecords() {
		records.Index = examiner.Index
	}
	return combiner.Finish(&records, &timeline.Describer{Redact: examiner.Redact})
}

func withProgress(take func(*examine.Result), progress func(bytes int64)) func(*examine.Result) {
	return func(result *examine.Result) {
		take(result)
		if progress == nil || result.Earlier != nil {
			return
		}
		for _, f := range result.Unit.Files {
			progress(f.Size)
		}
	}
}

func resultOf(whole *combine.Case, files *evidence.Set, hostGaps []model.Gap, options Options) *Result {
	// These are masked in place with the rest.
	options.RuleFiles = slices.Clone(options.RuleFiles)
	options.SuspectPaths = slices.Clone(options.SuspectPaths)
	options.Marks = slices.Clone(options.Marks)
	r := &Result{
		Options:     options,
		Hosts:       whole.Detected.Hosts,
		Files:       whole.Detected.Files,
		Leads:       whole.Detected.Leads,
		Components:  summarize.Components(whole),
		Artifacts:   summarize.Artifacts(whole.Host),
		Inputs:      summarize.Inputs(files.Files),
		timeline:    whole.Timeline,
		withSecrets: whole.WithSecrets,
	}
	// What is on the host is reported whenever it was put there.
	r.Findings = slices.DeleteFunc(whole.Detected.Findings, func(f *Finding) bool {
		return f.SessionID != "" && !r.period().Meets(f.Time, cmp.Or(f.LastTime, f.Time))
	})

	slices.SortStableFunc(whole.Sessions, func(x, y *combine.Session) int { return y.End.Compare(x.End) })
	for _, s := range whole.Sessions {
		r.Sessions = append(r.Sessions, &s.Session)
		r.pages = append(r.pages, s.Pages)
	}

	r.Summary = summarize.Summary(whole, r.Components)
	r.Summary.Coverage = summarize.Coverage(whole, files, hostGaps)
	counts := whole.Timeline.Count()
	r.Summary.TimelineRecords = counts.Records
	r.Summary.UntimedRecords = counts.Untimed
	r.Activity = counts.Hours
	return r
}

// mask masks every text of a result. Each session has masked its own secrets already, but
// one session may use a password that only another shows to be one.
func (r *Result) mask(ctx context.Context, files *evidence.Set) (err error) {
	if len(r.withSecrets) > 0 {
		if r.secrets, err = reread.New(files).NewReader(ctx, true).LearnSecrets(r.withSecrets); err != nil {
			return err
		}
	}
	walk.Strings(r, r.secrets.Mask)
	if err := r.timeline.MaskSecrets(r.store, r.secrets); err != nil {
		return err
	}
	if r.secrets == nil || !r.store.Lasts() {
		return nil
	}
	// A session's stored result is matched with those of others, so it cannot be masked, and has to go.
	return r.store.ForgetSecrets(r.store.Key(r.secrets.TellingValues()...), r.secrets.Knows, r.timeline.PageKeys())
}

// markEarlierVersions marks each citation that would lead to the wrong bytes without its digest.
func markEarlierVersions(result *Result, files *evidence.Set) {
	walk.Values(result, func(cite *Citation) {
		newest := files.Named(cite.Path)
		cite.Earlier = newest != nil && cite.Digest != "" && cite.Digest != newest.Digest
	})
}
