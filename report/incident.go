package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze"
)

// Incident prints an incident's story, with its citations and its findings.
func (t Tree) Incident(w io.Writer, incident *analyze.Incident) error {
	out := t.terminal(w)
	out.line(strings.ToUpper(incident.Severity.String()), ": ", incident.Title)
	out.line("")
	out.facts("Incident", incident.ID, "From", when(incident.First), "To", when(incident.Last),
		"Agents", strings.Join(incident.Agents, ", "), "Sessions", strings.Join(incident.Sessions, " "),
		"Joined by", strings.Join(incident.JoinedBy, "; "))
	for _, mark := range incident.Marks {
		out.facts("Mark", mark.String())
	}
	for _, sentence := range incident.Story {
		out.line("")
		out.line(sentence.Topic.Heading())
		out.wrapped("  ", "  ", sentence.Text)
		for _, cite := range sentence.Citations {
			out.line("    ", cite.String())
		}
	}
	out.line("")
	out.line("Findings")
	for _, f := range t.Result.Findings {
		if f.Incident == incident.ID {
			out.line(fmt.Sprintf("  %s  %-6s  %s", f.ID, f.Severity, f.Title))
		}
	}
	return out.Flush()
}

func (p page) conclusion(conclusion analyze.Conclusion) {
	p.paragraph("**%s**", prose(conclusion.Text))
	var unread []string
	for _, u := range conclusion.Unread[:min(len(conclusion.Unread), listed)] {
		unread = append(unread, "Not read: "+strings.TrimSpace(code(u.Path)+" "+prose("("+u.Reason+")")))
	}
	p.list(unread)
	p.more(len(conclusion.Unread)-listed, "`conclusion` in summary.json")
}

func (p page) incidents(incidents []*analyze.Incident) {
	if len(incidents) == 0 {
		return
	}
	p.paragraph("## Incidents")
	p.paragraph("Each is the findings that share a chain, a secret, a host, a file or a planted hook. The most harmful is first.")
	for i, incident := range incidents[:min(len(incidents), listed)] {
		grade := strings.ToUpper(incident.Severity.String())
		if incident.SetAside {
			grade = "Set aside"
		}
		p.paragraph("### %d. %s: %s", i+1, grade, prose(incident.Title))
		var items []string
		for _, sentence := range incident.Story {
			var places []string
			for _, cite := range sentence.Citations {
				places = append(places, code(cite.String()))
			}
			item := fmt.Sprintf("**%s.** %s", sentence.Topic.Heading(), prose(sentence.Text))
			if len(places) > 0 {
				item += " (" + strings.Join(places, ", ") + ")"
			}
			items = append(items, item)
		}
		for _, mark := range incident.Marks {
			items = append(items, prose(mark.String()))
		}
		p.list(items)
		facts := labelled("Incident", code(incident.ID), "Status", string(incident.Status),
			"Findings", strconv.Itoa(len(incident.Findings)), "Joined by", prose(someOf(incident.JoinedBy, 5)))
		p.paragraph("%s.", strings.Join(facts, ". "))
	}
	p.more(len(incidents)-listed, "incidents.jsonl")
}

// someOf joins the first texts, and counts the rest.
func someOf(texts []string, most int) string {
	if len(texts) <= most {
		return strings.Join(texts, "; ")
	}
	return strings.Join(texts[:most], "; ") + counted("; and %s more", len(texts)-most)
}

// detectors counts every finding, since the sections above give only the first of a long list.
func (p page) detectors(findings []*analyze.Finding) {
	type tally struct {
		first      *analyze.Finding
		bySeverity map[analyze.Severity]int
	}
	tallies := map[string]*tally{}
	for _, f := range findings {
		if f.Suppressed != "" {
			continue
		}
		if tallies[f.Detector] == nil {
			tallies[f.Detector] = &tally{f, map[analyze.Severity]int{}}
		}
		tallies[f.Detector].bySeverity[f.Severity]++
	}
	if len(tallies) == 0 {
		return
	}
	p.paragraph("## All findings, by detector")
	fmt.Fprint(p, "| Detector | High | Medium | Low | The gravest |\n|---|---|---|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[name]
		fmt.Fprintf(p, "| %s | %d | %d | %d | %s (%s) |\n", cell(name),
			t.bySeverity[analyze.High], t.bySeverity[analyze.Medium], t.bySeverity[analyze.Low], prose(t.first.Title), code(t.first.ID))
	}
	fmt.Fprintln(p)
}

// marks lists the verdicts on single findings. Those on incidents stand with them.
func (p page) marks(findings []*analyze.Finding) {
	var items []string
	for _, f := range findings {
		for _, mark := range f.Marks {
			if mark.Target != f.Incident {
				items = append(items, fmt.Sprintf("%s (%s). %s", prose(f.Title), code(f.ID), prose(mark.String())))
			}
		}
	}
	if len(items) > 0 {
		p.paragraph("## Analysts' verdicts on findings")
		p.list(items)
	}
}
