// Package pi parses the sessions of Pi, and of OpenClaw, which is built on it.
package pi

import (
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{
	ExitLabel: "Command exited with code ",
	Refusals: transcript.Phrases{
		"Tool execution was blocked":   model.ByHook,
		"Tool call blocked by":         model.ByHook,
		"Blocked by user":              model.ByUser,
		"Exec denied":                  model.ByRule,
		"exec denied":                  model.ByRule,
		"Exec denied*user-denied":      model.ByUser,
		"Exec denied*approval-timeout": model.ByNobody,
		"Operation aborted":            transcript.Cancelled,
		"Command aborted":              transcript.Cancelled,
		"Skipped due to queued user":   transcript.Cancelled,
	},
	Injected: []string{"Read HEARTBEAT.md", "A new session was started via"},
	Conclude: conclude,
}

// Units makes a unit of each of Pi's sessions.
func Units(files []*model.File) []transcript.Unit {
	return transcript.Logs(files, "{sessions/**/*,*_*-*-*-*-*}.jsonl", readFile)
}

// OpenClawUnits makes a unit of each of OpenClaw's sessions, with those that it has set aside, and of its database.
func OpenClawUnits(files []*model.File) []transcript.Unit {
	files = slices.DeleteFunc(slices.Clone(files), func(f *model.File) bool { return strings.Contains(f.Rel, ".trajectory.") })
	return slices.Concat(
		transcript.Documents(files, "agents/*/sessions/*.jsonl{,.reset.*,.deleted.*,.bak*}", readFile),
		transcript.Databases(files, "agents/*/agent/openclaw-agent.sqlite", readDatabase),
	)
}

type session struct {
	*chat.Session
	headed  bool
	started time.Time
}

func newSession(r *transcript.Reader, b *transcript.Builder) *session {
	if r.Agent == "pi" {
		b.Assume(model.Mode{Name: "no prompts", Unattended: true}) // it has no other, so this is no change of mode
	}
	return &session{Session: client.Continue(r, b)}
}

func readFile(r *transcript.Reader, f *model.File) {
	s := newSession(r, r.NewSession(f, model.Ordered))
	if strings.Contains(f.Rel, ".jsonl.deleted.") {
		s.Recovered = model.Recovery{Origin: model.FromSetAside, Certainty: model.Certain}
	}
	s.ID = transcript.Stem(f)
	for rec := range r.Records(f) {
		s.readEntry(rec)
	}
	s.Count(s.ID)
	s.Finish()
}

var openClawSchema = transcript.Schema{
	Tables: []transcript.Table{{
		Name: "transcript_events", Columns: []string{"session_id", "seq", "event_json", "event_zstd"}, Session: "session_id", Order: "seq",
	}},
	Others: []string{
		"schema_meta", "session*", "conversation*", "transcript_event_*", "transcript_rewrite_*", "trajectory_*", "memory_*", "auth_*",
		"cache_*", "board_*", "heartbeat_*", "state_*", "standing_*", "context_engine_*",
	},
}

func readDatabase(r *transcript.Reader, f *model.File) {
	r.ReadStore(f, openClawSchema, func(rows *transcript.Rows) {
		s := newSession(r, rows.NewSession(model.Citation{}))
		for row := range rows.In("transcript_events") {
			if row.Values["event_json"] == "" {
				s.readEntry(r.PackedColumn(row, "event_zstd"))
			} else {
				s.readEntry(r.Column(row, "event_json"))
			}
		}
		s.Count(s.ID)
		s.Finish()
	})
}

func (s *session) readEntry(rec transcript.Record) {
	kind := rec.Get("type").Str()
	if kind == "session" {
		s.readHeader(rec)
		return
	}
	rec.Get("message", "model").Update(&s.Context.Model)
	e := s.Event(rec, rec.Get("id").Str(), rec.Get("timestamp").Time())
	e.Copy = e.Time.Before(s.started) // a fork starts with its parent's entries
	s.Follow(e, rec.Get("parentId").Str())
	switch kind {
	case "message":
		s.readMessage(e, rec.Get("message"))
	case "compaction":
		s.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
	case "custom_message":
		s.Prompt(e, model.OriginNotification, transcript.Text(rec.Get("content")))
	case "branch_summary":
		s.Prompt(e, model.OriginClient, rec.Get("summary").Str())
	case "session_info":
		rec.Get("name").Update(&s.Title)
	case "", "model_change", "thinking_level_change", "custom", "label":
	default:
		s.Reader.Note(transcript.UnreadType, kind)
	}
}

func (s *session) readHeader(rec transcript.Record) {
	if !s.headed {
		rec.Get("id").Update(&s.ID)
	}
	s.headed = true
	s.Context.Cwd = rec.Get("cwd").Str()
	s.Span(rec.Get("timestamp").Time())
	if rec.Any("parentSession", "branchedFrom") != nil {
		s.started = rec.Get("timestamp").Time()
	}
}

func (s *session) readMessage(e model.Event, message *record.Value) {
	if message.Get("role").Is("bashExecution") {
		s.Typed(e, message.Get("command").Str(), message.Get("output").Str(), message.Get("exitCode"))
		return
	}
	before := len(s.Events)
	s.ReadMessage(e, message)
	if stop := message.Get("stopReason"); !stop.Is("aborted") && !stop.Is("error") {
		return
	}
	// The client runs no call of a reply that was cut short.
	for _, added := range s.Events[before:] {
		if added.Kind == model.KindCall {
			added.Call.Outcome = model.Interrupted
		}
	}
}

// conclude reads OpenClaw's own account of a command.
func conclude(_ *chat.Session, r *transcript.Result, message *record.Value, _ *model.Call) {
	details := message.Get("details")
	if code, known := details.Get("exitCode").Int(); known {
		r.Exit(int(code))
	}
	switch status := details.Get("status").Str(); status {
	case "running", "approval-pending":
		r.Outcome = model.Unknown
	case "error", "failed":
		worded := transcript.Result{Outcome: model.Failed, Output: details.Get("error").Str()}
		if strings.HasPrefix(worded.Output, "exec denied") {
			worded.Deny(model.ByRule)
		}
		if r.Outcome == model.OK {
			r.Outcome = worded.Outcome
			r.DecidedBy = worded.DecidedBy
		}
	}
}
