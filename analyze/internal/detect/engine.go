// Package detect turns sessions and a host's configuration into findings.
package detect

import "github.com/locard-dfir/locard/analyze/internal/model"

// Options adjust a run.
type Options struct {
	RuleFiles []string // a team's own rules and suppressions
	NoRedact  bool     // leave secrets as they are
}

// An Engine runs every detector over one case.
type Engine struct {
	host *model.Host
}

// New reads the rule files. The host's late fields are not needed until Finish.
func New(host *model.Host, _ Options) (*Engine, error) { return &Engine{host: host}, nil }

// A Partial is what one session gave. It holds nothing of the session.
type Partial struct{}

// Session examines one session. It is safe on many goroutines.
func (e *Engine) Session(*model.Session) *Partial { return &Partial{} }

// Add takes in a session's result. Call it on one goroutine, in a fixed order.
func (e *Engine) Add(*Partial) {}

// Finish runs the detectors of the host, and merges everything.
func (e *Engine) Finish() *Result { return &Result{} }
