package claude

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// keepCopies takes the copies of a file from what the client keeps beside the result of Read, Write or Edit.
func keepCopies(call *model.Call, envelope *record.Value) {
	if before := envelope.Any("originalFile", "originalFileContents").Str(); before != "" {
		call.Found = &before
	}
	switch call.Tool {
	case "Read":
		file := envelope.Get("file")
		total, counted := file.Get("totalLines").Int()
		if text := file.Get("content").Str(); counted && int64(strings.Count(text, "\n")+1) == total {
			call.Found = &text
		}
	case "Write":
		if after := envelope.Get("content"); after.IsString() {
			call.Left = new(after.Str())
		}
	case "Edit":
		// These are the texts that were used, after the client or the user changed the model's.
		old, replacement := envelope.Get("oldString"), envelope.Get("newString")
		switch {
		case !old.IsString() || !replacement.IsString():
		case old.Is(""):
			call.Left = new(replacement.Str()) // it succeeds only on a file that is empty or new
		case len(call.Actions) == 1:
			edit := &call.Actions[0]
			edit.OldText = old.Str()
			edit.Text = replacement.Str()
			// The client deletes a text together with the line end after it.
			if edit.Text == "" && !strings.HasSuffix(edit.OldText, "\n") && call.Found != nil && strings.Contains(*call.Found, edit.OldText+"\n") {
				edit.OldText += "\n"
			}
		}
	}
}
