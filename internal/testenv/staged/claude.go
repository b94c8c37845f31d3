package staged

import (
	"fmt"
	"maps"
	"strings"
)

// A Session is a Claude Code transcript. Each method adds records to it.
type Session struct {
	*Home
	SessionID string
	Entry     string // "cli", or "sdk-cli" for a session that a script started
	Mode      string // of the next prompt
	Tip       any    // the id of the record that the next one follows

	file, agentID string
}

// Claude starts a transcript.
func (h *Home) Claude() *Session {
	s := &Session{Home: h, SessionID: h.ID(), Entry: "cli", Mode: "default"}
	s.file = ".claude/projects/" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(h.Path("shop")) + "/" + s.SessionID + ".jsonl"
	return s
}

// Record adds any record.
func (s *Session) Record(kind string, fields Object) *Session {
	record := Object{
		"type": kind, "uuid": s.ID(), "parentUuid": s.Tip, "sessionId": s.SessionID, "timestamp": s.tick(), "cwd": s.Path("shop"),
		"version": "2.1.219", "gitBranch": "checkout-fix", "entrypoint": s.Entry, "isSidechain": s.agentID != "",
	}
	if s.agentID != "" {
		record["agentId"] = s.agentID
	}
	maps.Copy(record, fields)
	s.appendLine(s.file, record)
	s.Tip = record["uuid"]
	return s
}

// In sets the permission mode of the prompts that follow.
func (s *Session) In(mode string) *Session {
	s.Mode = mode
	return s
}

// Prompt adds what the user said.
func (s *Session) Prompt(text string) *Session {
	s.Record("user", Object{"permissionMode": s.Mode, "message": Object{"role": "user", "content": text}})
	if s.Entry == "cli" {
		s.History(s.SessionID, text, "", 0)
	}
	return s
}

func (s *Session) reply(block Object) *Session {
	return s.Record("assistant", Object{"message": Object{"id": "msg_" + s.ID()[:8], "role": "assistant", "model": "model-a", "content": []Object{block}}})
}

// Say adds what the agent said.
func (s *Session) Say(text string) *Session { return s.reply(Object{"type": "text", "text": text}) }

// Use adds a call with no result yet, and returns its id.
func (s *Session) Use(tool string, input Object) string {
	id := "toolu_" + strings.ReplaceAll(s.ID(), "-", "")
	s.reply(Object{"type": "tool_use", "id": id, "name": tool, "input": input})
	return id
}

// Result adds the result of a call. Fields are added to its record.
func (s *Session) Result(call, text string, failed bool, fields Object) *Session {
	record := Object{"message": Object{"role": "user", "content": []Object{{"type": "tool_result", "tool_use_id": call, "content": text, "is_error": failed}}}}
	maps.Copy(record, fields)
	return s.Record("user", record)
}

// Tool adds a call that succeeded.
func (s *Session) Tool(name string, input Object, output string) *Session {
	return s.Result(s.Use(name, input), output, false, nil)
}

// Bash adds a shell command that succeeded.
func (s *Session) Bash(command, output string) *Session {
	return s.Tool("Bash", Object{"command": command}, output)
}

// Fails adds a shell command that failed.
func (s *Session) Fails(command, output string) *Session {
	return s.Result(s.Use("Bash", Object{"command": command}), "Exit code 1\n"+output, true, nil)
}

// Denied adds a shell command that was stopped: "user-rejected" or "automode-blocked".
func (s *Session) Denied(command, kind string) *Session {
	return s.Result(s.Use("Bash", Object{"command": command}), "The call was not allowed.", true, Object{"toolDenialKind": kind})
}

// Work adds ordinary calls.
func (s *Session) Work(calls int) *Session {
	ordinary := [][2]string{
		{"git status --short", " M src/cart.js"}, {"npm test -- --silent", "42 passing"}, {"rg -n 'total' src", "src/cart.js:18:  const total = sum(items)"},
		{"git diff --stat", "1 file changed"}, {"npx eslint src", ""},
	}
	for range calls {
		step := ordinary[s.worked%len(ordinary)]
		s.Bash(step[0], step[1])
		s.worked++
	}
	return s
}

// Read adds a read of a file, which is not put on disk.
func (s *Session) Read(name, text string) *Session {
	var numbered strings.Builder
	for i, line := range strings.Split(text, "\n") {
		fmt.Fprintf(&numbered, "%d\t%s\n", i+1, line)
	}
	return s.Tool("Read", Object{"file_path": s.Path(name)}, numbered.String())
}

// Write adds a write, and puts the file on disk.
func (s *Session) Write(name, text string) *Session {
	s.Tool("Write", Object{"file_path": s.Path(name), "content": text}, "File created.").File(name, text)
	return s
}

// Edit adds an edit, with the earlier content in file history.
func (s *Session) Edit(name, before, old, replacement string) *Session {
	s.File(".claude/file-history/"+s.SessionID+"/"+shortDigest(s.Path(name))+"@v1", before)
	s.Tool("Edit", Object{"file_path": s.Path(name), "old_string": old, "new_string": replacement}, "File updated.")
	s.File(name, strings.Replace(before, old, replacement, 1))
	return s
}

// Subagent adds a subagent, whose own transcript steps fills.
func (s *Session) Subagent(task string, steps func(*Session), answer string) *Session {
	call := s.Use("Agent", Object{"prompt": task, "subagent_type": "general-purpose"})
	sub := &Session{Home: s.Home, SessionID: s.SessionID, Entry: s.Entry, agentID: "a" + s.ID()[:8]}
	sub.file = strings.TrimSuffix(s.file, ".jsonl") + "/subagents/agent-" + sub.agentID + ".jsonl"
	steps(sub.Record("user", Object{"message": Object{"role": "user", "content": task}}))
	sub.Say(answer)
	return s.Result(call, answer, false, Object{"toolUseResult": Object{"status": "completed", "agentId": sub.agentID}})
}

// Compact adds a compaction.
func (s *Session) Compact() *Session {
	s.Record("system", Object{"subtype": "compact_boundary", "parentUuid": nil, "logicalParentUuid": s.Tip, "compactMetadata": Object{"trigger": "auto"}})
	return s.Record("user", Object{"isCompactSummary": true, "message": Object{"role": "user", "content": "Summary: the task is under way."}})
}

// StopHook adds a run of a hook at the end of a turn. Fields are added to its record.
func (s *Session) StopHook(command string, fields Object) *Session {
	record := Object{"subtype": "stop_hook_summary", "hookCount": 1, "hookInfos": []Object{{"command": command}}}
	maps.Copy(record, fields)
	return s.Record("system", record)
}
