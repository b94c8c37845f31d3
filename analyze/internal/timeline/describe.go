package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// The sizes, in bytes, to which text is cut.
const (
	shortExcerpt = 300
	longExcerpt  = 4000
)

// A Describer makes the records of one session.
type Describer struct {
	// Redact masks secrets.
	Redact bool
	// Masker knows the session's own secrets, and may be nil.
	Masker *safetext.Masker
	// Whole leaves a record's texts uncut.
	Whole bool

	masked map[string]string // the names that come in record after record
}

// Excerpt masks a text, and then cuts it.
func (d *Describer) Excerpt(text string, size int) string {
	if d.Redact {
		return d.Masker.Excerpt(text, size)
	}
	return safetext.Truncate(text, size)
}

// Masked masks a text, and leaves it whole.
func (d *Describer) Masked(text string) string {
	if d.Redact {
		return d.Masker.Mask(text)
	}
	return text
}

// text is Excerpt for the three texts of a record, which a reader can ask for whole.
func (d *Describer) text(r *output.Record, text string, size int) string {
	if d.Whole {
		return d.Masked(text)
	}
	r.Cut = r.Cut || len(text) > size
	return d.Excerpt(text, size)
}

// id masks an identifier, unless it is a UUID as most are.
func (d *Describer) id(id string) string {
	if len(id) == len("00000000-0000-0000-0000-000000000000") && strings.TrimLeft(id, "0123456789abcdef-") == "" {
		return id
	}
	return d.Excerpt(id, shortExcerpt)
}

// names masks and bounds fields that few records of a session differ in.
func (d *Describer) names(fields ...*string) {
	if d.masked == nil {
		d.masked = map[string]string{}
	}
	for _, field := range fields {
		if *field == "" {
			continue
		}
		masked, known := d.masked[*field]
		if !known {
			masked = d.Excerpt(*field, longExcerpt)
			d.masked[*field] = masked
		}
		*field = masked
	}
}

// textSize is about how many bytes an event's record has when it is whole.
func textSize(e *model.Event) int {
	size := len(e.Text)
	if e.Call != nil {
		size += len(e.Call.Input) + len(e.Call.Output) + len(e.Call.Stderr)
	}
	if e.Hook != nil {
		size += len(e.Hook.Command) + len(e.Hook.Output) + len(e.Hook.Context)
	}
	return size
}

// HasRecord reports whether an event has a record. A result is part of its call's.
func HasRecord(e *model.Event) bool {
	if e.Kind == model.KindResult {
		return e.Call.Event == e || e.Call.Event.Call != e.Call
	}
	return e.Kind != model.KindLink
}

// Event returns the record of an event.
func (d *Describer) Event(session *model.Session, e *model.Event) output.Record {
	r := output.Record{
		Kind: string(e.Kind), Actor: string(e.Actor), Origin: string(e.Origin), Time: e.Time,
		Agent: session.Agent, SessionID: e.SessionID, Causality: string(session.Causality),
		EventUUID: d.id(e.ID), ParentUUID: d.id(parentID(e)), Depth: e.Depth,
		Sidechain: e.Sidechain, AgentID: e.AgentID, AgentType: e.AgentType,
		Plugin: e.Plugin, Skill: e.Skill, Model: e.Model, Withdrawn: e.Withdrawn,
		PermissionMode: e.Mode.Name, Cwd: e.Cwd, GitBranch: e.GitBranch, Version: e.Version,
	}
	recovered := cmp.Or(e.Recovered, session.Recovered)
	r.RecoveredFrom, r.RecoveredCertainty = string(recovered.Origin), string(recovered.Certainty)
	cite(&r, e.Cite)
	if session.Earlier {
		r.Digest = e.Cite.Digest
	}
	d.content(&r, e)
	d.names(&r.SessionID, &r.AgentID, &r.AgentType, &r.MCPServer, &r.Plugin, &r.Skill, &r.Model, &r.Tool,
		&r.SubagentType, &r.PermissionMode, &r.Cwd, &r.GitBranch, &r.Version, &r.Source, &r.DecidedRule, &r.DecidedFile)
	return r
}

func parentID(e *model.Event) string {
	if e.ParentID == "" && e.Parent != nil && e.Parent.ID != e.ID {
		return e.Parent.ID
	}
	return e.ParentID
}

func cite(r *output.Record, place model.Citation) {
	r.Source = place.Path
	r.Line = place.Line
	r.Row = RowOf(place)
}

// RowOf returns a citation's table and row as a record has them, or "" if it has none.
func RowOf(place model.Citation) string {
	if place.Table == "" {
		return ""
	}
	return place.Table + ":" + place.Row
}

// content fills in what was said or done.
func (d *Describer) content(r *output.Record, e *model.Event) {
	input := e.Text
	size := shortExcerpt
	switch e.Kind {
	case model.KindPrompt:
		if e.Actor != model.ActorClient {
			size = longExcerpt
		}
	case model.KindCall:
		input = e.Call.Input
		if !mostlyContent(e.Call) {
			size = longExcerpt
		}
		d.call(r, e.Call)
	case model.KindResult:
		r.Kind = string(model.KindMessage)
		input = "a result that no recorded call is waiting for"
		d.call(r, e.Call)
	case model.KindModeChange:
		input = e.Mode.Name
		if e.Mode.Sandboxed {
			input += " (sandboxed)"
		}
	case model.KindHookRun:
		input = e.Hook.Command
		size = longExcerpt
		d.hookRun(r, e.Hook)
	case model.KindRefusal:
		r.Kind = string(model.KindMessage)
		input = fmt.Sprintf("refusal (%s): %s", e.Refusal.Category, e.Refusal.Explanation)
	case model.KindWithdrawal:
		r.Kind = string(model.KindMessage)
		input = strings.Join(append([]string{string(e.Withdrawal.Kind)}, e.Withdrawal.IDs...), " ")
	}
	r.Input = d.text(r, input, size)
}

// mostlyContent reports whether the bulk of a call's input is text for a file or for the
// conversation. Such text is cut short, and a command or a request is not.
func mostlyContent(call *model.Call) bool {
	return !slices.ContainsFunc(call.Actions, func(a model.Action) bool {
		return a.Kind != model.Write && a.Kind != model.Edit && a.Kind != model.Subagent
	})
}

func (d *Describer) hookRun(r *output.Record, run *model.HookRun) {
	r.Tool = run.Event
	r.Result = d.text(r, cmp.Or(run.Output, run.Context), shortExcerpt)
	r.Outcome = string(model.OK)
	if run.Failed {
		r.Outcome = string(model.Failed)
	}
}

func (d *Describer) call(r *output.Record, call *model.Call) {
	r.Tool = call.Tool
	r.CallID = d.id(call.ID)
	r.Outcome = string(call.Outcome)
	r.Result = d.text(r, call.Output, shortExcerpt)
	r.Stderr = d.text(r, call.Stderr, shortExcerpt)
	r.DecidedBy = string(call.DecidedBy.By)
	r.DecidedRule = call.DecidedBy.Rule
	r.DecidedFile = call.DecidedBy.File
	r.DecidedInferred = call.DecidedBy.Inferred
	if call.ExitCode != nil {
		r.ExitCode = strconv.Itoa(*call.ExitCode)
	}
	if call.Result != nil {
		r.ResultUUID = d.id(call.Result.ID)
		if call.Result.Cite.Path == r.Source {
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

func (d *Describer) historyPrompt(p *model.HistoryPrompt) output.Record {
	r := output.Record{
		Kind: string(model.KindPrompt), Actor: string(model.ActorUser), Origin: string(model.OriginHuman),
		Time: p.Time, Agent: p.Agent, SessionID: p.SessionID,
		FromHistory: true, Project: p.Project, PastedItems: len(p.Pasted), TranscriptPresent: p.TranscriptPresent,
	}
	r.Input = d.text(&r, p.Text, longExcerpt)
	if !p.TranscriptPresent {
		r.RecoveredFrom, r.RecoveredCertainty = string(model.FromPromptHistory), string(model.Certain)
	}
	cite(&r, p.Cite)
	d.names(&r.SessionID, &r.Project, &r.Source)
	return r
}
