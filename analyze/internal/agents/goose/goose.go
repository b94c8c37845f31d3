// Package goose parses what Goose keeps.
package goose

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{
	ExitLabel: "Command exited with code ",
	Refusals: transcript.Phrases{
		"The user has declined":                       model.ByUser,
		"Let the user know the tool call was skipped": model.ByMode,
		"Tool call denied by policy hook":             model.ByHook,
	},
	Injected: []string{"<info-msg>", "<turn-context>"},
	Conclude: func(s *chat.Session, r *transcript.Result, block *record.Value, _ *model.Call) {
		if code, known := block.Get("value", "structuredContent", "exit_code").Int(); known {
			r.Exit(int(code))
		}
		// Older releases do not mark this as an error.
		if r.ExitCode == nil && strings.HasPrefix(r.Output, "The user has declined to run this tool.") {
			r.Deny(model.ByUser)
		}
	},
}

// Units makes a unit of the database, and of each older file that was not moved into it.
func Units(files []*model.File) []transcript.Unit {
	databases := transcript.Databases(files, "{,data/}sessions/sessions.db", readDatabase)
	moved := transcript.SessionsOfRows(databases, "messages", "session_id", nil)
	older := transcript.Documents(files, "{,data/}sessions/*.jsonl", readFile)
	return append(databases, transcript.UnlessRepeated(older, func(f *model.File) bool { return moved(f.Source, transcript.Stem(f)) })...)
}

var schema = transcript.Schema{
	Tables: []transcript.Table{
		{
			Name: "sessions", Session: "id", Parent: "parent_session_id", Key: "id",
			Columns: []string{"id", "name", "description", "session_type", "working_dir", "created_at", "goose_mode", "parent_session_id"},
		},
		{
			Name: "messages", Session: "session_id", Written: "created_timestamp",
			Columns: []string{"session_id", "message_id", "role", "content_json", "created_timestamp", "metadata_json"},
		},
	},
	Others: []string{"usage_ledger", "provider_inventory_*", "threads", "thread_messages"},
}

func readDatabase(r *transcript.Reader, f *model.File) {
	r.ReadStore(f, schema, func(rows *transcript.Rows) {
		header, described := rows.First("sessions")
		s := client.Continue(r, rows.NewSession(header.Cite))
		if v := header.Values; described && !s.IsSubagent() {
			s.Count(s.ID)
			s.Title = cmp.Or(v["name"], v["description"])
			s.Entry = v["session_type"]
			s.Scripted = s.Entry == "scheduled"
			s.Span(record.ParseTime(v["created_at"]))
		}
		s.Context.Cwd = header.Values["working_dir"]
		// It asks nobody unless it is told to, so "auto" is no change of mode.
		s.Assume(model.Mode{Name: header.Values["goose_mode"], Unattended: header.Values["goose_mode"] == "auto"})
		for row := range rows.In("messages") {
			hidden := r.Nested([]byte(row.Values["metadata_json"])).Get("userVisible").False()
			rec := r.List(row, "content_json")
			e := s.Event(rec, cmp.Or(row.Values["message_id"], row.Cite.Row), row.Time("created_timestamp"))
			if text := transcript.Text(rec.Value); hidden && text != "" {
				s.Prompt(e, model.OriginClient, text) // a compaction's summary
			} else {
				s.ReadContent(e, row.Values["role"], rec.Value)
			}
		}
		s.Finish()
	})
}

// readFile reads a line that describes the session, and then a message on each line.
func readFile(r *transcript.Reader, f *model.File) {
	s := client.Start(r, f, transcript.Stem(f))
	for rec := range r.Records(f) {
		rec.Get("working_dir").Update(&s.Context.Cwd)
		rec.Get("description").Update(&s.Title)
		s.ReadMessage(s.Event(rec, rec.Get("id").Str(), rec.Get("created").Time()), rec.Value)
	}
	s.Finish()
}
