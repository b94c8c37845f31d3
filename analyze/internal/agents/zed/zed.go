// Package zed parses the threads of Zed's agent.
package zed

import (
	"cmp"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{
	NativeShell: true,
	Refusals: transcript.Phrases{
		"Permission to run tool denied by user":      model.ByUser,
		"Blocked by *":                               model.ByRule,
		"Command blocked by security rule":           model.ByRule,
		"The terminal command could not be approved": model.ByRule,
		"Tool canceled by user":                      transcript.Cancelled,
	},
	Conclude: func(_ *chat.Session, r *transcript.Result, _ *record.Value, call *model.Call) {
		if chat.RunsCommand(call) && strings.HasPrefix(r.Output, `Command "`) {
			r.ExitAfterFirst(`" failed with exit code `)
		}
	},
}

// Units makes a unit of the database of threads.
func Units(files []*model.File) []transcript.Unit {
	return transcript.Databases(files, "threads/threads.db", readDatabase)
}

var schema = transcript.Schema{Tables: []transcript.Table{{
	Name: "threads", Session: "id", Parent: "parent_id", Key: "id",
	Columns: []string{"id", "parent_id", "summary", "folder_paths", "created_at", "updated_at", "data_type", "data"},
}}}

func readDatabase(r *transcript.Reader, f *model.File) {
	r.ReadStore(f, schema, func(rows *transcript.Rows) {
		row, _ := rows.First("threads")
		s := client.Continue(r, rows.NewSession(row.Cite))
		if !s.IsSubagent() {
			s.Count(s.ID)
			s.Title = row.Values["summary"]
		}
		s.Span(record.ParseTime(row.Values["created_at"]), record.ParseTime(row.Values["updated_at"]))
		s.Context.Cwd, _, _ = strings.Cut(row.Values["folder_paths"], "\n")
		if row.Values["data_type"] == "zstd" {
			readThread(s, r.PackedColumn(row, "data"))
		} else {
			readThread(s, r.Column(row, "data"))
		}
		s.Finish()
	})
}

func readThread(s *chat.Session, thread transcript.Record) {
	for worktree := range thread.Get("initial_project_snapshot", "worktree_snapshots").All() {
		s.Context.Cwd = cmp.Or(s.Context.Cwd, worktree.Get("worktree_path").Str())
	}
	s.Context.Model = thread.Get("model", "model").Str()
	for message := range thread.Get("messages").All() {
		e := s.Event(thread, "", time.Time{})
		switch user, agent := message.Get("User"), message.Get("Agent"); {
		case user != nil:
			s.ReadContent(e, "user", user.Get("content"))
		case agent != nil:
			readReply(s, e, agent)
		case message.Get("Compaction") != nil:
			s.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
		default: // before version 0.3.0
			s.ReadContent(e, message.Get("role").Str(), message.Any("segments", "text"))
			for use := range message.Get("tool_uses").All() {
				fromWorktree(s.ReadCall(e, use), e.Cwd)
			}
			for result := range message.Get("tool_results").All() {
				s.ReadResult(e, result)
			}
		}
	}
}

// readReply puts each result just after its call, since one message holds a whole turn, with the results apart.
func readReply(s *chat.Session, e model.Event, reply *record.Value) {
	results := map[string]*record.Value{}
	for result := range reply.Get("tool_results").All() {
		results[string(result.Key())] = result
	}
	for block := range reply.Get("content").All() {
		s.Say(e, "assistant", block.Get("Text").Str())
		if use := block.Get("ToolUse"); use != nil {
			call := s.ReadCall(e, use)
			fromWorktree(call, e.Cwd)
			if result := results[call.ID]; result != nil {
				s.End(e, call.ID, result)
			}
		}
	}
}

// fromWorktree corrects a call's paths, which start with the name of the project's own folder.
func fromWorktree(call *model.Call, folder string) {
	name := folder[strings.LastIndexAny(folder, `/\`)+1:]
	for i := range call.Actions {
		for _, path := range []*string{&call.Actions[i].Path, &call.Actions[i].Dir} {
			if first, _, _ := strings.Cut(strings.ReplaceAll(*path, `\`, "/"), "/"); first == name && name != "" {
				*path = folder + (*path)[len(name):]
			}
		}
	}
}
