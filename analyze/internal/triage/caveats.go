package triage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
)

// A caveatList puts what an analysis did not see into words.
type caveatList []output.Caveat

func (l *caveatList) add(topic, text string, items ...string) {
	*l = append(*l, output.Caveat{Topic: topic, Text: text, Items: items})
}

func (l *caveatList) addIfAny(topic, text string, items []string) {
	if len(items) > 0 {
		l.add(topic, text, items...)
	}
}

func caveats(a *Analysis) []output.Caveat {
	s := a.Summary
	var list caveatList
	list.addCase(a)
	list.addIfAny("Marks without a finding", "Analysts marked these, and this analysis has no such finding or incident: "+
		"the rules, the options or the evidence have changed.", each(s.UnmatchedMarks, func(m output.Mark) string { return m.Target + ": " + m.String() }))
	list.addHistory(a)
	list.addIfAny("Retention", "Clients delete old records by themselves. This is how far back each kind goes in this case.",
		each(s.Coverage.Retention, describeRetention))
	list.addRecords(a)
	list.addGaps(s.Coverage.Gaps)
	list.addFiles(&s.Coverage)
	list.addIfAny("Not judged", "The detectors could not decide these.", s.Coverage.Unjudged)
	list.add("What leaves no record", "Sessions that ran in the cloud or with persistence switched off leave nothing here. "+
		"Nor does anything that a program did after an agent started it.")
	list.addIfAny("Schema drift", "Agents change their formats. These are the versions seen, and what their records held "+
		"that the parsers do not read, or lacked that they need.", describeDrift(s.Agents))
	return list
}

func (l *caveatList) addCase(a *Analysis) {
	s := a.Summary
	if s.Damaged {
		l.add("Damage", "The case is not intact. Only the files that still match their signed digests were analyzed.")
	}
	if s.FirstEvent > 1 {
		l.add("Missing volumes", fmt.Sprintf("This copy of the case starts at event %d. What only the earlier events held is not in this report.", s.FirstEvent))
	}
	if s.Coverage.SessionsLeftOut > 0 || a.Narrowed {
		l.add("Left out on request", fmt.Sprintf("The options left out %s, and any record outside the times that they give.",
			plural(s.Coverage.SessionsLeftOut, "session", "")))
	}
}

func (l *caveatList) addHistory(a *Analysis) {
	if a.NoHistory {
		l.add("Prompt history", "It was left out on request, so sessions whose transcripts are gone were not looked for.")
		return
	}
	s := a.Summary
	text := fmt.Sprintf("It recalls %s, of which %d have no transcript in the case. It names %s, of which %d are gone. "+
		"Terminal sessions are in it and desktop ones are not, so a desktop session can vanish without trace.",
		plural(s.HistoryPrompts, "prompt", ""), s.HistoryGone, plural(s.Coverage.HistorySessions, "session", ""), s.Coverage.HistorySessionsGone)
	l.add("Prompt history", text, each(s.Coverage.EntryPoints, func(e output.EntryPoint) string {
		return fmt.Sprintf("%s, entry point %s: %d of %d sessions are in the history", e.Agent, e.Name, e.InHistory, e.Sessions)
	})...)
}

func (l *caveatList) addRecords(a *Analysis) {
	s := a.Summary
	if s.WithdrawnMessages+s.Compactions+s.Rewinds+s.Coverage.MissingParents > 0 {
		l.add("Breaks in the record", fmt.Sprintf(
			"The transcripts show %s, %s, %s and %s. What the model saw after one may differ from what is on disk.",
			plural(s.WithdrawnMessages, "withdrawn message", ""), plural(s.Compactions, "compaction", ""), plural(s.Rewinds, "rewind", ""),
			plural(s.Coverage.MissingParents, "record whose parent is missing", "records whose parents are missing")))
	}
	if s.Coverage.OrderedSessions > 0 {
		l.add("Order without cause", fmt.Sprintf(
			"In %s the agent records order and no cause, so no injection chain can be drawn. Instruction-like results there are listed as leads (%d).",
			plural(s.Coverage.OrderedSessions, "session", ""), a.Leads))
	}
	if s.Agents["gemini"] != nil {
		l.add("Approval modes", "Gemini CLI does not record its approval mode, so an unattended run cannot be told from any other.")
	}
	if s.UntimedRecords+s.UntimedFindings > 0 {
		l.add("No time", fmt.Sprintf("%s and %s have no time, and so no row in timeline.csv.",
			plural(s.UntimedRecords, "record", ""), plural(s.UntimedFindings, "finding", "")))
	}
}

type gapCaveat struct {
	kind        model.GapKind
	topic, text string
}

var gapCaveats = []gapCaveat{
	{model.GapMalformed, "Files that did not parse", "What these declare or hold is unknown: they may have hooks, servers or records that this report does not show."},
	{model.GapDamaged, "Files that could not be read from the case", "Nothing is known of these past the point of failure."},
	{model.GapUnstable, "Files that changed while they were read", "The copy in the case may be of no one moment, and may lack records. Acquire them again."},
	{model.GapTable, "Tables that no parser knows", "They have rows, which may be sessions. Only search reads them."},
	{model.GapLimit, "Over a limit", "These pass one of the limits of analysis. Their bytes are in the case."},
	{model.GapLine, "Lines that did not parse", "Clients leave such lines when they crash. Any whole record on one was still read."},
	{model.GapUnreadable, "Unreadable on the host", "Acquisition could not read these."},
	{model.GapWithheld, "Withheld", "These were left on the host."},
	{model.GapMissing, "Named and not in the case", "The evidence refers to something that was not there to collect."},
}

func (l *caveatList) addGaps(gaps []output.Gap) {
	byKind := map[model.GapKind][]string{}
	for _, gap := range gaps {
		kind := gap.Kind
		if !slices.ContainsFunc(gapCaveats, func(c gapCaveat) bool { return c.kind == kind }) {
			kind = ""
		}
		byKind[kind] = append(byKind[kind], gap.Cite.Place()+": "+gap.Reason)
	}
	l.addIfAny("Stores that were not read", "These may hold sessions. They are in the case, and search reads them.", byKind[""])
	for _, about := range gapCaveats {
		l.addIfAny(about.topic, about.text, byKind[about.kind])
	}
}

func (l *caveatList) addFiles(c *output.Coverage) {
	var noParser []string
	for _, folder := range c.NotParsed {
		_, parsed := agents.Parsers[folder.Agent]
		if !parsed && !slices.Contains([]string{"", "host", "shared"}, folder.Agent) {
			noParser = append(noParser, folder.Agent)
		}
	}
	l.addIfAny("Agents without a parser", "Their transcripts were not parsed. Their MCP servers, hooks and instruction files were checked, "+
		"and search reads all their files.", slices.Compact(noParser))
	l.addIfAny("Collected and not parsed", "These are in the case, and nothing here rests on them.", each(c.NotParsed, describeUnparsed))
	l.addIfAny("Not collected", "The evidence names these places, and acquisition did not reach them.", each(c.NotCollected, describeRoot))
	l.addIfAny("Moved stores", "These agents' folders are not where they usually are. There may be others that nothing points to.", each(c.Moved, describeRoot))
	l.addIfAny("Files to collect", "Findings name these files, and the case lacks them. Save the list and give it to acquire --include.", c.Missing)
}

func each[T any](items []T, describe func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return texts
}

func describeUnparsed(u output.Unparsed) string {
	return fmt.Sprintf("%s (%s, %s)", u.Folder, plural(u.Files, "file", ""), humanize.Bytes(uint64(u.Bytes)))
}

func describeRoot(root bundle.Root) string {
	return strings.TrimSuffix(cmp.Or(root.HostPath, root.Source+"/"+root.Path)+": "+root.Detail, ": ")
}

func describeRetention(r output.Retention) string {
	text := fmt.Sprintf("%s %s: %d", r.Agent, r.Kind, r.Count)
	if !r.Oldest.IsZero() {
		days := r.Newest.Sub(r.Oldest).Hours() / 24
		text += fmt.Sprintf(", from %s to %s (%.1f days)", r.Oldest.Format(time.DateOnly), r.Newest.Format(time.DateOnly), days)
	}
	if r.FileTimes {
		text += ", by file times, which a copy resets"
	}
	return text
}

func describeDrift(summaries map[string]*output.AgentSummary) (items []string) {
	for _, name := range slices.Sorted(maps.Keys(summaries)) {
		agent := summaries[name]
		items = append(items, name+" "+agent.VersionRange())
		byKind := map[string][]string{}
		for _, d := range agent.Drift {
			byKind[d.Kind] = append(byKind[d.Kind], fmt.Sprintf("%s (%d)", d.Name, d.Count))
		}
		for _, kind := range slices.Sorted(maps.Keys(byKind)) {
			items = append(items, fmt.Sprintf("%s, %ss: %s", name, strings.ReplaceAll(kind, "_", " "), strings.Join(byKind[kind], ", ")))
		}
	}
	return items
}
