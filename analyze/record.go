package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A Record is one event of the timeline. docs/outputs.md describes each field.
type Record struct {
	Kind      string // "prompt", "tool_call", "message", "mode_change" or "hook_run"
	Actor     string // "user", "agent" or "client"
	Origin    string // of a prompt
	Time      time.Time
	Agent     string
	SessionID string
	Causality string

	EventUUID  string
	ParentUUID string
	Depth      int
	Sidechain  bool
	AgentID    string
	AgentType  string
	// Nesting is 0 in the main conversation, 1 in its subagents, and so on. Only Result.Records sets it.
	Nesting int

	MCPServer    string
	Plugin       string
	Skill        string
	Model        string
	Tool         string // or a hook's event
	SubagentType string
	CallID       string
	Input        string // the start of the prompt, message, command or arguments
	Outcome      string
	ExitCode     string // a number, or ""
	Result       string // the start of it
	ResultUUID   string
	ResultLine   int // in Source, or 0
	Stderr       string
	Withdrawn    bool

	PermissionMode string
	Cwd            string
	GitBranch      string
	Version        string

	Source string // the file's name in the case
	Line   int
	Row    string // "table:row", in a database
	Digest string // set only if the record is in an earlier version of the file, and not in the newest

	// FromHistory marks a prompt that only the prompt history has. The rest are set for such a prompt.
	FromHistory       bool
	Project           string
	PastedItems       int
	TranscriptPresent bool
}

// The sizes, in bytes, to which text is cut.
const (
	titleSize    = 160
	shortExcerpt = 300
	longExcerpt  = 4000
)

// A shaper makes the records of one session.
type shaper struct {
	redact bool
	masked map[string]string // the names that come in record after record
}

func (s shaper) excerpt(text string, size int) string {
	if s.redact {
		return safetext.Excerpt(text, size)
	}
	return safetext.Truncate(text, size)
}

// id masks an identifier, unless it is a UUID as most are.
func (s shaper) id(id string) string {
	if len(id) == len("00000000-0000-0000-0000-000000000000") && strings.TrimLeft(id, "0123456789abcdef-") == "" {
		return id
	}
	return s.excerpt(id, shortExcerpt)
}

// names masks and bounds fields that few records of a session differ in.
func (s *shaper) names(fields ...*string) {
	if s.masked == nil {
		s.masked = map[string]string{}
	}
	for _, field := range fields {
		if *field == "" {
			continue
		}
		masked, known := s.masked[*field]
		if !known {
			masked = s.excerpt(*field, longExcerpt)
			s.masked[*field] = masked
		}
		*field = masked
	}
}

// inTimeline reports whether an event has a record. A result is part of its call's.
func inTimeline(e *model.Event) bool {
	return e.Kind != model.KindLink && (e.Kind != model.KindResult || e.Call.Event == e || e.Call.Event.Call != e.Call)
}

func (s *shaper) record(session *model.Session, e *model.Event) Record {
	r := Record{
		Kind: string(e.Kind), Actor: string(e.Actor), Origin: string(e.Origin), Time: e.Time, Agent: session.Agent,
		SessionID: e.SessionID, Causality: string(session.Causality), EventUUID: s.id(e.ID), Depth: e.Depth,
		Sidechain: e.Sidechain, AgentID: e.AgentID, AgentType: e.AgentType, Plugin: e.Plugin, Skill: e.Skill, Model: e.Model,
		Withdrawn: e.Withdrawn, PermissionMode: e.Mode.Name, Cwd: e.Cwd, GitBranch: e.GitBranch, Version: e.Version,
	}
	if r.ParentUUID = e.ParentID; r.ParentUUID == "" && e.Parent != nil && e.Parent.ID != e.ID {
		r.ParentUUID = e.Parent.ID
	}
	r.ParentUUID = s.id(r.ParentUUID)
	if r.cite(e.Cite); session.Earlier {
		r.Digest = e.Cite.Digest
	}
	s.describe(&r, e)
	s.names(&r.SessionID, &r.AgentID, &r.AgentType, &r.MCPServer, &r.Plugin, &r.Skill, &r.Model, &r.Tool, &r.SubagentType,
		&r.PermissionMode, &r.Cwd, &r.GitBranch, &r.Version, &r.Source)
	return r
}

func (r *Record) cite(cite model.Citation) {
	if r.Source, r.Line = cite.Path, cite.Line; cite.Table != "" {
		r.Row = cite.Table + ":" + cite.Row
	}
}

func (s *shaper) describe(r *Record, e *model.Event) {
	input, size := e.Text, shortExcerpt
	switch e.Kind {
	case model.KindPrompt:
		if e.Actor != model.ActorClient {
			size = longExcerpt
		}
	case model.KindCall:
		if input = e.Call.Input; !mostlyContent(e.Call) {
			size = longExcerpt
		}
		s.describeCall(r, e.Call)
	case model.KindResult:
		r.Kind, input = string(model.KindMessage), "a result that no recorded call is waiting for"
		s.describeCall(r, e.Call)
	case model.KindModeChange:
		if input = e.Mode.Name; e.Mode.Sandboxed {
			input += " (sandboxed)"
		}
	case model.KindHookRun:
		r.Tool, input, size = e.Hook.Event, e.Hook.Command, longExcerpt
		if r.Outcome, r.Result = string(model.OK), s.excerpt(cmp.Or(e.Hook.Output, e.Hook.Context), shortExcerpt); e.Hook.Failed {
			r.Outcome = string(model.Failed)
		}
	case model.KindRefusal:
		r.Kind, input = string(model.KindMessage), fmt.Sprintf("refusal (%s): %s", e.Refusal.Category, e.Refusal.Explanation)
	case model.KindWithdrawal:
		r.Kind, input = string(model.KindMessage), strings.Join(append([]string{string(e.Withdrawal.Kind)}, e.Withdrawal.IDs...), " ")
	}
	r.Input = s.excerpt(input, size)
}

// mostlyContent reports whether the bulk of a call's input is text for a file or for the
// conversation. Such text is cut short, and a command or a request is not.
func mostlyContent(call *model.Call) bool {
	return !slices.ContainsFunc(call.Actions, func(a model.Action) bool {
		return a.Kind != model.Write && a.Kind != model.Edit && a.Kind != model.Subagent
	})
}

func (s *shaper) describeCall(r *Record, call *model.Call) {
	r.Tool, r.CallID, r.Outcome = call.Tool, s.id(call.ID), string(call.Outcome)
	r.Result, r.Stderr = s.excerpt(call.Output, shortExcerpt), s.excerpt(call.Stderr, shortExcerpt)
	if call.ExitCode != nil {
		r.ExitCode = strconv.Itoa(*call.ExitCode)
	}
	if call.Result != nil {
		if r.ResultUUID = s.id(call.Result.ID); call.Result.Cite.Path == r.Source {
			r.ResultLine = call.Result.Cite.Line
		}
	}
	for _, action := range call.Actions {
		switch action.Kind {
		case model.MCP:
			r.MCPServer = action.Server
		case model.Subagent:
			r.SubagentType = action.Name
		case model.Skill:
			r.Skill = action.Name
		}
	}
}

func (s *shaper) historyRecord(p *model.HistoryPrompt) Record {
	r := Record{
		Kind: string(model.KindPrompt), Actor: string(model.ActorUser), Origin: string(model.OriginHuman), Time: p.Time,
		Agent: p.Agent, SessionID: p.SessionID, Input: s.excerpt(p.Text, longExcerpt),
		FromHistory: true, Project: p.Project, PastedItems: len(p.Pasted), TranscriptPresent: p.TranscriptPresent,
	}
	r.cite(p.Cite)
	s.names(&r.SessionID, &r.Project, &r.Source)
	return r
}
