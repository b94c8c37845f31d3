// Package hermes parses what Hermes keeps.
package hermes

import (
	"cmp"
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{
	Injected: []string{"[IMPORTANT: ", "[SYSTEM: ", "[System", "[CONTEXT COMPACTION", "[Continuing toward your standing goal]"},
	Conclude: conclude,
}

// Units makes a unit of each profile's database, and of each file with a session that no database has.
func Units(files []*model.File) []transcript.Unit {
	databases := transcript.Databases(files, "{,profiles/*/}state.db", readDatabase)
	stored := transcript.SessionsOfRows(databases, "messages", "session_id", nil)
	copies := transcript.Documents(files, "{,profiles/*/}sessions/{session_*.json,*.jsonl}", readFile)
	return append(databases, transcript.UnlessRepeated(copies, func(f *model.File) bool { return stored(f.Source, sessionOfPath(f)) })...)
}

func sessionOfPath(f *model.File) string { return strings.TrimPrefix(transcript.Stem(f), "session_") }

var tables = []transcript.Table{
	{
		Name: "sessions", Session: "id", Parent: "parent_session_id", Key: "id",
		Columns: []string{"id", "parent_session_id", "source", "model", "cwd", "title", "started_at"},
	},
	{
		Name: "messages", Session: "session_id", Written: "timestamp",
		Columns: []string{"session_id", "role", "content", "tool_call_id", "tool_calls", "timestamp", "active"},
	},
}

var otherTables = []string{"state_meta", "*_locks", "*_leases", "session_model_usage", "system_prompts", "gateway_*", "telegram_*", "async_delegations", "delivery_*"}

func readDatabase(r *transcript.Reader, f *model.File) {
	r.Tally.Files++
	store := r.OpenStore(f)
	if store == nil {
		return
	}
	defer store.Finish(otherTables...)
	store.Index(tables...)
	store.IndexDeleted()
	// A session that a compaction or the user ended goes on in a child, which is no subagent.
	endReasons, parents := map[string]string{}, map[string]string{}
	store.Check(store.Scan("sessions", []string{"id", "parent_session_id", "end_reason"}, func(row database.Row) {
		endReasons[row.Values["id"]] = row.Values["end_reason"]
		parents[row.Values["id"]] = row.Values["parent_session_id"]
	}))
	for id, parent := range parents {
		store.Depend(id, endReasons[parent])
	}
	store.EachSession(func(rows *transcript.Rows) {
		header, described := rows.First("sessions")
		isTop := rows.Parent == ""
		if reason := endReasons[rows.Parent]; (reason == "compression" || reason == "branched") && header.Values["source"] != "subagent" {
			rows.Parent = ""
		}
		s := client.Continue(r, rows.NewSession(header.Cite))
		if described && isTop {
			s.Count(s.ID)
			s.Title = header.Values["title"]
			s.Entry = header.Values["source"]
			s.Scripted = s.Entry == "cron"
			s.Span(record.ParseTime(header.Values["started_at"]))
		}
		s.Context = model.Context{Cwd: header.Values["cwd"], Model: header.Values["model"]}
		for row := range rows.In("messages") {
			readRow(s, row)
		}
		s.Finish()
	})
}

func readRow(s *chat.Session, row database.Row) {
	calls := s.Reader.List(row, "tool_calls")
	e := s.Event(calls, row.Cite.Row, record.ParseTime(row.Values["timestamp"]))
	e.Withdrawn = row.Values["active"] == "0"
	switch role, text := row.Values["role"], row.Values["content"]; role {
	case "tool":
		s.Conclude(e, row.Values["tool_call_id"], transcript.Result{Outcome: model.OK, Output: text}, nil)
	case "user", "assistant":
		s.Say(e, role, text)
	}
	for call := range calls.All() {
		s.ReadCall(e, call)
	}
}

func readFile(r *transcript.Reader, f *model.File) {
	s := client.Start(r, f, sessionOfPath(f))
	read := func(rec transcript.Record) {
		if !rec.Get("role").Is("session_meta") {
			s.ReadMessage(s.Event(rec, "", rec.Get("timestamp").Time()), rec.Value)
		}
	}
	if path.Ext(f.Rel) == ".jsonl" {
		for rec := range r.Records(f) {
			read(rec)
		}
	} else {
		doc := r.Document(f)
		for message := range doc.Get("messages").All() {
			read(doc.Record(message))
		}
	}
	s.Finish()
}

var refusals = transcript.Phrases{
	"BLOCKED":                   model.ByRule,
	"BLOCKED*User denied":       model.ByUser,
	"BLOCKED*denied by user":    model.ByUser,
	"BLOCKED*timed out":         model.ByNobody,
	"BLOCKED*without a user":    model.ByNobody,
	"BLOCKED by smart approval": model.ByModel,
	"Command denied":            model.ByUser,
}

// conclude reads a result, which is JSON, perhaps within the client's warning that it is not to be trusted.
func conclude(s *chat.Session, r *transcript.Result, _ *record.Value, _ *model.Call) {
	if strings.HasPrefix(r.Output, "<untrusted_tool_result") {
		_, r.Output, _ = strings.Cut(r.Output, "\n\n")
		r.Output = strings.TrimSuffix(strings.TrimSpace(r.Output), "</untrusted_tool_result>")
	}
	text := r.Output
	if end := strings.LastIndex(text, "}\n\n["); end >= 0 { // a hint may follow it
		text = text[:end+1]
	}
	v := s.Reader.Nested([]byte(text))
	if v == nil {
		return
	}
	failure := transcript.Result{Output: v.Get("error").Str()}
	r.Output = cmp.Or(v.Any("output", "content").Str(), failure.Output, chat.TextIn(v))
	switch approval := v.Get("approval").Str(); {
	case strings.Contains(approval, "smart approval"):
		r.DecidedBy.By = model.ByModel
	case strings.Contains(approval, "by the user"):
		r.DecidedBy.By = model.ByUser
	}
	switch code, hasCode := v.Get("exit_code").Int(); {
	case refusals.Explain(&failure):
		r.Deny(failure.DecidedBy.By)
	case v.Get("status").Is("approval_required"), v.Get("status").Is("pending_approval"):
		r.Deny(model.ByNobody)
	case hasCode:
		r.Exit(int(code))
	case failure.Output != "" || v.Get("success").False():
		r.Outcome = model.Failed
	}
}
