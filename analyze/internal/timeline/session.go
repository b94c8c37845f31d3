package timeline

import (
	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

// SessionPages are the pages of each of a session's transcripts. It is plain data.
type SessionPages struct {
	Current [][]Page
	Earlier [][]Page // of versions that were later rewritten

	// Origins say where the transcripts can be read again, and TextSize what their texts then come to.
	Origins  []Origin
	TextSize int
}

// An Origin is where one transcript was read from.
type Origin struct {
	Unit    uint64   // a hash of the name of the unit's first file, which may itself hold a secret
	Earlier string   // the digest of the earlier version that it is in, or "" if it is in the files as they are now
	Part    [32]byte // the session's part of a database, if it is in one
}

// Add takes in one more transcript of the session.
func (s *SessionPages) Add(section Section, origin Origin, earlier bool) {
	s.Origins = append(s.Origins, origin)
	s.TextSize += section.TextSize
	if earlier {
		s.Earlier = append(s.Earlier, section.Pages)
	} else {
		s.Current = append(s.Current, section.Pages)
	}
}

// Whole reports whether the index has every page.
func (s *SessionPages) Whole(store *index.Index) bool {
	for _, pages := range s.transcripts() {
		for _, page := range pages {
			if !store.Has(page.Key) {
				return false
			}
		}
	}
	return true
}

func (s *SessionPages) transcripts() [][]Page {
	return append(s.Current[:len(s.Current):len(s.Current)], s.Earlier...)
}

// Each calls yield with each record in the period, and its key, in the recorded order, until
// yield returns false. Records that were cut from a transcript come last.
func (s *SessionPages) Each(store *index.Index, period output.Period, yield func(*output.Record, uint64) bool) error {
	var record output.Record
	seen := map[uint64]bool{}
	tree := subagentTree{levels: map[string]int{"": 0}}
	for _, pages := range s.transcripts() {
		tree.afterCall = false
		for _, page := range pages {
			reader, err := openPage(store, page)
			if err != nil {
				return err
			}
			for reader.next() {
				if !inPeriod(period, reader.current.time) {
					continue
				}
				record = reader.current.Record
				record.Nesting = tree.level(&record)
				if !seen[reader.current.key] && !yield(&record, reader.current.key) {
					return nil
				}
				seen[reader.current.key] = true
			}
		}
	}
	return nil
}

// A subagentTree tells how deep each subagent is, from the call that its first record follows.
type subagentTree struct {
	levels    map[string]int
	afterCall bool
	lastLevel int
}

func (t *subagentTree) level(r *output.Record) int {
	level, known := t.levels[r.AgentID]
	if !known {
		level = 1
		if t.afterCall && r.Depth > 0 {
			level += t.lastLevel
		}
		t.levels[r.AgentID] = level
	}
	t.afterCall = r.Kind == string(model.KindCall)
	t.lastLevel = level
	return level
}
