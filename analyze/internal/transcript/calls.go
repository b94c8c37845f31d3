package transcript

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// Call adds a call. It is the agent's unless e says otherwise.
func (b *Builder) Call(e model.Event, call model.Call) *model.Event {
	if call.ID == "" {
		call.ID = b.idOfPlace(e.Cite)
		call.Key = cmp.Or(call.Key, call.ID)
	}
	if call.Key == "" {
		call.Key = b.keyOf(&e, &call)
	}
	if e.Actor == "" {
		e.Actor = model.ActorAgent
	}
	if e.Actor == model.ActorUser {
		call.DecidedBy = model.Decision{By: model.ByUser}
	}
	call.Outcome = model.Unknown
	e.Kind = model.KindCall
	e.Call = &call
	added := b.Add(e)
	added.Call.Event = added
	early := b.calls[call.ID]
	if early != nil && early.Event.Kind == model.KindResult {
		// The result was written before its call.
		added.Call.Result = early.Result
		early.Result.Call = added.Call
		ResultOf(early).Apply(added.Call)
	}
	b.calls[call.ID] = added.Call
	return added
}

// TypedCommand adds a shell command that the user typed, and that the client records as text.
func (b *Builder) TypedCommand(e model.Event, tool, script string, dialect model.Dialect) *model.Event {
	e.Actor = model.ActorUser
	return b.Call(e, model.Call{
		ID: e.ID, Tool: tool, Input: script, Uncounted: true,
		Actions: []model.Action{{Kind: model.Shell, Script: script, Dialect: dialect}},
	})
}

// idOfPlace keeps calls and results that have no ID from being taken for one another.
func (b *Builder) idOfPlace(cite model.Citation) string {
	place := cite.Place()
	b.uses[place]++
	if n := b.uses[place]; n > 1 {
		return fmt.Sprintf("%s#%d", place, n)
	}
	return place
}

// keyOf tells a call from others with its ID. Some models name every call "call_0".
func (b *Builder) keyOf(e *model.Event, call *model.Call) string {
	earlier := b.calls[call.ID]
	if earlier != nil && earlier.Event.Kind == model.KindResult {
		return earlier.Key
	}
	same := earlier != nil && earlier.Tool == call.Tool && earlier.Input == call.Input
	var occasion string
	switch {
	case !isCounter(call.ID) && earlier == nil:
		return call.ID
	case !isCounter(call.ID) && same:
		return earlier.Key
	case b.Lineage == "" && cmp.Or(e.Identity, e.ID) != "":
		occasion = cmp.Or(e.Identity, e.ID)
	case b.Lineage == "" && !e.Time.IsZero():
		occasion = strconv.FormatInt(e.Time.UnixNano(), 10)
	default:
		b.uses[call.ID]++
		occasion = fmt.Sprint(cmp.Or(b.Lineage, b.ID), e.AgentID, b.uses[call.ID])
	}
	return fmt.Sprintf("%s#%x", call.ID, Hash(occasion, call.Tool, call.Input))
}

// isCounter reports whether an ID is too plain to be unique: short, or a word and a small number.
func isCounter(id string) bool {
	const shortestRandomID, longestCounter = 12, 4
	word := strings.TrimRight(id, "0123456789")
	if len(id) < shortestRandomID || strings.Trim(id[len(word):], "0") == "" && len(id)-len(word) > 2*longestCounter {
		return true
	}
	digits := len(id) - len(word)
	return digits > 0 && digits <= longestCounter && !strings.ContainsAny(word, "0123456789")
}

// Find returns the newest call with this ID, or nil.
func (b *Builder) Find(id string) *model.Call { return b.calls[id] }

// A Result is what came back from a call. Its fields are those of model.Call.
type Result struct {
	Outcome   model.Outcome
	DecidedBy model.Decision
	ExitCode  *int
	Output    string
	Stderr    string
	SpillPath string
	Outage    bool // it was denied only because whatever decides could not be reached
}

// ResultOf returns what a call has of its result.
func ResultOf(c *model.Call) Result {
	return Result{c.Outcome, c.DecidedBy, c.ExitCode, c.Output, c.Stderr, c.SpillPath, c.Denial == model.DeniedByOutage}
}

// Apply gives a call this result. A decision that came before the result stands, unless the result has one.
func (r Result) Apply(c *model.Call) {
	c.Outcome = r.Outcome
	c.DecidedBy = cmp.Or(r.DecidedBy, c.DecidedBy)
	c.Denial = r.Denial()
	c.ExitCode = r.ExitCode
	c.Output = r.Output
	c.Stderr = r.Stderr
	c.SpillPath = r.SpillPath
}

// Denial returns what stopped the call, or "" if nothing did.
func (r Result) Denial() model.Denial {
	switch {
	case r.Outcome != model.Denied:
		return ""
	case r.Outage:
		return model.DeniedByOutage
	}
	return r.DecidedBy.By.Denial()
}

// Exit records an exit code, and fails a result whose code is not zero.
func (r *Result) Exit(code int) {
	r.ExitCode = &code
	if code != 0 && r.Outcome == model.OK {
		r.Outcome = model.Failed
	}
}

// Deny records that the call was stopped.
func (r *Result) Deny(by model.Decider) {
	r.Outcome = model.Denied
	r.DecidedBy = model.Decision{By: by}
}

// Result adds the result of the call with this ID. A result that has no call, or
// whose call has another result, gets a Call to itself: its text still came in.
func (b *Builder) Result(e model.Event, id string, result Result) *model.Event {
	if id == "" {
		id = b.idOfPlace(e.Cite)
	}
	call := b.calls[id]
	if call == nil {
		call = &model.Call{ID: id, Key: id}
		if isCounter(id) {
			call.Key = fmt.Sprintf("%s#%x", id, Hash(cmp.Or(e.ID, e.Cite.Place())))
		}
		b.calls[id] = call
	} else if call.Result != nil {
		call = new(*call)
	}
	result.Apply(call)
	e.Kind = model.KindResult
	e.Actor = model.ActorClient
	e.Call = call
	call.Result = b.Add(e)
	if call.Event == nil {
		call.Event = call.Result
	}
	return call.Result
}
