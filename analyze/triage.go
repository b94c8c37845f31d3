package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/internal/detect"
)

// A Triage is what a report says, in the order in which it says it. Suppressed findings have no part in it.
type Triage struct {
	ActNow []Urgent
	// Ranking has the host's own findings first, and then each session that has any.
	Ranking []Rank
	// Concentrated says that the first five sessions hold at least half the weight of all.
	Concentrated bool
	Advice       string // where to start, as a sentence
	CannotTell   []Caveat
}

// Urgent is one heading under "Act now". Every heading is listed, even with no items.
type Urgent struct {
	Kind    string // "rotate", "destination", "persistence" or "destroyed"
	Heading string
	Items   []UrgentItem
}

// An UrgentItem is something for a responder to deal with first.
type UrgentItem struct {
	What, Note string
	Findings   []string // their IDs
}

// A Rank is a session, or the host, with its findings.
type Rank struct {
	Session           *Session // nil for the host
	Findings          []*Finding
	High, Medium, Low int
	Weight            int
}

// A Caveat is one thing that the analysis cannot tell.
type Caveat struct {
	Topic string
	Text  string   // in sentences
	Items []string // what it is about: evidence, one thing each
}

func triage(r *Result) Triage {
	findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f *Finding) bool { return f.Suppressed != "" })
	t := Triage{ActNow: actNow(findings), Ranking: rank(findings, r.Sessions), CannotTell: caveats(r)}
	sessions := slices.DeleteFunc(slices.Clone(t.Ranking), func(r Rank) bool { return r.Session == nil })
	var top, all int
	for i, r := range sessions {
		all, top = all+r.Weight, top+r.Weight*one(i < 5)
	}
	t.Concentrated = all > 0 && 2*top >= all
	switch {
	case len(findings) == 0:
		t.Advice = "No detector fired. That is not proof that nothing happened: see what this report cannot tell you."
	case findings[0].Severity == Low:
		t.Advice = "Every finding is low, which is what ordinary work gives."
	case all == 0:
		t.Advice = "Start with the host: no session has a finding of its own."
	case len(sessions) <= 5:
		t.Advice = fmt.Sprintf("Start at the top: %s all the weight.", english.Plural(len(sessions), "session holds", "sessions hold"))
	case t.Concentrated:
		t.Advice = fmt.Sprintf("Start at the top: the first five of %d sessions hold %d%% of the weight.", len(sessions), 100*top/all)
	default:
		t.Advice = fmt.Sprintf("There is no one place to start: the first five of %d sessions hold only %d%% of the weight.", len(sessions), 100*top/all)
	}
	return t
}

// addNote keeps the first few notes on one thing, so that "read" does not hide "sent".
func addNote(notes, note string) string {
	if notes == "" || strings.Contains(notes, note) || strings.Count(notes, "; ") >= 2 {
		return cmp.Or(notes, note)
	}
	return strings.TrimSuffix(notes, ".") + "; " + note
}

func actNow(findings []*Finding) []Urgent {
	headings := []Urgent{
		{Kind: string(detect.Rotate), Heading: "Credentials to rotate"},
		{Kind: string(detect.Destination), Heading: "Where data went"},
		{Kind: string(detect.Persistence), Heading: "Persistence still in place"},
		{Kind: string(detect.Destroyed), Heading: "What was destroyed"},
	}
	for h := range headings {
		var items []UrgentItem
		index := map[string]int{}
		for _, f := range findings {
			for _, urgent := range f.ActNow {
				if string(urgent.Kind) != headings[h].Kind {
					continue
				}
				i, known := index[urgent.What]
				if !known {
					i, index[urgent.What], items = len(items), len(items), append(items, UrgentItem{What: urgent.What})
				}
				items[i].Note, items[i].Findings = addNote(items[i].Note, urgent.Note), append(items[i].Findings, f.ID)
			}
		}
		headings[h].Items = items
	}
	return headings
}

func rank(findings []*Finding, sessions []*Session) []Rank {
	known := make(map[sessionKey]*Session, len(sessions))
	for _, s := range sessions {
		known[sessionKey{s.Home, s.Agent, s.ID}] = s
	}
	var ranks []Rank
	index := map[sessionKey]int{}
	for _, f := range findings {
		var key sessionKey
		if f.SessionID != "" {
			key = sessionKey{f.Home, f.Agent, f.SessionID}
		}
		i, ranked := index[key]
		if !ranked {
			i, index[key], ranks = len(ranks), len(ranks), append(ranks, Rank{Session: known[key]})
			if known[key] == nil && f.SessionID != "" { // its transcript is gone
				ranks[i].Session = &Session{Agent: f.Agent, Home: f.Home, ID: f.SessionID}
			}
		}
		r := &ranks[i]
		r.Findings, r.Weight = append(r.Findings, f), r.Weight+f.Weight
		if f.Weight > 0 { // linked findings count once
			r.High, r.Medium, r.Low = r.High+one(f.Severity == High), r.Medium+one(f.Severity == Medium), r.Low+one(f.Severity == Low)
		}
	}
	slices.SortStableFunc(ranks, func(x, y Rank) int {
		return cmp.Or(one(y.Session == nil)-one(x.Session == nil), y.High-x.High, y.Weight-x.Weight)
	})
	return ranks
}
