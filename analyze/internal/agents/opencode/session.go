package opencode

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A header is what any of the stores says of a session.
type header struct {
	id, parent, title, folder, version string
	permission                         string // its own rules, as JSON
	created                            time.Time
}

func headerOf(v *record.Value) header {
	return header{
		id: v.Get("id").Str(), parent: v.Get("parentID").Str(), title: v.Get("title").Str(),
		folder: v.Get("directory").Str(), version: v.Get("version").Str(), created: v.Get("time", "created").Time(),
	}
}

// A message is what its parts share.
type message struct {
	user, summary     bool
	cwd, model, agent string
	created           time.Time
}

func messageOf(v *record.Value) message {
	return message{
		user: v.Get("role").Is("user"), summary: v.Get("summary").True(),
		cwd: v.Get("path", "cwd").Str(), model: cmp.Or(v.Get("modelID").Str(), v.Get("model", "id").Str()),
		agent: v.Get("agent").Str(), created: v.Get("time", "created").Time(),
	}
}

type session struct {
	*transcript.Builder
	reader *transcript.Reader
	header header
	logged *loggedSession // nil if the client's log does not name it

	// These are of a session in a database.
	messages  map[string]message
	positions map[string]int // how many parts of each message have been read
	partsRead map[string]bool

	typedNext bool // the next call is a command that the user typed
}

// describe sets what the session's own record says of it.
func (s *session) describe(h header) {
	s.header = h
	s.Cwd = h.folder
	s.Span(h.created)
	// "opencode run" forbids the questions that nobody would be there to answer.
	s.Scripted = strings.Contains(h.permission, `{"permission":"plan_exit","pattern":"*","action":"deny"}`)
	if h.parent == "" {
		s.Title = h.title
		s.Count(h.id)
	}
}

// event starts one of a message. Position tells it from the message's other events.
func (s *session) event(rec transcript.Record, id string, m message, position int) model.Event {
	e := rec.Event()
	e.ID = id
	e.Time = m.created
	e.Context = model.Context{Cwd: cmp.Or(m.cwd, s.header.folder), Version: s.header.version, Model: m.model}
	if s.IsSubagent() {
		e.AgentType = m.agent
	}
	if !m.created.IsZero() {
		// A fork gives new IDs to what it copies, and keeps the times.
		e.Identity = strconv.FormatInt(m.created.UnixMilli(), 10) + "/" + strconv.Itoa(position)
		e.Copy = m.created.Before(s.header.created)
	}
	return e
}

// readPart reads one part of a message of the first generation. Written is when its row was.
func (s *session) readPart(e model.Event, part *record.Value, m message, written time.Time) {
	if e.Copy {
		written = cmp.Or(part.Get("state", "time", "start").Time(), part.Get("time", "start").Time())
	}
	e.Time = cmp.Or(written, e.Time)
	switch kind := part.Get("type").Str(); kind {
	case "text":
		s.readText(e, part, m)
	case "tool":
		s.readCall(e, s.reader.Need(part, "callID"), part.Get("tool").Str(), part.Get("state"))
	case "compaction":
		s.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
	case "", "reasoning", "step-start", "step-finish", "patch", "snapshot", "file", "agent", "retry", "subtask":
	default:
		s.reader.Note(transcript.UnreadType, "part/"+kind)
	}
}

func (s *session) readText(e model.Event, part *record.Value, m message) {
	text, synthetic := part.Get("text").Str(), part.Get("synthetic").True()
	switch {
	case m.summary && !m.user:
		s.Message(e, model.ActorClient, text)
	case !m.user:
		s.Message(e, model.ActorAgent, text)
	case synthetic && text == "The following tool was executed by the user":
		s.typedNext = true
	case synthetic:
		s.Prompt(e, model.OriginAttachment, text)
	default:
		s.Prompt(e, model.OriginHuman, text)
	}
}

// readMessage reads a row of OpenCode 2, which holds a whole message.
func (s *session) readMessage(rec transcript.Record, id, kind string) {
	m := messageOf(rec.Value)
	e := s.event(rec, id, m, 0)
	switch text := rec.Get("text").Str(); kind {
	case "user":
		s.Prompt(e, model.OriginHuman, text)
	case "synthetic", "skill":
		s.Prompt(e, model.OriginAttachment, text)
	case "system":
		s.Prompt(e, model.OriginClient, text)
	case "assistant":
		s.readReply(rec, id, m)
	case "shell":
		s.readTypedCommand(e, rec.Value)
	case "compaction":
		s.Withdraw(e, model.Withdrawal{Kind: model.Compacted, Trigger: rec.Get("reason").Str()})
	case "location-switched":
		rec.Get("location", "directory").Update(&s.header.folder)
	case "agent-switched", "model-switched", "idle":
	default:
		s.reader.Note(transcript.UnreadType, "session_message/"+kind)
	}
}

func (s *session) readReply(rec transcript.Record, id string, m message) {
	position := 0
	for block := range rec.Get("content").All() {
		position++
		e := s.event(rec, id, m, position)
		switch kind := block.Get("type").Str(); kind {
		case "text":
			s.Message(e, model.ActorAgent, block.Get("text").Str())
		case "tool":
			e.Time = cmp.Or(block.Get("time", "created").Time(), e.Time)
			s.readCall(e, s.reader.Need(block, "id"), block.Get("name").Str(), block.Get("state"))
		case "reasoning":
		default:
			s.reader.Note(transcript.UnreadType, "content/"+kind)
		}
	}
}

func (s *session) readTypedCommand(e model.Event, v *record.Value) {
	call := s.TypedCommand(e, "shell", v.Get("command").Str(), model.POSIX).Call
	result := transcript.Result{Outcome: model.Unknown, Output: cmp.Or(v.Get("output").Str(), v.Get("output", "output").Str())}
	if code, ok := v.Get("exit").Int(); ok {
		result.Outcome = model.OK
		result.Exit(int(code))
	}
	s.Result(e, call.ID, result)
}
