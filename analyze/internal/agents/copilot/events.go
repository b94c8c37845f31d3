package copilot

import (
	"cmp"
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var tools = transcript.Tools{
	"bash": model.Shell, "powershell": model.Shell, "local_shell": model.Shell, "shell": model.Shell,
	"write_bash": model.Stdin, "write_powershell": model.Stdin, "view": model.Read, "create": model.Write, "write": model.Write,
	"edit": model.Edit, "str_replace": model.Edit, "apply_patch": transcript.Patch, "grep": model.Grep, "rg": model.Grep,
	"glob": model.List, "web_fetch": model.Fetch, "web_search": model.WebSearch, "task": model.Subagent, "skill": model.Skill,
}

// Units makes a unit of each session's log of events.
func Units(files []*model.File) []transcript.Unit {
	var units []transcript.Unit
	for _, f := range files {
		if matched, _ := path.Match("session-state/*/events.jsonl", f.Rel); matched { // the pattern is well-formed
			units = append(units, transcript.Unit{Files: []*model.File{f}, Read: readLog})
		}
	}
	return units
}

// A log reads one session, whose subagents are in the same file.
type log struct {
	*transcript.Builder
	reader     *transcript.Reader
	context    model.Context
	agentTypes map[string]string
	requests   map[string]string        // the call that each request for permission is about
	denials    map[string]model.Decider // by call
}

func readLog(r *transcript.Reader, files []*model.File) {
	f := files[0]
	r.Tally.Files++
	l := log{
		Builder: r.NewSession(f, model.Ordered), reader: r,
		agentTypes: map[string]string{}, requests: map[string]string{}, denials: map[string]model.Decider{},
	}
	l.ID = path.Base(path.Dir(f.Rel))
	l.Count(l.ID)
	for rec := range r.Records(f) {
		l.readEvent(rec)
	}
	l.Finish()
}

func (l *log) event(rec transcript.Record, data *record.Value) model.Event {
	data.Get("copilotVersion").Update(&l.context.Version)
	data.Get("model").Update(&l.context.Model)
	if place := data.Get("context"); place != nil || rec.Get("type").Is("session.context_changed") {
		cmp.Or(place, data).Get("cwd").Update(&l.context.Cwd)
		cmp.Or(place, data).Get("branch").Update(&l.context.GitBranch)
	}
	e := rec.Event()
	e.ID, e.Time, e.Context = rec.Get("id").Str(), rec.Get("timestamp").Time(), l.context
	e.AgentID = rec.Get("agentId").Str()
	e.Sidechain, e.AgentType = e.AgentID != "", l.agentTypes[e.AgentID]
	return e
}

func (l *log) readEvent(rec transcript.Record) {
	data := rec.Get("data")
	e := l.event(rec, data)
	switch kind := l.reader.Need(rec.Value, "type"); kind {
	case "user.message":
		l.Prompt(e, originOf(e, data.Get("source").Str()), data.Get("content").Str())
	case "system.notification":
		l.Prompt(e, model.OriginNotification, data.Get("content").Str())
	case "assistant.message":
		if text := data.Get("content").Str(); text != "" {
			l.Message(e, model.ActorAgent, text)
		}
	case "tool.user_requested":
		e.Actor = model.ActorUser
		l.readCall(e, data)
	case "tool.execution_start":
		l.readCall(e, data)
	case "tool.execution_complete":
		l.readResult(e, data)
	case "permission.requested":
		l.requests[data.Get("requestId").Str()] = data.Get("permissionRequest", "toolCallId").Str()
	case "permission.completed":
		l.readAnswer(data)
	case "session.permissions_changed":
		mode := model.Mode{Name: cmp.Or(data.Get("mode").Str(), "manual")}
		if data.Get("allowAllPermissions").True() || mode.Name == "allow-all" {
			mode = model.Mode{Name: "allow-all", Unattended: true}
		}
		l.State(e, mode)
	case "subagent.started":
		l.agentTypes[e.AgentID] = data.Get("agentName").Str()
	case "hook.end":
		e.Kind, e.Actor, e.Hook = model.KindHookRun, model.ActorClient, &model.HookRun{
			Event: data.Get("hookType").Str(), Failed: data.Get("success").False(),
			Output: data.Get("error", "message").Str(), Context: data.Get("output", "additionalContext").Str(),
		}
		l.Add(e)
	case "session.compaction_complete":
		l.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
	case "session.info", "session.snapshot_rewind":
		if kind != "session.info" || data.Get("infoType").Is("rewind") {
			l.Withdraw(e, model.Withdrawal{Kind: model.Rewound})
		}
	case "session.start", "session.resume", "session.context_changed", "session.shutdown", "session.model_change",
		"session.mode_changed", "session.auto_mode_resolved", "session.usage_checkpoint", "session.compaction_start",
		"session.task_complete", "session.error", "system.message", "assistant.turn_start", "assistant.turn_end",
		"subagent.completed", "subagent.failed", "hook.start":
	default:
		l.reader.Note(transcript.UnreadType, kind)
	}
}

func originOf(e model.Event, source string) model.Origin {
	switch {
	case e.Sidechain, strings.HasPrefix(source, "agent-"):
		return model.OriginDelegation
	case source != "" && source != "user":
		return model.OriginClient
	}
	return model.OriginHuman
}

func (l *log) readCall(e model.Event, data *record.Value) {
	id, name, args := l.reader.Need(data, "toolCallId"), data.Get("toolName").Str(), data.Get("arguments")
	switch server := data.Get("mcpServerName").Str(); {
	case server != "":
		l.Call(e, transcript.MCPCall(id, name, server, cmp.Or(data.Get("mcpToolName").Str(), name), args))
	case name == "local_shell":
		l.Call(e, tools.Call(id, name, args, transcript.NativeDialect(e.Cwd)))
	default:
		l.Call(e, tools.Call(id, name, args, model.POSIX))
	}
}

func (l *log) readAnswer(data *record.Value) {
	id, answer := cmp.Or(data.Get("toolCallId").Str(), l.requests[data.Get("requestId").Str()]), data.Get("result", "kind").Str()
	switch {
	case answer == "cancelled", strings.Contains(answer, "interactively"):
		l.denials[id] = model.ByUser
	case strings.HasPrefix(answer, "denied") && strings.Contains(answer, "hook"):
		l.denials[id] = model.ByHook
	case strings.HasPrefix(answer, "denied"):
		l.denials[id] = model.ByRule
	}
}

func (l *log) readResult(e model.Event, data *record.Value) {
	id, failure := data.Get("toolCallId").Str(), data.Get("error")
	r := transcript.Result{
		Outcome: model.OK, Output: cmp.Or(data.Get("result", "content").Str(), failure.Get("message").Str(), failure.Str()),
	}
	if data.Get("success").False() {
		r.Outcome = model.Failed
		switch {
		case l.denials[id] != "":
			r.Deny(l.denials[id])
		case failure.Get("code").Is("rejected"):
			r.Deny(model.ByUser)
		case failure.Get("code").Is("denied"):
			r.Deny(model.ByRule)
		}
	}
	if rest, closed := strings.CutSuffix(strings.TrimSpace(r.Output), ">"); closed {
		if code, ok := transcript.CodeAfter(rest[max(0, strings.LastIndex(rest, "exit code ")):], "exit code "); ok {
			r.Exit(code)
		}
	}
	l.Result(e, id, r)
}
