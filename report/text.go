package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

const damageWarning = "DAMAGED CASE: it is not intact, and this covers only the files that still match their signed digests."

// A fact is one line of the summary.
type fact struct {
	label, value string
	// matters is false for a count that is not worth a line of the terminal.
	matters bool
}

// counted formats numbers for people.
func counted(format string, numbers ...int) string {
	args := make([]any, len(numbers))
	for i, n := range numbers {
		args[i] = humanize.Comma(int64(n))
	}
	return fmt.Sprintf(format, args...)
}

func (r *Report) verdictFacts() []fact {
	v := r.Verdict
	answers := fmt.Sprintf("intact: %s; authentic: %s; anchored: %s", v.Intact.Status, v.Authentic.Status, v.Anchored.Status)
	if v.FirstEvent > 1 {
		answers += fmt.Sprintf("; this copy starts at event %d", v.FirstEvent)
	}
	return []fact{{"Verdict", inWords(answers), true}, {"Head", r.Result.Summary.Head, true}}
}

func (r *Report) countFacts() []fact {
	s := &r.Result.Summary
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		versions = append(versions, name+" "+s.Agents[name].VersionRange())
	}
	notRead := counted("unparsed lines: %s; files unreadable, malformed or over a limit: %s", s.UnparsedLines, s.Coverage.FilesNotRead)
	return []fact{
		{"Sessions", counted("%s (subagent files: %s)", s.Sessions, s.SubagentTranscripts), true},
		{"Tool calls", counted("%s", s.ToolCalls), true},
		{"File versions", counted("%s (resolved: %s, anonymous: %s)", s.FileVersions, s.FileVersionsResolved, s.FileVersionsAnonymous), false},
		{"Results scanned", counted("%s (with markers: %s)", s.ResultsScanned, s.ResultsWithMarkers), false},
		{"Hook runs", counted("%s (declared: %s)", s.HookRuns, s.HookRunsDeclared), false},
		{"Prompt history", counted("%s (with a transcript: %s, gone: %s)", s.HistoryPrompts, s.HistoryWithTranscript, s.HistoryGone), s.HistoryGone > 0},
		{"Components", counted("%s (and used but not declared: %s)", s.Components, s.ComponentsUndeclared), false},
		{"Withdrawn", counted("%s (and compactions: %s)", s.WithdrawnMessages, s.Compactions), false},
		{"Pastes", counted("%s (matching their digest: %s)", s.Pastes, s.PastesMatching), false},
		{"Jobs", counted("%s", s.Jobs), false},
		{"Shell snapshots", counted("%s", s.ShellSnapshots), false},
		{"Not read", notRead, s.UnparsedLines+s.Coverage.FilesNotRead > 0},
		{"Agent versions", cmp.Or(strings.Join(versions, "; "), "no transcript was read"), false},
		{"Findings", r.findingCounts(), true},
	}
}

func (r *Report) findingCounts() string {
	s := &r.Result.Summary
	text := counted("%s high, %s medium, %s low", s.Findings.High, s.Findings.Medium, s.Findings.Low)
	if s.Suppressed > 0 {
		text += counted(" (and %s suppressed)", s.Suppressed)
	}
	if c := s.Compared; c != nil {
		text += counted("; %s new, %s escalated, %s seen before", c.New, c.Escalated, c.Seen)
	}
	return text
}
