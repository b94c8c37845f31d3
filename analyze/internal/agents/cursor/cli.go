package cursor

import (
	"encoding/hex"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// readCLI reads the store of one chat. Its blobs are JSON messages, in the order in which they were
// written, among protobuf nodes that link them. A message that no node links any more still happened.
func readCLI(r *transcript.Reader, f *model.File) {
	r.Tally.Files++
	store := r.OpenStore(f)
	if store == nil {
		return
	}
	defer store.Finish("blobs", "meta")
	s := client.Start(r, f, transcript.Folder(f))
	s.Context.Cwd = r.Beside(f, "meta.json").Any("cwd", "workspacePath").Str()
	store.Check(store.Scan("meta", []string{"value"}, func(row database.Row) {
		text, err := hex.DecodeString(row.Values["value"])
		if err != nil {
			text = []byte(row.Values["value"])
		}
		describeChat(s, row.Cite, r.Nested(text))
	}))
	store.Check(store.Scan("blobs", []string{"id", "data"}, func(row database.Row) {
		if !strings.HasPrefix(row.Values["data"], `{"`) {
			return
		}
		rec := r.Column(row, "data")
		content := rec.Get("content")
		if s.Context.Cwd == "" && rec.Get("role").Is("user") {
			s.Context.Cwd = transcript.RestOfLine(transcript.Text(content), "Workspace Path:")
		}
		rec.Get("providerOptions", "cursor", "modelName").Update(&s.Context.Model)
		s.ReadContent(s.Event(rec, row.Values["id"], rec.Get("createdAt").Time()), rec.Get("role").Str(), content)
	}))
	s.Finish()
}

func describeChat(s *chat.Session, cite model.Citation, meta *record.Value) {
	meta.Get("name").Update(&s.Title)
	meta.Get("workspacePath").Update(&s.Context.Cwd)
	created := meta.Get("createdAt").Time()
	s.Span(created)
	if meta.Get("isRunEverything").True() || meta.Get("approvalMode").Is("unrestricted") {
		s.State(model.Event{Time: created, Cite: cite, Context: s.Context}, model.Mode{Name: "run everything", Unattended: true})
	}
}

var refusals = transcript.Phrases{
	"Rejected":                           model.ByUser,
	"Rejected: *blocked by *hook":        model.ByHook,
	"Rejected: *permissions config":      model.ByRule,
	"Permission denied: Command blocked": model.ByRule,
}

// concludeCLI reads a result's first line. The store does not always mark an error as one.
func concludeCLI(_ *chat.Session, r *transcript.Result, block *record.Value, call *model.Call) {
	switch {
	case block == nil:
	case chat.RunsCommand(call) && strings.HasPrefix(r.Output, "Exit code: "):
		r.ExitAfterFirst("Exit code: ")
	case (chat.RunsCommand(call) || r.Outcome == model.Failed) && refusals.Explain(r):
	case strings.HasPrefix(r.Output, "Error: "):
		r.Outcome = model.Failed
	}
}
