// Package crush parses the database that Crush keeps in each project.
package crush

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{
	ExitLabel: "Exit code ",
	Refusals: transcript.Phrases{
		"User denied permission":          model.ByUser,
		"Permission denied":               model.ByUser,
		"Tool call blocked by hook":       model.ByHook,
		"user cancelled assistant":        transcript.Cancelled,
		"Tool execution canceled by user": transcript.Cancelled,
	},
	Conclude: func(s *chat.Session, r *transcript.Result, _ *record.Value, call *model.Call) {
		// The client stops such a command only as it comes to it, so in a longer script others may have run.
		if chat.RunsCommand(call) && !strings.ContainsAny(call.Input, ";&|\n") &&
			strings.HasPrefix(strings.TrimSpace(r.Output), "command is not allowed for security reasons") {
			r.Deny(model.ByRule)
		}
	},
}

// Units makes a unit of each database.
func Units(files []*model.File) []transcript.Unit {
	return transcript.Databases(files, "**/crush.db", readDatabase)
}

var schema = transcript.Schema{
	Tables: []transcript.Table{
		{Name: "sessions", Session: "id", Parent: "parent_session_id", Key: "id", Columns: []string{"id", "parent_session_id", "title", "created_at"}},
		{Name: "messages", Session: "session_id", Key: "id", Order: "created_at", Columns: []string{"id", "session_id", "role", "parts", "model", "created_at"}},
	},
	Others: []string{"files", "read_files"},
}

func readDatabase(r *transcript.Reader, f *model.File) {
	r.ReadStore(f, schema, func(rows *transcript.Rows) {
		header, described := rows.First("sessions")
		s := client.Continue(r, rows.NewSession(header.Cite))
		if described && !s.IsSubagent() {
			s.Count(s.ID)
			s.Title = header.Values["title"]
			s.Span(header.Time("created_at"))
		}
		s.Context.Cwd = f.Project
		for row := range rows.In("messages") {
			s.Context.Model = cmp.Or(row.Values["model"], s.Context.Model)
			parts := r.List(row, "parts")
			readParts(s, s.Event(parts, row.Values["id"], row.Time("created_at")), row.Values["role"], parts.Value)
		}
		s.Finish()
	})
}

func readParts(s *chat.Session, e model.Event, role string, parts *record.Value) {
	for part := range parts.All() {
		if data := part.Get("data"); part.Get("type").Is("shell_command") {
			s.Typed(e, data.Get("command").Str(), data.Get("output").Str(), data.Get("exit_code"))
		} else {
			s.ReadBlock(e, role, part)
		}
	}
}
