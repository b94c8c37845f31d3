// Package qwen parses what Qwen Code keeps.
package qwen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/agents/gemini"
	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{NativeShell: true, Injected: []string{"This is the Qwen Code. We are setting up", "<task-notification>"}}

// Units makes a unit of each chat. Early releases wrote theirs as Gemini CLI does.
func Units(files []*model.File) []transcript.Unit {
	return slices.Concat(transcript.Logs(files, "projects/*/{chats,subagents}/**/*.jsonl", readChat), gemini.Units(files))
}

type session struct {
	*chat.Session
	decisions map[string]string // what the client's telemetry says of each call
}

func readChat(r *transcript.Reader, f *model.File) {
	s := &session{decisions: map[string]string{}}
	if transcript.Is(f, "projects/*/subagents/*/*") {
		s.Session = client.Start(r, f, transcript.Folder(f))
		s.Delegate(transcript.Stem(f), "")
	} else {
		s.Session = client.Start(r, f, transcript.Stem(f))
	}
	for rec := range r.Records(f) {
		s.readRecord(rec)
	}
	s.Finish()
}

func (s *session) readRecord(rec transcript.Record) {
	rec.Get("cwd").Update(&s.Context.Cwd)
	rec.Get("version").Update(&s.Context.Version)
	rec.Get("gitBranch").Update(&s.Context.GitBranch)
	rec.Get("model").Update(&s.Context.Model)
	e := s.Event(rec, rec.Get("uuid").Str(), rec.Get("timestamp").Time())
	e.Copy = rec.Get("forkedFrom") != nil
	s.Follow(e, rec.Get("parentUuid").Str())
	message, source := rec.Get("message"), rec.Get("provenance")
	switch kind := rec.Get("type").Str(); {
	case kind == "user" && source != nil && !source.Is("real_user"):
		s.Prompt(e, model.OriginNotification, transcript.Text(message.Get("parts")))
	case kind == "user", kind == "assistant":
		s.ReadMessage(e, message)
	case kind == "tool_result":
		for part := range message.Get("parts").All() {
			if response := part.Get("functionResponse"); response != nil {
				s.readResult(e, response, rec.Get("toolCallResult"))
			}
		}
	case kind == "system":
		s.readSystem(e, rec.Get("subtype").Str(), rec.Get("systemPayload"))
	default:
		s.Reader.Note(transcript.UnreadType, kind)
	}
}

func (s *session) readSystem(e model.Event, subtype string, payload *record.Value) {
	switch subtype {
	case "ui_telemetry":
		if event := payload.Get("uiEvent"); event.Get("decision") != nil {
			s.decisions[event.Get("call_id").Str()] = event.Get("decision").Str()
		}
	case "slash_command":
		if payload.Get("phase").Is("invocation") {
			s.Prompt(e, model.OriginCommand, payload.Get("rawCommand").Str())
		}
	case "chat_compression":
		s.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
	case "custom_title":
		payload.Get("customTitle").Update(&s.Title)
	}
}

var refusals = transcript.Phrases{
	"This *invocation was denied by permission rules":           model.ByRule,
	"Tool *is denied by permission rules":                       model.ByRule,
	"Qwen Code requires permission to use*declined":             model.ByRule,
	"Qwen Code requires permission to use*non-interactive mode": model.ByNobody,
	"Tool blocked by plan mode":                                 model.ByMode,
	"Blocked by auto mode":                                      model.ByModel,
	"[Operation Cancelled]":                                     transcript.Cancelled,
	"[Operation Cancelled] Reason: User did not allow":          model.ByUser,
}

var deciders = map[string]model.Decider{"auto_accept": model.ByMode, "accept": model.ByUser, "modify": model.ByUser}

func (s *session) readResult(e model.Event, response, summary *record.Value) {
	id, body := cmp.Or(response.Get("id").Str(), summary.Get("callId").Str()), response.Get("response")
	decision := s.decisions[id]
	r := transcript.Result{Outcome: model.OK, Output: chat.TextIn(body.Any("output", "error")), DecidedBy: model.Decision{By: deciders[decision]}}
	if body.Get("error") != nil {
		r.Outcome = model.Failed
	}
	switch {
	case chat.RunsCommand(s.Find(id)) && strings.HasPrefix(r.Output, "Command: "):
		r.ExitAfterLast("\nExit Code: ")
	case r.Outcome == model.OK:
	case decision == "reject":
		r.Deny(model.ByUser)
	case refusals.Explain(&r):
		_, rule, _ := strings.Cut(r.Output, `Matching deny rule: "`)
		r.DecidedBy.Rule, _, _ = strings.Cut(rule, `".`)
	case summary.Get("errorType").Is("execution_denied"):
		// The client words its own refusals, and passes on a hook's as it is.
		r.Deny(model.ByHook)
		r.DecidedBy.Inferred = decision == ""
	}
	s.Result(e, id, r)
	s.Reader.KeepShownDiff(s.Find(id), summary.Get("resultDisplay"))
}

// Rules say how to read the agent's files other than transcripts.
var Rules = []config.Rule{
	{Pattern: "{,.qwen/,**/qwen-code/,**/qwencode/}{settings,system-defaults}.json", Read: readSettings},
	{Pattern: "tmp/*/logs.json", Read: gemini.ReadPromptLog},
}

var ruleTools = transcript.Tools{
	"Bash": model.Shell, "Shell": model.Shell, "run_shell_command": model.Shell, "Read": model.Read, "read_file": model.Read,
	"Edit": model.Edit, "edit": model.Edit, "Write": model.Write, "write_file": model.Write, "WebFetch": model.Fetch, "web_fetch": model.Fetch,
}

var switches = []config.Switch{
	{Key: "tools.approvalMode", When: "yolo", Kind: model.DefaultMode},
	{Key: "tools.discoveryCommand", Kind: model.HelperCommand},
	{Key: "tools.callCommand", Kind: model.HelperCommand},
	{Key: "disableAllHooks", When: "true", Kind: model.SafeguardOff},
}

func readSettings(d *config.Doc) {
	v := d.ParseSettings()
	d.Hooks(v.Get("hooks"), "")
	d.Servers(v.Get("mcpServers"))
	d.Switches(v, switches)
	for _, effect := range []string{"allow", "ask", "deny"} {
		d.Rules(effect, v.Get("permissions", effect), ruleTools)
	}
}
