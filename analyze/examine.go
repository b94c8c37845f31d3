package analyze

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A unitResult is all that outlives the reading of one unit.
type unitResult struct {
	agent string
	transcript.Tally
	sessions []*sessionResult
	changes  []*model.TranscriptChange
	batch    *batch
}

// A sessionResult is all that outlives one model.Session.
type sessionResult struct {
	Session
	thread   string // the subagent whose file it is, if it has a file to itself
	file     *model.File
	earlier  bool
	leftOut  bool
	ids      []string
	versions []string
	recalled []*model.HistoryPrompt // those that the transcript has too
	detected *detect.SessionResult
	stretch  stretch // of its unit's batch

	records, withdrawn []uint64 // hashes of their IDs
	calls              []callNote
	marks              []mark
}

// A mark is something that is counted once, however many files repeat it.
type mark struct {
	key   uint64
	kind  markKind
	count int
	time  time.Time
	uses  []componentKey
}

type markKind uint8

const (
	markUse markKind = iota
	markCompaction
	markRewind
	markWithdrawn
	markMissingParent
)

// A callNote is what one event says of a call: a hash of the call's ID, with these as its lowest bits.
type callNote uint64

const (
	called callNote = 1 << iota
	answered
	failed
	callStates = called | answered | failed
)

// joinNotes leaves one note for each call.
func joinNotes(notes []callNote) []callNote {
	slices.Sort(notes)
	joined := notes[:0]
	for _, note := range notes {
		if last := len(joined) - 1; last >= 0 && joined[last]|callStates == note|callStates {
			joined[last] |= note
		} else {
			joined = append(joined, note)
		}
	}
	return joined
}

// examine runs on a worker, and does everything that needs a session's events.
func (a *analysis) examine(r *transcript.Reader, unit transcript.Unit) (result *unitResult) {
	result = &unitResult{agent: unit.Agent, batch: batches.Get().(*batch)}
	// One crafted transcript must not be able to keep all the others from being read.
	defer func() {
		if cause := recover(); cause != nil {
			*r, result = transcript.Reader{Files: r.Files}, &unitResult{agent: unit.Agent, batch: new(batch)}
			for _, f := range unit.Files {
				result.Gaps = append(result.Gaps, model.Gap{
					Kind: model.GapMalformed, Agent: unit.Agent, Cite: f.Cite(),
					Reason: fmt.Sprintf("its session was not analyzed, through a fault in Locard: %.200v", cause),
				})
			}
		}
	}()
	result.Tally = readUnit(r, unit, func(s *model.Session) {
		kept := &sessionResult{Session: summarize(s), earlier: s.Earlier, ids: s.IDs, leftOut: a.chosen != nil && !a.chosen[keyOf(s)]}
		kept.FirstPrompt = strings.Clone(shaper{redact: !a.NoRedact}.excerpt(kept.FirstPrompt, titleSize))
		if kept.recalled = a.history.match(s); !unit.Replaced {
			kept.file = a.files.Named(s.Cite.Path)
		}
		if len(s.Events) > 0 && s.Events[0].Sidechain {
			kept.thread = s.Events[0].AgentID
		}
		for _, e := range s.Events {
			kept.note(s, e)
		}
		if kept.calls = joinNotes(kept.calls); !kept.leftOut {
			kept.detected = a.engine.Session(s, a.host.Files)
			kept.stretch = stretch{from: result.batch.size, earlier: s.Earlier}
			a.addRows(result.batch, s)
			kept.stretch.size = result.batch.size - kept.stretch.from
		}
		result.sessions = append(result.sessions, kept)
	})
	result.Backups = a.backups.wanted(result.Backups)
	if !unit.Replaced {
		result.changes = rewrites(unit, result.sessions)
	}
	return result
}

func summarize(s *model.Session) Session {
	summary := Session{
		Agent: s.Agent, Home: s.Source, ID: s.ID, Title: s.Title, Entry: s.Entry, Causality: string(s.Causality),
		Cwd: s.Cwd, Project: projectName(s.Cwd), Start: s.Start, End: s.End, Cite: s.Cite,
	}
	subagents := map[string]bool{}
	for _, e := range s.Events {
		switch {
		case e.Human():
			if summary.Prompts++; summary.FirstPrompt == "" && e.Origin == model.OriginHuman {
				summary.FirstPrompt = e.Text
			}
		case e.Kind == model.KindCall:
			summary.ToolCalls++
			summary.Unattended = summary.Unattended || e.Mode.Unattended
		}
		if e.AgentID != "" {
			subagents[e.AgentID] = true
		}
	}
	summary.Subagents = len(subagents)
	return summary
}

// projectName returns the last part of a path of any system.
func projectName(folder string) string {
	folder = strings.TrimRight(folder, `/\`)
	return folder[strings.LastIndexAny(folder, `/\`)+1:]
}

// note keeps what the totals need of an event.
func (r *sessionResult) note(s *model.Session, e *model.Event) {
	if e.ID != "" && (e.Index == 0 || s.Events[e.Index-1].ID != e.ID) {
		r.records = append(r.records, transcript.Hash(e.ID))
	}
	if e.Version != "" && !slices.Contains(r.versions[max(0, len(r.versions)-4):], e.Version) {
		r.versions = append(r.versions, e.Version)
	}
	if e.Call != nil && !e.Call.Uncounted && !e.Salvaged {
		state := called
		if e.Kind == model.KindResult {
			if state = answered; e.Call.Outcome != model.OK && e.Call.Outcome != model.Unknown {
				state |= failed
			}
		}
		r.calls = append(r.calls, callNote(transcript.Hash(s.Source, e.Call.Key))&^callStates|state)
	}
	add := func(m mark) {
		m.key = transcript.Hash(s.Source, s.Agent) ^ e.Fingerprint + uint64(m.kind)
		r.marks = append(r.marks, m)
	}
	if uses := usesOf(s, e); uses != nil {
		add(mark{kind: markUse, time: e.Time, uses: uses})
	}
	if e.ParentMissing {
		add(mark{kind: markMissingParent, count: 1})
	}
	if w := e.Withdrawal; w != nil {
		for _, id := range w.IDs {
			r.withdrawn = append(r.withdrawn, transcript.Hash(id))
		}
		switch w.Kind {
		case model.Compacted:
			add(mark{kind: markCompaction, count: 1})
		case model.Rewound:
			add(mark{kind: markRewind, count: 1})
		default:
			add(mark{kind: markWithdrawn, count: len(w.IDs)})
		}
	}
}
