package codex

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// readStore reads the index of threads, which recalls the first prompt of one whose
// rollout is gone, and the memories that the client distilled from them.
func readStore(d *config.Doc) {
	db, err := database.Open(d.Files, d.File)
	if err != nil {
		d.Fail(model.GapMalformed, err)
		return
	}
	defer db.Close()
	threads := db.Scan("threads", []string{"id", "created_at", "cwd", "title", "first_user_message"}, func(row database.Row) {
		if text := cmp.Or(row.Values["first_user_message"], row.Values["title"]); text != "" {
			d.Prompt(model.HistoryPrompt{
				SessionID: row.Values["id"], Project: row.Values["cwd"], Time: row.Time("created_at"), Text: text, Cite: row.Cite, Indexed: true,
			})
		}
	})
	memories := db.Scan("stage1_outputs", []string{"thread_id", "raw_memory", "rollout_summary"}, func(row database.Row) {
		text, memory := row.Values["raw_memory"]+"\n"+row.Values["rollout_summary"], *d.File
		memory.Table = row.Cite.Table
		memory.Row = row.Cite.Row
		memory.Size = int64(len(text))
		memory.Earlier = nil
		memory.Open = func() (io.Reader, error) { return strings.NewReader(text), nil }
		if d.Once(text) {
			d.Instruction(model.InstructionMemory, row.Values["thread_id"], &memory)
		}
	})
	if err := errors.Join(threads, memories); err != nil {
		d.Fail(model.GapMalformed, err)
	}
}

// readHistoryStore recovers the threads whose rollouts are gone from the client's copy of their items.
func readHistoryStore(r *transcript.Reader, f *model.File) {
	store := r.OpenStore(f)
	if store == nil {
		return
	}
	defer store.Finish("thread_turns", "thread_history_projection_state", "thread_realtime_items")
	store.Index(transcript.Table{
		Name: "thread_items", Session: "thread_id", Order: "rollout_ordinal", Key: "item_id",
		Columns: []string{"thread_id", "item_id", "rollout_ordinal", "created_at_ms", "item_json"},
		Wanted:  func(id string) bool { return r.Ask(rolloutQuestion+id) == "" },
	})
	store.IndexDeleted()
	store.EachSession(func(rows *transcript.Rows) {
		b := rows.NewSession(model.Citation{})
		b.Recovered = cmp.Or(b.Recovered, model.Recovery{Origin: model.FromOtherStore, Certainty: model.Certain})
		for row := range rows.In("thread_items") {
			item := r.Column(row, "item_json")
			e := item.Event()
			e.ID = item.Get("id").Str()
			e.Time = row.Time("created_at_ms")
			recoverItem(b, e, item.Value)
		}
		b.Finish()
	})
}

func recoverItem(b *transcript.Builder, e model.Event, item *record.Value) {
	call := model.Call{ID: b.ID + "/" + e.ID, Tool: item.Get("type").Str()}
	switch call.Tool {
	case "userMessage":
		b.Prompt(e, model.OriginHuman, transcript.Text(item.Get("content")))
	case "agentMessage":
		b.Message(e, model.ActorAgent, item.Get("text").Str())
	case "commandExecution":
		e.Cwd = item.Get("cwd").Str()
		if item.Get("source").Is("userShell") {
			e.Actor = model.ActorUser
		}
		call.Input = item.Get("command").Str()
		call.Actions = []model.Action{{Kind: model.Shell, Script: call.Input, Dialect: transcript.NativeDialect(e.Cwd)}}
	case "fileChange":
		for change := range item.Get("changes").All() {
			path := change.Get("path").Str()
			call.Input += path + "\n"
			call.Actions = append(call.Actions, changeAction(change.Get("kind", "type").Str(), path, change.Get("diff").Str()))
		}
	case "mcpToolCall":
		call = transcript.MCPCall(call.ID, call.Tool, item.Get("server").Str(), item.Get("tool").Str(), item.Get("arguments"))
	}
	if call.Actions != nil {
		b.Call(e, call)
		b.Result(e, call.ID, endOf(item))
	}
}
