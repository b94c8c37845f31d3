// Package droid parses what Factory's Droid keeps.
package droid

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{
	NativeShell: true,
	ExitLabel:   "[Process exited with code ",
	Refusals: transcript.Phrases{
		"Tool execution cancelled by user":    model.ByUser,
		"Tool execution rejected":             model.ByUser,
		"*blocked by hook":                    model.ByHook,
		"*insufficient permission to proceed": model.ByNobody,
	},
	Injected: []string{"Request cancelled by user", "Request interrupted by user"},
	Conclude: func(_ *chat.Session, r *transcript.Result, _ *record.Value, _ *model.Call) {
		if r.Outcome == model.Failed && strings.HasPrefix(r.Output, "Error: Command failed (exit code: ") {
			r.ExitAfterFirst("(exit code: ")
		}
	},
}

// Units makes a unit of each session. The client rewrites the first line when the title changes.
func Units(files []*model.File) []transcript.Unit {
	return transcript.Documents(files, "{sessions,projects}/**/*.jsonl", readSession)
}

func readSession(r *transcript.Reader, f *model.File) {
	s := client.Start(r, f, transcript.Stem(f))
	settings := r.Beside(f, s.ID+".settings.json")
	s.Context.Model = settings.Get("model").Str()
	// The settings say only how the session ended, so they are no change of mode.
	mode := settings.Get("autonomyMode").Str()
	s.Assume(model.Mode{Name: mode, Unattended: mode == "auto-high"})
	blocked := map[string]bool{} // the calls that a hook stopped
	for rec := range r.Records(f) {
		e := s.Event(rec, rec.Get("id").Str(), rec.Get("timestamp").Time())
		switch kind := rec.Get("type").Str(); kind {
		case "session_start":
			s.Context.Cwd = rec.Get("cwd").Str()
			s.Title = rec.Get("title").Str()
		case "message":
			readHookRuns(s, e, rec.Get("message"), blocked)
			readMessage(s, e, rec.Get("message"))
		case "compaction_state":
			s.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
		case "todo_state", "agent_turn_outcome", "session_end":
		default:
			r.Note(transcript.UnreadType, kind)
		}
	}
	for id := range blocked {
		if call := s.Find(id); call != nil && call.Outcome == model.Failed {
			refusal := transcript.ResultOf(call)
			refusal.Deny(model.ByHook)
			refusal.Apply(call)
		}
	}
	s.Finish()
}

// readHookRuns reads the message that shows the user which hooks ran. Their results are in the order of their commands.
func readHookRuns(s *chat.Session, e model.Event, message *record.Value, blocked map[string]bool) {
	const blockingExit = 2
	event := message.Get("hookEventName").Str()
	commands := slices.Collect(message.Get("hookCommands").All())
	for i, result := range slices.Collect(message.Get("hookResults").All()) {
		code, _ := result.Get("exitCode").Int()
		e.Kind = model.KindHookRun
		e.Actor = model.ActorClient
		e.Hook = &model.HookRun{Event: event, Name: event, Failed: code != 0, Output: result.Get("stdout").Str() + result.Get("stderr").Str()}
		if i < len(commands) {
			e.Hook.Command = commands[i].Get("command").Str()
		}
		s.Add(e)
		if event == "PreToolUse" && code == blockingExit {
			blocked[message.Get("hookToolCallId").Str()] = true
		}
	}
}

func readMessage(s *chat.Session, e model.Event, message *record.Value) {
	role := message.Get("role").Str()
	if role == "user" && message.Get("visibility").Is("user_only") {
		role = "client" // a notice that the user was shown
	}
	content := message.Get("content")
	if role != "user" || !content.IsArray() {
		s.ReadContent(e, role, content)
		return
	}
	for block := range content.All() {
		switch text := block.Get("text").Str(); {
		case strings.HasPrefix(text, "Contents of "):
			s.Prompt(e, model.OriginAttachment, text)
		case text != "" && message.Get("visibility").Is("llm_only"):
			s.Prompt(e, model.OriginClient, text)
		default:
			s.ReadBlock(e, role, block)
		}
	}
}

// Rules say how to read the agent's files other than transcripts.
var Rules = []config.Rule{{Pattern: "history.json", Read: readHistory}}

func readHistory(d *config.Doc) {
	for entry := range d.Parse().All() {
		if text := entry.Get("command"); text.IsString() {
			d.Prompt(model.HistoryPrompt{Time: entry.Get("timestamp").Time(), Text: text.Str(), Cite: d.Cite(text)})
		}
	}
}
