package claude

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var tools = transcript.Tools{
	"Bash": model.Shell, "PowerShell": model.Shell, "Monitor": model.Shell,
	"Read": model.Read, "NotebookRead": model.Read, "Grep": model.Grep, "Glob": model.List, "LS": model.List,
	"Write": model.Write, "Edit": model.Edit, "MultiEdit": model.Edit, "NotebookEdit": model.Edit,
	"WebFetch": model.Fetch, "web_fetch": model.Fetch, "WebSearch": model.WebSearch, "web_search": model.WebSearch,
	"Task": model.Subagent, "Agent": model.Subagent, "Workflow": model.Subagent, "Skill": model.Skill,
}

func (s *session) content(rec transcript.Record) *record.Value {
	content := rec.Get("message", "content")
	if content == nil {
		s.reader.Note(transcript.MissingField, "message.content")
	}
	if s.next.ID == "" {
		s.reader.Note(transcript.MissingField, "uuid")
	}
	if s.next.Time.IsZero() {
		s.reader.Note(transcript.MissingField, "timestamp")
	}
	return content
}

func (s *session) readAssistant(rec transcript.Record) {
	actor := model.ActorAgent
	if rec.Get("message", "model").Is("<synthetic>") {
		actor = model.ActorClient
	}
	s.continued[s.next.ParentID] = true
	s.withdraw(model.Superseded, rec.Get("supersedesUuids"))
	content := s.content(rec)
	if content.IsString() {
		s.chain(s.Message(s.next, actor, content.Str()))
	}
	for block := range content.All() {
		if block.Get("type").Is("text") {
			s.chain(s.Message(s.next, actor, block.Get("text").Str()))
		} else {
			s.readToolBlock(rec, block)
		}
	}
}

// readToolBlock reads a block if it is a call or a result.
func (s *session) readToolBlock(rec transcript.Record, block *record.Value) {
	switch kind := block.Get("type"); {
	case kind.Is("tool_use"), kind.Is("server_tool_use"):
		s.readCall(rec, block)
	case block.Get("tool_use_id") != nil:
		s.readResult(rec, block)
	}
}

func callOf(id, name string, input *record.Value) model.Call {
	if name == "mcp__workspace__bash" { // Cowork's shell
		return transcript.Tools{name: model.Shell}.Call(id, name, input, model.POSIX)
	}
	if server, tool, ok := transcript.SplitMCP(name); ok {
		return transcript.MCPCall(id, name, server, tool, input)
	}
	return tools.Call(id, name, input, model.POSIX)
}

func (s *session) readCall(rec transcript.Record, block *record.Value) {
	call := callOf(s.reader.Need(block, "id"), s.reader.Need(block, "name"), block.Get("input"))
	for _, action := range call.Actions {
		if action.Kind == model.Write || action.Kind == model.Edit {
			s.backup(transcript.Backup{Path: action.Path})
		}
	}
	s.replies[s.chain(s.Call(s.next, call)).Call] = rec.Get("message", "id").Str()
}

func (s *session) readResult(rec transcript.Record, block *record.Value) {
	id, envelope := block.Get("tool_use_id").Str(), rec.Get("toolUseResult")
	call := s.Find(id)
	result := resultOf(block, rec.Value)
	e := s.next
	reply := s.replies[call]
	if earlier := s.results[reply]; earlier != nil && e.Parent != nil && e.Parent.Kind == model.KindCall {
		// Each result of parallel calls names its own call as its parent, and the next
		// reply names only the last of them.
		e.Parent = earlier
	}
	added := s.chain(s.Result(e, id, result))
	if reply != "" {
		s.results[reply] = added
	}
	if call == nil {
		return
	}
	if s.reader.KeepsCopies {
		keepCopies(call, envelope)
	}
	if spawned := envelope.Any("agentId", "runId").Str(); spawned != "" && s.spawns[spawned] == nil {
		s.spawns[spawned] = call
	}
	if call.Tool == "ExitPlanMode" && result.Outcome == model.OK {
		s.leavePlanMode()
	}
}

func byHuman(origin *record.Value) bool {
	return origin.Get("kind") == nil || origin.Get("kind").Is("human")
}

func (s *session) readUser(rec transcript.Record) {
	origin := model.OriginHuman
	switch {
	case !byHuman(rec.Get("origin")):
		origin = model.OriginNotification
	case rec.Get("isMeta").True(), rec.Get("isCompactSummary").True():
		origin = model.OriginClient
	case s.next.Sidechain:
		origin = model.OriginDelegation
	}
	content := s.content(rec)
	if content.IsString() {
		s.readText(content.Str(), origin)
	}
	for block := range content.All() {
		if block.Get("type").Is("text") {
			s.readText(block.Get("text").Str(), origin)
		} else {
			s.readToolBlock(rec, block)
		}
	}
}

// wrappers are how the client starts text that it sends in the user's name.
var wrappers = []struct {
	start  string
	origin model.Origin
}{
	{"<task-notification>", model.OriginNotification},
	{"<teammate-message", model.OriginNotification},
	{"<channel ", model.OriginNotification},
	{"<ide_selection>", model.OriginAttachment},
	{"<ide_opened_file>", model.OriginClient},
	{"<local-command-", model.OriginClient},
	{"<user-prompt-submit-hook>", model.OriginClient},
	{"[Request interrupted by user", model.OriginClient},
	{"Caveat: The messages below were generated", model.OriginClient},
}

// readText reads text on the user's side, whose origin is the given one unless its form says otherwise.
func (s *session) readText(text string, origin model.Origin) {
	switch {
	case origin == model.OriginNotification:
	case strings.HasPrefix(text, "<bash-input>"):
		s.readTypedCommand(text)
		return
	case strings.HasPrefix(text, "<bash-stdout>") && s.typed != "":
		stdout, _ := transcript.Between(text, "bash-stdout")
		stderr, _ := transcript.Between(text, "bash-stderr")
		s.chain(s.Result(s.next, s.typed, transcript.Result{Outcome: model.Unknown, Output: stdout + stderr, Stderr: stderr}))
		return
	case strings.HasPrefix(text, "<command-name>"), strings.HasPrefix(text, "<command-message>"):
		name, _ := transcript.Between(text, "command-name")
		args, _ := transcript.Between(text, "command-args")
		if !s.next.Sidechain && name != "" {
			text = strings.TrimSpace(name + " " + args)
			origin = model.OriginCommand
		}
	case strings.HasPrefix(text, "<system-reminder>") && strings.HasSuffix(strings.TrimSpace(text), "</system-reminder>"):
		origin = model.OriginClient
	default:
		for _, w := range wrappers {
			if strings.HasPrefix(text, w.start) {
				origin = w.origin
			}
		}
	}
	if origin == model.OriginHuman || origin == model.OriginCommand {
		s.noteRewind()
	}
	s.chain(s.Prompt(s.next, origin, text))
}

// noteRewind adds a rewind if the current prompt follows a record that another turn has followed.
func (s *session) noteRewind() {
	parent := s.next.ParentID
	if parent == "" || s.records[s.next.ID] != nil || s.next.Parent != nil && s.next.Parent.Human() && s.emitted {
		return
	}
	if s.continued[parent] {
		s.chain(s.Withdraw(s.next, model.Withdrawal{Kind: model.Rewound}))
	}
	s.continued[parent] = true
}

func (s *session) readTypedCommand(text string) {
	script, _ := transcript.Between(text, "bash-input")
	s.typed = s.chain(s.TypedCommand(s.next, "Bash", script, model.POSIX)).Call.ID
}
