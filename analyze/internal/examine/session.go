package examine

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/history"
	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/output"
)

// A Session is all that outlives one model.Session. It is plain data.
type Session struct {
	Summary   output.Session
	Earlier   bool // it was read from a version that was later rewritten
	Recovered model.Recovery
	Part      partDigest // if it is one of a database's
	Names     Names

	Detected *detect.SessionResult
	Timeline timeline.Section
	History  history.Match

	// Secrets are hashes, under the index's own key, of the values that should be masked in other sessions too.
	Secrets []index.Key

	Records   []uint64 // hashes of the IDs of its records
	Withdrawn []uint64 // hashes of the IDs that its withdrawals name
	Calls     []CallState
	Marks     []Mark
}

// InDatabase reports whether the session was read from rows of a database.
func (s *Session) InDatabase() bool { return s.Part != partDigest{} }

// Names are what ties a transcript to others.
type Names struct {
	Sessions []string // every session that its records name
	Aliases  []string // under which second copies may know it
	Thread   string   // the subagent whose file it is, if it has a file to itself
	Versions []string // of the agent
}

// TitleSize is the size, in bytes, to which a session's first prompt is cut.
const TitleSize = 160

func (w *worker) examine(s *model.Session) *Session {
	agents.InferDecisions(w.Host, s)
	kept := &Session{Earlier: s.Earlier, Recovered: s.Recovered}
	kept.History, s.LostPrompts = w.Prompts.Match(s)
	if len(s.LostPrompts) > 0 {
		w.note(citedSessionPrompts, s.Source, s.ID)
	} else {
		w.note(sessionPrompts, s.Source, s.ID)
	}
	describer := &timeline.Describer{Redact: w.Redact}
	kept.Detected, describer.Masker = w.Engine.Examine(s, trackedFiles{w})
	for _, value := range describer.Masker.TellingValues() {
		kept.Secrets = append(kept.Secrets, w.Index.Key("secret", value))
	}

	kept.Summary = summarize(s, describer)
	kept.Names.Sessions = slices.Compact(slices.Clone(s.IDs))
	kept.Names.Aliases = s.Aliases
	if len(s.Events) > 0 && s.Events[0].Sidechain {
		kept.Names.Thread = s.Events[0].AgentID
	}
	for _, e := range s.Events {
		kept.count(s, e)
	}
	kept.Calls = JoinCalls(kept.Calls)

	section, err := w.records.Session(s, describer)
	w.fail(err)
	kept.Timeline = section
	return kept
}

// IsEmpty reports whether the transcript has no event, and names no session.
func (s *Session) IsEmpty() bool {
	return len(s.Names.Sessions) == 0 && len(s.Records) == 0 && len(s.Timeline.Entries) == 0
}

func summarize(s *model.Session, describer *timeline.Describer) output.Session {
	summary := output.Session{
		Agent: s.Agent, Home: s.Source, ID: s.ID, Title: describer.Masked(s.Title), Entry: s.Entry,
		Causality: string(s.Causality), Cwd: s.Cwd, Project: ProjectName(s.Cwd),
		Start: s.Start, End: s.End, Cite: s.Cite, RecoveredFrom: string(s.Recovered.Origin),
	}
	subagents := map[string]bool{}
	for _, e := range s.Events {
		switch {
		case e.Human():
			summary.Prompts++
			if summary.FirstPrompt == "" && e.Origin == model.OriginHuman {
				summary.FirstPrompt = strings.Clone(describer.Excerpt(e.Text, TitleSize))
			}
		case e.Kind == model.KindCall:
			summary.ToolCalls++
			summary.Unattended = summary.Unattended || e.Mode.Unattended
		}
		if e.AgentID != "" {
			subagents[e.AgentID] = true
		}
	}
	summary.Subagents = len(subagents)
	return summary
}

// ProjectName returns the last part of a path of any system.
func ProjectName(folder string) string {
	folder = strings.TrimRight(folder, `/\`)
	return folder[strings.LastIndexAny(folder, `/\`)+1:]
}
