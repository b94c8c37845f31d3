package examine

import (
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A Mark is something that is counted once, however many files repeat it.
type Mark struct {
	Key   uint64
	Kind  MarkKind
	Count int
	Time  time.Time
	Uses  []Use
}

// MarkKind says what a Mark counts.
type MarkKind uint8

// The kinds of mark.
const (
	ComponentsUsed MarkKind = iota
	Compaction
	Rewind
	WithdrawnMessages
	MissingParent
)

// A Use names a component that an event shows in use. A hook's name here is its command.
type Use struct{ Type, Name string }

// A CallState is what is known of one call: a hash of the call's key, with these as its lowest bits.
type CallState uint64

// What the records may say of a call.
const (
	Called CallState = 1 << iota
	Answered
	Failed

	stateBits = Called | Answered | Failed
)

// JoinCalls leaves one state for each call.
func JoinCalls(states []CallState) []CallState {
	slices.Sort(states)
	joined := states[:0]
	for _, state := range states {
		last := len(joined) - 1
		if last >= 0 && joined[last]&^stateBits == state&^stateBits {
			joined[last] |= state
		} else {
			joined = append(joined, state)
		}
	}
	return joined
}

// count keeps what the totals need of an event.
func (s *Session) count(session *model.Session, e *model.Event) {
	if e.ID != "" && (e.Index == 0 || session.Events[e.Index-1].ID != e.ID) {
		s.Records = append(s.Records, transcript.Hash(e.ID))
	}
	// Only the last few are compared, since hostile records could each name another.
	recent := s.Names.Versions[max(0, len(s.Names.Versions)-4):]
	if e.Version != "" && !slices.Contains(recent, e.Version) {
		s.Names.Versions = append(s.Names.Versions, e.Version)
	}
	if e.Call != nil && !e.Call.Uncounted && !e.Salvaged {
		call := CallState(transcript.Hash(session.Source, e.Call.Key)) &^ stateBits
		s.Calls = append(s.Calls, call|stateOf(e))
	}
	add := func(mark Mark) {
		mark.Key = (transcript.Hash(session.Source, session.Agent) ^ e.Fingerprint) + uint64(mark.Kind)
		s.Marks = append(s.Marks, mark)
	}
	if uses := usesOf(e); uses != nil {
		add(Mark{Kind: ComponentsUsed, Time: e.Time, Uses: uses})
	}
	if e.ParentMissing {
		add(Mark{Kind: MissingParent, Count: 1})
	}
	if e.Withdrawal != nil {
		add(markOf(e.Withdrawal))
		for _, id := range e.Withdrawal.IDs {
			s.Withdrawn = append(s.Withdrawn, transcript.Hash(id))
		}
	}
}

func stateOf(e *model.Event) CallState {
	switch {
	case e.Kind != model.KindResult:
		return Called
	case e.Call.Outcome == model.OK, e.Call.Outcome == model.Unknown:
		return Answered
	}
	return Answered | Failed
}

func markOf(w *model.Withdrawal) Mark {
	switch w.Kind {
	case model.Compacted:
		return Mark{Kind: Compaction, Count: 1}
	case model.Rewound:
		return Mark{Kind: Rewind, Count: 1}
	}
	return Mark{Kind: WithdrawnMessages, Count: len(w.IDs)}
}

func usesOf(e *model.Event) (uses []Use) {
	add := func(kind, name string) {
		if use := (Use{kind, name}); name != "" && !slices.Contains(uses, use) {
			uses = append(uses, use)
		}
	}
	switch {
	case e.Kind == model.KindHookRun:
		add("hook", e.Hook.Command)
	case e.Origin == model.OriginCommand:
		name, _, _ := strings.Cut(strings.TrimPrefix(e.Text, "/"), " ")
		add("command", strings.Clone(name))
	case e.Kind == model.KindCall:
		add("plugin", e.Plugin)
		add("skill", e.Skill)
		for _, action := range e.Call.Actions {
			switch action.Kind {
			case model.MCP:
				add("mcp_server", action.Server)
			case model.Subagent:
				add("subagent", action.Name)
			case model.Skill:
				add("skill", action.Name)
			}
		}
	}
	return uses
}
