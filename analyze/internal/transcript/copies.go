package transcript

import (
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// KeepShownDiff takes the copies of a file from the diff that Gemini CLI and Qwen Code show the user. Call may be nil.
func (r *Reader) KeepShownDiff(call *model.Call, display *record.Value) {
	if !r.KeepsCopies || call == nil || display.Get("truncatedForSession").True() {
		return
	}
	// A file that was not there is shown as an empty one.
	if before := display.Get("originalContent").Str(); before != "" {
		call.Found = &before
	}
	if after := display.Get("newContent"); after.IsString() {
		call.Left = new(after.Str())
	}
}
