package copilot

import (
	"cmp"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// readStore recovers the sessions whose logs are gone from the client's index of them,
// which has their prompts and replies and the files that they changed.
func readStore(r *transcript.Reader, f *model.File) {
	store := r.OpenStore(f)
	if store == nil {
		return
	}
	defer store.Finish("checkpoints", "session_refs", "assistant_usage_events", "forge_*", "dynamic_context_items")
	isGone := func(id string) bool { return r.Ask(id) == "false" }
	store.Index(
		transcript.Table{Name: "sessions", Session: "id", Key: "id", Wanted: isGone, Columns: []string{"id", "cwd", "summary", "created_at", "updated_at"}},
		transcript.Table{
			Name: "turns", Session: "session_id", Order: "turn_index", Key: "turn_index", Wanted: isGone,
			Columns: []string{"session_id", "turn_index", "user_message", "assistant_response", "timestamp"},
		},
		transcript.Table{Name: "session_files", Session: "session_id", Wanted: isGone, Columns: []string{"session_id", "file_path", "tool_name", "first_seen_at"}},
	)
	store.IndexDeleted()
	store.EachSession(recoverSession)
}

func recoverSession(rows *transcript.Rows) {
	header, _ := rows.First("sessions")
	b := rows.NewSession(header.Cite)
	b.Recovered = cmp.Or(b.Recovered, model.Recovery{Origin: model.FromOtherStore, Certainty: model.Likely})
	b.Title = header.Values["summary"]
	b.Cwd = header.Values["cwd"]
	b.Span(record.ParseTime(header.Values["created_at"]), record.ParseTime(header.Values["updated_at"]))
	place := model.Context{Cwd: b.Cwd}
	for turn := range rows.In("turns") {
		e := model.Event{Time: record.ParseTime(turn.Values["timestamp"]), Cite: turn.Cite, Context: place}
		b.Prompt(e, model.OriginHuman, turn.Values["user_message"])
		if reply := turn.Values["assistant_response"]; reply != "" {
			b.Message(e, model.ActorAgent, reply)
		}
	}
	for file := range rows.In("session_files") {
		tool, path := file.Values["tool_name"], file.Values["file_path"]
		if kind := tools[tool]; kind == model.Write || kind == model.Edit {
			e := model.Event{Time: record.ParseTime(file.Values["first_seen_at"]), Cite: file.Cite, Context: place}
			b.Call(e, model.Call{Tool: tool, Input: path, Actions: []model.Action{{Kind: kind, Path: path, Partial: true}}})
		}
	}
	if len(b.Events) == 0 && b.Title == "" {
		return // the client was opened and closed, and wrote no log
	}
	if len(b.Events) == 0 {
		b.Message(model.Event{Time: b.Start, Cite: b.Cite, Context: place}, model.ActorClient, b.Title)
	}
	b.Finish()
}
