package triage

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/output"
)

func actNow(findings []*output.Finding, summary *output.Summary) []output.Urgent {
	inSessions := ifNone(summary, summary.Sessions+summary.ToolCalls, "no session was read")
	inSettings := ifNone(summary, summary.SettingsFiles+summary.Components, "no settings file was collected")
	headings := []output.Urgent{
		{Kind: "rotate", Heading: "Credentials to rotate", IfNone: inSessions},
		{Kind: "destination", Heading: "Where data went", IfNone: inSessions},
		{Kind: "persistence", Heading: "Persistence still in place", IfNone: inSettings},
		{Kind: "destroyed", Heading: "What was destroyed", IfNone: inSessions},
	}
	for i := range headings {
		headings[i].Items = urgentItems(findings, headings[i].Kind)
	}
	return headings
}

// ifNone words an empty heading by how much of the evidence for it was read.
func ifNone(summary *output.Summary, evidence int, lack string) string {
	switch {
	case evidence == 0:
		return "Not known: " + lack + "."
	case !summary.Conclusion.Complete:
		return "None in what was read. Some evidence was not."
	}
	return "None found."
}

func urgentItems(findings []*output.Finding, kind string) (items []output.UrgentItem) {
	places := map[string]int{}
	for _, f := range findings {
		for _, urgent := range f.ActNow {
			if string(urgent.Kind) != kind {
				continue
			}
			if _, known := places[urgent.What]; !known {
				places[urgent.What] = len(items)
				items = append(items, output.UrgentItem{What: urgent.What})
			}
			item := &items[places[urgent.What]]
			item.Note = addNote(item.Note, urgent.Note)
			item.Findings = append(item.Findings, f.ID)
		}
	}
	return items
}

// addNote keeps the first few notes on one thing, so that "read" does not hide "sent".
func addNote(notes, note string) string {
	if notes == "" || strings.Contains(notes, note) || strings.Count(notes, "; ") >= 2 {
		return cmp.Or(notes, note)
	}
	return strings.TrimSuffix(notes, ".") + "; " + note
}
