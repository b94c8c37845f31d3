package analyze

import (
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/output"
)

// A Filter picks sessions and findings from a Result. The zero value picks all.
// A list is met by any one of its values, in any letter case.
type Filter struct {
	Agents []string // ids, as in the catalog
	// Projects are the names of folders, or the paths of folders that hold projects.
	Projects []string
	// Since and Until keep what was active between them. What has no time cannot be ruled out, and is kept.
	Since, Until time.Time
	// Severity is the least, and 0 for any. With Detectors, it keeps the sessions that have such a finding.
	Severity  Severity
	Detectors []string
}

func hasFolded(list []string, value string) bool {
	return len(list) == 0 || slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, value) })
}

// HasAgent reports whether the filter lets an agent's records through.
func (f *Filter) HasAgent(agent string) bool { return hasFolded(f.Agents, agent) }

// HasTime reports whether the filter lets through something that lasted from first to last.
func (f *Filter) HasTime(first, last time.Time) bool {
	return output.Period{First: f.Since, Last: f.Until}.Meets(first, last)
}

// HasProject reports whether the filter lets through something that happened in a folder, of any system.
func (f *Filter) HasProject(folder string) bool {
	return len(f.Projects) == 0 || slices.ContainsFunc(f.Projects, func(project string) bool {
		return strings.Contains(betweenSlashes(folder), betweenSlashes(strings.TrimPrefix(project, "~")))
	})
}

func betweenSlashes(path string) string {
	return "/" + strings.Trim(strings.ToLower(strings.ReplaceAll(path, `\`, "/")), "/") + "/"
}

// NeedsFindings reports whether the filter asks about severities or detectors.
func (f *Filter) NeedsFindings() bool { return f.Severity != 0 || len(f.Detectors) > 0 }

// HasKind reports whether a finding is of a severity and a detector that the filter asks for.
// One that was set aside has no severity to speak of.
func (f *Filter) HasKind(finding *Finding) bool {
	if f.Severity != 0 && finding.Suppressed != "" {
		return false
	}
	return finding.Severity >= f.Severity && hasFolded(f.Detectors, finding.Detector)
}

// Findings returns those of a result that the filter lets through, in their order.
func (f *Filter) Findings(r *Result) []*Finding {
	folders := make(map[output.SessionKey]string, len(r.Sessions))
	for _, s := range r.Sessions {
		folders[s.Key()] = s.Cwd
	}
	picked := []*Finding{}
	for _, finding := range r.Findings {
		// A finding about the host belongs to the project whose file it cites.
		inProject := len(f.Projects) == 0 || finding.SessionID == "" && f.HasProject(finding.Source) ||
			slices.ContainsFunc(finding.Keys(), func(session output.SessionKey) bool { return f.HasProject(folders[session]) })
		first, last := activeTime(finding)
		if f.HasKind(finding) && f.HasAgent(finding.Agent) && inProject && f.HasTime(first, last) {
			picked = append(picked, finding)
		}
	}
	return picked
}

// activeTime lets configuration count for as long as it was seen in place.
func activeTime(finding *Finding) (first, last time.Time) {
	var active output.Period
	active.Add(finding.Time, finding.LastTime)
	if finding.Since != nil {
		active.Add(finding.Since.First.Time, finding.Since.Last.Time)
	}
	return active.First, active.Last
}

// Sessions returns those of a result that the filter lets through, in their order.
func (f *Filter) Sessions(r *Result) []*Session {
	withFinding := map[output.SessionKey]bool{}
	for _, finding := range r.Findings {
		for _, session := range finding.Keys() {
			withFinding[session] = withFinding[session] || f.HasKind(finding)
		}
	}
	picked := []*Session{}
	for _, s := range r.Sessions {
		if f.HasAgent(s.Agent) && f.HasProject(s.Cwd) && f.HasTime(s.Start, s.End) && (!f.NeedsFindings() || withFinding[s.Key()]) {
			picked = append(picked, s)
		}
	}
	return picked
}
