package claude

import (
	"cmp"
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// readSystem reads what the client says of the conversation.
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
	diagnostics mcp_instructions_delta opened_file_in_ide plan_mode skill_listing task_reminder total_tokens_reminder
	compact_file_reference date environment model prompt_snapshot remote_session_change session_context silent_turn_reminder`)

func (s *session) readBackups(tracked *record.Value) {
	for entry := range tracked.All() {
		s.readBackup(string(entry.Key()), entry)
	}
}

func (s *session) readBackup(path string, backup *record.Value) {
	s.backup(transcript.Backup{Path: path, Name: backup.Get("backupFileName").Str(), Time: backup.Get("backupTime").Time()})
}

func (s *session) backup(b transcript.Backup) {
	b.Path = absolute(cmp.Or(s.context.Cwd, s.Cwd), b.Path)
	if !s.backups[b] {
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
