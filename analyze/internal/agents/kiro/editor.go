package kiro

import (
	"cmp"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// readEditorSession reads sessions/<workspace>/sess_<id>/messages.jsonl.
func readEditorSession(r *transcript.Reader, f *model.File) {
	s := client.Start(r, f, transcript.Folder(f))
	meta := r.Beside(f, "session.json")
	s.Title = meta.Get("title").Str()
	s.Context.Model = meta.Get("modelId").Str()
	if folders := meta.Get("workspacePaths").Strings(); folders != nil {
		s.Context.Cwd = folders[0]
	}
	for rec := range r.Records(f) {
		payload := rec.Get("payload")
		e := s.Event(rec, rec.Get("id").Str(), rec.Get("timestamp").Time())
		switch kind := payload.Get("type").Str(); kind {
		case "user", "assistant":
			if !payload.Get("operationType").Is("Reasoning") {
				s.ReadContent(e, kind, payload.Get("content"))
			}
		case "tool_call":
			s.ReadCall(e, payload)
		case "tool_result":
			s.ReadResult(e, payload)
		case "session_start", "session_metadata", "session_event", "turn_start", "turn_end", "usage_summary":
		default:
			r.Note(transcript.UnreadType, kind)
		}
	}
	s.Finish()
}

var roles = map[string]string{"human": "user", "bot": "assistant"}

// readEditorDocument reads the editor's older files: a chat, a session's prompts, or the actions of one of its turns.
func readEditorDocument(r *transcript.Reader, f *model.File) {
	doc := r.Document(f)
	s := client.Start(r, f, cmp.Or(doc.Any("chatSessionId", "sessionId", "executionId").Str(), transcript.Stem(f)))
	s.Title = doc.Get("title").Str()
	s.Context.Cwd = doc.Get("workspaceDirectory").Str()
	started := cmp.Or(doc.Get("startTime").Time(), doc.Get("metadata", "startTime").Time())
	s.Span(started)
	for entry := range doc.Any("chat", "history").All() {
		message := cmp.Or(entry.Get("message"), entry)
		role := message.Get("role").Str()
		s.ReadContent(s.Event(doc.Record(entry), message.Get("id").Str(), started), cmp.Or(roles[role], role), message.Get("content"))
	}
	for action := range doc.Get("actions").All() {
		readAction(s, s.Event(doc.Record(action), "", cmp.Or(action.Get("emittedAt").Time(), started)), action)
	}
	s.Finish()
}

func readAction(s *chat.Session, e model.Event, action *record.Value) {
	kind, input, output := action.Get("actionType").Str(), action.Get("input"), action.Get("output")
	call := client.Reduce(action.Get("actionId").Str(), kind, input, e.Cwd)
	if file := input.Get("file").Str(); input.Get("modifiedContent") != nil {
		call.Actions = []model.Action{transcript.EditBetween(file, input.Get("originalContent").Str(), input.Get("modifiedContent").Str())}
	} else if len(call.Actions) == 1 && file != "" {
		call.Actions[0].Path = file
	}
	if kind == "say" {
		s.Say(e, "assistant", output.Get("message").Str())
	}
	if call.Actions == nil {
		return
	}
	r := transcript.Result{Outcome: model.Unknown, Output: chat.TextIn(output)}
	switch action.Get("actionState").Str() {
	case "Success", "Accepted":
		r.Outcome = model.OK
	case "Rejected":
		r.Deny(model.ByUser)
	case "Error":
		r.Outcome = model.Failed
	case "Canceled":
		r.Outcome = model.Interrupted
	}
	if code, known := output.Get("exitCode").Int(); known {
		r.Exit(int(code))
	}
	s.Result(e, s.Call(e, call).Call.ID, r)
}
