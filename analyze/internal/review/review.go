// Package review applies to findings what comes from outside the detectors:
// the analysts' marks, and the comparison with an earlier analysis.
package review

import (
	"cmp"
	"slices"

	"github.com/locard-dfir/locard/analyze/internal/incident"
	"github.com/locard-dfir/locard/analyze/output"
)

// ApplyMarks gives each finding and incident its marks, and sets aside the findings that are
// benign: those whose newest mark that is trusted, and has not lapsed, says so.
// It returns the marks whose target is not among them.
func ApplyMarks(findings []*output.Finding, incidents []incident.Draft, marks []output.Mark) (unmatched []output.Mark) {
	if len(marks) == 0 {
		return nil
	}
	byTarget := map[string][]output.Mark{}
	for _, mark := range marks {
		id := output.FirstID(mark.Target)
		byTarget[id] = append(byTarget[id], mark)
	}
	matched := map[string]bool{}
	marksOn := func(substance string, ids ...string) (found []output.Mark) {
		for _, id := range ids {
			matched[id] = true
			for _, mark := range byTarget[id] {
				mark.Lapsed = mark.Substance != substance
				found = append(found, mark)
			}
		}
		return found
	}
	for _, draft := range incidents {
		draft.Marks = marksOn(draft.Substance, draft.ID)
		for _, f := range draft.Members {
			f.Marks = slices.Clone(draft.Marks)
		}
	}
	for _, f := range findings {
		f.Marks = append(f.Marks, marksOn(f.Substance, firstIDs(f)...)...)
		slices.SortStableFunc(f.Marks, func(x, y output.Mark) int { return cmp.Compare(x.Event, y.Event) })
		if deciding := output.Deciding(f.Marks); deciding != nil && deciding.Verdict == "benign" && f.Suppressed == "" {
			f.Suppressed = "marked benign by " + deciding.Author
		}
	}
	reweigh(findings)
	return slices.DeleteFunc(slices.Clone(marks), func(mark output.Mark) bool { return matched[output.FirstID(mark.Target)] })
}

func firstIDs(f *output.Finding) []string {
	ids := []string{output.FirstID(f.ID)}
	for _, id := range f.OtherIDs {
		ids = append(ids, output.FirstID(id))
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// reweigh moves what was set aside to the end, and hands its weight to the next finding on the same call.
func reweigh(findings []*output.Finding) {
	isSetAside := func(f *output.Finding) int { return min(len(f.Suppressed), 1) }
	slices.SortStableFunc(findings, func(x, y *output.Finding) int { return isSetAside(x) - isSetAside(y) })
	weighed := map[[2]string]bool{}
	for _, f := range findings {
		f.Weight = 0
		if f.Suppressed != "" {
			continue
		}
		first := len(f.Calls) == 0
		for _, call := range f.Calls {
			key := [2]string{f.Home, call}
			first = first || !weighed[key]
			weighed[key] = true
		}
		if first {
			f.Weight = f.Severity.Weight()
		}
	}
}

// Compare gives each finding its status beside those of an earlier analysis, and each incident that of its findings.
func Compare(findings []*output.Finding, incidents []incident.Draft, earlier []output.EarlierFinding) {
	byID := map[string][]*output.EarlierFinding{}
	for i := range earlier {
		for _, id := range append([]string{earlier[i].ID}, earlier[i].OtherIDs...) {
			byID[id] = append(byID[id], &earlier[i])
		}
	}
	for _, f := range findings {
		f.Status = output.New
		for _, id := range append([]string{f.ID}, f.OtherIDs...) {
			for _, before := range byID[id] {
				if f.Status != output.Seen {
					f.Status = statusBeside(f, before)
				}
			}
		}
	}
	for _, draft := range incidents {
		draft.Status = draft.Members[0].Status
		if slices.ContainsFunc(draft.Members, func(f *output.Finding) bool { return f.Status != draft.Status }) {
			draft.Status = output.Escalated
		}
	}
}

func statusBeside(f *output.Finding, before *output.EarlierFinding) output.Status {
	// A finding can come to show something else at the same severity. A habit does that every day.
	grew := f.Severity > output.Low && f.Severity == before.Severity && !f.Habit && before.Substance != "" && before.Substance != f.Substance
	if f.Suppressed == "" && (before.Suppressed != "" || f.Severity > before.Severity || grew) {
		return output.Escalated
	}
	return output.Seen
}
