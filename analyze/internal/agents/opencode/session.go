package opencode

import (
	"cmp"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var tools = transcript.Tools{
	"bash": model.Shell, "shell": model.Shell, "read": model.Read, "write": model.Write, "edit": model.Edit, "multiedit": model.Edit,
	"patch": transcript.Patch, "apply_patch": transcript.Patch, "grep": model.Grep, "glob": model.List, "list": model.List,
	"webfetch": model.Fetch, "websearch": model.WebSearch, "task": model.Subagent, "skill": model.Skill,
}

// A header is what either store says of a session.
type header struct {
	id, parent, title, folder, version string
	created                            time.Time
	cite                               model.Citation
	orphan                             bool // only its messages are left
}

// A message is what its parts share.
type message struct {
	user       bool
	cwd, model string
	agent      string
	created    time.Time
}

func messageOf(v *record.Value) message {
	return message{
		user: v.Get("role").Is("user"), cwd: v.Get("path", "cwd").Str(), model: v.Get("modelID").Str(),
		agent: v.Get("agent").Str(), created: v.Get("time", "created").Time(),
	}
}

type session struct {
	*transcript.Builder
	reader *transcript.Reader
	header header
}

// maxSpawnDepth bounds the climb from a subagent to its session, which a cycle would make endless.
const maxSpawnDepth = 64

// newSession starts a session. Parents gives the parent of every other.
func newSession(r *transcript.Reader, f *model.File, h header, parents map[string]string) session {
	s := session{r.NewSession(f, model.Ordered), r, h}
	s.ID, s.Cite, s.Cwd, s.Start, s.End = h.id, h.cite, h.folder, h.created, h.created
	if h.orphan {
		return s
	}
	if h.parent == "" {
		s.Title = h.title
		s.Count(h.id)
		return s
	}
	r.SubagentFiles++
	s.ID = h.parent
	for range maxSpawnDepth {
		s.ID = cmp.Or(parents[s.ID], s.ID)
	}
	return s
}

func (s session) readPart(rec transcript.Record, id string, m message, created time.Time) {
	e := rec.Event()
	e.ID, e.Time = id, cmp.Or(created, m.created)
	e.Context = model.Context{Cwd: cmp.Or(m.cwd, s.header.folder), Version: s.header.version, Model: m.model}
	if s.header.parent != "" {
		e.Sidechain, e.AgentID, e.AgentType = true, s.header.id, m.agent
	}
	switch kind := rec.Get("type").Str(); kind {
	case "text":
		s.readText(e, rec.Value, m)
	case "tool":
		s.readCall(e, rec.Value)
	case "compaction":
		s.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
	case "", "reasoning", "step-start", "step-finish", "patch", "snapshot":
	default:
		s.reader.Note(transcript.UnreadType, "part/"+kind)
	}
}

func (s session) readText(e model.Event, part *record.Value, m message) {
	switch text := part.Get("text").Str(); {
	case !m.user:
		s.Message(e, model.ActorAgent, text)
	case part.Get("synthetic").True():
		s.Prompt(e, model.OriginAttachment, text)
	case e.Sidechain:
		s.Prompt(e, model.OriginDelegation, text)
	default:
		s.Prompt(e, model.OriginHuman, text)
	}
}

// bookkeeping are the client's own tools that touch nothing outside the conversation.
var bookkeeping = map[string]bool{"plan_enter": true, "plan_exit": true}

func (s session) readCall(e model.Event, part *record.Value) {
	// Providers reuse call ids from one session to the next.
	id, name, state := s.header.id+"/"+s.reader.Need(part, "callID"), part.Get("tool").Str(), part.Get("state")
	if server, tool, joined := strings.Cut(name, "_"); joined && tools[name] == "" && !bookkeeping[name] {
		s.Call(e, transcript.MCPCall(id, name, server, tool, state.Get("input")))
	} else {
		s.Call(e, tools.Call(id, name, state.Get("input"), model.POSIX))
	}
	r := transcript.Result{Outcome: model.OK, Output: state.Any("output", "error").Str()}
	switch status := state.Get("status").Str(); {
	case status == "completed":
		r.SpillPath = cmp.Or(state.Get("metadata", "outputPath").Str(), transcript.RestOfLine(r.Output, "Full output saved to:"))
	case status != "error":
		return
	case strings.Contains(r.Output, "The user rejected permission"):
		r.Deny(model.ByUser)
	case strings.Contains(r.Output, "The user has specified a rule"):
		r.Deny(model.ByRule)
	case strings.HasPrefix(r.Output, "Tool execution aborted"):
		r.Outcome = model.Interrupted
	default:
		r.Outcome = model.Failed
	}
	if code, ok := state.Get("metadata", "exit").Int(); ok {
		r.Exit(int(code))
	}
	s.Result(e, id, r)
}
