package triage

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/catalog"
	"github.com/locard-dfir/locard/internal/safetext"
)

// Conclude says what was found, in what, and what went unread.
func Conclude(a *Analysis) output.Conclusion {
	unread := unreadOf(a.Summary)
	var sentences []string
	if a.Summary.Incidents > 0 {
		sentences = append(sentences, describeWorst(a.Incidents[0], a.Summary.Incidents))
	}
	sentences = append(sentences, answer(a.Summary, len(unread) == 0))
	if len(unread) > 0 {
		sentences = append(sentences, "This answer is incomplete: "+describeUnread(unread)+".")
	}
	sentences = append(sentences, lesserLimits(a)...)
	return output.Conclusion{Text: strings.Join(sentences, " "), Complete: len(unread) == 0, Unread: unread}
}

func describeWorst(worst *output.Incident, incidents int) string {
	title := strings.TrimSuffix(safetext.Truncate(worst.Title, 300), ".") + "."
	if incidents == 1 {
		return "Locard found one incident. " + title
	}
	return "Locard found " + plural(incidents, "incident", "") + ". The worst is this: " + title
}

func plural(n int, one, many string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, one, many)
}

func answer(s *output.Summary, complete bool) string {
	counts := s.Findings
	var found []string
	for i, n := range []int{counts.High, counts.Medium, counts.Low} {
		if n > 0 {
			found = append(found, humanize.Comma(int64(n))+" "+[]string{"high", "medium", "low"}[i])
		}
	}
	all := counts.High + counts.Medium + counts.Low
	findings := english.WordSeries(found, "and") + " " + english.PluralWord(all, "finding", "")
	read := whatWasRead(s)

	var text string
	switch {
	case read == "" && all == 0:
		return "Locard read no session and no settings file, so it can say nothing of what agents did."
	case read == "":
		text = "In all there " + english.PluralWord(all, "is", "are") + " " + findings + "."
	case s.Incidents > 0:
		text = "In all there " + english.PluralWord(all, "is", "are") + " " + findings + ", from " + read + "."
	case all == 0 && complete:
		text = "Locard found nothing in " + read + "."
	case all == 0:
		text = "Locard found nothing in what it could read, which is " + read + "."
	case counts.High+counts.Medium == 0:
		text = "Locard found nothing urgent in " + read + ": only " + findings + ", such as ordinary work gives."
	default:
		text = "Locard found no incident in " + read + ", but " + findings + " to look through."
	}
	if s.Sessions+s.ToolCalls == 0 {
		text += " It read no session, so it can say nothing of what agents did."
	}
	return text
}

func whatWasRead(s *output.Summary) string {
	var parts []string
	if s.Sessions+s.ToolCalls > 0 {
		parts = append(parts, describeSessions(s))
	}
	if s.HistoryGone > 0 {
		parts = append(parts, plural(s.HistoryGone, "prompt whose transcript is gone", "prompts whose transcripts are gone"))
	}
	if s.Components > 0 {
		parts = append(parts, plural(s.Components, "piece of agent configuration", "pieces of agent configuration"))
	} else if s.SettingsFiles > 0 {
		parts = append(parts, plural(s.SettingsFiles, "settings file", ""))
	}
	return english.WordSeries(parts, "and")
}

func describeSessions(s *output.Summary) string {
	var agents []string
	for _, id := range slices.Sorted(maps.Keys(s.Agents)) {
		if s.Agents[id].Sessions+s.Agents[id].ToolCalls > 0 {
			agents = append(agents, agentName(id))
		}
	}
	size := plural(s.ToolCalls, "tool call", "")
	first, last := s.FirstActivity.Format(time.DateOnly), s.LastActivity.Format(time.DateOnly)
	switch {
	case s.FirstActivity.IsZero() || s.Coverage.SessionsLeftOut > 0:
	case first == last:
		size += ", on " + first
	default:
		size += ", from " + first + " to " + last
	}
	return fmt.Sprintf("%s of %s (%s)", plural(s.Sessions, "session", ""), english.WordSeries(agents, "and"), size)
}

func agentName(id string) string {
	if agent := catalog.Load().Agent(id); agent != nil {
		return agent.Name
	}
	return id
}

// lesserLimits are those that leave the answer complete: what the caller chose, and the torn lines that any crash leaves.
func lesserLimits(a *Analysis) (sentences []string) {
	s := a.Summary
	if left := s.Coverage.SessionsLeftOut; left > 0 {
		sentences = append(sentences, "As asked, it left out "+plural(left, "session", "")+".")
	} else if a.Narrowed {
		sentences = append(sentences, "As asked, it left out what lies outside the given times.")
	}
	if s.Suppressed > 0 {
		sentences = append(sentences, plural(s.Suppressed, "more finding was", "more findings were")+" set aside.")
	}
	if s.UnparsedLines > 0 {
		sentences = append(sentences, plural(s.UnparsedLines, "line", "")+" of the transcripts did not parse.")
	}
	return sentences
}

// The kinds of output.Unread that are no kind of gap.
const (
	damagedCase    = "damaged_case"
	missingVolumes = "missing_volumes"
	extract        = "extract"
	notCollected   = "not_collected"
)

func unreadOf(s *output.Summary) []output.Unread {
	unread := []output.Unread{}
	if s.Damaged {
		unread = append(unread, output.Unread{Kind: damagedCase, Reason: "the case is not intact"})
	}
	if s.FirstEvent > 1 {
		reason := fmt.Sprintf("this copy of the case starts at event %d, and lacks what came before", s.FirstEvent)
		unread = append(unread, output.Unread{Kind: missingVolumes, Reason: reason})
	}
	if s.Extract {
		unread = append(unread, output.Unread{Kind: extract, Reason: "this case is an extract, and holds only the part of another that was chosen for it"})
	}
	if s.CommandsOverLimit > 0 {
		reason := plural(s.CommandsOverLimit, "command passed a limit, and was", "commands passed a limit, and were") + " judged only in part"
		unread = append(unread, output.Unread{Kind: string(model.GapLimit), Reason: reason})
	}
	for _, gap := range s.Coverage.Gaps {
		if hidesEvidence(gap) {
			unread = append(unread, output.Unread{Kind: string(gap.Kind), Agent: gap.Agent, Path: gap.Cite.Place(), Reason: gap.Reason})
		}
	}
	for _, root := range s.Coverage.NotCollected {
		// Projects and scripts that evidence names are often elsewhere, and hold no sessions.
		if root.Origin == "moved" || root.Origin == "catalog" {
			place := cmp.Or(root.HostPath, root.Source+"/"+root.Path)
			unread = append(unread, output.Unread{Kind: notCollected, Agent: root.Agent, Path: place, Reason: root.Detail})
		}
	}
	return unread
}

// hidesEvidence counts a new kind of gap as one that does, until someone says otherwise.
func hidesEvidence(gap output.Gap) bool {
	switch gap.Kind {
	case model.GapLine, model.GapWithheld, model.GapMissing:
		return false
	case model.GapMalformed:
		// The text of an instruction file is examined even when its front matter does not parse.
		extension := strings.ToLower(path.Ext(gap.Cite.Path))
		return extension != ".md" && extension != ".mdc"
	}
	return true
}

// describeUnread gives what concerns the whole case, and then how many places of each agent went unread.
func describeUnread(unread []output.Unread) string {
	var parts, owners []string
	places := map[string]bool{}
	for _, u := range unread {
		if u.Path == "" {
			parts = append(parts, u.Reason)
			continue
		}
		places[u.Path] = true
		if agent := catalog.Load().Agent(u.Agent); agent != nil && u.Agent != "host" && u.Agent != "shared" && !slices.Contains(owners, agent.Name) {
			owners = append(owners, agent.Name)
		}
	}
	if len(places) > 0 {
		text := plural(len(places), "place that may hold sessions or settings was", "places that may hold sessions or settings were") + " not read in full"
		if len(owners) > 0 {
			slices.Sort(owners)
			text += " (" + strings.Join(owners, ", ") + ")"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "; ")
}
