package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/bundle"
)

// caveats puts a result's coverage into words.
func caveats(r *Result) []Caveat {
	s, c := &r.Summary, &r.Summary.Coverage
	var list []Caveat
	add := func(when bool, topic, text string, items ...string) {
		if when {
			list = append(list, Caveat{topic, text, items})
		}
	}
	add(s.Damaged, "Damage", "The case is not intact. Only the files that still match their signed digests were analyzed.")
	add(c.SessionsLeftOut > 0 || !r.Options.Since.IsZero() || !r.Options.Until.IsZero(), "Left out on request",
		fmt.Sprintf("The options left out %s, and any record outside the times that they give.", english.Plural(c.SessionsLeftOut, "session", "")))
	add(r.Options.NoHistory, "Prompt history", "It was left out on request, so sessions whose transcripts are gone were not looked for.")
	add(!r.Options.NoHistory, "Prompt history", fmt.Sprintf(
		"It recalls %s, of which %d have no transcript in the case. It names %s, of which %d are gone. "+
			"Terminal sessions are in it and desktop ones are not, so a desktop session can vanish without trace.",
		english.Plural(s.HistoryPrompts, "prompt", ""), s.HistoryGone, english.Plural(c.HistorySessions, "session", ""), c.HistorySessionsGone),
		each(c.EntryPoints, func(e EntryPoint) string {
			return fmt.Sprintf("%s, entry point %s: %d of %d sessions are in the history", e.Agent, e.Name, e.InHistory, e.Sessions)
		})...)
	add(len(c.Retention) > 0, "Retention", "Clients delete old records by themselves. This is how far back each kind goes in this case.",
		each(c.Retention, describeRetention)...)
	add(s.WithdrawnMessages+s.Compactions+s.Rewinds+c.MissingParents > 0, "Breaks in the record", fmt.Sprintf(
		"The transcripts show %s, %s, %s and %s. What the model saw after one may differ from what is on disk.",
		english.Plural(s.WithdrawnMessages, "withdrawn message", ""), english.Plural(s.Compactions, "compaction", ""),
		english.Plural(s.Rewinds, "rewind", ""), english.Plural(c.MissingParents, "record whose parent is missing", "records whose parents are missing")))
	add(c.OrderedSessions > 0, "Order without cause", fmt.Sprintf(
		"In %s the agent records order and no cause, so no injection chain can be drawn. Instruction-like results there are listed as leads (%d).",
		english.Plural(c.OrderedSessions, "session", ""), len(r.Leads)))
	add(s.Agents["gemini"] != nil, "Approval modes", "Gemini CLI does not record its approval mode, so an unattended run cannot be told from any other.")
	add(s.UntimedRecords+s.UntimedFindings > 0, "No time", fmt.Sprintf("%s and %s have no time, and so no row in timeline.csv.",
		english.Plural(s.UntimedRecords, "record", ""), english.Plural(s.UntimedFindings, "finding", "")))
	list = append(list, fileCaveats(s)...)
	add(len(c.Unjudged) > 0, "Not judged", "The detectors could not decide these.", c.Unjudged...)
	add(true, "What leaves no record", "Sessions that ran in the cloud or with persistence switched off leave nothing here. "+
		"Nor does anything that a program did after an agent started it.")
	add(len(s.Agents) > 0, "Schema drift", "Agents change their formats. These are the versions seen, and what their records held "+
		"that the parsers do not read, or lacked that they need.", describeDrift(s.Agents)...)
	return list
}

func each[T any](items []T, describe func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return texts
}

func describeRetention(r Retention) string {
	text := fmt.Sprintf("%s %s: %d", r.Agent, r.Kind, r.Count)
	if !r.Oldest.IsZero() {
		text += fmt.Sprintf(", from %s to %s (%.1f days)", r.Oldest.Format(time.DateOnly), r.Newest.Format(time.DateOnly), r.Newest.Sub(r.Oldest).Hours()/24)
	}
	if r.FileTimes {
		text += ", by file times, which a copy resets"
	}
	return text
}

var gapCaveats = []struct {
	kind        model.GapKind
	topic, text string
}{
	{model.GapMalformed, "Files that did not parse", "What these declare or hold is unknown: they may have hooks, servers or records that this report does not show."},
	{model.GapDamaged, "Files that could not be read from the case", "Nothing is known of these past the point of failure."},
	{model.GapLimit, "Over a limit", "These pass one of the limits of analysis. Their bytes are in the case."},
	{model.GapLine, "Lines that did not parse", "Clients leave such lines when they crash. Any whole record on one was still read."},
	{model.GapUnreadable, "Unreadable on the host", "Acquisition could not read these."},
	{model.GapWithheld, "Withheld", "These were left on the host."},
	{model.GapMissing, "Named and not in the case", "The evidence refers to something that was not there to collect."},
}

func fileCaveats(s *Summary) (list []Caveat) {
	c := &s.Coverage
	add := func(topic, text string, items []string) {
		if len(items) > 0 {
			list = append(list, Caveat{topic, text, items})
		}
	}
	for _, about := range gapCaveats {
		gaps := slices.DeleteFunc(slices.Clone(c.Gaps), func(g Gap) bool { return g.Kind != about.kind })
		add(about.topic, about.text, each(gaps, func(g Gap) string { return g.Cite.Place() + ": " + g.Reason }))
	}
	var noParser []string
	for _, folder := range c.NotParsed {
		if !Parses(folder.Agent) && !slices.Contains([]string{"", "host", "shared"}, folder.Agent) {
			noParser = append(noParser, folder.Agent)
		}
	}
	add("Agents without a parser", "Their transcripts were not parsed. Their MCP servers, hooks and instruction files were checked, "+
		"and search reads all their files.", slices.Compact(noParser))
	add("Collected and not parsed", "These are in the case, and nothing here rests on them.", each(c.NotParsed, func(u Unparsed) string {
		return fmt.Sprintf("%s (%s, %s)", u.Folder, english.Plural(u.Files, "file", ""), humanize.Bytes(uint64(u.Bytes)))
	}))
	place := func(root bundle.Root) string {
		return strings.TrimSuffix(cmp.Or(root.HostPath, root.Source+"/"+root.Path)+": "+root.Detail, ": ")
	}
	add("Not collected", "The evidence names these places, and acquisition did not reach them.", each(c.NotCollected, place))
	add("Moved stores", "These agents' folders are not where they usually are. There may be others that nothing points to.", each(c.Moved, place))
	add("Files to collect", "Findings name these files, and the case lacks them. Save the list and give it to acquire --include.", c.Missing)
	return list
}

func describeDrift(agents map[string]*AgentSummary) (items []string) {
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		agent, kinds := agents[name], map[string][]string{}
		items = append(items, name+" "+agent.VersionRange())
		for _, d := range agent.Drift {
			kinds[d.Kind] = append(kinds[d.Kind], fmt.Sprintf("%s (%d)", d.Name, d.Count))
		}
		for _, kind := range slices.Sorted(maps.Keys(kinds)) {
			items = append(items, fmt.Sprintf("%s, %ss: %s", name, strings.ReplaceAll(kind, "_", " "), strings.Join(kinds[kind], ", ")))
		}
	}
	return items
}

// VersionRange returns the oldest and newest of the agent's versions, in words.
func (a *AgentSummary) VersionRange() string {
	switch len(a.Versions) {
	case 0:
		return "(version not recorded)"
	case 1:
		return a.Versions[0]
	}
	return a.Versions[0] + " to " + a.Versions[len(a.Versions)-1]
}
