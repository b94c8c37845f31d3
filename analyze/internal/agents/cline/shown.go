package cline

import (
	"html"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// shownMessages are what the user was shown. They keep the calls that condensing has cut from the model's history.
type shownMessages struct {
	prompts []shownText
	calls   []shownCall
	times   []time.Time // of each message in the model's history, where the client links the two
}

type shownText struct {
	event model.Event
	text  string
}

type shownCall struct {
	event  model.Event
	call   model.Call
	output *shownText
	// Unasked says that the client ran it without putting it to the user.
	unasked bool
}

var shownTools = map[string]model.ActionKind{
	"readFile": model.Read, "newFileCreated": model.Edit, "editedExistingFile": model.Edit, "appliedDiff": model.Edit, "fileDeleted": model.Delete,
}

func readShown(r *transcript.Reader, f *model.File) *shownMessages {
	shown, doc := new(shownMessages), r.Document(f)
	first := true
	for message := range doc.All() {
		e := doc.Record(message).Event()
		e.Time = message.Get("ts").Time()
		if index, linked := message.Get("conversationHistoryIndex").Int(); linked {
			// Each message moves the index on by a few at most, whatever it says.
			for step := 0; int64(len(shown.times)) <= index && step < 4; step++ {
				shown.times = append(shown.times, e.Time)
			}
		}
		kind, text := message.Any("ask", "say").Str(), message.Get("text")
		switch {
		case message.Get("partial").True():
		case first && (kind == "text" || kind == "task"), kind == "user_feedback":
			shown.prompts = append(shown.prompts, shownText{e, text.Str()})
		case kind == "command", kind == "tool", kind == "use_mcp_server":
			if call := shownCallOf(r, kind, text); call.Actions != nil {
				shown.calls = append(shown.calls, shownCall{event: e, call: call, unasked: message.Get("type").Is("say")})
			}
		case (kind == "command_output" || kind == "mcp_server_response") && len(shown.calls) > 0:
			if last := &shown.calls[len(shown.calls)-1]; last.output == nil || len(last.output.text) < len(text.Bytes()) {
				last.output = &shownText{e, text.Str()}
			}
		}
		first = false
	}
	return shown
}

func shownCallOf(r *transcript.Reader, kind string, text *record.Value) model.Call {
	if kind == "command" {
		script := strings.TrimSuffix(text.Str(), "REQ_APP") // Cline's mark that the model asked for approval
		return model.Call{Tool: "execute_command", Input: script, Actions: []model.Action{{Kind: model.Shell, Script: script, Dialect: model.POSIX}}}
	}
	v := r.Nested(text.Bytes())
	if kind == "use_mcp_server" {
		server, tool := v.Get("serverName").Str(), v.Any("toolName", "uri").Str()
		return transcript.MCPCall("", "use_mcp_tool", server, tool, r.Nested(v.Get("arguments").Bytes()))
	}
	tool, file := v.Get("tool").Str(), v.Get("path").Str()
	if shownTools[tool] == "" || file == "" {
		return model.Call{}
	}
	return model.Call{Tool: tool, Input: file, Actions: []model.Action{{Kind: shownTools[tool], Path: file, Partial: true}}}
}

func (shown *shownMessages) timeOf(index int) time.Time {
	if len(shown.times) == 0 {
		return time.Time{}
	}
	return shown.times[min(index, len(shown.times)-1)]
}

// subjectOf is the same for an action in either file of a task.
func subjectOf(a model.Action) string {
	if a.Path != "" {
		return path.Base(strings.ReplaceAll(a.Path, `\`, "/"))
	}
	return strings.TrimSpace(html.UnescapeString(a.Script)) + a.Server + a.Tool
}

func (t *task) addShownPrompts() {
	for _, prompt := range t.shown.prompts {
		prompt.event.Context = t.Context
		t.Prompt(prompt.event, model.OriginHuman, prompt.text)
	}
}

// addShownCalls adds the calls that the model's history lacks, and says of the others whether the user was asked.
func (t *task) addShownCalls() {
	known := map[string][]*model.Call{}
	for _, e := range t.Events {
		if e.Kind == model.KindCall {
			for _, action := range e.Call.Actions {
				known[subjectOf(action)] = append(known[subjectOf(action)], e.Call)
			}
		}
	}
	count := len(t.Events)
	for _, shown := range t.shown.calls {
		subject := subjectOf(shown.call.Actions[0])
		calls, isKnown := known[subject]
		if !isKnown {
			t.addShownCall(shown)
		} else if len(calls) > 0 {
			known[subject] = calls[1:]
			t.noteApproval(calls[0], shown.unasked)
		}
	}
	if len(t.Events) > count {
		t.SortByTime()
	}
}

// noteApproval is for Cline, which asks about a call only if its settings do not allow it. Roo and Kilo record a question either way.
func (t *task) noteApproval(call *model.Call, unasked bool) {
	switch {
	case t.Agent != "cline" || call.Result == nil || call.Outcome == model.Denied:
	case unasked:
		call.DecidedBy = model.Decision{By: model.ByRule, Rule: "auto-approve"}
	default:
		call.DecidedBy = model.Decision{By: model.ByUser}
	}
}

func (t *task) addShownCall(shown shownCall) {
	e := shown.event
	e.Context = t.Context
	e.Recovered = model.Recovery{Origin: model.FromOtherStore, Certainty: model.Likely}
	shown.call.ID = t.ID + "/" + strconv.FormatInt(e.Time.UnixMilli(), 10)
	id := t.Call(e, shown.call).Call.ID
	if shown.output != nil {
		e.Time = shown.output.event.Time
		e.Cite = shown.output.event.Cite
		t.Result(e, id, transcript.Result{Outcome: model.Unknown, Output: shown.output.text})
	}
}
