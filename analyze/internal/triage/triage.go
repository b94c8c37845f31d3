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
	Summary  *output.Summary
	Findings []*output.Finding // by severity
	Sessions []*output.Session
	Leads    int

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
	t := output.Triage{
		ActNow:     actNow(findings, a.Summary),
		Ranking:    rank(findings, a.Sessions),
		CannotTell: caveats(a),
	}
	t.Advice, t.Concentrated = advise(findings, t.Ranking)
	return t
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

// rank groups findings by session. The host's own come first, and then the sessions with the worst.
func rank(findings []*output.Finding, sessions []*output.Session) []output.Rank {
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
	slices.SortStableFunc(ranks, func(x, y output.Rank) int { return cmp.Or(y.High-x.High, y.Weight-x.Weight) })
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
