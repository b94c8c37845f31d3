package chat

import (
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A branch is the records of a tree that lead to the newest.
type branch struct {
	last   string
	events []*model.Event
	seen   int            // how many of the session's events have been added to events
	ends   map[string]int // how many of events each record and those above it account for
}

// Follow is for records that form a tree, and is called before each is read. When a record follows
// from an earlier one than the last, the user went back, and what lies between is withdrawn.
func (s *Session) Follow(e model.Event, parent string) {
	b := &s.branch
	if e.ID == "" {
		return
	}
	if b.ends == nil {
		b.ends = map[string]int{}
	}
	b.events = append(b.events, s.Events[b.seen:]...)
	b.ends[b.last] = len(b.events)
	if end, known := b.ends[parent]; known && parent != "" && end < len(b.events) {
		for _, abandoned := range b.events[end:] {
			abandoned.Withdrawn = true
		}
		b.events = b.events[:end]
		s.Withdraw(e, model.Withdrawal{Kind: model.Rewound})
	}
	b.seen = len(s.Events)
	b.last = e.ID
}
