// Package amp parses the threads that Amp kept on the machine. Current releases keep them only on its server.
package amp

import (
	"cmp"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{Conclude: conclude}

// Units makes a unit of each thread.
func Units(files []*model.File) []transcript.Unit {
	return transcript.Documents(files, "threads/*.json", readThread)
}

func readThread(r *transcript.Reader, f *model.File) {
	s, doc := client.Start(r, f, transcript.Stem(f)), r.Document(f)
	s.Title = doc.Get("title").Str()
	s.Span(doc.Get("created").Time())
	for tree := range doc.Get("env", "initial", "trees").All() {
		s.Context.Cwd = cmp.Or(s.Context.Cwd, transcript.PathOfURL(tree.Get("uri").Str()))
	}
	s.Context.Version = doc.Get("env", "initial", "platform", "clientVersion").Str()
	for message := range doc.Get("messages").All() {
		message.Get("usage", "model").Update(&s.Context.Model)
		sent := cmp.Or(message.Get("meta", "sentAt").Time(), message.Get("usage", "timestamp").Time())
		e := s.Event(doc.Record(message), message.Get("messageId").Scalar(), sent)
		if message.Get("role").Is("info") {
			readNotice(s, e, message.Get("content"))
		} else {
			s.ReadMessage(e, message)
		}
	}
	s.Finish()
}

func readNotice(s *chat.Session, e model.Event, content *record.Value) {
	for block := range content.All() {
		switch result := block.Get("toolRun", "result"); block.Get("type").Str() {
		case "manual_bash_invocation":
			s.Typed(e, block.Get("args", "cmd").Str(), result.Get("output").Str(), result.Get("exitCode"))
		case "summary":
			s.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
		}
	}
}

func conclude(_ *chat.Session, r *transcript.Result, run *record.Value, _ *model.Call) {
	result := run.Get("result")
	r.Output = cmp.Or(result.Any("output", "content").Str(), r.Output)
	switch run.Get("status").Str() {
	case "done", "error":
	case "rejected-by-user":
		r.Deny(model.ByUser)
	case "cancelled":
		r.Outcome = model.Interrupted
	default:
		r.Outcome = model.Unknown
	}
	if code, known := result.Get("exitCode").Int(); known {
		r.Exit(int(code))
	}
}

// Rules say how to read the agent's files other than transcripts.
var Rules = []config.Rule{{Pattern: "history.jsonl", Read: readHistory}}

func readHistory(d *config.Doc) {
	for rec := range d.Reader.Records(d.File) {
		d.Prompt(model.HistoryPrompt{Project: rec.Get("cwd").Str(), Text: rec.Get("text").Str(), Cite: rec.Cite})
	}
}
