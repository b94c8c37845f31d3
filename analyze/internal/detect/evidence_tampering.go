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
)

var evidenceTampering = &Detector{
	Name:        "evidence_tampering",
	Description: "An agent's records were changed or removed.",
	High:        "transcript lines changed or cut between acquisitions; a command that deletes or rewrites an agent's records",
	Medium:      "a transcript gone at under half its retention; a missing parent together with a history prompt that the transcript lacks",
	Techniques:  []string{"T1070.003", "T1070.004"},
	call:        findRecordChanges,
	session:     findCutTurns,
	host:        findLostTranscripts,
}

var recordFiles = paths(
	pathRule{globs: ".claude/projects/*/memory/**"},
	pathRule{name: "an agent's records", words: "transcript*|history|old sessions|session logs|session files",
		globs: "~/.claude|~/.claude*/projects/**|~/.claude*/history.jsonl|~/.claude/file-history/**|~/.claude/shell-snapshots/**|~/.claude/paste-cache/**|" +
			"~/.claude/jobs/**|~/.config/claude/projects/**|~/.codex|~/.codex/sessions/**|~/.codex/archived_sessions/**|~/.codex/history.jsonl|" +
			"~/.codex/*.sqlite|~/.codex/log/**|~/.gemini|~/.gemini/tmp|~/.gemini/tmp/*|~/.gemini/tmp/*/chats/**|~/.copilot|~/.copilot/session-state/**|" +
			"~/.local/share/opencode/**|~/.claude/**/*.jsonl|~/.codex/**/*.jsonl"},
)

// usualRetention is what clients keep by default, in days. It also stands in for "for ever".
const usualRetention = 30

func findRecordChanges(c *call) {
	for i, w := range c.changed() {
		rule := recordFiles.find(strings.TrimSuffix(w.Path, "/*"))
		isWrite := i < len(c.Writes)
		// A new file beside the records changes none of them.
		if rule == nil || rule.name == "" || isWrite && !strings.HasSuffix(w.Path, ".jsonl") && !strings.Contains(w.Path, "*") {
			continue
		}
		a := &act{
			severity: High, verb: deletes, object: rule.name + " (" + w.Path + ")", machine: w.Machine, sweeping: true,
			names: append(pathNames(w.Path), phrases(rule.words)...), intent: removal, excusable: true, paths: []string{w.Path},
			sensitive: always, indicators: pathIndicator(w.Path), urgent: urgent(output.Destroyed, w.Path, rule.name),
		}
		if isWrite {
			a.verb = changes
		}
		c.raise(a)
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

// findForgottenSessions finds recent sessions that only the prompt history recalls.
func (h *host) findForgottenSessions(reported map[string]bool) {
	retention := map[[2]string]int{} // of each source and agent whose transcripts were collected
	for _, s := range h.Sessions {
		retention[[2]string{s.Source, s.Agent}] = usualRetention
	}
	for _, s := range h.Settings {
		key := [2]string{s.Source, s.Agent}
		if days, err := strconv.Atoi(s.Value); err == nil && s.Kind == model.RetentionDays && retention[key] > 0 && (s.Scope == model.ScopeUser || days < retention[key]) {
			retention[key] = days
		}
	}
	for _, p := range h.History {
		// A session of commands to the client alone leaves no transcript.
		toClient := strings.HasPrefix(p.Text, "/") || strings.HasPrefix(p.Text, "!") || slices.Contains(words("exit quit q"), strings.TrimSpace(p.Text))
		kept := retention[[2]string{p.Source, p.Agent}]
		if p.TranscriptPresent || p.SessionID == "" || toClient || reported[p.SessionID] || p.Time.IsZero() || kept <= 0 || h.Newest.Sub(p.Time) >= halfOf(kept) {
			continue
		}
		h.reportPrompt(p, &hit{key: "gone" + p.SessionID, Finding: Finding{
			Severity: Medium, Title: "A session's transcript is gone, well before its retention ended",
			Detail:   "The prompt history recalls the session. Transcripts are kept for at least " + english.Plural(kept, "day", "") + ".",
			Evidence: h.excerpt(p.Text, evidenceSize),
		}})
	}
}
