package codex

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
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
		memory.Table, memory.Row, memory.Size, memory.Earlier = row.Cite.Table, row.Cite.Row, int64(len(text)), nil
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
func (all threads) readHistoryStore(r *transcript.Reader, files []*model.File) {
	f := files[0]
	db, err := database.Open(r.Files, f)
	if err != nil {
		r.Gap(model.GapMalformed, f.Cite(), err)
		return
	}
	defer db.Close()
	lost := map[string][]int64{}
	err = db.Scan("thread_items", []string{"thread_id"}, func(row database.Row) {
		if id := row.Values["thread_id"]; all[[2]string{f.Source, id}] == nil {
			lost[id] = append(lost[id], row.ID)
		}
	})
	for _, id := range slices.Sorted(maps.Keys(lost)) {
		b := r.NewSession(f, model.Ordered)
		b.ID = id
		for _, rowID := range lost[id] {
			err = cmp.Or(err, db.Get("thread_items", rowID, []string{"item_json", "created_at_ms"}, func(row database.Row) {
				item := r.Nested([]byte(row.Values["item_json"]))
				recoverItem(b, model.Event{ID: item.Get("id").Str(), Time: row.Time("created_at_ms"), Cite: row.Cite}, item)
			}))
		}
		b.Finish()
	}
	if err != nil {
		r.Gap(model.GapMalformed, f.Cite(), err)
	}
}

func recoverItem(b *transcript.Builder, e model.Event, item *record.Value) {
	call := model.Call{ID: b.ID + "/" + e.ID, Tool: item.Get("type").Str(), Uncounted: true}
	result := transcript.Result{Outcome: model.OK}
	switch call.Tool {
	case "userMessage":
		b.Prompt(e, model.OriginHuman, transcript.Text(item.Get("content")))
	case "agentMessage":
		b.Message(e, model.ActorAgent, item.Get("text").Str())
	case "commandExecution":
		e.Cwd, call.Input, result.Output = item.Get("cwd").Str(), item.Get("command").Str(), item.Get("aggregatedOutput").Str()
		call.Actions = []model.Action{{Kind: model.Shell, Script: call.Input, Dialect: transcript.NativeDialect(e.Cwd)}}
	case "fileChange":
		for change := range item.Get("changes").All() {
			call.Input += change.Get("path").Str() + "\n"
			call.Actions = append(call.Actions, changeAction(change.Get("kind", "type").Str(), change.Get("path").Str(), change.Get("diff").Str()))
		}
	case "mcpToolCall":
		used := transcript.MCPCall("", "", item.Get("server").Str(), item.Get("tool").Str(), item.Get("arguments"))
		call.Input, call.Actions, result.Output = used.Input, used.Actions, transcript.Text(item.Get("result", "content"))
	}
	if call.Actions == nil {
		return
	}
	if code, ok := item.Get("exitCode").Int(); ok {
		result.Exit(int(code))
	}
	if item.Get("status").Is("declined") {
		result.Deny(model.ByUser)
	} else if item.Get("status").Is("failed") {
		result.Outcome = model.Failed
	}
	b.Call(e, call)
	b.Result(e, call.ID, result)
}
