package report

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
)

const damageWarning = "DAMAGED CASE: it is not intact, and this covers only the files that still match their signed digests."

// A fact is one line of the summary.
type fact struct{ label, value string }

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
	return []fact{{"Verdict", strings.ReplaceAll(answers, "_", " ")}, {"Head", r.Result.Summary.Head}}
}

func (r *Report) countFacts() []fact {
	s := &r.Result.Summary
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		versions = append(versions, name+" "+s.Agents[name].VersionRange())
	}
	findings := counted("%s high, %s medium, %s low", s.Findings.High, s.Findings.Medium, s.Findings.Low)
	if s.Suppressed > 0 {
		findings += counted(" (and %s suppressed)", s.Suppressed)
	}
	return []fact{
		{"Sessions", counted("%s (subagent files: %s)", s.Sessions, s.SubagentTranscripts)},
		{"Tool calls", counted("%s", s.ToolCalls)},
		{"File versions", counted("%s (resolved: %s, anonymous: %s)", s.FileVersions, s.FileVersionsResolved, s.FileVersionsAnonymous)},
		{"Results scanned", counted("%s (with markers: %s)", s.ResultsScanned, s.ResultsWithMarkers)},
		{"Hook runs", counted("%s (declared: %s)", s.HookRuns, s.HookRunsDeclared)},
		{"Prompt history", counted("%s (with a transcript: %s, gone: %s)", s.HistoryPrompts, s.HistoryWithTranscript, s.HistoryGone)},
		{"Components", counted("%s (and used but not declared: %s)", s.Components, s.ComponentsUndeclared)},
		{"Withdrawn", counted("%s (and compactions: %s)", s.WithdrawnMessages, s.Compactions)},
		{"Pastes", counted("%s (matching their digest: %s)", s.Pastes, s.PastesMatching)},
		{"Jobs", counted("%s", s.Jobs)},
		{"Shell snapshots", counted("%s", s.ShellSnapshots)},
		{"Not read", counted("unparsed lines: %s; files unreadable, malformed or over a limit: %s", s.UnparsedLines, s.Coverage.FilesNotRead)},
		{"Agent versions", cmp.Or(strings.Join(versions, "; "), "no transcripts")},
		{"Findings", findings},
	}
}

// shownFindings is how many findings fit on the screen with the counts.
const shownFindings = 3

// Terminal returns a summary of one screen, which ends by naming the file to open in folder.
func (r *Report) Terminal(folder string) string {
	var out strings.Builder
	if r.Result.Summary.Damaged {
		out.WriteString(damageWarning + "\n")
	}
	facts := append(r.verdictFacts(), r.countFacts()...)
	for _, f := range r.Result.Findings[:min(shownFindings, len(r.Result.Findings))] {
		if f.Severity > analyze.Low && f.Suppressed == "" {
			facts = append(facts, fact{"  " + f.Severity.String(), safetext.Truncate(f.Title, 100)})
		}
	}
	for _, f := range append(facts, fact{"Open", filepath.Join(folder, formats[len(formats)-1].name)}) {
		fmt.Fprintf(&out, "%-17s%s\n", f.label, safetext.Line(f.value))
	}
	return out.String()
}
