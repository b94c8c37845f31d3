package claude

import (
	"cmp"
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A session reads one transcript and those of its subagents.
type session struct {
	*transcript.Builder
	reader *transcript.Reader

	records   map[string]*model.Event // the last event of each record, by uuid
	continued map[string]bool         // the records after which the conversation went on
	results   map[string]*model.Event // the newest result of each reply's calls, by message id
	replies   map[*model.Call]string  // the message id of each call
	spawns    map[string]*model.Call  // the call that started each subagent or workflow
	hooks     hookRuns
	backups   map[transcript.Backup]bool
	threads   []thread
	typed     string // the newest command that the user typed

	context model.Context // of the newest record in this file
	tip     *model.Event  // the last event of that record
	next    model.Event   // what the events of the current record share
	emitted bool          // the current record has given an event
}

// A thread is the events of one file.
type thread struct {
	events  []*model.Event
	spawnID string // a key of session.spawns
	callID  string // the call that started it, where a file beside it says
}

func readSession(r *transcript.Reader, files []*model.File) {
	s := &session{
		Builder: r.NewSession(files[0], model.Linked), reader: r,
		records: map[string]*model.Event{}, continued: map[string]bool{}, results: map[string]*model.Event{},
		replies: map[*model.Call]string{}, spawns: map[string]*model.Call{}, backups: map[transcript.Backup]bool{},
	}
	for _, f := range files {
		s.readFile(f)
	}
	s.ID = cmp.Or(s.ID, sessionOfPath(files[0]))
	s.Scripted = strings.HasPrefix(s.Entry, "sdk-")
	s.hooks.dropGoals()
	s.link()
	s.Finish()
}

func (s *session) readFile(f *model.File) {
	s.reader.Tally.Files++
	s.context, s.tip = model.Context{}, nil
	s.Assume(model.Mode{})
	var t thread
	if isSubagent(f) {
		s.reader.SubagentFiles++
		t = s.describeSubagent(f)
	}
	start := len(s.Events)
	for rec := range s.reader.Records(f) {
		s.readRecord(rec)
	}
	t.events = s.Events[start:]
	s.threads = append(s.threads, t)
	// A resumed file starts with records of the session that it came from.
	s.ID = cmp.Or(s.ID, s.context.SessionID)
}

func (s *session) describeSubagent(f *model.File) thread {
	s.context.Sidechain = true
	s.context.AgentID = strings.TrimPrefix(stem(f.Path), "agent-")
	t := thread{spawnID: s.context.AgentID}
	if folder := path.Base(path.Dir(f.Path)); strings.HasPrefix(folder, "wf_") {
		t.spawnID = folder
	}
	if beside := s.reader.Files.Named(strings.TrimSuffix(f.Name, ".jsonl") + ".meta.json"); beside != nil {
		text, err := beside.Text()
		if err != nil {
			s.reader.Gap(model.GapDamaged, beside.Cite(), err)
		}
		meta := s.reader.Nested([]byte(text))
		s.context.AgentType, t.callID = meta.Get("agentType").Str(), meta.Get("toolUseId").Str()
	}
	return t
}

func (s *session) readRecord(rec transcript.Record) {
	kind, mode := s.readEnvelope(rec)
	repeated := s.records[s.next.ID] != nil
	if mode.IsString() && !repeated {
		s.stateMode(mode.Str())
	}
	switch string(kind.Bytes()) {
	case "user":
		s.readUser(rec)
	case "assistant":
		s.readAssistant(rec)
	case "system":
		s.readSystem(rec)
	case "attachment":
		s.readAttachment(rec.Get("attachment"))
	case "progress":
		if data := rec.Get("data"); data.Get("type").Is("hook_progress") {
			s.hookRun(rec.Get("toolUseID").Str(), hookOf(data))
		}
	case "file-history-snapshot":
		s.readBackups(rec.Get("snapshot", "trackedFileBackups"))
	case "custom-title":
		s.Title = rec.Get("customTitle").Str()
	case "ai-title":
		s.Title = cmp.Or(s.Title, rec.Get("aiTitle").Str())
	case "queue-operation":
		s.Queued = append(s.Queued, transcript.Text(rec.Get("content")))
	case "permission-mode", "summary", "last-prompt", "agent-name", "mode", "worktree-state":
	default:
		s.reader.Note(transcript.UnreadType, kind.Str())
	}
	if s.next.ID == "" {
		return
	}
	if !s.emitted {
		link := s.next
		link.Kind, link.Actor = model.KindLink, model.ActorClient
		s.chain(s.Add(link))
	}
	s.tip = s.next.Parent
	s.records[s.next.ID] = s.tip
}

// readEnvelope sets s.next from the fields that all records share.
func (s *session) readEnvelope(rec transcript.Record) (kind, mode *record.Value) {
	e, c := rec.Event(), &s.context
	c.Plugin, c.Skill = "", ""
	var logicalParent string
	for v := range rec.All() {
		switch string(v.Key()) {
		case "type":
			kind = v
		case "permissionMode":
			mode = v
		case "uuid":
			e.ID = v.Str()
		case "parentUuid":
			e.ParentID = v.Str()
		case "logicalParentUuid":
			logicalParent = v.Str()
		case "timestamp":
			e.Time = v.Time()
		case "sessionId":
			if v.Update(&c.SessionID); !rec.Salvaged && v.IsString() {
				s.Count(c.SessionID)
			}
		case "cwd":
			v.Update(&c.Cwd)
		case "version":
			v.Update(&c.Version)
		case "gitBranch":
			v.Update(&c.GitBranch)
		case "isSidechain":
			c.Sidechain = v.True()
		case "agentId":
			v.Update(&c.AgentID)
		case "attributionAgent":
			v.Update(&c.AgentType)
		case "attributionPlugin":
			c.Plugin = v.Str()
		case "attributionSkill":
			c.Skill = v.Str()
		case "entrypoint":
			if s.Entry == "" {
				s.Entry = v.Str()
			}
		case "forkedFrom":
			e.Copy = true
		case "message":
			if name := v.Get("model"); !name.Is("<synthetic>") {
				name.Update(&c.Model)
			}
		default:
			if !knownFields[string(v.Key())] {
				s.reader.Note(transcript.UnreadField, string(v.Key()))
			}
		}
	}
	e.Context, e.ParentID = *c, cmp.Or(e.ParentID, logicalParent)
	if e.Parent = s.records[e.ParentID]; e.ID == "" {
		e.Parent = s.tip
	}
	s.next, s.emitted = e, false
	return kind, mode
}

// knownFields are read with their type of record, or are known to say nothing of what happened.
var knownFields = set(`aiTitle agentName apiRefusalCategory apiRefusalExplanation attachment attributionMcpServer
	attributionMcpTool compactMetadata content customTitle data durationMs error fallbackModel hasOutput
	hookAdditionalContext hookCount hookErrors hookInfos isApiErrorMessage isCompactSummary isMeta isSnapshotUpdate
	isVisibleInTranscriptOnly lastPrompt leafUuid level maxRetries messageCount messageId mode operation origin
	originalModel parentToolUseID preventedContinuation promptId refusedUserMessageUuid requestId retractedMessageUuids
	retryAttempt retryInMs slug snapshot sourceToolAssistantUUID sourceToolUseID stopReason subtype summary
	supersedesUuids thinkingMetadata todos toolDenialKind toolUseID toolUseResult userType worktreeSession`)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// chain makes whatever else the current record holds descend from e.
func (s *session) chain(e *model.Event) *model.Event {
	s.next.Parent, s.emitted = e, true
	return e
}

func modeNamed(name string) model.Mode {
	return model.Mode{Name: name, Unattended: name == "bypassPermissions"}
}

func (s *session) stateMode(name string) {
	if s.next.Sidechain && s.context.AgentID != "" {
		// A subagent's mode is its own, and is no change to the session's.
		s.Assume(modeNamed(name))
	} else if change := s.State(s.next, modeNamed(name)); change != nil {
		s.chain(change)
	}
}

// leavePlanMode forgets the mode, since the client may not state the next for a long while.
func (s *session) leavePlanMode() {
	if s.Mode().Name == "plan" {
		s.Assume(model.Mode{})
	}
}

func (s *session) readSystem(rec transcript.Record) {
	switch subtype := rec.Get("subtype").Str(); subtype {
	case "compact_boundary", "microcompact_boundary":
		s.chain(s.Withdraw(s.next, model.Withdrawal{Kind: model.Compacted, Trigger: rec.Get("compactMetadata", "trigger").Str()}))
	case "stop_hook_summary":
		s.readStopHooks(rec.Value)
	case "model_refusal_fallback", "model_refusal_no_fallback":
		e := s.next
		e.Kind, e.Actor, e.Refusal = model.KindRefusal, model.ActorClient, &model.Refusal{
			Category: rec.Get("apiRefusalCategory").Str(), Explanation: rec.Any("apiRefusalExplanation", "content").Str(),
			Model: rec.Get("originalModel").Str(), FallbackModel: rec.Get("fallbackModel").Str(),
			Retried: subtype == "model_refusal_fallback",
		}
		s.chain(s.Add(e))
	case "local_command":
		s.readText(rec.Get("content").Str(), model.OriginClient)
	case "", "informational":
		s.readHookText(rec.Get("content").Str())
	case "api_error", "turn_duration", "away_summary":
	default:
		s.reader.Note(transcript.UnreadType, "system/"+subtype)
	}
	s.withdraw(model.Retracted, rec.Get("retractedMessageUuids"))
}

func (s *session) withdraw(kind model.WithdrawalKind, uuids *record.Value) {
	ids := uuids.Strings()
	if len(ids) == 0 {
		return
	}
	for _, id := range ids {
		if e := s.records[id]; e != nil {
			e.Withdrawn = true
		}
	}
	s.chain(s.Withdraw(s.next, model.Withdrawal{Kind: kind, IDs: ids}))
}

func (s *session) readAttachment(a *record.Value) {
	switch kind := a.Get("type").Str(); kind {
	case "queued_command":
		origin := model.OriginHuman
		if !byHuman(a.Get("origin")) || a.Get("commandMode").Is("task-notification") {
			origin = model.OriginNotification
		}
		s.readText(transcript.Text(a.Get("prompt")), origin)
	case "file", "edited_text_file", "nested_memory", "selected_lines_in_ide":
		content := a.Any("content", "snippet")
		text := cmp.Or(content.Str(), content.Get("file", "content").Str(), content.Get("content").Str())
		s.chain(s.Prompt(s.next, model.OriginAttachment, text))
	case "plan_mode_exit":
		s.leavePlanMode()
	case "goal_status":
		s.hooks.goals = append(s.hooks.goals, a.Get("condition").Str())
	default:
		if strings.HasPrefix(kind, "hook_") {
			s.readHookAttachment(kind, a)
		} else if !reminders[kind] {
			s.reader.Note(transcript.UnreadType, "attachment/"+kind)
		}
	}
}

// reminders are the attachments in which the client only tells the model of its own state.
var reminders = set(`agent_listing_delta auto_mode command_permissions companion_intro date_change deferred_tools_delta
	diagnostics mcp_instructions_delta opened_file_in_ide plan_mode skill_listing task_reminder total_tokens_reminder`)

func (s *session) readBackups(tracked *record.Value) {
	for entry := range tracked.All() {
		s.backup(transcript.Backup{
			Path: string(entry.Key()), Name: entry.Get("backupFileName").Str(), Time: entry.Get("backupTime").Time(),
		})
	}
}

func (s *session) backup(b transcript.Backup) {
	if b.Path = absolute(cmp.Or(s.context.Cwd, s.Cwd), b.Path); !s.backups[b] {
		s.backups[b] = true
		s.reader.Backups = append(s.reader.Backups, b)
	}
}

// absolute joins a relative path to cwd in the way of the system that cwd is from.
func absolute(cwd, name string) string {
	if cwd == "" || strings.HasPrefix(name, "/") || transcript.NativeDialect(name) == model.PowerShell {
		return name
	}
	if transcript.NativeDialect(cwd) == model.PowerShell {
		return strings.ReplaceAll(path.Clean(strings.ReplaceAll(cwd+`\`+name, `\`, "/")), "/", `\`)
	}
	return path.Join(cwd, name)
}
