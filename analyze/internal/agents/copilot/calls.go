package copilot

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

func (l *log) readCall(e model.Event, data *record.Value) {
	id, name, args := l.reader.Need(data, "toolCallId"), data.Get("toolName").Str(), data.Get("arguments")
	if server := data.Get("mcpServerName").Str(); server != "" {
		l.Call(e, transcript.MCPCall(id, name, server, cmp.Or(data.Get("mcpToolName").Str(), name), args))
		return
	}
	l.Call(e, l.reduce(id, name, args, e.Cwd))
}

func reduce(id, name string, args *record.Value, cwd string) model.Call {
	if name == "local_shell" {
		return tools.Call(id, name, args, transcript.NativeDialect(cwd))
	}
	return tools.Call(id, name, args, model.POSIX)
}

func (l *log) readAnswer(e model.Event, data *record.Value) {
	kind, source := data.Get("result", "kind").Str(), data.Get("decisionSource").Str()
	given := answer{
		event: e, call: cmp.Or(data.Get("toolCallId").Str(), l.requests[data.Get("requestId").Str()]),
		allowed: kind != "cancelled" && !strings.HasPrefix(kind, "denied"),
	}
	switch {
	case source == "human_response", kind == "cancelled", strings.Contains(kind, "interactively"):
		given.by = model.ByUser
	case source == "unattended_fallback", strings.Contains(kind, "could-not-request"):
		given.by = model.ByNobody
	case strings.Contains(kind+source, "hook"):
		given.by = model.ByHook
	case strings.Contains(source, "judge"), strings.Contains(source, "assisted"):
		given.by = model.ByModel
	case !given.allowed, strings.Contains(source, "policy"):
		given.by = model.ByRule
	}
	l.answers[given.call] = given
	if !given.allowed {
		l.refused = append(l.refused, given)
	}
}

// endRefusedCalls ends those that the client gave no result, as it does when a refusal ends the turn.
func (l *log) endRefusedCalls() {
	for _, refusal := range l.refused {
		if call := l.Find(refusal.call); call != nil && call.Result == nil {
			l.Result(refusal.event, refusal.call, transcript.Result{Outcome: model.Denied, DecidedBy: model.Decision{By: refusal.by}})
		}
	}
	l.refused = nil
}

func (l *log) readResult(e model.Event, data *record.Value) {
	id, failure := data.Get("toolCallId").Str(), data.Get("error")
	given, wasAsked := l.answers[id]
	r := transcript.Result{
		Outcome: model.OK, DecidedBy: model.Decision{By: given.by},
		Output: cmp.Or(data.Get("result", "content").Str(), failure.Get("message").Str(), failure.Str()),
	}
	if data.Get("success").False() {
		r.Outcome = model.Failed
		switch {
		case wasAsked && !given.allowed:
			r.Deny(given.by)
		case failure.Get("code").Is("rejected"):
			r.Deny(model.ByUser)
		case failure.Get("code").Is("denied") && strings.HasPrefix(r.Output, "Denied by preToolUse hook"):
			r.Deny(model.ByHook)
		case failure.Get("code").Is("denied"):
			r.Deny(model.ByRule)
			r.DecidedBy.Rule = strings.Trim(transcript.RestOfLine(r.Output, "due to the following rules:"), "`")
		}
	}
	if code, ok := data.Get("shellExecution", "exitCode").Int(); ok {
		r.Exit(int(code))
	} else if rest, closed := strings.CutSuffix(strings.TrimSpace(r.Output), ">"); closed {
		if code, ok := transcript.CodeAfter(rest[max(0, strings.LastIndex(rest, "exit code ")):], "exit code "); ok {
			r.Exit(code)
		}
	}
	l.Result(e, id, r)
}
