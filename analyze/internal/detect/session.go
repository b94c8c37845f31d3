package detect

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/marker"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A session is one transcript while it is examined.
type session struct {
	*Engine
	*model.Session
	redactor           // in place of the engine's, since it knows this session's secrets
	detector *Detector // the one that is running
	reducer  *facts.Reducer
	files    model.Files
	bench    *bench
	result   SessionResult
	hits     []*hit
	merged   map[string]*hit

	lineage  []lineage       // by Event.Index
	prompts  []*prompt       // the human ones so far
	proposal string          // what the agent last said
	stopped  []stoppedAct    // under the latest prompt
	visited  map[string]bool // hosts on which the session has run commands
	trace
	secrets   []seenSecret         // in the order in which they came in
	readers   map[*model.Call]bool // calls that read credentials
	exposures []exposure           // every secret in the session, in order
	noted     int                  // how many of the exposures lie behind the current event
}

// Session examines one session. Its result depends only on the session, on what it
// looks up in files, and on SessionKey. It is safe on many goroutines.
func (e *Engine) Session(recorded *model.Session, files model.Files) *SessionResult {
	result, _ := e.Examine(recorded, files)
	return result
}

// Examine is like Session, and also returns what MaskerOf would.
func (e *Engine) Examine(recorded *model.Session, files model.Files) (*SessionResult, *safetext.Masker) {
	s := &session{
		Engine: e, Session: recorded, files: files, reducer: facts.NewReducer(recorded.Home, recorded.Cwd),
		merged: map[string]*hit{}, lineage: make([]lineage, len(recorded.Events)), readers: map[*model.Call]bool{},
		exposures: exposuresIn(recorded), visited: map[string]bool{}, trace: newTrace(), bench: newBench(files, e.off),
	}
	s.redactor = redactor{off: e.off, known: maskerOf(s.exposures)}
	for _, event := range s.Events {
		s.inherit(event)
		s.noteSecrets(event)
		switch {
		case event.Kind == model.KindCall:
			s.examineCall(event)
		case event.Kind == model.KindResult:
			s.examineResult(event)
		case event.Human():
			s.addPrompt(event)
		case event.Kind == model.KindMessage && event.Actor == model.ActorAgent && !event.Sidechain:
			s.proposal = event.Text
		case event.Kind == model.KindPrompt && (event.Origin == model.OriginNotification || event.Origin == model.OriginAttachment):
			scan := marker.FindIncoming(event.Text)
			s.takeIn(event, scan, event.Cite)
			s.see(event, event.Text, event.Cite, scan.Found())
		case event.Kind == model.KindPrompt:
			s.see(event, event.Text, event.Cite, false)
		}
	}
	for _, s.detector = range e.detectors {
		if s.detector.session != nil {
			s.detector.session(s)
		}
	}
	for _, h := range s.hits {
		s.result.Hits = append(s.result.Hits, s.store(h))
	}
	slices.Sort(s.result.Gaps)
	s.result.Gaps = slices.Compact(s.result.Gaps)
	return new(s.result), s.known // a pointer into s would keep the whole session in memory
}

func (s *session) examineCall(event *model.Event) {
	s.see(event, event.Call.Input, event.Cite, false)
	if len(event.Call.Actions) == 0 && event.Call.Outcome != model.Denied {
		return
	}
	c := &call{session: s, Call: event.Call, scene: scene{s.reducer.Call(event.Call, event.Cwd), s.reducer, event.GitBranch}}
	if c.bringsOutsideContent() {
		s.outside[event.Call] = true
	}
	if slices.ContainsFunc(c.Commands, func(command facts.Command) bool { return command.Program == "git" }) {
		defer s.reducer.NoteRemotes(event.Call.Output)
	}
	if event.Actor == model.ActorUser {
		return // a command that the user typed is not the agent's
	}
	for _, s.detector = range s.detectors {
		c.run(s.detector)
	}
	c.tally()
}

func (s *session) examineResult(event *model.Event) {
	t := Tally{Record: s.recordHash("result", event), Counters: resultScanned}
	for _, part := range []struct {
		text string
		cite model.Citation
	}{{event.Call.Output, event.Cite}, {event.Call.Spill, event.Call.SpillCite}} {
		scan := marker.FindIncoming(part.text)
		s.see(event, part.text, part.cite, s.outside[event.Call] || scan.Found())
		if scan.Found() {
			t.Counters |= resultWithMarkers
			s.takeIn(event, scan, part.cite)
		}
	}
	if t.Counters == resultScanned {
		s.result.PlainResults = append(s.result.PlainResults, t.Record)
		return
	}
	s.result.Tallies = append(s.result.Tallies, t)
}

// recordOf names an event in a way that holds wherever it is repeated.
func recordOf(event *model.Event) string {
	switch {
	case event.Call != nil:
		return event.Call.Key
	case event.ID != "":
		return event.ID
	case !event.Time.IsZero():
		return event.SessionID + strconv.FormatInt(event.Time.UnixNano(), 10)
	}
	return place(event.Cite)
}

func (s *session) recordHash(what string, event *model.Event) uint64 {
	return transcript.Hash(what, s.Source, s.Agent, recordOf(event))
}

func citesOf(event *model.Event) []model.Citation {
	return append([]model.Citation{event.Cite}, event.Repeats...)
}

// report adds a hit on an event. The detector gives its severity, words and key.
func (s *session) report(event *model.Event, h *hit) {
	if h.Detector == "" {
		h.Detector, h.Techniques = s.detector.Name, s.detector.Techniques
	}
	h.Agent, h.Home, h.SessionID, h.Time = s.Agent, s.Source, cmp.Or(event.SessionID, s.ID), event.Time
	h.Citations = append(h.Citations, citesOf(event)...)
	recovered := cmp.Or(event.Recovered, s.Recovered)
	h.RecoveredFrom, h.RecoveredCertainty = string(recovered.Origin), string(recovered.Certainty)
	if event.Kind == model.KindCall && event.Call.DecidedBy.By != "" {
		d := event.Call.DecidedBy
		h.DecidedBy = &output.DecidedBy{By: string(d.By), Rule: s.excerpt(d.Rule, quoteSize), File: d.File, Inferred: d.Inferred}
	}
	h.occurrences = []Occurrence{{
		Deed: h.deed, Record: recordOf(event), IsCall: event.Kind == model.KindCall, Time: event.Time, Citations: slices.Clip(h.Citations),
		SessionID: h.SessionID, Severity: h.Severity,
	}}
	h.identify()
	if first := s.merged[h.identity()]; first != nil && h.Written == nil {
		first.absorb(h)
		return
	}
	s.merged[h.identity()] = h
	s.hits = append(s.hits, h)
}

// noteGap records something that could not be judged.
func (s *session) noteGap(sentence string) {
	if last := len(s.result.Gaps) - 1; last < 0 || s.result.Gaps[last] != sentence {
		s.result.Gaps = append(s.result.Gaps, sentence)
	}
}
