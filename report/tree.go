package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

// A Tree prints one session or one finding for a terminal, which obeys nothing in it.
type Tree struct {
	Result *analyze.Result
	Width  int  // to which the line of a record is cut
	Full   bool // print all that is kept of each record, below its line
}

func (t Tree) terminal(w io.Writer) terminal {
	out := terminal{bufio.NewWriter(w)}
	if t.Result.Summary.Damaged {
		out.line(damageWarning)
	}
	return out
}

func (t Tree) findingsOf(s *analyze.Session) []*analyze.Finding {
	findings := []*analyze.Finding{}
	for _, f := range t.Result.Findings {
		if f.Suppressed == "" && slices.Contains(f.Keys(), s.Key()) {
			findings = append(findings, f)
		}
	}
	return findings
}

// Session prints a session's records. Each turn hangs from its prompt, and each subagent from the call that started it.
func (t Tree) Session(w io.Writer, s *analyze.Session) error {
	out, findings := t.terminal(w), t.findingsOf(s)
	out.facts("Session", s.ID, "Agent", strings.TrimSpace(s.Agent+" "+s.Entry), "Title", s.Title, "Folder", s.Cwd,
		"From", when(s.Start), "To", when(s.End), "Size", counted("prompts: %s, tool calls: %s, subagents: %s", s.Prompts, s.ToolCalls, s.Subagents))
	switch {
	case s.RecoveredFrom != "":
		out.facts("Note", "the case has no transcript of it; this was recovered from a second copy ("+inWords(s.RecoveredFrom)+")")
	case s.Causality == "ordered":
		out.facts("Note", "this agent records order and no cause")
	case s.Cite.Path == "":
		out.facts("Note", "the case has no transcript of it")
	}
	b := branches{Tree: t, out: out, marks: marksOf(findings), poisoned: map[string]bool{}}
	for _, f := range findings {
		if cite, found := f.Intake(); found {
			b.poisoned[cite.Place()] = true
		}
	}
	for record, err := range t.Result.Records(s) {
		if err != nil {
			return err
		}
		b.print(record)
	}
	if len(findings) > 0 {
		out.line("")
		out.line("Findings")
	}
	for _, f := range findings {
		out.line(fmt.Sprintf("  %s  %-6s  %s", f.ID, f.Severity, f.Title))
	}
	return out.Flush()
}

// marksOf lists findings by the IDs of their calls, or if they have none by the places that they cite.
func marksOf(findings []*analyze.Finding) map[string][]*analyze.Finding {
	marks := map[string][]*analyze.Finding{}
	for _, f := range findings {
		keys := slices.Clone(f.Calls)
		for _, cite := range f.Citations {
			if len(f.Calls) == 0 {
				keys = append(keys, cite.Place())
			}
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			marks[key] = append(marks[key], f)
		}
	}
	return marks
}

// branches prints records, and says whenever the file, the day or the subagent changes.
type branches struct {
	Tree
	out            terminal
	marks          map[string][]*analyze.Finding
	poisoned       map[string]bool // the places at which chains begin
	file, day      string
	subagentsBegun map[string]bool
}

const (
	gutter        = "                 " // as wide as a line's number and a time
	deepestBranch = 12
)

func (b *branches) print(r *analyze.Record) {
	stem := strings.Repeat("│  │  ", min(r.Nesting, deepestBranch))
	b.announce(r, stem)
	place, clock, twig := cmp.Or(r.Row, strconv.Itoa(r.Line)), "", "├─ "
	if !r.Time.IsZero() {
		clock = r.Time.Format(time.TimeOnly)
	}
	if r.Kind == "prompt" && (r.Actor == "user" || r.Origin == "delegation") {
		twig = "● "
	}
	start := fmt.Sprintf("%6s %8s  %s%s%s", ":"+place, clock, stem, twig, safetext.Line(labelOf(r)))
	if b.Full {
		b.out.line(start)
		b.out.block(gutter+stem+"│    > ", r.Input)
		b.out.block(gutter+stem+"│    < ", r.Result)
		b.out.block(gutter+stem+"│    ! ", r.Stderr)
		if decision := webpage.Decision(r); decision != "" {
			b.out.line(gutter, stem, "│    decided by ", decision)
		}
	} else {
		room := max(40, b.Width-utf8.RuneCountInString(start)-3)
		b.out.line(start, "  ", safetext.Truncate(safetext.Line(r.Input), room))
	}
	marks := slices.Concat(b.marks[r.CallID], b.marks[r.Source+":"+place])
	if r.ResultLine > 0 && r.ResultLine != r.Line {
		marks = append(marks, b.marks[r.Source+":"+strconv.Itoa(r.ResultLine)]...)
	}
	if b.poisoned[r.Source+":"+place] {
		b.out.line(gutter, stem, "│    ▲ instruction-like text came in here")
	}
	for _, f := range marks {
		b.out.line(gutter, stem, "│    ▲ ", strings.ToUpper(f.Severity.String()), " ", f.Detector, " ", f.ID)
	}
}

func (b *branches) announce(r *analyze.Record, stem string) {
	file := r.Source
	if r.Digest != "" {
		file += "@" + shortDigest(r.Digest) + " (these were cut from the file)"
	}
	if b.file == "" {
		b.out.line("")
		b.subagentsBegun = map[string]bool{"": true}
	}
	if !b.subagentsBegun[r.AgentID] {
		b.subagentsBegun[r.AgentID] = true
		b.out.line(gutter, strings.TrimSuffix(stem, "│  "), "╰─ subagent ", strings.TrimSpace(r.AgentType+" "+r.AgentID))
	}
	if file != b.file {
		b.file = file
		b.out.line(gutter, stem, "┊ in ", file)
	}
	if day := r.Time.Format(time.DateOnly); !r.Time.IsZero() && day != b.day {
		b.day = day
		b.out.line(gutter, stem, "┊ on ", day, " (UTC)")
	}
}

func shortDigest(digest string) string {
	return fmt.Sprintf("%.12s", strings.TrimPrefix(digest, "sha256:"))
}

// inWords turns a name from the JSON outputs into words.
func inWords(name string) string { return strings.ReplaceAll(name, "_", " ") }

func labelOf(r *analyze.Record) string {
	label := cmp.Or(r.Tool, r.Actor)
	switch {
	case r.Kind == "hook_run":
		label = "hook " + r.Tool
	case r.Kind == "mode_change":
		label = "mode"
	case r.Kind == "prompt" && r.Actor != "user":
		label = r.Origin
	case r.Kind == "tool_call" && r.Actor == "user":
		label += " (typed by the user)"
	}
	if r.Outcome != "" && r.Outcome != "ok" {
		label += " [" + r.Outcome + "]"
	}
	if r.Withdrawn {
		label += " [withdrawn]"
	}
	if r.RecoveredFrom != "" {
		label += " [recovered: " + inWords(r.RecoveredFrom) + ", " + r.RecoveredCertainty + " certainty]"
	}
	return label
}

// SessionJSON writes a session, its findings, and its records as timeline.jsonl has them, each with its nesting.
func (t Tree) SessionJSON(w io.Writer, s *analyze.Session) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `{"case_damaged":%t,"session":`, t.Result.Summary.Damaged)
	err := safetext.WriteJSON(out, s, "")
	fmt.Fprint(out, `,"findings":`)
	err = cmp.Or(err, safetext.WriteJSON(out, t.findingsOf(s), ""))
	fmt.Fprint(out, `,"records":[`)
	comma := ""
	for record, err := range t.Result.Records(s) {
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n%s,\"nesting\":%d}", comma, startRecord(nil, record), record.Nesting)
		comma = ","
	}
	fmt.Fprint(out, "\n]}\n")
	return cmp.Or(err, out.Flush())
}
