// Package windsurf parses the transcripts that Windsurf writes for its hooks. Its own store of conversations is encrypted.
package windsurf

import (
	"cmp"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{NativeShell: true}

// Units makes a unit of each transcript.
func Units(files []*model.File) []transcript.Unit {
	return transcript.Documents(files, "transcripts/*.jsonl", readTranscript)
}

// readTranscript reads a step from each line. A step has no ID and no time, and its fields are in a member named after its type.
func readTranscript(r *transcript.Reader, f *model.File) {
	s := client.Start(r, f, transcript.Stem(f))
	for rec := range r.Records(f) {
		kind := r.Need(rec.Value, "type")
		step := rec.Get(kind)
		s.Context.Cwd = cmp.Or(s.Context.Cwd, step.Get("cwd").Str())
		e := s.Event(rec, "", time.Time{})
		switch kind {
		case "user_input":
			s.Say(e, "user", step.Get("user_response").Str())
		case "planner_response":
			s.Say(e, "assistant", step.Get("response").Str())
		case "":
		default:
			s.Result(e, s.Call(e, callOf(kind, step, e.Cwd)).Call.ID, resultOf(rec.Get("status").Str(), step))
		}
	}
	s.Finish()
}

func callOf(kind string, step *record.Value, cwd string) model.Call {
	call := client.Reduce("", kind, step, cwd)
	if kind == "code_action" {
		path := transcript.PathOfURL(step.Get("path").Str())
		call.Actions = []model.Action{transcript.EditBetween(path, step.Get("original_content").Str(), step.Get("new_content").Str())}
	} else if len(call.Actions) == 1 && call.Actions[0].Kind == model.Read {
		call.Input = call.Actions[0].Path // the step holds the file's text too
	}
	return call
}

func resultOf(status string, step *record.Value) transcript.Result {
	r := transcript.Result{Outcome: model.Unknown, Output: chat.TextIn(step.Any("output", "content", "result"))}
	switch {
	case step.Get("user_rejected").True():
		r.Deny(model.ByUser)
	case status == "done":
		r.Outcome = model.OK
	case status == "error":
		r.Outcome = model.Failed
	case strings.HasPrefix(status, "cancel"):
		r.Outcome = model.Interrupted
	}
	if code, known := step.Get("exit_code").Int(); known && r.Outcome != model.Denied {
		r.Exit(int(code))
	}
	return r
}
