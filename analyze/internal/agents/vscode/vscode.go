// Package vscode parses the chats of GitHub Copilot in VS Code.
package vscode

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/agents/copilot"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{NativeShell: true}

// Units makes a unit of each chat, and of each of the extension's own transcripts that outlives its chat.
func Units(files []*model.File) []transcript.Unit {
	chats := transcript.Documents(files, "**/{chatSessions,emptyWindowChatSessions}/*.{json,jsonl}", readChat)
	transcripts := transcript.Documents(files, "**/{GitHub,github}.copilot-chat/transcripts/*.jsonl", func(r *transcript.Reader, f *model.File) {
		copilot.ReadLog(r, f, transcript.Stem(f), folderOf(r, f, "../../workspace.json"), client.Reduce)
	})
	hasChat := transcript.SessionsOfFiles(chats, transcript.Stem)
	return append(chats, transcript.UnlessRepeated(transcripts, func(f *model.File) bool { return hasChat(f.Source, transcript.Stem(f)) })...)
}

func folderOf(r *transcript.Reader, f *model.File, workspace string) string {
	return transcript.PathOfURL(r.Beside(f, workspace).Get("folder").Str())
}

// A state is a chat as its file has it so far.
type state struct {
	*chat.Session
	requests []*request
	cut      []*request // those that the user took back
}

// A request is a prompt with all that came of it.
type request struct {
	id, prompt, model string
	mode              model.Mode
	time              time.Time
	cite              model.Citation
	parts             []part
	modelCalls        []modelCall
	cancelled         bool
}

func readChat(r *transcript.Reader, f *model.File) {
	s := &state{Session: client.Start(r, f, transcript.Stem(f))}
	s.Context.Cwd = folderOf(r, f, "../workspace.json")
	if path.Ext(f.Rel) == ".json" {
		doc := r.Document(f)
		s.setState(doc.Value, doc.Record)
	} else {
		for rec := range r.Records(f) {
			s.apply(rec)
		}
	}
	kept := map[string]bool{}
	for _, q := range s.requests {
		kept[q.id] = true
	}
	all := slices.Concat(s.requests, slices.DeleteFunc(s.cut, func(q *request) bool { return kept[q.id] }))
	slices.SortStableFunc(all, func(a, b *request) int { return a.time.Compare(b.time) })
	for _, q := range all {
		s.addRequest(q, !kept[q.id])
	}
	s.Finish()
}

// locate gives a value the citation of the line that it is on.
type locate func(*record.Value) transcript.Record

func (s *state) setState(v *record.Value, at locate) {
	v.Get("customTitle").Update(&s.Title)
	s.Span(v.Get("creationDate").Time())
	s.cutRequests(0)
	s.appendRequests(v.Get("requests"), at)
}

func (s *state) cutRequests(length int) {
	if length < len(s.requests) {
		s.cut = append(s.cut, s.requests[length:]...)
		s.requests = s.requests[:length]
	}
}

func (s *state) appendRequests(list *record.Value, at locate) {
	for v := range list.All() {
		q := &request{cite: at(v).Cite}
		for field := range v.All() {
			s.setField(q, string(field.Key()), field, at)
		}
		s.requests = append(s.requests, q)
	}
}

func (s *state) setField(q *request, name string, v *record.Value, at locate) {
	switch name {
	case "requestId":
		q.id = v.Str()
	case "message":
		q.prompt = transcript.Text(v)
	case "timestamp":
		q.time = v.Time()
	case "modelId":
		q.model = v.Str()
	case "isCanceled":
		q.cancelled = v.True()
	case "modeInfo":
		level := v.Get("permissionLevel").Str()
		q.mode = model.Mode{Name: level, Unattended: level == "autoApprove" || level == "autopilot"}
	case "response":
		q.parts = s.appendParts(nil, v, at)
	case "result":
		q.modelCalls = s.modelCallsOf(v.Get("metadata"))
	}
}

// The kinds of entry in a chat that is a log of edits. Any other adds to a list, after cutting it to the length i if that is given.
const (
	wholeState = "0"
	setValue   = "1"
)

// apply makes one edit of the log. K is the path to what it changes, and v the new value.
func (s *state) apply(rec transcript.Record) {
	kind, keys, v := rec.Get("kind").Scalar(), rec.Get("k").Strings(), rec.Get("v")
	at := func(v *record.Value) transcript.Record { return transcript.Record{Value: v, Cite: rec.Cite} }
	kept := math.MaxInt
	if length, given := rec.Get("i").Int(); given || kind == setValue {
		kept = int(max(length, 0))
	}
	switch {
	case kind == wholeState:
		s.setState(v, at)
	case slices.Equal(keys, []string{"customTitle"}):
		v.Update(&s.Title)
	case len(keys) == 0 || keys[0] != "requests":
	case len(keys) == 1:
		s.cutRequests(kept)
		s.appendRequests(v, at)
	default:
		s.editRequest(keys[1:], kept, v, at)
	}
}

func (s *state) editRequest(keys []string, kept int, v *record.Value, at locate) {
	index, err := strconv.Atoi(keys[0])
	if err != nil || index < 0 || index >= len(s.requests) || len(keys) == 1 {
		s.Reader.Note(transcript.UnreadField, "requests/*")
		return
	}
	switch q := s.requests[index]; {
	case len(keys) == 2 && keys[1] == "response":
		q.parts = s.appendParts(q.parts[:min(kept, len(q.parts))], v, at)
	case len(keys) == 2:
		s.setField(q, keys[1], v, at)
	case keys[1] == "response" || keys[1] == "result":
		s.Reader.Note(transcript.UnreadField, "requests/*/"+keys[1]+"/*")
	}
}

func (s *state) addRequest(q *request, withdrawn bool) {
	s.Context.Model = q.model
	e := s.Event(transcript.Record{Cite: q.cite}, q.id, q.time)
	e.Withdrawn = withdrawn
	if q.mode.Name != "" {
		s.State(e, q.mode)
	}
	s.Prompt(e, model.OriginHuman, q.prompt)
	unpaired := pair(q.parts, q.modelCalls)
	var reply strings.Builder
	for _, p := range q.parts {
		if p.invocation == nil {
			reply.WriteString(p.text)
			e.Cite = p.cite
			continue
		}
		s.Say(e, "assistant", reply.String())
		reply.Reset()
		e.Cite = p.cite
		s.addInvocation(e, p.invocation, q.cancelled)
	}
	for _, made := range unpaired {
		made.call.Uncounted = true // the editor showed no such call, so it may be one of the others under another name
		id := s.Call(e, made.call).Call.ID
		s.Result(e, id, transcript.Result{Outcome: model.Unknown, Output: made.output})
	}
	s.Say(e, "assistant", reply.String())
}
