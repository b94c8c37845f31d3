package chat

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// ReadCall reads a block that is a call.
func (s *Session) ReadCall(e model.Event, block *record.Value) *model.Call {
	id := block.Any("toolCallId", "toolUseId", "id").Str()
	use := cmp.Or(block.Get("function"), block.Get("toolCall", "value"), block)
	args := cmp.Or(s.Reader.Nested(use.Get("raw_input").Bytes()), use.Any("input", "arguments", "args"))
	return s.Use(e, id, use.Any("name", "toolName").Str(), args)
}

// Use adds a call. Its arguments may be JSON within a string.
func (s *Session) Use(e model.Event, id, name string, args *record.Value) *model.Call {
	args = cmp.Or(s.Reader.Nested(args.Bytes()), args)
	return s.Call(e, s.client.Reduce(id, name, args, e.Cwd)).Call
}

// ReadResult reads a block, or a message, that is the result of a call.
func (s *Session) ReadResult(e model.Event, block *record.Value) {
	id := block.Any("tool_use_id", "tool_call_id", "toolCallId", "toolUseID", "toolUseId", "id").Str()
	s.End(e, id, cmp.Or(block.Any("toolResult", "run", "return_value", "response"), block))
}

// End adds the result of the call with this ID, from a value that has its text and says whether it is an error.
func (s *Session) End(e model.Event, id string, block *record.Value) {
	body := cmp.Or(block.Get("value"), block)
	r := transcript.Result{Outcome: model.OK}
	r.Output = cmp.Or(TextIn(body.Any("content", "result", "output")), TextIn(body.Any("error", "message", "reason")))
	status := strings.ToLower(block.Get("status").Str())
	if body.Any("is_error", "isError").True() || body.Get("success").False() || status == "error" {
		r.Outcome = model.Failed
	}
	s.Conclude(e, id, r, block)
}

// Conclude adds a result, once the client's own words in it have been read. Block may be nil.
func (s *Session) Conclude(e model.Event, id string, r transcript.Result, block *record.Value) {
	call := s.Find(id)
	if label := s.client.ExitLabel; label != "" && RunsCommand(call) && endsWithCode(r.Output, label) {
		r.ExitAfterLast(label)
	}
	if r.Outcome == model.Failed && r.ExitCode == nil {
		s.client.Refusals.Explain(&r)
	}
	if s.client.Conclude != nil {
		s.client.Conclude(s, &r, block, call)
	}
	s.Result(e, id, r)
}

// endsWithCode reports whether label starts one of the last lines, where the client's words are and a command's are not.
func endsWithCode(output, label string) bool {
	const mostLinesAfter = 3
	at := strings.LastIndex(output, label)
	startsLine := at == 0 || at > 0 && (output[at-1] == '\n' || output[at-1] == '(')
	return startsLine && strings.Count(strings.TrimSpace(output[at:]), "\n") <= mostLinesAfter
}

// RunsCommand reports whether a call, which may be nil, is to a shell.
func RunsCommand(call *model.Call) bool {
	return call != nil && len(call.Actions) > 0 && call.Actions[0].Kind == model.Shell
}

// Typed adds a command that the user typed, with its result. Code is nil if the record has none.
func (s *Session) Typed(e model.Event, script, output string, code *record.Value) {
	call := s.TypedCommand(e, "shell", script, model.POSIX).Call
	r := transcript.Result{Outcome: model.Unknown, Output: output}
	if n, known := code.Int(); known {
		r.Outcome = model.OK
		r.Exit(int(n))
	}
	s.Result(e, call.ID, r)
}

// TextIn returns every string in a value, a line each, but for pictures and the labels of blocks.
func TextIn(v *record.Value) string {
	if v.IsString() {
		return v.Str()
	}
	return strings.Join(appendTexts(nil, v), "\n")
}

func appendTexts(texts []string, v *record.Value) []string {
	if v.Any("type", "kind").Is("image") || v.Get("isImage").True() {
		return texts
	}
	for member := range v.All() {
		switch key := string(member.Key()); {
		case key == "type", key == "kind", key == "Image", key == "annotations", key == "exit_status", key == "query":
		case !member.IsString():
			texts = appendTexts(texts, member)
		case !member.Is(""):
			texts = append(texts, member.Str())
		}
	}
	return texts
}
