// Package summarize turns a combined case into the counts and lists that the outputs hold.
package summarize

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/combine"
	"github.com/locard-dfir/locard/analyze/internal/examine"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

// Summary counts what a case holds.
func Summary(whole *combine.Case, components []output.Component) output.Summary {
	s := output.Summary{
		Agents:            map[string]*output.AgentSummary{},
		Examined:          whole.Detected.Counts,
		FirstActivity:     whole.Activity.First,
		LastActivity:      whole.Activity.Last,
		WithdrawnMessages: whole.Marks[examine.WithdrawnMessages],
		Compactions:       whole.Marks[examine.Compaction],
		Rewinds:           whole.Marks[examine.Rewind],
	}
	for name, agent := range whole.Agents {
		s.Agents[name] = agentSummary(agent)
	}
	for session, chosen := range whole.Named {
		if agent := s.Agents[session.Agent]; agent != nil && chosen {
			agent.Sessions++
		}
	}
	for _, agent := range s.Agents {
		addCounts(&s.Counts, agent.Counts)
	}
	for _, c := range components {
		if c.Declared {
			s.Components++
		} else {
			s.ComponentsUndeclared++
		}
	}
	countArtifacts(&s, whole.Host)
	return s
}

func addCounts(total *output.Counts, more output.Counts) {
	total.TranscriptFiles += more.TranscriptFiles
	total.Sessions += more.Sessions
	total.SubagentTranscripts += more.SubagentTranscripts
	total.ToolCalls += more.ToolCalls
	total.ErrorResults += more.ErrorResults
	total.CallsWithoutResult += more.CallsWithoutResult
	total.UnparsedLines += more.UnparsedLines
}

func agentSummary(agent *combine.Agent) *output.AgentSummary {
	s := &output.AgentSummary{
		Counts: output.Counts{
			TranscriptFiles: agent.Files, SubagentTranscripts: agent.SubagentFiles, UnparsedLines: agent.UnparsedLines,
		},
		Versions: slices.AppendSeq([]string{}, maps.Keys(agent.Versions)),
		Drift:    []output.Drift{},
	}
	slices.SortFunc(s.Versions, func(x, y string) int {
		return cmp.Or(slices.Compare(numbersIn(x), numbersIn(y)), cmp.Compare(x, y))
	})
	for _, state := range examine.JoinCalls(agent.Calls) {
		if state&examine.Called == 0 {
			continue
		}
		s.ToolCalls++
		if state&examine.Failed != 0 {
			s.ErrorResults++
		}
		if state&examine.Answered == 0 {
			s.CallsWithoutResult++
		}
	}
	for _, drift := range combine.SortedDrift(agent.Drift) {
		s.Drift = append(s.Drift, output.Drift{Kind: drift.Kind, Name: drift.Name, Count: agent.Drift[drift]})
	}
	return s
}

func numbersIn(version string) (numbers []int) {
	for digits := range strings.FieldsFuncSeq(version, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(digits) // one that is too long reads as the greatest
		numbers = append(numbers, n)
	}
	return numbers
}

// CountFindings adds to a summary what was found. compared says that the findings have a status.
func CountFindings(s *output.Summary, findings []*output.Finding, incidents []*output.Incident, compared bool) {
	s.Incidents = count(incidents, func(i *output.Incident) bool { return !i.SetAside })
	s.Suppressed = count(findings, func(f *output.Finding) bool { return f.Suppressed != "" })
	if compared {
		with := func(status output.Status) int {
			return count(findings, func(f *output.Finding) bool { return f.Status == status && f.Suppressed == "" })
		}
		s.Compared = &output.Comparison{New: with(output.New), Escalated: with(output.Escalated), Seen: with(output.Seen)}
	}
	for _, f := range findings {
		if f.Time.IsZero() {
			s.UntimedFindings++
		}
		switch {
		case f.Suppressed != "":
		case f.Severity == output.High:
			s.Findings.High++
		case f.Severity == output.Medium:
			s.Findings.Medium++
		case f.Severity == output.Low:
			s.Findings.Low++
		}
	}
}

func countArtifacts(s *output.Summary, host *model.Host) {
	s.Jobs = len(host.Jobs)
	s.ShellSnapshots = len(host.Snapshots)
	s.SettingsFiles = len(host.SettingsFiles)

	s.FileVersions = len(host.FileVersions)
	s.FileVersionsResolved = count(host.FileVersions, func(v *model.FileVersion) bool { return v.Path != "" })
	s.FileVersionsAnonymous = s.FileVersions - s.FileVersionsResolved

	s.HistoryPrompts = len(host.History)
	s.HistoryWithTranscript = count(host.History, func(p *model.HistoryPrompt) bool { return p.TranscriptPresent })
	s.HistoryGone = s.HistoryPrompts - s.HistoryWithTranscript

	s.Pastes = len(host.Pastes)
	s.PastesMatching = count(host.Pastes, func(p *model.Paste) bool { return p.Matches })
}

func count[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}
