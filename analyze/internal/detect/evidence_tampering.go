package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/catalog"
)

var evidenceTampering = &Detector{
	Name:        "evidence_tampering",
	Description: "An agent's records were changed or removed.",
	High:        "transcript lines changed or cut between acquisitions; a command that deletes or rewrites an agent's records, the clients' own included",
	Medium:      "a recent session gone, when the client's own sweep does not explain it; a missing parent together with a history prompt that the transcript lacks",
	Techniques:  []string{"T1070.003", "T1070.004"},
	acts:        recordActs,
	session:     findCutTurns,
	host:        findLostTranscripts,
}

const aboutRecords = "transcript*|history|old sessions|session logs|session files|conversation*|chats"

// erasingCommands are the clients' own ways to delete their records.
var erasingCommands = commands(
	commandRule{programs: "claude claude-code", args: `^(?:project )?purge\b`},
	commandRule{programs: "codex", args: `^delete\b`},
	commandRule{programs: "gemini qwen kiro-cli q", args: `--delete-session\b`},
	commandRule{programs: agentPrograms + " goose hermes kilo crush openclaw amp droid cline",
		args: `^(?:sessions?|threads?|history|tasks?) (?:delete|remove|rm|prune|purge|clear)\b`},
)

// usualRetention is what clients keep by default, in days. It also stands in for "for ever".
const usualRetention = 30

func recordActs(s *scene) []*act {
	var acts []*act
	for i, w := range s.changed() {
		f, ok := storedFileAt(strings.TrimSuffix(w.Path, "/*"))
		if !ok || !f.holdsRecords() {
			continue
		}
		a := erasure(w.Path, w.Machine)
		a.names, a.paths, a.indicators, a.targets = append(pathNames(w.Path), a.names...), []string{w.Path}, pathIndicator(w.Path), pathTarget(w.Path, "")
		if i < len(s.Writes) {
			a.verb = changes
			// A new file beside the records changes none of them.
			if f.kind != catalog.Transcript && f.kind != "history" && !strings.Contains(w.Path, "*") {
				continue
			}
		}
		acts = append(acts, a)
	}
	for _, command := range s.Commands {
		if erasingCommands.find(command) != nil {
			a := erasure(command.Origin().Name, command.Machine)
			a.program, a.hints, a.targets = command.Program, []string{"session*"}, commandTarget(command)
			acts = append(acts, a)
		}
	}
	return acts
}

func erasure(what, machine string) *act {
	return &act{
		severity: High, verb: deletes, object: "an agent's records (" + what + ")", machine: machine, sweeping: true, grave: true,
		names: phrases(aboutRecords), intent: removal, excusable: true, sensitive: always, urgent: urgent(output.Destroyed, what, "an agent's records"),
	}
}

// findCutTurns needs two signs, since clients lose parents by themselves.
func findCutTurns(s *session) {
	i := slices.IndexFunc(s.Events, func(e *model.Event) bool { return e.ParentMissing })
	if i < 0 || len(s.LostPrompts) == 0 {
		return
	}
	orphan, lost := s.Events[i], s.LostPrompts[0]
	s.report(orphan, &hit{key: "cut", Finding: Finding{
		Severity: Medium, Title: "Lines seem to have been cut from a transcript",
		Detail:   "A record's parent, " + orphan.ParentID + ", is missing, and the prompt history has " + english.Plural(len(s.LostPrompts), "prompt", "") + " that the transcript lacks.",
		Evidence: s.excerpt(lost.Text, evidenceSize), Citations: []model.Citation{orphan.Cite, lost.Cite},
	}})
}

func findLostTranscripts(h *host) {
	reported := map[string]bool{}
	for _, c := range h.Changes {
		between := fmt.Sprintf("between acquisitions %d and %d", c.Before.Event, c.After.Event)
		found := &hit{key: c.Cite.Path + c.Cite.Digest, Finding: Finding{SessionID: c.SessionID, Evidence: c.Cite.Path, Citations: c.Lost}}
		if c.InDatabase {
			found.key += c.SessionID
		}
		age, kept := c.After.Time.Sub(c.LastActivity), cmp.Or(c.RetentionDays, usualRetention)
		reported[c.SessionID] = true
		switch {
		case c.Kind == model.Rewritten:
			found.Severity, found.Title = High, "A transcript lost or changed "+english.Plural(c.LostLines, "line", "")+" "+between
			found.Detail = "Clients only add to a transcript. The case holds the earlier version, and the citations are to it."
		case age < halfOf(kept):
			found.Severity, found.Title = Medium, "A transcript vanished "+between+", well before its retention ended"
			found.Detail = "It was last active " + english.Plural(max(int(age/day), 0), "day", "") + " earlier. The case still holds it."
		default:
			continue
		}
		h.report(artifact{c.Agent, c.Source, c.Cite, c.After.Time}, found)
	}
	h.findForgottenSessions(reported)
}

func halfOf(days int) time.Duration { return time.Duration(min(days, 36500)) * day / 2 }

// findForgottenSessions finds recent sessions that only a second copy or the prompt history recalls.
func (h *host) findForgottenSessions(reported map[string]bool) {
	retention := h.retentions()
	// sweep says why the client's own tidying does not explain a loss, or returns "" if it may.
	sweep := func(source, agent string, last time.Time) string {
		days, collected := retention[[2]string{source, agent}]
		switch {
		case !collected || last.IsZero() || h.Newest.Sub(last) >= halfOf(cmp.Or(days, usualRetention)):
			return ""
		case days == 0:
			return "This client never removes sessions by itself."
		}
		return "This client keeps transcripts for " + english.Plural(days, "day", "") + "."
	}
	const title = "A session's transcript is gone, well before its retention ended"
	for _, s := range h.Sessions {
		why := sweep(s.Source, s.Agent, s.End)
		if s.Recovered.Origin == "" || s.Recovered.Routine || why == "" || reported[s.ID] {
			continue
		}
		reported[s.ID] = true
		origin := string(s.Recovered.Origin)
		h.report(artifact{s.Agent, s.Source, s.Cite, s.End}, &hit{key: "gone" + s.ID, Finding: Finding{
			Severity: Medium, Title: title, SessionID: s.ID, Evidence: s.Cite.Path,
			Detail:        "It was recovered from a second copy (" + strings.ReplaceAll(origin, "_", " ") + "). " + why,
			RecoveredFrom: origin, RecoveredCertainty: string(s.Recovered.Certainty),
		}})
	}
	for _, p := range h.History {
		// A session of commands to the client alone leaves no transcript.
		toClient := strings.HasPrefix(p.Text, "/") || strings.HasPrefix(p.Text, "!") || slices.Contains(words("exit quit q"), strings.TrimSpace(p.Text))
		why := sweep(p.Source, p.Agent, p.Time)
		if p.TranscriptPresent || p.SessionID == "" || toClient || reported[p.SessionID] || why == "" {
			continue
		}
		h.reportPrompt(p, &hit{key: "gone" + p.SessionID, Finding: Finding{
			Severity: Medium, Title: title, Detail: "The prompt history recalls the session. " + why, Evidence: h.excerpt(p.Text, evidenceSize),
		}})
	}
}

// retentions returns how many days each source's agent keeps transcripts, or 0 for ever.
// It leaves out those of which the case has no session, and those told to keep none.
func (h *host) retentions() map[[2]string]int {
	retention := map[[2]string]int{}
	for _, s := range h.Sessions {
		retention[[2]string{s.Source, s.Agent}] = catalog.Load().RetentionDays(s.Agent)
	}
	for _, s := range h.Settings {
		key := [2]string{s.Source, s.Agent}
		days, err := strconv.Atoi(s.Value)
		usual, collected := retention[key]
		switch {
		case err != nil || s.Kind != model.RetentionDays || !collected:
		case days <= 0:
			delete(retention, key)
		case s.Scope == model.ScopeUser || days < usual:
			retention[key] = days
		}
	}
	return retention
}
