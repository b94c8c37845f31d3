// Package antigravity parses what Google Antigravity keeps. Its older .pb conversations are encrypted.
package antigravity

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{NativeShell: true, TypedTag: "USER_REQUEST"}

// Units makes a unit of each copy of a conversation. Only the best is read: the full
// transcript, or else the one that cuts long values, or else the database.
func Units(files []*model.File) []transcript.Unit {
	const logs = "brain/*/.system_generated/logs/"
	full := transcript.Documents(files, logs+"transcript_full.jsonl", readTranscript)
	cut := transcript.Documents(files, logs+"transcript.jsonl", readTranscript)
	databases := transcript.Databases(files, "conversations/*.db", readDatabase)
	hasFull, hasCut := transcript.SessionsOfFiles(full, sessionOfPath), transcript.SessionsOfFiles(cut, sessionOfPath)
	return slices.Concat(
		full,
		transcript.UnlessRepeated(cut, func(f *model.File) bool { return hasFull(f.Source, sessionOfPath(f)) }),
		transcript.UnlessRepeated(databases, func(f *model.File) bool {
			return hasFull(f.Source, transcript.Stem(f)) || hasCut(f.Source, transcript.Stem(f))
		}),
	)
}

func sessionOfPath(f *model.File) string { return strings.Split(f.Rel, "/")[1] }

// A step is one line of a transcript. The lines are not always in the steps' order.
type step struct {
	index                         int64
	event                         model.Event
	kind, source, status, content string
	calls                         []model.Call
}

func readTranscript(r *transcript.Reader, f *model.File) {
	s := client.Start(r, f, sessionOfPath(f))
	var steps []step
	for rec := range r.Records(f) {
		next := step{kind: rec.Get("type").Str(), source: rec.Get("source").Str(), status: rec.Get("status").Str()}
		next.content = rec.Any("content", "error").Str()
		next.index, _ = rec.Get("step_index").Int()
		next.event = s.Event(rec, rec.Get("step_index").Scalar(), rec.Get("created_at").Time())
		next.event.Identity = s.ID + next.event.Identity
		for call := range rec.Get("tool_calls").All() {
			args := decoded(call.Get("args"))
			s.Context.Cwd = cmp.Or(s.Context.Cwd, args.Get("Cwd").Str())
			next.calls = append(next.calls, client.Reduce("", call.Get("name").Str(), args, s.Context.Cwd))
		}
		steps = append(steps, next)
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.index, b.index) })
	addSteps(s, steps)
	s.Finish()
}

// decoded returns arguments whose values are JSON within strings as plain values.
func decoded(args *record.Value) *record.Value {
	plain := map[string]any{}
	for member := range args.All() {
		if !member.IsString() {
			return args
		}
		var value any
		text := member.Str()
		isJSON := json.Unmarshal([]byte(text), &value) == nil
		_, isList := value.([]any)
		switch _, isString := value.(string); {
		case isJSON && (isString || isList):
			plain[string(member.Key())] = value
		case isJSON:
			plain[string(member.Key())] = text
		default:
			plain[string(member.Key())] = strings.TrimPrefix(text, `"`) // it was cut short
		}
	}
	if v, err := record.Of(plain); err == nil {
		return v
	}
	return args
}

// addSteps pairs calls with results by their order, since neither has an ID.
func addSteps(s *chat.Session, steps []step) {
	var waiting []*model.Call
	for _, step := range steps {
		e := step.event
		e.Context = s.Context
		switch {
		case step.kind == "USER_INPUT":
			s.Say(e, "user", step.content)
		case step.kind == "PLANNER_RESPONSE":
			s.Say(e, "assistant", step.content)
			waiting = nil
			for i, call := range step.calls {
				call.ID = fmt.Sprintf("%s/%d.%d", s.ID, step.index, i)
				waiting = append(waiting, s.Call(e, call).Call)
			}
		case step.kind == "SYSTEM_MESSAGE":
			s.Prompt(e, model.OriginNotification, step.content)
		case len(waiting) > 0 && (step.source == "MODEL" || step.kind == "ERROR_MESSAGE"):
			s.Result(e, waiting[0].ID, resultOf(step))
			waiting = waiting[1:]
		}
	}
}

var refusals = transcript.Phrases{
	"*User denied":                model.ByUser,
	"*user denied":                model.ByUser,
	"*User rejected":              model.ByUser,
	"*canceled by user":           model.ByUser,
	"*Permission denied for*rule": model.ByRule,
}

// resultOf reads the client's words, which follow the step's times. A command that failed has the status DONE.
func resultOf(step step) transcript.Result {
	text := step.content
	for _, label := range []string{"Created At: ", "Completed At: "} {
		if strings.HasPrefix(text, label) {
			_, text, _ = strings.Cut(text, "\n")
		}
	}
	r := transcript.Result{Outcome: model.OK, Output: strings.TrimSpace(text)}
	switch {
	case strings.HasPrefix(r.Output, "The command failed with exit code: "):
		r.ExitAfterFirst("exit code: ")
	case step.status == "ERROR", step.kind == "ERROR_MESSAGE", strings.HasPrefix(r.Output, "Encountered error in step execution"):
		r.Outcome = model.Failed
		refusals.Explain(&r)
	case strings.HasPrefix(step.status, "CANCEL"):
		r.Outcome = model.Interrupted
		refusals.Explain(&r)
	case step.status != "DONE":
		r.Outcome = model.Unknown
	}
	return r
}
