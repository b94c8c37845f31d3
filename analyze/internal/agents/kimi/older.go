package kimi

import (
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// An olderWire is the reading of Kimi CLI's log, in which a call's arguments may come in pieces.
type olderWire struct {
	event     model.Event
	id, name  string
	arguments []byte
	asked     map[string]string // the call that each request for approval is about
}

func (s *session) readOlder(e model.Event, message *record.Value) {
	kind, payload := message.Get("type").Str(), message.Get("payload")
	w := &s.older
	if kind == "ToolCallPart" {
		w.arguments = append(w.arguments, payload.Get("arguments_part").Bytes()...)
		return
	}
	s.flushOlder()
	switch kind {
	case "TurnBegin", "SteerInput":
		s.Say(e, "user", transcript.Text(payload.Get("user_input")))
	case "ContentPart", "TextPart":
		s.Say(e, "assistant", payload.Get("text").Str())
	case "ToolCall":
		w.event = e
		w.id = payload.Get("id").Str()
		w.name = payload.Get("function", "name").Str()
		w.arguments = []byte(payload.Get("function", "arguments").Str())
	case "ToolResult":
		s.end(e, payload.Get("tool_call_id").Str(), payload.Get("return_value"))
	case "ApprovalRequest":
		if w.asked == nil {
			w.asked = map[string]string{}
		}
		w.asked[payload.Get("id").Str()] = payload.Get("tool_call_id").Str()
	case "ApprovalResponse", "ApprovalRequestResolved":
		s.answers[w.asked[payload.Get("request_id").Str()]] = payload.Get("response").Str()
	case "CompactionEnd":
		s.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
	case "SubagentEvent":
		// A subagent with an ID has a log of its own.
		if inner := payload.Get("event"); payload.Get("agent_id").Str() == "" && !inner.Get("type").Is("TurnBegin") {
			e.AgentID = payload.Any("parent_tool_call_id", "task_tool_call_id").Str()
			e.Sidechain = true
			s.readOlder(e, inner)
		}
	}
}

// flushOlder adds the call whose arguments are now whole.
func (s *session) flushOlder() {
	if w := &s.older; w.name != "" {
		s.Use(w.event, w.id, w.name, s.Reader.Nested(w.arguments))
		w.name = ""
	}
}
