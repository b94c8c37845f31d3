package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A rollout reads the file of one thread.
type rollout struct {
	*transcript.Builder
	reader *transcript.Reader

	context  model.Context
	next     model.Event // what the events of the current record share
	headed   bool
	ownStart int64 // the ordinal at which a copy of the parent's history ends

	said      *model.Event // the newest prompt or message, which is often recorded twice
	saidBy    string       // the type of record that gave it
	newest    *model.Call
	script    *script           // that is running
	turnStart int               // in Events
	endings   map[string]ending // the end events that came before their call's output
}

func readRollout(r *transcript.Reader, f *model.File) {
	t := &rollout{Builder: r.NewSession(f, model.Ordered), reader: r, endings: map[string]ending{}}
	for rec := range t.reader.Records(f) {
		t.readRecord(rec)
	}
	t.settle()
	if t.ID == "" {
		t.reader.Note(transcript.MissingField, "session_meta.id")
		t.ID = threadOfPath(f)
	}
	t.Finish()
}

func (t *rollout) readRecord(rec transcript.Record) {
	kind, payload := rec.Get("type"), rec.Get("payload")
	bare := !payload.IsObject()
	if bare {
		payload = rec.Value
	}
	if !t.headed && (kind.Is("session_meta") || kind == nil && rec.Get("id") != nil) {
		t.readHeader(payload, rec)
	}
	if kind.Is("session_meta") {
		t.Lineage = payload.Get("id").Str() // a fork repeats its parent's header, and then its calls
	}
	t.next = rec.Event()
	t.next.Time = rec.Get("timestamp").Time()
	t.next.Context = t.context
	if ordinal, ok := rec.Get("ordinal").Int(); ok {
		t.next.Copy = ordinal < t.ownStart
	}
	switch string(kind.Bytes()) {
	case "turn_context":
		t.readSettings(payload)
	case "response_item":
		t.readItem(payload)
	case "event_msg":
		t.readEvent(payload)
	case "compacted":
		t.Withdraw(t.next, model.Withdrawal{Kind: model.Compacted})
	case "", "session_meta", "world_state", "token_usage_record", "inter_agent_communication_metadata":
	default:
		if bare {
			t.readItem(payload)
		} else {
			t.reader.Note(transcript.UnreadType, kind.Str())
		}
	}
}

func (t *rollout) readHeader(header *record.Value, rec transcript.Record) {
	id, source := header.Get("id").Str(), header.Get("source")
	t.headed = true
	t.ID = sessionOf(t.reader, header)
	if !rec.Salvaged {
		t.Count(t.ID)
	}
	t.Start = cmp.Or(header.Get("timestamp").Time(), rec.Get("timestamp").Time())
	t.End = t.Start
	t.Cwd = header.Get("cwd").Str()
	t.Entry = cmp.Or(source.Str(), header.Get("originator").Str())
	t.Scripted = source.Is("exec") || source.Is("mcp")
	t.ownStart, _ = header.Get("subagent_history_start_ordinal").Int()
	t.context = model.Context{
		SessionID: t.ID, Cwd: t.Cwd, Version: header.Get("cli_version").Str(), GitBranch: header.Get("git", "branch").Str(),
	}
	if subagent := source.Any("subagent"); subagent != nil {
		t.reader.SubagentFiles++
		t.context.Sidechain = true
		t.context.AgentID = id
		t.context.AgentType = cmp.Or(subagent.Str(), subagent.Get("other").Str(), subagent.Get("thread_spawn", "agent_role").Str())
	}
}

func (t *rollout) readSettings(settings *record.Value) {
	settings.Get("cwd").Update(&t.context.Cwd)
	settings.Get("model").Update(&t.context.Model)
	policy, sandbox := settings.Get("approval_policy"), settings.Get("sandbox_policy")
	if policy == nil {
		return
	}
	mode := modeOf(cmp.Or(policy.Str(), "granular"), cmp.Or(sandbox.Str(), sandbox.Any("type", "mode").Str()))
	if profile := settings.Get("permission_profile", "type"); sandbox == nil && profile != nil {
		mode.Sandboxed = !profile.Is("disabled")
	} else if sandbox == nil {
		mode.Sandboxed = t.Mode().Sandboxed
	}
	if reviewer := settings.Get("approvals_reviewer").Str(); reviewer != "" && reviewer != "user" && !mode.Unattended {
		// A model answers the questions that would have gone to a person.
		mode.Name = reviewer
		mode.Unattended = true
	}
	t.next.Context = t.context
	if t.context.Sidechain {
		t.Assume(mode) // a spawned thread takes its parent's, and changes nothing
	} else {
		t.State(t.next, mode)
	}
}

func modeOf(approval, sandbox string) model.Mode {
	return model.Mode{Name: approval, Unattended: approval == "never", Sandboxed: sandbox != "" && sandbox != "danger-full-access"}
}

func (t *rollout) readEvent(event *record.Value) {
	switch kind := event.Get("type"); string(kind.Bytes()) {
	case "user_message":
		t.say("event", model.KindPrompt, event.Get("message").Str())
	case "agent_message":
		t.say("event", model.KindMessage, event.Get("message").Str())
	case "item_completed":
		t.readCompleted(event.Get("item"))
	case "exec_command_end", "patch_apply_end", "mcp_tool_call_end":
		t.readEnding(event)
	case "thread_settings_applied":
		t.readSettings(cmp.Or(event.Any("thread_settings", "settings"), event))
	case "thread_rolled_back":
		t.Withdraw(t.next, model.Withdrawal{Kind: model.Rewound})
	case "turn_aborted":
		t.interrupt()
	case "raw_response_completed", "guardian_assessment":
		if isReview := kind.Is("guardian_assessment") || event.Any("guardian") != nil; isReview && t.newest != nil && t.newest.Result == nil {
			t.newest.DecidedBy = model.Decision{By: model.ByModel}
		}
	case "task_started":
		t.turnStart = len(t.Events)
	case "token_count", "task_complete", "agent_reasoning", "context_compacted", "web_search_end",
		"collab_agent_spawn_end", "collab_waiting_end", "collab_close_end":
	default:
		t.reader.Note(transcript.UnreadType, "event_msg/"+kind.Str())
	}
}

func (t *rollout) readItem(item *record.Value) {
	switch kind := item.Get("type").Str(); kind {
	case "message":
		t.readMessage(item)
	case "function_call", "custom_tool_call", "local_shell_call", "tool_search_call", "web_search_call":
		t.readCall(kind, item)
	case "agent_message":
		t.readAgentMessage(item)
	case "reasoning", "ghost_snapshot", "compaction", "additional_tools":
	default:
		if strings.HasSuffix(kind, "_output") {
			t.readOutput(item)
		} else {
			t.reader.Note(transcript.UnreadType, "response_item/"+kind)
		}
	}
}

// readAgentMessage reads what another agent of the session sent to this one.
func (t *rollout) readAgentMessage(item *record.Value) {
	text := transcript.Text(item.Get("content"))
	switch {
	case t.next.Copy:
	case strings.HasPrefix(text, "Message Type: NEW_TASK"):
		t.Prompt(t.next, model.OriginDelegation, text)
	default:
		t.Prompt(t.next, model.OriginNotification, text)
	}
}

// clientContext is how the client starts text that it sends in the user's name.
var clientContext = []string{
	"<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<skill>",
	"<recommended_plugins>", "<goal_context>", "<codex_internal_context", "<user_action>", "<image",
}

func (t *rollout) readMessage(item *record.Value) {
	if item.Get("role").Is("assistant") {
		t.say("item", model.KindMessage, transcript.Text(item.Get("content")))
		return
	}
	if !item.Get("role").Is("user") {
		return
	}
	var typed []string
	for block := range item.Get("content").All() {
		switch text := block.Get("text").Str(); {
		case text == "":
		case strings.HasPrefix(text, "<user_shell_command>"):
			t.readTypedCommand(text)
		case strings.HasPrefix(text, "<subagent_notification>"):
			t.Prompt(t.next, model.OriginNotification, text)
		case !slices.ContainsFunc(clientContext, func(start string) bool { return strings.HasPrefix(text, start) }):
			typed = append(typed, text)
		case t.context.Cwd == "":
			t.context.Cwd, _ = transcript.Between(text, "cwd") // the oldest header has none
		}
	}
	t.say("item", model.KindPrompt, strings.Join(typed, "\n"))
}

// say adds a prompt or message, unless another type of record has just given it.
//
// An item on the user's side may be context that the client added, so it is a
// person's prompt only once an event confirms it, or in a rollout that has no events.
func (t *rollout) say(by string, kind model.EventKind, text string) {
	if text == "" || t.next.Copy {
		return
	}
	origin := model.OriginHuman
	if t.context.Sidechain {
		origin = model.OriginDelegation
	}
	if last := t.said; last != nil && t.saidBy != by && last.Kind == kind && last.Text == text {
		if last.Origin == model.OriginClient {
			transcript.Attribute(last, origin)
		}
		last.Repeats = append(last.Repeats, t.next.Cite)
		t.said = nil
		return
	}
	t.saidBy = by
	if kind == model.KindMessage {
		t.said = t.Message(t.next, model.ActorAgent, text)
	} else if by == "item" {
		t.said = t.Prompt(t.next, model.OriginClient, text)
	} else {
		t.said = t.Prompt(t.next, origin, text)
	}
}

// settle completes what only the end of the file can decide.
func (t *rollout) settle() {
	confirmed := slices.ContainsFunc(t.Events, func(e *model.Event) bool { return e.Human() })
	for _, e := range t.Events {
		if !confirmed && !e.Sidechain && e.Origin == model.OriginClient {
			transcript.Attribute(e, model.OriginHuman)
		}
		if e.Kind != model.KindCall || e.Call.Result != nil {
			continue
		}
		if end, ended := t.endings[e.Call.ID]; ended {
			t.Result(end.event, e.Call.ID, end.result)
		}
	}
}
