package files

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A step is what one record says of one path.
type step struct {
	Change
	place place
	order time.Time // Time, or else the nearest that is known
	id    stepID
	rank  int // among the repeats of a call

	effect effect
	action model.Action // of a Write or an Edit
	from   *place       // of a Move
	// found and left are all of the file before and after the step, where the record has them.
	found, left *string
	isBytes     bool     // found is a file's very bytes, and not a client's text of it
	shown       *excerpt // what a Read showed the model

	// reachesBelow marks a command that may act on every file that its path covers.
	reachesBelow bool
	// unnamed marks one that names no file, such as "git pull". It is listed only where it makes a file doubtful.
	unnamed bool
	masker  *safetext.Masker
}

type stepID struct {
	source, agent, call string
	place               int
}

// An effect says whether a step took place.
type effect int

const (
	happened effect = iota
	probably        // no result is recorded
	perhaps         // it failed or was stopped part of the way
	never
)

// A callReader turns the calls of one session into steps.
type callReader struct {
	session *model.Session
	reducer *facts.Reducer
}

func newCallReader(s *model.Session) *callReader {
	return &callReader{session: s, reducer: facts.NewReducer(s.Home, s.Cwd)}
}

func (r *callReader) at(resolved string) place {
	return placeOf(r.session.Source, r.session.Home, resolved)
}

func (r *callReader) resolve(dir, path string) place {
	return r.at(facts.Resolve(r.session.Home, dir, path))
}

func (r *callReader) stepsOf(call *model.Call, cwd string) []*step {
	cwd = cmp.Or(cwd, r.session.Cwd)
	// A script's own text is read only if the client did not record what it ran.
	actions := call.Actions
	inScript := len(actions) > 1 && actions[0].Kind == model.JavaScript
	if inScript {
		actions = actions[1:]
	}
	var ofTools, ofCommands []*step
	for i, action := range actions {
		dir := r.reducer.Resolve(cwd)
		if action.Dir != "" {
			dir = facts.Resolve(r.session.Home, dir, action.Dir)
		}
		switch action.Kind {
		case model.Read, model.Write, model.Edit, model.Delete:
			// A patch that moves a file has a second action for the new name.
			if action.Path != "" && (i == 0 || actions[i-1].MoveTo != action.Path) {
				ofTools = append(ofTools, r.toolSteps(action, dir)...)
			}
		case model.Shell, model.Stdin, model.JavaScript, model.MCP:
			ofCommands = append(ofCommands, r.commandSteps(call, action, cwd, dir)...)
		}
	}
	// Where a command is a patch that the client applied itself, the patch says more.
	byTool := map[key]bool{}
	for _, s := range ofTools {
		byTool[s.place.key()] = true
		s.effect = effectOf(call.Outcome, inScript)
	}
	steps := append(ofTools, slices.DeleteFunc(ofCommands, func(s *step) bool { return s.Kind != Read && byTool[s.place.key()] })...)
	if len(byTool) == 1 && call.Outcome == model.OK {
		ofTools[0].found = clone(call.Found)
		ofTools[len(ofTools)-1].left = clone(call.Left)
	}
	if len(actions) == 1 && len(steps) == 1 && steps[0].Kind == Read && steps[0].found == nil && call.Outcome == model.OK {
		steps[0].shown = excerptOf(r.session.Agent, call, actions[0])
	}
	return steps
}

func clone(text *string) *string {
	if text == nil {
		return nil
	}
	return new(strings.Clone(*text))
}

// effectOf takes hasSteps for a call that can fail after some of it is done.
func effectOf(outcome model.Outcome, hasSteps bool) effect {
	switch {
	case outcome == model.OK:
		return happened
	case outcome == model.Denied, outcome == model.Failed && !hasSteps:
		return never
	case outcome == model.Failed, outcome == model.Interrupted:
		return perhaps
	}
	return probably
}

var kindsOfAction = map[model.ActionKind]Kind{model.Read: Read, model.Write: Write, model.Edit: Edit, model.Delete: Delete}

func (r *callReader) toolSteps(action model.Action, dir string) []*step {
	s := &step{Change: Change{Kind: kindsOfAction[action.Kind]}, place: r.resolve(dir, action.Path), action: action}
	s.reachesBelow = s.Kind == Delete
	if action.MoveTo == "" {
		return []*step{s}
	}
	moved := &step{Change: Change{Kind: Move}, place: r.resolve(dir, action.MoveTo), from: &s.place}
	return []*step{s, moved, {Change: Change{Kind: Delete}, place: s.place}}
}

// quoted is how many bytes of a prompt or a command are shown, and quotedContext how many more are kept for finding secrets.
const (
	quoted        = 300
	quotedContext = 4096
)

func startOf(text string) string {
	return strings.Clone(text[:min(len(text), quoted+quotedContext)])
}

// describe says whose call the step is. It copies each text, since the reader reuses a session's memory.
func (s *step) describe(session *model.Session, e *model.Event, place int, clock time.Time) {
	call := e.Call
	s.Time = e.Time
	if call.Result != nil && call.Result.Time.After(e.Time) {
		s.Time = call.Result.Time // the user may have taken long to allow it
	}
	s.order = cmp.Or(s.Time, clock)
	s.Agent = session.Agent
	s.SessionID = strings.Clone(session.ID)
	s.CallID = strings.Clone(call.ID)
	s.Tool = strings.Clone(call.Tool)
	s.Command = startOf(s.Command)
	s.Outcome = call.Outcome
	s.ByUser = e.Actor == model.ActorUser
	s.RecoveredFrom = string(cmp.Or(e.Recovered, session.Recovered).Origin)
	s.Cite = e.Cite
	if d := call.DecidedBy; d.By != "" {
		s.DecidedBy = &output.DecidedBy{By: string(d.By), Rule: strings.Clone(d.Rule), File: d.File, Inferred: d.Inferred}
	}
	if e.Prompt != nil && !s.ByUser {
		s.Prompt = startOf(e.Prompt.Text)
		s.PromptCite = new(e.Prompt.Cite)
	}
	s.action.Text = strings.Clone(s.action.Text)
	s.action.OldText = strings.Clone(s.action.OldText)
	s.action.Patch = strings.Clone(s.action.Patch)

	s.id = stepID{session.Source, session.Agent, strings.Clone(call.Key), place}
	if call.Result != nil {
		s.rank += 2
	}
	if !e.Copy && (e.SessionID == "" || e.SessionID == session.ID) {
		s.rank++
	}
}
