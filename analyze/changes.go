package analyze

import (
	"bytes"
	"hash/maphash"
	"strconv"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// citedLostLines is how many of the lines that a rewrite lost are cited. All are counted.
const citedLostLines = 20

// rewrites returns each rewrite of one of a unit's files that lost lines.
func rewrites(unit transcript.Unit, sessions []*sessionResult) (changes []*model.TranscriptChange) {
	for _, f := range unit.Files {
		for ; f.Earlier != nil; f = f.Earlier {
			change := &model.TranscriptChange{
				Kind: model.Rewritten, Agent: unit.Agent, Source: f.Source,
				Cite: f.Earlier.Cite(), Before: f.Earlier.Sight.Last, After: f.Sight.First,
			}
			// A version that cannot be read is a gap already, and is no sign of a cut.
			if err := findLostLines(change, f.Earlier, f); err != nil || change.LostLines == 0 {
				continue
			}
			leftOut := false
			for _, s := range sessions {
				if s.Cite == change.Cite {
					change.SessionID, change.LastActivity, leftOut = s.ID, s.End, s.leftOut
				}
			}
			if !leftOut {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

func findLostLines(change *model.TranscriptChange, before, after *model.File) error {
	var lines record.Splitter
	var parser record.Parser
	seed, kept := maphash.MakeSeed(), map[uint64]bool{}
	hash := func(line record.Line) uint64 { return maphash.Bytes(seed, bytes.TrimSpace(line.Text)) }
	err := lines.Lines(after, func(line record.Line) bool {
		kept[hash(line)] = true
		return true
	})
	if err != nil {
		return err
	}
	return lines.Lines(before, func(line record.Line) bool {
		if kept[hash(line)] {
			return true
		}
		// A client may mend a torn line by itself.
		if _, err := parser.Parse(line.Text); err == nil {
			if change.LostLines++; change.LostLines <= citedLostLines {
				change.Lost = append(change.Lost, line.Cite)
			}
		}
		return true
	})
}

// threadFiles tells a transcript that is gone from one that was moved or compressed.
type threadFiles struct {
	kept    map[uint64]bool
	gone    []*sessionResult
	spawned map[sessionKey]bool // the subagents that have a file, by their own id
}

func threadOf(s *sessionResult) uint64 { return transcript.Hash(s.Home, s.Agent, s.ID, s.thread) }

func (t *threadFiles) add(s *sessionResult) {
	if s.thread != "" {
		t.spawned[sessionKey{s.Home, s.Agent, s.thread}] = true
	}
	switch {
	case s.file == nil || s.earlier:
	case s.file.Sight.Present():
		t.kept[threadOf(s)] = true
	case !s.leftOut && s.Prompts+s.ToolCalls > 0:
		t.gone = append(t.gone, &sessionResult{Session: s.Session, thread: s.thread, file: s.file})
	}
}

func (t *threadFiles) vanished() (changes []*model.TranscriptChange) {
	for _, s := range t.gone {
		if !t.kept[threadOf(s)] {
			changes = append(changes, &model.TranscriptChange{
				Kind: model.Vanished, Agent: s.Agent, Source: s.Home, SessionID: s.ID, Cite: s.file.Cite(),
				Before: s.file.Sight.Last, After: *s.file.Sight.Gone, LastActivity: s.End,
			})
		}
	}
	return changes
}

// retentionDays returns how long the client was set to keep transcripts when one changed.
func (a *analysis) retentionDays(change *model.TranscriptChange) int {
	days := agents.Parsers[change.Agent].RetentionDays
	for _, s := range a.host.Settings {
		inForce := s.Sight.First.Event <= change.After.Event && (s.Sight.Present() || s.Sight.Gone.Event > change.After.Event)
		if s.Kind == model.RetentionDays && inForce && s.Agent == change.Agent && s.Project == "" &&
			(s.Source == change.Source || s.Scope == model.ScopeManaged) {
			if set, err := strconv.Atoi(s.Value); err == nil && set > 0 {
				days = set
			}
		}
	}
	return days
}
