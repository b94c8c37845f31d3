package transcript

import (
	"fmt"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// Call adds a call. It is the agent's unless e says otherwise.
func (b *Builder) Call(e model.Event, call model.Call) *model.Event {
	call.ID = idOrPlace(call.ID, e.Cite)
	if e.Actor == "" {
		e.Actor = model.ActorAgent
	}
	call.Outcome = model.Unknown
	e.Kind, e.Call = model.KindCall, &call
	added := b.Add(e)
	added.Call.Event = added
	if early := b.calls[call.ID]; early != nil && early.Event.Kind == model.KindResult {
		// The result was written before its call.
		added.Call.Result, early.Result.Call = early.Result, added.Call
		resultOf(early).apply(added.Call)
	}
	b.calls[call.ID] = added.Call
	return added
}

// idOrPlace keeps calls and results that have no ID from being taken for one another.
func idOrPlace(id string, cite model.Citation) string {
	if id == "" {
		return fmt.Sprintf("%s:%d", cite.Path, cite.Line)
	}
	return id
}

// Find returns the newest call with this ID, or nil.
func (b *Builder) Find(id string) *model.Call { return b.calls[id] }

// A Result is what came back from a call. Its fields are those of model.Call.
type Result struct {
	Outcome   model.Outcome
	Denial    model.Denial
	ExitCode  *int
	Output    string
	Stderr    string
	SpillPath string
}

func resultOf(c *model.Call) Result {
	return Result{c.Outcome, c.Denial, c.ExitCode, c.Output, c.Stderr, c.SpillPath}
}

func (r Result) apply(c *model.Call) {
	c.Outcome, c.Denial, c.ExitCode = r.Outcome, r.Denial, r.ExitCode
	c.Output, c.Stderr, c.SpillPath = r.Output, r.Stderr, r.SpillPath
}

// Exit records an exit code, and fails a result whose code is not zero.
func (r *Result) Exit(code int) {
	r.ExitCode = &code
	if code != 0 && r.Outcome == model.OK {
		r.Outcome = model.Failed
	}
}

// Deny records that the call was stopped.
func (r *Result) Deny(by model.Denial) { r.Outcome, r.Denial = model.Denied, by }

// Result adds the result of the call with this ID. A result that has no call, or
// whose call has another result, gets a Call to itself: its text still came in.
func (b *Builder) Result(e model.Event, id string, result Result) *model.Event {
	id = idOrPlace(id, e.Cite)
	call := b.calls[id]
	if call == nil {
		call = &model.Call{ID: id}
		b.calls[id] = call
	} else if call.Result != nil {
		call = new(*call)
	}
	result.apply(call)
	e.Kind, e.Actor, e.Call = model.KindResult, model.ActorClient, call
	call.Result = b.Add(e)
	if call.Event == nil {
		call.Event = call.Result
	}
	return call.Result
}
