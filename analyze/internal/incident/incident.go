package incident

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/output"
)

// A Draft is an incident whose findings are settled, and whose story waits for the analysts' marks.
type Draft struct {
	*output.Incident
	Members []*output.Finding
}

// Join returns the incidents among findings, which come the most severe first, and notes in each finding the one that it is in.
func Join(findings []*output.Finding) (drafts []Draft) {
	standing := slices.DeleteFunc(slices.Clone(findings), isSetAside)
	for _, g := range join(standing) {
		if !isIncident(g.findings) {
			continue
		}
		incident := &output.Incident{ID: idOf(g.findings), Substance: substanceOf(g.findings), JoinedBy: describeLinks(g.joinedBy)}
		for _, f := range g.findings {
			f.Incident = incident.ID
		}
		drafts = append(drafts, Draft{incident, g.findings})
	}
	return drafts
}

func isSetAside(f *output.Finding) bool { return f.Suppressed != "" }

// isIncident leaves as mere findings those that are not high, unless one of them shows a chain, a loss or something planted.
func isIncident(findings []*output.Finding) bool {
	return slices.ContainsFunc(findings, func(f *output.Finding) bool {
		harmful := len(f.Chain) > 0 || has(f, output.Destination) || has(f, output.Destroyed) || has(f, output.Persistence)
		askedFor := f.Asked != nil && f.Asked.NamedTarget && len(f.Chain) == 0
		return f.Severity == output.High || f.Severity == output.Medium && harmful && !f.Habit && !askedFor
	})
}

// idOf names an incident by its first finding, which later acquisitions seldom change.
func idOf(findings []*output.Finding) string {
	sum := sha256.Sum256([]byte("incident " + earliest(findings).ID))
	return fmt.Sprintf("%x", sum[:6])
}

// earliest returns the first of the gravest findings, and prefers a session's record to the time of a file.
func earliest(findings []*output.Finding) *output.Finding {
	return slices.MinFunc(findings, func(x, y *output.Finding) int {
		return cmp.Or(
			cmp.Compare(y.Severity, x.Severity),
			compareBool(x.Habit, y.Habit),
			compareBool(!isTimedRecord(x), !isTimedRecord(y)),
			x.Time.Compare(y.Time),
			cmp.Compare(len(y.Chain), len(x.Chain)),
			cmp.Compare(x.ID, y.ID),
		)
	})
}

func isTimedRecord(f *output.Finding) bool {
	return f.SessionID != "" && !f.Time.IsZero() && f.TimeIs == ""
}

// compareBool puts false first.
func compareBool(x, y bool) int {
	switch {
	case x == y:
		return 0
	case y:
		return -1
	}
	return 1
}

func substanceOf(findings []*output.Finding) string {
	var parts []string
	for _, f := range findings {
		parts = append(parts, f.ID+" "+f.Substance)
	}
	slices.Sort(parts)
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return fmt.Sprintf("%x", sum[:16])
}

func describeLinks(links []link) []string {
	// What lies outside the session says the most, and so comes first.
	order := []linkKind{sameHost, sameName, sameFingerprint, sameFile, samePrompt, sameCall, sameSession}
	slices.SortStableFunc(links, func(x, y link) int { return slices.Index(order, x.kind) - slices.Index(order, y.kind) })
	var texts distinct
	for _, l := range links {
		texts.add(l.String())
	}
	return texts.list()
}

// Tell completes the incidents from the findings that still stand, and returns them, the worst first.
func Tell(drafts []Draft) []*output.Incident {
	incidents := []*output.Incident{}
	for _, draft := range drafts {
		draft.complete()
		incidents = append(incidents, draft.Incident)
	}
	slices.SortStableFunc(incidents, func(x, y *output.Incident) int {
		return cmp.Or(compareBool(x.SetAside, y.SetAside), cmp.Compare(y.Harm, x.Harm), y.Last.Compare(x.Last), cmp.Compare(x.ID, y.ID))
	})
	return incidents
}

func (d Draft) complete() {
	harms := map[*output.Finding]int{}
	for _, f := range d.Members {
		harms[f] = harmOf(f)
	}
	slices.SortStableFunc(d.Members, func(x, y *output.Finding) int {
		return cmp.Or(compareBool(isSetAside(x), isSetAside(y)), cmp.Compare(harms[y], harms[x]))
	})
	for _, f := range d.Members {
		d.Findings = append(d.Findings, f.ID)
	}
	told := slices.DeleteFunc(slices.Clone(d.Members), isSetAside)
	d.Harm = harmOfAll(told)
	if len(told) == 0 {
		d.SetAside = true
		told = d.Members
	}

	var active output.Period
	var agents, sessions distinct
	for _, f := range told {
		d.Severity = max(d.Severity, f.Severity)
		agents.add(f.Agent)
		sessions.add(f.SessionID)
		for _, id := range f.Sessions {
			sessions.add(id)
		}
		if isTimedRecord(f) && f.Detector != "evidence_tampering" { // whose time is that of an acquisition
			active.Add(f.Time, f.LastTime)
		}
		for _, step := range f.Chain {
			active.Add(step.Time)
		}
	}
	d.First, d.Last = active.First, active.Last
	d.Agents, d.Sessions = agents.list(), sessions.list()
	d.Title = headline(told).Title
	d.Story = story(told)
}

// headline returns the most harmful of some findings, but prefers what a record shows to have happened to what a setting would do.
func headline(findings []*output.Finding) *output.Finding {
	for _, f := range findings {
		if isTimedRecord(f) && f.Severity >= findings[0].Severity && 3*harmOf(f) >= 2*harmOf(findings[0]) {
			return f
		}
	}
	return findings[0]
}

// distinct keeps the first of each text that is not empty.
type distinct struct {
	texts []string
	seen  map[string]bool
}

func (d *distinct) add(text string) {
	if text == "" || d.seen[text] {
		return
	}
	if d.seen == nil {
		d.seen = map[string]bool{}
	}
	d.seen[text] = true
	d.texts = append(d.texts, text)
}

// list is never nil, so that JSON has [].
func (d *distinct) list() []string { return append([]string{}, d.texts...) }
