package opencode

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var tools = transcript.Tools{
	"bash": model.Shell, "shell": model.Shell, "read": model.Read, "write": model.Write, "edit": model.Edit, "multiedit": model.Edit,
	"patch": transcript.Patch, "apply_patch": transcript.Patch, "grep": model.Grep, "glob": model.List, "list": model.List,
	"webfetch": model.Fetch, "websearch": model.WebSearch, "task": model.Subagent, "subagent": model.Subagent, "skill": model.Skill,
	"execute": model.JavaScript,
}

// bookkeeping are the client's own tools that touch nothing outside the conversation.
var bookkeeping = map[string]bool{"plan_enter": true, "plan_exit": true}

var refusals = transcript.Phrases{
	"*The user rejected permission":       model.ByUser,
	"The user declined":                   model.ByUser,
	"*The user has specified a rule":      model.ByRule,
	"This non-interactive run cannot ask": model.ByNobody,
	"Permission denied: ":                 model.ByRule,
	"Tool execution aborted":              transcript.Cancelled,
	"Tool execution interrupted":          transcript.Cancelled,
}

func (s *session) readCall(e model.Event, callID, name string, state *record.Value) {
	// Providers reuse call ids from one session to the next.
	id := cmp.Or(s.header.id, s.ID) + "/" + callID
	var call model.Call
	if server, tool, joined := strings.Cut(name, "_"); joined && tools[name] == "" && !bookkeeping[name] {
		call = transcript.MCPCall(id, name, server, tool, state.Get("input"))
	} else {
		call = tools.Call(id, name, state.Get("input"), model.POSIX)
	}
	if e.Identity != "" {
		call.Key = fmt.Sprintf("%s#%x", callID, transcript.Hash(e.Identity, name, call.Input))
	}
	if s.typedNext {
		e.Actor = model.ActorUser
		s.typedNext = false
	}
	result, ended := s.resultOf(name, state)
	if e.Actor != model.ActorUser {
		s.addLoggedVerdict(e, &result, state)
	}
	s.Call(e, call)
	if ended {
		s.Result(e, id, result)
	}
}

func (s *session) resultOf(tool string, state *record.Value) (r transcript.Result, ended bool) {
	failure := state.Get("error")
	r.Output = cmp.Or(state.Get("output").Str(), failure.Str(), failure.Get("message").Str(), transcript.Text(state.Get("content")))
	switch state.Get("status").Str() {
	case "completed":
		r.Outcome = model.OK
		r.SpillPath = cmp.Or(state.Get("metadata", "outputPath").Str(), transcript.RestOfLine(r.Output, "Full output saved to:"))
	case "error":
		r.Outcome = model.Failed
		s.explainError(&r, tool, state)
	default:
		return r, false
	}
	if code, ok := state.Get("metadata", "exit").Int(); ok {
		r.Exit(int(code))
	}
	return r, true
}

func (s *session) explainError(r *transcript.Result, tool string, state *record.Value) {
	kind := state.Get("error", "type")
	switch {
	case refusals.Explain(r):
		if r.DecidedBy.By == model.ByUser && s.wasAnsweredAtOnce(state) {
			r.DecidedBy = model.Decision{By: model.ByNobody, Inferred: true}
		}
	case kind.Is("permission.rejected"):
		r.Deny(model.ByUser)
	case kind.Is("aborted"):
		r.Outcome = model.Interrupted
	default:
		s.blamePlugin(r, tool, state)
	}
}

// wasAnsweredAtOnce tells the client's own refusal, which it records in the user's name, from a person's.
func (s *session) wasAnsweredAtOnce(state *record.Value) bool {
	start, end := state.Get("time", "start").Time(), state.Get("time", "end").Time()
	return s.Scripted && !start.IsZero() && !end.IsZero() && end.Sub(start) < 2*time.Second
}

// blamePlugin finds the plugin that stopped a call. The record holds only the error that it
// threw, so the sign is that a plugin which runs before each call has those very words in it.
func (s *session) blamePlugin(r *transcript.Result, tool string, state *record.Value) {
	const shortestMessage = 8
	message := strings.TrimPrefix(r.Output, "Error: ")
	began := tools[tool] == model.Shell && state.Get("metadata", "output") != nil
	if began || len(message) < shortestMessage {
		return
	}
	for plugin := range strings.SplitSeq(s.reader.Ask(guardsQuestion), "\x00") {
		if name, source, _ := strings.Cut(plugin, "\n"); strings.Contains(source, message) {
			r.Outcome = model.Denied
			r.DecidedBy = model.Decision{By: model.ByHook, File: name, Inferred: true}
			return
		}
	}
}
