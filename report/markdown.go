package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/report/internal/webpage"
	"github.com/locard-dfir/locard/verify"
)

// How much of the triage is written out in full.
const (
	shownCitations = 5
	shownPerRank   = 50
)

func (r *Report) writeMarkdown(_ context.Context, w io.Writer) error {
	p, triage := page{w}, &r.Result.Triage
	p.paragraph("# Locard report on %s", code(cmp.Or(r.Verdict.Subject, "an unnamed host")))
	if r.Result.Summary.Damaged {
		p.paragraph("**%s**", damageWarning)
	}
	p.conclusion(r.Result.Summary.Conclusion)
	facts := slices.Concat(r.verdictFacts(), r.countFacts())
	p.list([]string{"Evidence: " + facts[0].value, "Head: " + code(facts[1].value), "Findings: " + facts[len(facts)-1].value})
	p.incidents(r.Result.Incidents)
	p.actNow(triage.ActNow)
	p.ranking(triage)
	p.detectors(r.Result.Findings)
	p.marks(r.Result.Findings)
	p.leads(r.Result.Leads)
	p.touched("Hosts contacted", "Host", r.Result.Hosts)
	p.touched("Files changed", "File", r.Result.Files)
	p.components(r.Result.Components)
	p.paragraph("## What was examined")
	p.table([]string{"What", "Count"}, len(facts)-2, "", func(i int) []string { return []string{facts[i+2].label, prose(facts[i+2].value)} })
	p.verdict(r.Verdict)
	p.caveats(triage.CannotTell)
	return nil
}

func (p page) actNow(headings []analyze.Urgent) {
	const shown = 4 * listed
	p.paragraph("## Act now")
	for _, urgent := range headings {
		p.paragraph("### %s", urgent.Heading)
		if len(urgent.Items) == 0 {
			p.paragraph("%s", urgent.IfNone)
		}
		var items []string
		for _, item := range urgent.Items[:min(len(urgent.Items), shown)] {
			items = append(items, fmt.Sprintf("%s %s (finding %s)", code(item.What), prose(item.Note), code(item.Findings[0])))
		}
		p.list(items)
		p.more(len(urgent.Items)-shown, "`act_now` in findings.jsonl")
	}
}

func (p page) ranking(t *analyze.Triage) {
	p.paragraph("## Where to start\n\n%s", t.Advice)
	if len(t.Ranking) == 0 {
		return
	}
	p.paragraph("Sessions are ranked by their worst incident, then by their high findings, then by weight (10 for a high, 3 for a medium and 1 for a low). " +
		"Findings on the same call count once.")
	header := []string{"Where", "Agent", "Project", "Started", "High", "Medium", "Low", "Weight"}
	p.table(header, len(t.Ranking), "findings.jsonl", func(i int) []string {
		rank, where := t.Ranking[i], []string{"the host", "", "", ""}
		if s := rank.Session; s != nil {
			where = []string{cell(s.ID), prose(s.Agent), cell(s.Project), when(s.Start)}
		}
		return append(where, strconv.Itoa(rank.High), strconv.Itoa(rank.Medium), strconv.Itoa(rank.Low), strconv.Itoa(rank.Weight))
	})
	for _, rank := range t.Ranking[:min(len(t.Ranking), listed)] {
		p.rank(rank)
	}
}

func (p page) rank(rank analyze.Rank) {
	if s := rank.Session; s == nil {
		p.paragraph("### The host")
	} else {
		p.paragraph("### Session %s", code(s.ID))
		p.list(labelled(
			"Agent", prose(strings.TrimSpace(s.Agent+" "+s.Entry)), "Folder", code(s.Cwd), "Title", code(s.Title),
			"First prompt", code(s.FirstPrompt), "From", when(s.Start), "To", when(s.End),
			"Size", counted("prompts: %s, tool calls: %s, subagents: %s", s.Prompts, s.ToolCalls, s.Subagents),
		))
	}
	var low []string
	for _, f := range webpage.FairShare(rank.Findings, shownPerRank).Items {
		if f.Severity > analyze.Low {
			p.finding(f)
		} else {
			low = append(low, fmt.Sprintf("%s: %s (%s)", code(f.Detector), prose(f.Title), code(f.ID)))
		}
	}
	if len(low) > 0 {
		p.paragraph("#### Low")
		p.list(low)
	}
	p.more(len(rank.Findings)-shownPerRank, "findings.jsonl")
}

// labelled takes labels and values in turn, and lists the values that are not empty.
func labelled(pairs ...string) (items []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			items = append(items, pair[0]+": "+pair[1])
		}
	}
	return items
}

func (p page) finding(f *analyze.Finding) {
	p.paragraph("#### %s: %s", strings.ToUpper(f.Severity.String()), prose(f.Title))
	p.paragraph("%s: %s", code(f.Detector), prose(f.Detail))
	p.block(f.Evidence)
	var places []string
	for _, cite := range f.Citations[:min(len(f.Citations), shownCitations)] {
		places = append(places, code(cite.String()))
	}
	if extra := len(f.Citations) - shownCitations; extra > 0 {
		places = append(places, counted("and %s more", extra))
	}
	items := labelled("Finding", code(f.ID), "Incident", code(f.Incident), "Status", string(f.Status), "When", webpage.FindingTime(f),
		"Decided by", prose(webpage.FindingDecision(f)), "Recovered from", inWords(f.RecoveredFrom), "Outcome", string(f.Outcome), "Machine", code(f.Machine))
	if f.Count > 1 {
		items = append(items, counted("Times: %s", f.Count))
	}
	if asked := f.Asked; asked != nil {
		named := " (it does not name the target)"
		if asked.NamedTarget {
			named = " (it names the target)"
		}
		if asked.Prompt != "" {
			items = append(items, "Nearest human prompt: "+code(asked.Prompt)+named)
		}
		items = append(items, labelled("Permission mode", code(asked.Mode))...)
	}
	if since := f.Since; since != nil {
		items = append(items, "Seen: "+sight(since.Sight), counted("Sessions in which it could have run: %s", since.SessionCount))
	}
	p.list(append(items, labelled("Techniques", prose(strings.Join(f.Techniques, ", ")), "Cited", strings.Join(places, ", "))...))
	p.chain(f)
	if f.Change != nil {
		p.block(f.Change.Diff)
	}
}

// chain writes the steps that matter, and counts those between them.
func (p page) chain(f *analyze.Finding) {
	var steps []string
	between := 0
	for _, step := range f.Chain {
		between += step.Omitted
		if step.Role == "between" {
			between++
			continue
		}
		if between > 0 {
			steps = append(steps, counted("*records between: %s*", between))
			between = 0
		}
		role := strings.TrimSpace("**" + string(step.Role) + "** " + prose(step.Tool))
		steps = append(steps, role+" "+code(step.Text)+" at "+code(step.Cite.String()))
	}
	if steps != nil {
		p.paragraph("The chain, by the records' own links:\n\n1. %s", strings.Join(steps, "\n1. "))
	}
}

func sight(s analyze.Sight) string {
	seen := fmt.Sprintf("from acquisition %d (%s) to %d (%s)", s.First.Event, when(s.First.Time), s.Last.Event, when(s.Last.Time))
	if s.Present() {
		return seen + "; still there"
	}
	return fmt.Sprintf("%s; gone by acquisition %d (%s)", seen, s.Gone.Event, when(s.Gone.Time))
}

func (p page) leads(leads []analyze.Lead) {
	if len(leads) == 0 {
		return
	}
	p.paragraph("## Leads\n\nInstruction-like text reached these sessions. Their records show order and no cause, so read what came next.")
	p.table([]string{"Session", "When", "Text", "Cited"}, len(leads), "`leads` in summary.json", func(i int) []string {
		return []string{cell(leads[i].SessionID), when(leads[i].Time), cell(leads[i].Text), cell(leads[i].Cite.String())}
	})
}

func (p page) touched(heading, what string, list []analyze.Touched) {
	if len(list) == 0 {
		return
	}
	p.paragraph("## %s", heading)
	p.table([]string{what, "Calls", "First", "Last"}, len(list), "the timeline", func(i int) []string {
		return []string{cell(list[i].Name), strconv.Itoa(list[i].Calls), when(list[i].First), when(list[i].Last)}
	})
}

// components lists those that run code, or were used, or were removed.
func (p page) components(all []analyze.Component) {
	list := slices.DeleteFunc(slices.Clone(all), func(c analyze.Component) bool {
		runs := c.Type == "hook" || c.Type == "mcp_server" || c.Type == "plugin"
		return c.Uses == 0 && (!runs || !c.Active && c.Sight.Present())
	})
	if len(list) == 0 {
		return
	}
	p.paragraph("## Components\n\nHooks, MCP servers and plugins, and whatever else was used. One that is not declared may be " +
		"the client's own, or added at run time by a desktop host.")
	p.table([]string{"Type", "Name", "Definition", "Declared", "Uses"}, len(list), "artifacts.jsonl", func(i int) []string {
		c, declared := list[i], "nowhere in the case"
		if c.Declared {
			declared = cell(c.Cite.String())
		}
		if gone := c.Sight.Gone; gone != nil {
			declared += fmt.Sprintf(", removed between acquisitions %d and %d", c.Sight.Last.Event, gone.Event)
		}
		return []string{prose(c.Type), cell(c.Name), cell(safetext.Truncate(c.Definition, 200)), declared, strconv.Itoa(c.Uses)}
	})
}

func (p page) verdict(v *verify.Verdict) {
	p.paragraph("## The evidence")
	claim := func(c verify.Claim) string {
		return strings.ReplaceAll(string(c.Status), "_", " ") + "; " + prose(c.Reason)
	}
	items := labelled("Intact", claim(v.Intact.Claim), "Authentic", claim(v.Authentic.Claim), "Anchored", claim(v.Anchored.Claim))
	for _, fault := range v.Intact.Faults[:min(len(v.Intact.Faults), listed)] {
		items = append(items, "Fault: "+prose(fault.Error()))
	}
	for _, note := range v.Notes {
		items = append(items, "Note: "+prose(note))
	}
	p.list(items)
}

func (p page) caveats(caveats []analyze.Caveat) {
	p.paragraph("## What this report cannot tell you")
	for _, caveat := range caveats {
		p.paragraph("**%s.** %s", caveat.Topic, prose(caveat.Text))
		p.block(strings.Join(caveat.Items[:min(len(caveat.Items), listed)], "\n"))
		p.more(len(caveat.Items)-listed, "`coverage` in summary.json")
	}
}
