// Package kiro parses what Kiro keeps, in its CLI and its editor, and what Amazon Q's CLI keeps, from which Kiro's grew.
package kiro

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{
	NativeShell: true,
	Refusals: transcript.Phrases{
		"Tool use was cancelled by the user": model.ByUser,
		"User denied tool execution":         model.ByUser,
		"Tool use *was rejected because":     model.ByRule,
		"PreToolHook blocked":                model.ByHook,
	},
	Injected: []string{"I deny this tool request.", "<identity>", "<EnvironmentContext>"},
	Conclude: conclude,
}

// Units makes a unit of the CLI's database, and of each file that holds a session or one turn of it.
func Units(files []*model.File) []transcript.Unit {
	const hash = "????????????????????????????????"
	return slices.Concat(
		transcript.Databases(files, "data.sqlite3", readDatabase),
		transcript.Logs(files, "sessions/cli/*.jsonl", readCLI),
		transcript.Logs(files, "sessions/*/*/messages.jsonl", readEditorSession),
		transcript.Documents(files, "{**/*.chat,workspace-sessions/*/*-*.json,"+hash+"/"+hash+"/"+hash+"}", readEditorDocument),
	)
}

func readCLI(r *transcript.Reader, f *model.File) {
	s := client.Start(r, f, transcript.Stem(f))
	meta := r.Beside(f, s.ID+".json")
	s.Context.Cwd = meta.Get("cwd").Str()
	s.Title = meta.Get("title").Str()
	s.Span(meta.Get("created_at").Time(), meta.Get("updated_at").Time())
	for rec := range r.Records(f) {
		data := rec.Get("data")
		e := s.Event(rec, data.Get("message_id").Str(), data.Get("meta", "timestamp").Time())
		switch kind := rec.Get("kind").Str(); kind {
		case "Prompt", "ToolResults":
			s.ReadContent(e, "user", data.Get("content"))
		case "AssistantMessage":
			s.ReadContent(e, "assistant", data.Get("content"))
		case "Compaction":
			s.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
		case "Clear":
		default:
			r.Note(transcript.UnreadType, kind)
		}
	}
	s.Finish()
}

// conclude reads a command's exit status, which is written as "0" or as "exit status: 0".
func conclude(_ *chat.Session, r *transcript.Result, block *record.Value, _ *model.Call) {
	for item := range block.Get("content").All() {
		status := item.Any("data", "Json").Get("exit_status").Scalar()
		if code, err := strconv.Atoi(status[strings.LastIndexByte(status, ' ')+1:]); err == nil {
			r.Exit(code)
		}
	}
}

// The older table has one conversation for each folder, which is its key.
var schema = transcript.Schema{
	Tables: []transcript.Table{
		{Name: "conversations_v2", Columns: []string{"key", "conversation_id", "value"}, Session: "conversation_id", Key: "conversation_id"},
		{Name: "conversations", Columns: []string{"key", "value"}, Place: placeOfConversation, Key: "key"},
	},
	Others: []string{"state", "history", "extracted_kas_versions"},
}

func placeOfConversation(row database.Row) (session, parent string) {
	conversation, _ := record.Parse([]byte(row.Values["value"])) // the reading of the session reports a failure
	return cmp.Or(conversation.Get("conversation_id").Str(), row.Values["key"]), ""
}

func readDatabase(r *transcript.Reader, f *model.File) {
	r.ReadStore(f, schema, func(rows *transcript.Rows) {
		row, found := rows.First("conversations_v2")
		if !found {
			row, _ = rows.First("conversations")
		}
		s := client.Continue(r, rows.NewSession(row.Cite))
		s.Recovered.Routine = !found && s.Recovered.Origin != "" // the next chat in the folder takes its row
		s.Count(s.ID)
		s.Context.Cwd = row.Values["key"]
		rec := r.Column(row, "value")
		for turn := range rec.Get("history").All() {
			readTurn(s, transcript.Record{Value: turn, Cite: rec.Cite})
		}
		readUser(s, s.Event(rec, "", time.Time{}), rec.Get("next_message"))
		s.Finish()
	})
}

// readTurn reads what was sent to the model, and its reply. The first releases wrote the two as a list.
func readTurn(s *chat.Session, turn transcript.Record) {
	user, assistant := turn.Get("user"), turn.Get("assistant")
	if pair := slices.Collect(turn.All()); turn.IsArray() && len(pair) == 2 {
		user, assistant = pair[0], pair[1]
	}
	request := turn.Get("request_metadata")
	request.Get("model_id").Update(&s.Context.Model)
	reply := assistant.Any("Response", "ToolUse")
	e := s.Event(turn, reply.Get("message_id").Str(), cmp.Or(request.Get("request_start_timestamp_ms").Time(), user.Get("timestamp").Time()))
	readUser(s, e, user)
	s.Say(e, "assistant", reply.Get("content").Str())
	for use := range reply.Get("tool_uses").All() {
		s.ReadCall(e, use)
	}
}

func readUser(s *chat.Session, e model.Event, user *record.Value) {
	for content := range user.Get("content").All() {
		for result := range content.Get("tool_use_results").All() {
			s.ReadResult(e, result)
		}
		s.Say(e, "user", content.Get("prompt").Str())
	}
}
