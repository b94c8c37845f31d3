package report

import (
	"io"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

// Finding prints a finding, and the records that lead to it: its chain if it has one,
// or else the nearest human prompt and the evidence.
func (t Tree) Finding(w io.Writer, f *analyze.Finding) error {
	out := t.terminal(w)
	out.line(strings.ToUpper(f.Severity.String()), ": ", f.Title)
	out.line("")
	out.line(f.Detail)
	out.line("")
	out.facts("Finding", f.ID, "Detector", f.Detector, "Techniques", strings.Join(f.Techniques, ", "), "Suppressed", f.Suppressed,
		"Agent", f.Agent, "Session", f.SessionID, "When", webpage.FindingTime(f), "Outcome", string(f.Outcome), "Machine", f.Machine,
		"Linked", strings.Join(f.Linked, " "), "Incident", f.Incident, "Decided by", webpage.FindingDecision(f), "Recovered", inWords(f.RecoveredFrom))
	for _, mark := range f.Marks {
		out.facts("Mark", mark.String())
	}
	if f.Since != nil {
		out.facts("Seen", sight(f.Since.Sight))
	}
	out.line("")
	if len(f.Chain) > 0 {
		out.chain(f)
	} else {
		if asked := f.Asked; asked != nil && asked.Cite != nil {
			out.step("● nearest human prompt", asked.Prompt, *asked.Cite)
			out.line("┊")
		}
		out.step("● evidence", f.Evidence, f.Citations...)
	}
	if f.Change != nil {
		out.line("")
		out.line("What changed in ", f.Change.Path)
		out.block("    ", f.Change.Diff)
	}
	return out.Flush()
}

func (t terminal) chain(f *analyze.Finding) {
	for i, step := range f.Chain {
		if step.Omitted > 0 {
			t.line(counted("┊ records not shown: %s", step.Omitted))
		} else if i > 0 {
			t.line("│")
		}
		heading := []string{"● " + string(step.Role), step.Tool, when(step.Time)}
		if step.Role == "between" {
			heading[0] = "○ " + strings.ReplaceAll(string(step.Kind), "_", " ")
		}
		if step.AgentID != "" {
			heading = append(heading, "in the subagent "+step.AgentID)
		}
		t.step(strings.Join(strings.Fields(strings.Join(heading, " ")), " "), step.Text, step.Cite)
	}
}

// step ends with citations as `locard cat` takes them.
func (t terminal) step(heading, text string, cites ...analyze.Citation) {
	t.line(heading)
	t.block("│   > ", text)
	for _, cite := range cites {
		t.line("│   ", cite.String())
	}
}
