// Package kimi parses the sessions of Kimi Code, and of Kimi CLI before it.
package kimi

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{
	ExitLabel: "Command failed with exit code: ",
	Refusals: transcript.Phrases{
		"The tool call is rejected by the user":       model.ByUser,
		"Tool *was not run because the user rejected": model.ByUser,
		"Tool *was denied by permission":              model.ByRule,
		"Blocked by PreToolUse hook":                  model.ByHook,
	},
	Conclude: func(_ *chat.Session, r *transcript.Result, block *record.Value, _ *model.Call) {
		// Kimi CLI has its own words apart from the output.
		if words := (transcript.Result{Output: block.Get("message").Str()}); r.Outcome == model.Failed {
			words.ExitAfterFirst("exit code: ")
			r.ExitCode = cmp.Or(r.ExitCode, words.ExitCode)
		}
	},
}

// Units makes a unit of each agent's log. A session of Kimi CLI that has none is read from what its model was sent.
func Units(files []*model.File) []transcript.Unit {
	logs := transcript.Logs(files, "sessions/*/*/{,agents/*/,subagents/*/}wire.jsonl", readWire)
	folder := func(f *model.File) string { return path.Dir(f.Name) }
	hasLog := transcript.SessionsOfFiles(logs, folder)
	contexts := transcript.Documents(files, "sessions/*/{*.jsonl,*/context*.jsonl,*/subagents/*/context*.jsonl}", readContext)
	return append(logs, transcript.UnlessRepeated(contexts, func(f *model.File) bool { return hasLog(f.Source, folder(f)) })...)
}

type session struct {
	*chat.Session
	answers map[string]string // the user's answer about each call, which comes before the call
	older   olderWire
}

// start reads a path of the form sessions/<workspace>/<session>/agents/<agent>/wire.jsonl.
func start(r *transcript.Reader, f *model.File) *session {
	parts := strings.Split(f.Rel, "/")
	s := &session{Session: client.Start(r, f, strings.TrimSuffix(parts[2], ".jsonl")), answers: map[string]string{}}
	if len(parts) < 6 {
		return s
	}
	state := r.Beside(f, "../../state.json")
	s.Context.Cwd = state.Any("workDir", "cwd").Str()
	if parts[4] == "main" {
		s.Title = state.Get("title").Str()
	} else {
		s.Delegate(parts[4], "")
	}
	return s
}

func readContext(r *transcript.Reader, f *model.File) {
	s := start(r, f)
	for rec := range r.Records(f) {
		if !strings.HasPrefix(rec.Get("role").Str(), "_") {
			s.ReadMessage(s.Event(rec, "", time.Time{}), rec.Value)
		}
	}
	s.Finish()
}

func readWire(r *transcript.Reader, f *model.File) {
	s := start(r, f)
	for rec := range r.Records(f) {
		if message := rec.Get("message"); message.Get("payload") != nil {
			s.readOlder(s.Event(rec, "", record.ParseTime(rec.Get("timestamp").Scalar())), message)
		} else {
			s.readRecord(rec)
		}
	}
	s.flushOlder()
	s.Finish()
}

// bookkeeping are the families of record that say nothing of what happened, or repeat the events of the loop.
var bookkeeping = strings.Fields(`metadata llm usage tools token_counting plan_mode full_compaction micro_compaction
	plugin runtime turn context agent file_history prompt`)

func (s *session) readRecord(rec transcript.Record) {
	rec.Get("cwd").Update(&s.Context.Cwd)
	rec.Get("modelAlias").Update(&s.Context.Model)
	e := s.Event(rec, "", rec.Get("time").Time())
	switch kind := rec.Get("type").Str(); kind {
	case "turn.prompt", "turn.steer":
		origin := model.OriginHuman
		if by := rec.Get("origin", "kind"); by != nil && !by.Is("user") && !s.IsSubagent() {
			origin = model.OriginNotification
		}
		s.Prompt(e, origin, transcript.Text(rec.Get("input")))
	case "context.append_loop_event":
		s.readLoopEvent(e, rec.Get("event"))
	case "permission.record_approval_result":
		s.answers[rec.Get("toolCallId").Str()] = rec.Get("result", "decision").Str()
	case "permission.set_mode":
		mode := rec.Get("mode").Str()
		s.State(e, model.Mode{Name: mode, Unattended: mode == "yolo" || mode == "auto"})
	case "context.apply_compaction":
		s.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
	case "context.undo":
		s.Withdraw(e, model.Withdrawal{Kind: model.Rewound})
	case "config.update", "profile.bind":
	default:
		if family, _, _ := strings.Cut(kind, "."); !slices.Contains(bookkeeping, family) {
			s.Reader.Note(transcript.UnreadType, kind)
		}
	}
}

func (s *session) readLoopEvent(e model.Event, event *record.Value) {
	switch event.Get("type").Str() {
	case "content.part":
		s.ReadBlock(e, "assistant", event.Get("part"))
	case "tool.call":
		s.ReadCall(e, event)
	case "tool.result":
		s.end(e, event.Get("toolCallId").Str(), event.Get("result"))
	}
}

func (s *session) end(e model.Event, id string, result *record.Value) {
	s.End(e, id, result)
	answer, call := s.answers[id], s.Find(id)
	delete(s.answers, id)
	switch {
	case answer == "" || call == nil:
	case strings.HasPrefix(answer, "approve"):
		call.DecidedBy = model.Decision{By: model.ByUser}
	case call.Outcome == model.Failed:
		refusal := transcript.ResultOf(call)
		refusal.Deny(model.ByUser)
		refusal.Apply(call)
	}
}
