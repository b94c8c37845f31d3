package report

import (
	"bufio"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A terminal makes each line safe. Its writer keeps the first error.
type terminal struct{ *bufio.Writer }

func (t terminal) line(parts ...string) {
	fmt.Fprintln(t, strings.TrimRight(safetext.Line(strings.Join(parts, "")), " "))
}

// block starts every line of evidence with a margin, so that none can pass for a record.
func (t terminal) block(margin, text string) {
	for line := range strings.Lines(text) {
		t.line(margin, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
	}
}

// facts takes labels and values in turn, and prints the values that are not empty.
func (t terminal) facts(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			t.line(fmt.Sprintf("%-12s", pair[0]), pair[1])
		}
	}
}

// proseWidth is where sentences are folded.
const proseWidth = 100

// wrapped folds a text, after one margin on its first line and another on the rest.
func (t terminal) wrapped(first, rest, text string) {
	margin := first
	for line := range strings.SplitSeq(wordwrap.WrapString(safetext.Line(text), uint(proseWidth-len(rest))), "\n") {
		t.line(margin, line)
		margin = rest
	}
}

// How much fits on one screen.
const (
	shownIncidents = 3
	shownUnread    = 3
	shownMatters   = 3
	titleSize      = 200
)

// Terminal returns a summary of about one screen: the conclusion, the worst incidents, what
// to do first and the verdict. It ends by naming the file to open in folder.
func (r *Report) Terminal(folder string) string {
	var text strings.Builder
	out := terminal{bufio.NewWriter(&text)}
	if r.Result.Summary.Damaged {
		out.line(damageWarning)
	}
	out.conclusion(r.Result.Summary.Conclusion)
	out.incidents(r.Result.Incidents[:r.Result.Summary.Incidents])
	out.otherFindings(r.Result)
	out.actNow(r.Result.Triage.ActNow)
	out.line("")
	for _, f := range slices.Concat(r.verdictFacts(), r.countFacts(), []fact{{"Open", filepath.Join(folder, PageName), true}}) {
		if f.matters {
			out.line(fmt.Sprintf("%-17s", f.label), f.value)
		}
	}
	_ = out.Flush() // into memory
	return text.String()
}

func (t terminal) conclusion(conclusion analyze.Conclusion) {
	// The margin keeps a title, which quotes evidence, from starting a line.
	t.wrapped("", "  ", conclusion.Text)
	inPlaces := slices.DeleteFunc(slices.Clone(conclusion.Unread), func(u analyze.Unread) bool { return u.Path == "" })
	for _, u := range inPlaces[:min(len(inPlaces), shownUnread)] {
		t.line("  Not read: ", u.Path, ": ", safetext.Truncate(u.Reason, titleSize))
	}
	if more := len(inPlaces) - shownUnread; more > 0 {
		t.line(counted("  Not read: %s more, which the report lists", more))
	}
}

func (t terminal) incidents(incidents []*analyze.Incident) {
	if len(incidents) == 0 {
		return
	}
	t.line("")
	t.line("Incidents, the worst first")
	for i, incident := range incidents[:min(len(incidents), shownIncidents)] {
		t.headline(incident.ID, incident.Severity, incident.Status, incident.Title)
		if i > 0 {
			continue
		}
		for _, sentence := range incident.Story {
			// "Act now" gives the rest.
			if sentence.Topic == output.TopicBegan || sentence.Topic == output.TopicAlso {
				t.wrapped("      ", "      ", safetext.Truncate(sentence.Text, 3*titleSize))
			}
		}
	}
	if more := len(incidents) - shownIncidents; more > 0 {
		t.line(counted("  and %s more", more))
	}
}

func (t terminal) headline(id string, severity analyze.Severity, status output.Status, title string) {
	if status != "" {
		title = "[" + string(status) + "] " + title
	}
	t.wrapped("  ", "      ", fmt.Sprintf("%s  %s  %s", id, severity, safetext.Truncate(title, titleSize)))
}

// otherFindings gives the first medium finding of a few detectors, when there is no incident to lead with.
func (t terminal) otherFindings(result *analyze.Result) {
	if result.Summary.Incidents > 0 || result.Summary.Findings.Medium == 0 {
		return
	}
	t.line("")
	t.line("Worth a look")
	var detectors []string
	for _, f := range result.Findings {
		if f.Severity > analyze.Low && f.Suppressed == "" && len(detectors) < shownIncidents && !slices.Contains(detectors, f.Detector) {
			detectors = append(detectors, f.Detector)
			t.headline(f.ID, f.Severity, f.Status, f.Title)
		}
	}
	if more := result.Summary.Findings.Medium - len(detectors); more > 0 {
		t.line(counted("  and %s more", more))
	}
}

func (t terminal) actNow(headings []analyze.Urgent) {
	if !slices.ContainsFunc(headings, func(u analyze.Urgent) bool { return len(u.Items) > 0 }) {
		return
	}
	t.line("")
	t.line("Act now")
	for _, urgent := range headings {
		var things []string
		for _, item := range urgent.Items {
			things = append(things, safetext.Truncate(item.What, titleSize/2))
		}
		if len(things) > 0 {
			t.wrapped("  ", "      ", urgent.Heading+": "+someOf(things, shownMatters))
		}
	}
}
