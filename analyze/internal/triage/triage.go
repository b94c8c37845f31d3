// Package triage puts an analysis into the order and the words in which a report
// gives it: the conclusion, what to do first, where to start, and what it cannot tell.
package triage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/output"
)

// An Analysis is what a triage is made from.
type Analysis struct {
	Summary   *output.Summary
	Findings  []*output.Finding  // by severity
	Incidents []*output.Incident // the worst first
	Sessions  []*output.Session
	Leads     int

	// Narrowed says that the caller set a period, and NoHistory that they left out the prompt histories.
	Narrowed, NoHistory bool
}

// standing returns the findings that nobody has set aside.
func (a *Analysis) standing() []*output.Finding {
	return slices.DeleteFunc(slices.Clone(a.Findings), func(f *output.Finding) bool { return f.Suppressed != "" })
}

// Of returns the triage of an analysis whose summary has its conclusion.
func Of(a *Analysis) output.Triage {
	findings := a.standing()
	placeOf := incidentPlaces(a.Incidents)
	worstFirst := slices.Clone(findings)
	slices.SortStableFunc(worstFirst, func(x, y *output.Finding) int { return placeOf(x) - placeOf(y) })
	t := output.Triage{
		ActNow:     actNow(worstFirst, a.Summary),
		Ranking:    rank(findings, a.Sessions, placeOf),
		CannotTell: caveats(a),
	}
	t.Advice, t.Concentrated = advise(findings, t.Ranking)
	if a.Summary.Incidents > 0 {
		t.Advice = "Start with the first incident. Its sessions come first here."
	}
	return t
}

// incidentPlaces gives a finding the rank of its incident. Findings in no incident come last.
func incidentPlaces(incidents []*output.Incident) func(*output.Finding) int {
	places := map[string]int{}
	for i, incident := range incidents {
		places[incident.ID] = i - len(incidents)
	}
	return func(f *output.Finding) int { return places[f.Incident] }
}

// topSessions is how many sessions an analyst is expected to read first.
const topSessions = 5

func advise(findings []*output.Finding, ranking []output.Rank) (advice string, concentrated bool) {
	var sessions, topWeight, allWeight int
	for _, r := range ranking {
		if r.Session == nil {
			continue
		}
		sessions++
		allWeight += r.Weight
		if sessions <= topSessions {
			topWeight += r.Weight
		}
	}
	concentrated = allWeight > 0 && 2*topWeight >= allWeight
	switch {
	case len(findings) == 0:
		advice = "Nothing was found. That is not proof that nothing happened: see what this report cannot tell you."
	case findings[0].Severity == output.Low:
		advice = "Every finding is low, which is what ordinary work gives."
	case allWeight == 0:
		advice = "Start with the host: no session has a finding of its own."
	case sessions <= topSessions:
		advice = fmt.Sprintf("Start at the top: only %s findings.", english.Plural(sessions, "session has", "sessions have"))
	case concentrated:
		advice = fmt.Sprintf("Start at the top: the first five of %d sessions have %d%% of the findings, counted by severity.",
			sessions, 100*topWeight/allWeight)
	default:
		advice = fmt.Sprintf("There is no one place to start: the first five of %d sessions have only %d%% of the findings, counted by severity.",
			sessions, 100*topWeight/allWeight)
	}
	return advice, concentrated
}

// rank groups findings by session. The host's own come first, then the sessions
// of the worst incidents, and then those with the most to look at.
func rank(findings []*output.Finding, sessions []*output.Session, placeOf func(*output.Finding) int) []output.Rank {
	known := make(map[output.SessionKey]*output.Session, len(sessions))
	for _, s := range sessions {
		known[s.Key()] = s
	}
	var host output.Rank
	var ranks []output.Rank
	places := map[output.SessionKey]int{}
	for _, f := range findings {
		if f.SessionID == "" {
			addToRank(&host, f)
			continue
		}
		key := output.SessionKey{Home: f.Home, Agent: f.Agent, ID: f.SessionID}
		if _, ranked := places[key]; !ranked {
			session := known[key]
			if session == nil { // its transcript is gone
				session = &output.Session{Agent: f.Agent, Home: f.Home, ID: f.SessionID}
			}
			places[key] = len(ranks)
			ranks = append(ranks, output.Rank{Session: session})
		}
		addToRank(&ranks[places[key]], f)
	}
	worstIncident := map[*output.Session]int{}
	for _, r := range ranks {
		for _, f := range r.Findings {
			worstIncident[r.Session] = min(worstIncident[r.Session], placeOf(f))
		}
	}
	slices.SortStableFunc(ranks, func(x, y output.Rank) int {
		return cmp.Or(worstIncident[x.Session]-worstIncident[y.Session], y.High-x.High, y.Weight-x.Weight)
	})
	if len(host.Findings) > 0 {
		ranks = slices.Insert(ranks, 0, host)
	}
	return ranks
}

func addToRank(r *output.Rank, f *output.Finding) {
	r.Findings = append(r.Findings, f)
	r.Weight += f.Weight
	switch {
	case f.Weight == 0: // linked findings count once
	case f.Severity == output.High:
		r.High++
	case f.Severity == output.Medium:
		r.Medium++
	case f.Severity == output.Low:
		r.Low++
	}
}
