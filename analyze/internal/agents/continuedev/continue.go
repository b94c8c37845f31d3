// Package continuedev parses the sessions of Continue.
package continuedev

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{NativeShell: true}

// Units makes a unit of each session.
func Units(files []*model.File) []transcript.Unit {
	isIndex := func(f *model.File) bool { return f.Rel == "sessions/sessions.json" }
	return transcript.Documents(slices.DeleteFunc(slices.Clone(files), isIndex), "sessions/*.json", readSession)
}

func readSession(r *transcript.Reader, f *model.File) {
	s := client.Start(r, f, transcript.Stem(f))
	for entry := range r.Beside(f, "sessions.json").All() {
		if entry.Get("sessionId").Is(s.ID) {
			s.Span(record.ParseTime(entry.Get("dateCreated").Scalar()))
		}
	}
	doc := r.Document(f)
	s.Title = doc.Get("title").Str()
	s.Context.Cwd = transcript.PathOfURL(doc.Get("workspaceDirectory").Str())
	for item := range doc.Get("history").All() {
		message := item.Get("message")
		e := s.Event(doc.Record(item), "", time.Time{})
		if message.Get("role").Is("thinking") {
			continue
		}
		if call := s.Find(message.Get("toolCallId").Str()); call != nil && call.Result != nil {
			continue // its state gave the result
		}
		for attached := range item.Get("contextItems").All() {
			if message.Get("role").Is("user") {
				s.Prompt(e, model.OriginAttachment, attached.Get("content").Str())
			}
		}
		s.ReadMessage(e, message)
		for _, state := range append(slices.Collect(item.Get("toolCallStates").All()), item.Get("toolCallState")) {
			readState(s, e, state)
		}
	}
	s.Finish()
}

func readState(s *chat.Session, e model.Event, state *record.Value) {
	var r transcript.Result
	var statuses string
	for item := range state.Get("output").All() {
		r.Output += item.Get("content").Str()
		statuses += item.Get("status").Str()
	}
	switch state.Get("status").Str() {
	case "done":
		r.Outcome = model.OK
	case "errored":
		r.Outcome = model.Failed
	case "canceled":
		r.Deny(model.ByUser)
	default:
		return // it awaits approval, or is running
	}
	// The editor gives a command's exit code as a status, and the CLI in its error.
	if _, rest, found := strings.Cut(statuses, "exit code "); found {
		code, _ := strconv.Atoi(rest) // 0 changes nothing
		r.Exit(code)
	} else if r.Outcome == model.Failed {
		r.ExitAfterFirst("Error (exit code ")
	}
	id := state.Get("toolCallId").Str()
	if s.Find(id) == nil {
		s.ReadCall(e, state.Get("toolCall"))
	}
	s.Result(e, id, r)
}
