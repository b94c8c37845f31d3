// Package chat reads the shape that most agents' records share: messages, each with a
// role and a list of blocks that are text, a call or a result. The agents differ in
// little but their names for these, so it knows them all, and a parser says only what is its own.
package chat

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A Client is what is particular to one agent's messages.
type Client struct {
	// Tools are those whose names mean something else in other agents.
	Tools transcript.Tools
	// NativeShell says that on Windows its commands run in PowerShell.
	NativeShell bool
	// Refusals explain the results that it marks as errors.
	Refusals transcript.Phrases
	// ExitLabel comes before the exit code, which it writes after a command's output.
	ExitLabel string
	// Injected are how it starts text that it sends in the user's name.
	Injected []string
	// TypedTag is the tag in which it wraps what the user typed.
	TypedTag string
	// Conclude, if set, completes a result from its block. Call is nil if the records lack it.
	Conclude func(s *Session, r *transcript.Result, block *record.Value, call *model.Call)
}

// A Session is one that is being read.
type Session struct {
	*transcript.Builder
	Reader *transcript.Reader
	// Context is given to each event. A parser keeps it up to date.
	Context model.Context

	client *Client
	branch branch
}

// Start begins the session with this ID, which a file holds.
func (c *Client) Start(r *transcript.Reader, f *model.File, id string) *Session {
	s := c.Continue(r, r.NewSession(f, model.Ordered))
	s.Name(id)
	return s
}

// Continue reads messages into a session that has been started.
func (c *Client) Continue(r *transcript.Reader, b *transcript.Builder) *Session {
	return &Session{Builder: b, Reader: r, client: c}
}

// Event starts one that rests on a record. Its ID and its time may be missing.
func (s *Session) Event(rec transcript.Record, id string, at time.Time) model.Event {
	e := rec.Event()
	e.ID = id
	e.Time = at
	e.Context = s.Context
	// An ID may be a mere counter. With its time it is the same only in a copy of the record.
	switch {
	case id == "":
	case at.IsZero():
		e.Identity = s.ID + "/" + id
	default:
		e.Identity = id + "@" + strconv.FormatInt(at.UnixMilli(), 36)
	}
	return e
}

// ReadMessage reads a message that has a role, and content or calls, under their usual names.
func (s *Session) ReadMessage(e model.Event, message *record.Value) {
	role := message.Get("role").Str()
	if message.Any("tool_call_id", "toolCallId") != nil {
		s.ReadResult(e, message)
		return
	}
	s.ReadContent(e, role, message.Any("content", "parts"))
	for call := range message.Any("tool_calls", "toolCalls").All() {
		s.ReadCall(e, call)
	}
}

// ReadContent reads what one side of the conversation sent: text, or a list of blocks.
func (s *Session) ReadContent(e model.Event, role string, content *record.Value) {
	if !content.IsArray() {
		s.Say(e, role, transcript.Text(content))
		return
	}
	for block := range content.All() {
		s.ReadBlock(e, role, block)
	}
}

// ReadBlock reads one block of a message.
func (s *Session) ReadBlock(e model.Event, role string, block *record.Value) {
	kind, body := open(block)
	switch plain(kind) {
	case "text", "inputtext", "outputtext":
		s.Say(e, role, transcript.Text(body))
	case "tooluse", "toolcall", "toolrequest", "functioncall":
		s.ReadCall(e, body)
	case "toolresult", "toolresponse", "functionresponse":
		s.ReadResult(e, body)
	case "file", "mention":
		if text := body.Any("content", "text").Str(); text != "" {
			s.Prompt(e, model.OriginAttachment, text)
		}
	case "thinking", "think", "thought", "reasoning", "redactedthinking", "redactedreasoning", "finish",
		"image", "imageurl", "inlinedata", "binary", "document":
	default:
		s.Reader.Note(transcript.UnreadType, "content/"+kind)
	}
}

// open returns a block's type, and the value that holds its fields. The type is
// a field beside them, a field beside "data", or the name of the block's one member.
func open(block *record.Value) (kind string, body *record.Value) {
	if tag := block.Any("type", "kind"); tag != nil {
		return tag.Str(), cmp.Or(block.Get("data"), block)
	}
	switch member := block.Any("functionCall", "functionResponse"); {
	case block.Get("thought").True():
		return "thought", block
	case member != nil:
		return string(member.Key()), member
	case block.IsString(), block.Get("text") != nil:
		return "text", block
	}
	for member := range block.All() {
		return string(member.Key()), member
	}
	return "text", nil
}

var separators = strings.NewReplacer("_", "", "-", "")

// plain writes a name so that toolUse, tool_use and tool-use are the same.
func plain(name string) string { return strings.ToLower(separators.Replace(name)) }

// Say adds text from one side of the conversation.
func (s *Session) Say(e model.Event, role, text string) {
	switch {
	case strings.TrimSpace(text) == "", role == "system":
	case role == "assistant", role == "model":
		s.Message(e, model.ActorAgent, text)
	case role != "user":
		s.Message(e, model.ActorClient, text)
	default:
		s.readPrompt(e, text)
	}
}

func (s *Session) readPrompt(e model.Event, text string) {
	start := strings.TrimSpace(text)
	if before, typed, found := cutTag(start, s.client.TypedTag); found {
		if len(before) > shortestAttachment {
			s.Prompt(e, model.OriginAttachment, before)
		}
		s.Prompt(e, model.OriginHuman, typed)
		return
	}
	isInjected := func(words string) bool { return strings.HasPrefix(start, words) }
	if isInjected("<system-reminder>") || slices.ContainsFunc(s.client.Injected, isInjected) {
		s.Prompt(e, model.OriginClient, text)
		return
	}
	s.Prompt(e, model.OriginHuman, text)
}

// shortestAttachment tells files that come before a prompt from a mere note of the time.
const shortestAttachment = 120

// cutTag returns what is in the last element with this tag, since what comes before it may be a file's text.
func cutTag(text, tag string) (before, inner string, found bool) {
	start := strings.LastIndex(text, "<"+tag)
	if tag == "" || start < 0 {
		return "", "", false
	}
	_, inner, found = strings.Cut(text[start:], ">")
	inner, _, _ = strings.Cut(inner, "</"+tag+">")
	return text[:start], strings.TrimSpace(inner), found
}

// Finish completes the session and emits it.
func (s *Session) Finish() {
	s.Cwd = cmp.Or(s.Cwd, s.Context.Cwd)
	s.Builder.Finish()
}
