package search

import (
	"cmp"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/analyze/output"
)

// A hitFilter applies an analyze.Filter to hits.
type hitFilter struct {
	analyze.Filter
	// These have a finding of the kind that the filter asks for.
	sessions map[output.SessionKey]bool
	files    map[string]bool
}

func newHitFilter(only *Only) *hitFilter {
	f := &hitFilter{Filter: only.Filter, sessions: map[output.SessionKey]bool{}, files: map[string]bool{}}
	for _, finding := range only.Findings {
		if !f.HasKind(finding) {
			continue
		}
		for _, session := range finding.Keys() {
			f.sessions[session] = true
		}
		if finding.SessionID != "" {
			continue
		}
		for _, cite := range finding.Citations {
			f.files[cite.Path] = true
		}
	}
	return f
}

func (f *hitFilter) keeps(hit *Hit, home string, place reread.Place) bool {
	session := output.SessionKey{Home: home, Agent: hit.Agent, ID: place.SessionID}
	if f.NeedsFindings() && !f.sessions[session] && !f.files[hit.Cite.Path] {
		return false
	}
	// A file that is no transcript belongs to the project that it lies in.
	return f.HasAgent(hit.Agent) && f.HasProject(cmp.Or(place.Cwd, hit.Cite.Path)) && f.HasTime(place.Time, place.Time)
}
