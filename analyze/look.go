package analyze

import (
	"context"
	"fmt"

	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/bundle"
)

// An overview is the part of a Result that is enough to list and to show sessions and findings.
type overview struct {
	Summary     Summary
	Findings    []*Finding
	Sessions    []*Session
	Pages       []timeline.SessionPages
	Leads       []Lead
	WithSecrets []timeline.Origin
}

func (x *Index) overviewKey(c *bundle.Case, options Options) (index.Key, error) {
	rules, err := rulesDigest(options.RuleFiles)
	settings := fmt.Sprintf("%v %t %q", spanOf(c), options.NoHistory, options.SuspectPaths)
	return x.store.Key("overview", settings, rules), err
}

func (x *Index) saveOverview(c *bundle.Case, options Options, r *Result) error {
	if options.choosesSessions() || x.checked != spanOf(c) {
		return nil
	}
	key, err := x.overviewKey(c, options)
	if err != nil {
		return err
	}
	return x.store.Save(key, overview{r.Summary, r.Findings, r.Sessions, r.pages, r.Leads, r.withSecrets})
}

// Look is a Run for a caller who wants only the Summary, Findings, Incidents, Triage, Sessions
// and Leads of the Result, and the Records of a few sessions. Where Options.Index has those
// from an analysis of this very case, it reads no evidence, and so check is never called.
// Otherwise it calls check, which should verify the case, and then analyzes it.
//
// The index cannot know of damage since it was made: hash the case's blobs first.
// pick, which may be nil, names the sessions whose Records will be read.
func Look(ctx context.Context, c *bundle.Case, options Options, check func() error, pick func(*Result) []*Session) (*Result, error) {
	result, err := recall(c, options)
	if err != nil {
		return nil, err
	}
	if result != nil && (pick == nil || result.hasRecordsOf(pick(result))) {
		return result, nil
	}
	if err := check(); err != nil {
		return nil, err
	}
	return runIndexed(ctx, c, options, false)
}

// recall returns nil if the index has no overview of this case.
func recall(c *bundle.Case, options Options) (*Result, error) {
	x := options.Index
	if !x.serves(c, options) || options.choosesSessions() {
		return nil, nil
	}
	key, err := x.overviewKey(c, options)
	var stored overview
	if err != nil || !x.store.Load(key, &stored) {
		return nil, err
	}
	result := &Result{
		Options: options, Summary: stored.Summary, Findings: stored.Findings, Sessions: stored.Sessions, Leads: stored.Leads,
		store: x.store, pages: stored.Pages, withSecrets: stored.WithSecrets,
	}
	result.keepCase(c, nil)
	result.findPagesByKey()
	result.review()
	return result, nil
}

func (r *Result) hasRecordsOf(sessions []*Session) bool {
	for _, s := range sessions {
		if pages := r.pagesOf()[s.Key()]; pages != nil && !pages.Whole(r.store) {
			return false
		}
	}
	return true
}
