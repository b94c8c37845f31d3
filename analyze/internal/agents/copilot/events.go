package copilot

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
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

// Units makes a unit of each session's log of events, and of the client's index of sessions.
func Units(files []*model.File) []transcript.Unit {
	units := transcript.Logs(files, "session-state/{*/events,*}.jsonl", func(r *transcript.Reader, f *model.File) {
		ReadLog(r, f, sessionOfPath(f), "", reduce)
	})
	hasLog := transcript.SessionsOfFiles(units, sessionOfPath)
	for _, store := range transcript.Databases(files, "session-store.db", readStore) {
		// The question is a session's id, and the answer whether the case has its log.
		store.Answer = func(id string) string { return strconv.FormatBool(hasLog(store.Files[0].Source, id)) }
		units = append(units, store)
	}
	older := transcript.Documents(files, "history-session-state/*.json", readOlder)
	return append(units, transcript.UnlessRepeated(older, func(f *model.File) bool { return hasLog(f.Source, sessionOfOlder(f)) })...)
}

// sessionOfOlder reads the name session_<id>_<time>.json.
func sessionOfOlder(f *model.File) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(transcript.Stem(f), "session_"), "_")
	return id
}

// readOlder reads a session of the first releases, which kept only the model's messages.
func readOlder(r *transcript.Reader, f *model.File) {
	s, doc := new(chat.Client).Start(r, f, sessionOfOlder(f)), r.Document(f)
	s.Span(doc.Get("startTime").Time())
	for message := range doc.Get("chatMessages").All() {
		s.ReadMessage(s.Event(doc.Record(message), "", time.Time{}), message)
	}
	s.Finish()
}

func sessionOfPath(f *model.File) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(f.Rel, "session-state/"), "/")
	return strings.TrimSuffix(id, ".jsonl")
}

// A log reads one session, whose subagents are in the same file.
type log struct {
	*transcript.Builder
	reader     *transcript.Reader
	context    model.Context
	agentTypes map[string]string
	reduce     Reducer
	requests   map[string]string // the call that each request for permission is about
	answers    map[string]answer // by call
	refused    []answer
	modeStated bool
}

// An answer is what became of a request for permission.
type answer struct {
	event   model.Event
	call    string
	by      model.Decider
	allowed bool
}

// A Reducer says what one use of a tool does, in the folder cwd.
type Reducer func(id, name string, args *record.Value, cwd string) model.Call

// ReadLog reads a log of events, which Copilot in VS Code writes too.
func ReadLog(r *transcript.Reader, f *model.File, session, cwd string, reduce Reducer) {
	l := log{
		Builder: r.NewSession(f, model.Ordered), reader: r, reduce: reduce, context: model.Context{Cwd: cwd},
		agentTypes: map[string]string{}, requests: map[string]string{}, answers: map[string]answer{},
	}
	l.Name(session)
	for rec := range r.Records(f) {
		l.readEvent(rec)
	}
	l.endRefusedCalls()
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
	e.ID = rec.Get("id").Str()
	e.Time = rec.Get("timestamp").Time()
	e.Context = l.context
	e.AgentID = rec.Get("agentId").Str()
	e.Sidechain = e.AgentID != ""
	e.AgentType = l.agentTypes[e.AgentID]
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
		l.readAnswer(e, data)
	case "session.permissions_changed":
		l.readMode(e, data)
	case "session.resume":
		l.Assume(model.Mode{}) // a mode lasts only as long as the client runs
	case "abort":
		l.endRefusedCalls()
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
	case "session.start", "session.context_changed", "session.shutdown", "session.model_change",
		"session.mode_changed", "session.auto_mode_resolved", "session.usage_checkpoint", "session.compaction_start",
		"session.task_complete", "session.error", "system.message", "assistant.turn_start", "assistant.turn_end",
		"subagent.completed", "subagent.failed", "subagent.configured", "hook.start", "session.usage_record", "assistant.reasoning":
	default:
		if !strings.HasPrefix(kind, "model.") { // the traffic with the model, which the other events repeat
			l.reader.Note(transcript.UnreadType, kind)
		}
	}
}

func (l *log) readMode(e model.Event, data *record.Value) {
	mode := model.Mode{Name: cmp.Or(data.Get("mode").Str(), "manual")}
	if data.Get("allowAllPermissions").True() || mode.Name == "allow-all" {
		mode = model.Mode{Name: "allow-all", Unattended: true}
	}
	// The client does not record the mode that it starts in, but each change says what it was.
	if !l.modeStated && data.Get("previousAllowAllPermissions").False() && slices.ContainsFunc(l.Events, (*model.Event).Human) {
		before := e
		before.Identity = e.ID + " before"
		l.State(before, model.Mode{Name: "manual"})
	}
	l.modeStated = true
	l.State(e, mode)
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
