package webpage

import (
	"cmp"
	"slices"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
)

// Decision says in a phrase who let a call run or stopped it, or is "" if that is not known.
func Decision(r *analyze.Record) string {
	phrase := map[string]string{
		"user": "the user", "rule": "a rule", "hook": "a hook", "model": "a model",
		"mode": "the permission mode", "nobody": "nobody being there to ask",
	}[r.DecidedBy]
	if r.DecidedRule != "" {
		phrase += ": " + r.DecidedRule
	}
	if r.DecidedFile != "" {
		phrase += " in " + r.DecidedFile
	}
	if r.DecidedInferred {
		phrase += " (inferred from the settings)"
	}
	return phrase
}

// FindingDecision is Decision for the call that a finding is about.
func FindingDecision(f *analyze.Finding) string {
	d := f.DecidedBy
	if d == nil {
		return ""
	}
	return Decision(&analyze.Record{DecidedBy: d.By, DecidedRule: d.Rule, DecidedFile: d.File, DecidedInferred: d.Inferred})
}

// FindingTime writes a finding's time, and says what it is when it is not that of a record.
func FindingTime(f *analyze.Finding) string {
	if f.Time.IsZero() {
		return ""
	}
	text := f.Time.UTC().Format(time.RFC3339)
	switch f.TimeIs {
	case output.FileModified:
		return text + " (the file's modified time, which anyone can set)"
	case output.FirstAcquired:
		return text + " (when an acquisition first saw it)"
	}
	return text
}

// FairShare returns at most limit findings, in their order. Within each severity the
// detectors take turns, so that one with many findings cannot crowd out another's.
func FairShare(findings []*analyze.Finding, limit int) List[*analyze.Finding] {
	if len(findings) <= limit {
		return List[*analyze.Finding]{Items: findings}
	}
	type kind struct {
		detector string
		severity analyze.Severity
	}
	type place struct{ index, turn, grade int }
	taken := map[kind]int{}
	places := make([]place, len(findings))
	for i, f := range findings {
		places[i] = place{index: i, turn: taken[kind{f.Detector, f.Severity}], grade: int(f.Severity)}
		taken[kind{f.Detector, f.Severity}]++
		if f.Suppressed != "" {
			places[i].grade = 0
		}
	}
	// The first few of each kind that matters come before any kind's many.
	const few = 3
	isEarly := func(p place) int {
		if p.turn < few && p.grade > int(analyze.Low) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(places, func(x, y place) int { return cmp.Or(isEarly(y)-isEarly(x), y.grade-x.grade, x.turn-y.turn) })
	places = places[:limit]
	slices.SortFunc(places, func(x, y place) int { return x.index - y.index })
	list := List[*analyze.Finding]{More: len(findings) - limit}
	for _, p := range places {
		list.Items = append(list.Items, findings[p.index])
	}
	return list
}
