package codex

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// refusals are how the client starts the result of a call that it did not run.
var refusals = transcript.Phrases{
	"exec command rejected by user":                  model.ByUser,
	"patch rejected by user":                         model.ByUser,
	"user rejected MCP tool call":                    model.ByUser,
	"user cancelled MCP tool call":                   model.ByUser,
	"*failed*Rejected(*rejected by user":             model.ByUser,
	"exec command rejected":                          model.ByRule,
	"patch rejected:":                                model.ByRule,
	"*failed*Rejected(":                              model.ByRule,
	"approval policy is":                             model.ByNobody,
	"*failed*Rejected(*approval request failed":      model.ByNobody,
	"*failed*Rejected(*approval required by policy":  model.ByNobody,
	"This action was rejected due to":                model.ByModel,
	"*failed*Rejected(*This action was rejected due": model.ByModel,
	"Command blocked by PreToolUse hook":             model.ByHook,
	"Tool call blocked by PreToolUse hook":           model.ByHook,
	"aborted":                                        transcript.Cancelled,
}

// An ending is an event that says how a call ended. It may come before the call's output or after it.
type ending struct {
	event  model.Event
	result transcript.Result
}

func (t *rollout) readOutput(item *record.Value) {
	id, output := item.Any("call_id", "id").Str(), item.Get("output")
	result := transcript.Result{Outcome: model.OK, Output: cmp.Or(t.textOf(output), transcript.Text(output.Get("content")))}
	if output.Get("success").False() {
		result.Outcome = model.Failed
	}
	if strings.HasPrefix(result.Output, `{"`) {
		wrapped := t.reader.Nested([]byte(result.Output))
		if code, ok := wrapped.Get("metadata", "exit_code").Int(); ok {
			result.Output = wrapped.Get("output").Str()
			result.Exit(int(code))
		}
	}
	if result.ExitCode == nil {
		readHeader(&result)
	}
	if t.script != nil && t.script.call.ID == id {
		t.endScript(result)
		return
	}
	call := t.Result(t.next, id, result).Call
	if end, ended := t.endings[id]; ended {
		conclude(call, end.result)
	}
}

// textOf returns an output's text. Where a script printed a command's result as JSON, it gives what the command printed.
func (t *rollout) textOf(output *record.Value) string {
	if !output.IsArray() {
		return transcript.Text(output)
	}
	var texts []string
	for block := range output.All() {
		text := transcript.Text(block)
		if strings.HasPrefix(text, `{"chunk_id":`) {
			if printed := t.reader.Nested([]byte(text)).Get("output"); printed.IsString() {
				text = printed.Str()
			}
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// readHeader reads the outcome from the client's own words, which end at "Output:".
func readHeader(r *transcript.Result) {
	header, _, hasOutput := strings.Cut(r.Output, "\nOutput:")
	if !hasOutput && refusals.Explain(r) {
		return
	}
	switch {
	case strings.HasPrefix(header, "Script failed"), strings.HasPrefix(header, "exec_command failed"),
		strings.HasPrefix(header, "apply_patch verification failed"):
		r.Outcome = model.Failed
	case strings.HasPrefix(header, "Script terminated"), strings.HasPrefix(header, "aborted"):
		r.Outcome = model.Interrupted
	}
	for line := range strings.Lines(header) {
		for _, label := range []string{"Exit code: ", "Process exited with code "} {
			if code, ok := transcript.CodeAfter(line, label); ok {
				r.Exit(code)
				return
			}
		}
		if strings.HasPrefix(line, "Process running") || strings.HasPrefix(line, "Script running") {
			r.Outcome = model.Unknown
		}
	}
}

// readEnding reads an event of an older rollout that says how a call ended.
func (t *rollout) readEnding(event *record.Value) {
	id := event.Get("call_id").Str()
	if use, call := event.Get("invocation"), t.Find(id); use != nil && call != nil && len(call.Actions) == 0 {
		call.Actions = mcpActions(use)
	}
	t.end(id, endOf(event))
}

// endOf reads how something ended, from an event, a completed item, or the database's copy of one.
func endOf(v *record.Value) transcript.Result {
	end := transcript.Result{Outcome: model.OK, Stderr: v.Get("stderr").Str()}
	end.Output = cmp.Or(v.Any("aggregated_output", "aggregatedOutput", "stdout").Str(), transcript.Text(v.Get("result", "content")))
	if code, ok := v.Any("exit_code", "exitCode").Int(); ok {
		end.Exit(int(code))
	}
	switch status := v.Get("status"); {
	case status.Is("declined"):
		end.Deny(model.ByUser)
	case status.Is("failed"), v.Get("success").False(), v.Get("result", "Err") != nil, v.Get("result", "Ok", "isError").True():
		end.Outcome = model.Failed
	case status.Is("in_progress"), status.Is("inProgress"):
		end.Outcome = model.Unknown
	}
	return end
}

func (t *rollout) end(id string, end transcript.Result) {
	if call := t.Find(id); call != nil && call.Result != nil {
		conclude(call, end)
		return
	}
	t.endings[id] = ending{t.next, end}
}

// conclude adds to a call's result what its end event knows better.
func conclude(call *model.Call, end transcript.Result) {
	call.ExitCode = cmp.Or(end.ExitCode, call.ExitCode)
	call.Stderr = end.Stderr
	if call.Outcome == model.Unknown || call.Outcome != model.Denied && end.Outcome != model.OK {
		call.Outcome = end.Outcome
		call.Denial = end.Denial()
		call.DecidedBy = cmp.Or(end.DecidedBy, call.DecidedBy)
	}
}

// interrupt marks the calls of an aborted turn that had not ended.
func (t *rollout) interrupt() {
	for _, e := range t.Events[t.turnStart:] {
		if e.Kind == model.KindCall && e.Call.Result == nil {
			e.Call.Outcome = model.Interrupted
		}
	}
	t.turnStart = len(t.Events)
}
