package workbench

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

// What the session view may take up. With the limits on the lists, this keeps the page under 20 MB.
const (
	maxListed   = 2 << 20 // bytes for the list of sessions
	maxRecords  = 7 << 20 // bytes for records, given to the sessions in their order
	maxReserve  = 2 << 20 // more bytes, only for records near one that a finding cites
	nearLines   = 12
	inputSize   = 1000
	subjectSize = 160
)

// An explorer is the data of the session view.
type explorer struct {
	// Sessions and Records count what it has, Whole the sessions of which it has every record.
	Sessions, Whole, Records int
	// Unlisted counts the sessions that it does not even name.
	Unlisted int

	sessions []*analyze.Session // ranked ones, and then the newest
	numbers  map[*analyze.Session]int
	byID     map[string]int
	anchors  map[place]string // the link to each cited record
	data     []webpage.Data

	result        *analyze.Result
	shown         map[string]*analyze.Finding
	list          []byte
	packer        packer
	room, reserve int
}

// Partial reports whether records were left to the timeline.
func (e *explorer) Partial() bool { return e.Whole < e.Sessions+e.Unlisted }

func explore(ctx context.Context, r *analyze.Result, shown map[string]*analyze.Finding) (*explorer, error) {
	e := &explorer{
		numbers: map[*analyze.Session]int{}, byID: map[string]int{}, anchors: map[place]string{},
		result: r, shown: shown, room: maxRecords, reserve: maxReserve,
	}
	ranks := e.order()
	for n, s := range e.sessions {
		if len(e.list) > maxListed && n >= maxRanks {
			e.Unlisted = len(e.sessions) - n
			break
		}
		if err := cmp.Or(ctx.Err(), e.add(n, s, ranks[s])); err != nil {
			return nil, err
		}
	}
	e.data = append(e.data, webpage.Data{ID: "session-list", JSON: slices.Concat([]byte("["), lastCommaOff(e.list), []byte("]"))})
	return e, nil
}

// order puts first the sessions that have findings, and then those that have leads.
func (e *explorer) order() map[*analyze.Session]analyze.Rank {
	ranks, leads := map[*analyze.Session]analyze.Rank{}, map[string]bool{}
	for _, rank := range e.result.Triage.Ranking {
		if rank.Session != nil {
			ranks[rank.Session], e.sessions = rank, append(e.sessions, rank.Session)
		}
	}
	for _, lead := range e.result.Leads {
		leads[lead.SessionID] = true
	}
	rest := where(e.result.Sessions, func(s *analyze.Session) bool { return ranks[s].Session == nil })
	e.sessions = slices.Concat(e.sessions, before(rest, func(s *analyze.Session) bool { return leads[s.ID] }))
	return ranks
}

func (e *explorer) add(n int, s *analyze.Session, rank analyze.Rank) error {
	e.Sessions, e.numbers[s] = e.Sessions+1, n
	if _, taken := e.byID[s.ID]; !taken {
		e.byID[s.ID] = n
	}
	findings := where(rank.Findings, func(f *analyze.Finding) bool { return e.shown[f.ID] != nil })
	// One long session leaves half the room to the others.
	share := e.room - min(e.room/2, (len(e.sessions)-1-n)*(64<<10))
	if e.room < 32<<10 {
		share = 0
	}
	whole := false
	if !e.result.Options.NoTimeline && (share > 0 || len(findings) > 0 && e.reserve > 0) {
		records, err := e.pack(n, s, newCitedIndex(findings), share)
		if err != nil {
			return err
		}
		whole, e.Records = records.left == 0, e.Records+records.count
		e.data = append(e.data, webpage.Data{ID: fmt.Sprintf("records-%d", n), JSON: records.encode()})
	}
	if whole {
		e.Whole++
	}
	e.list = appendSession(e.list, s, rank)
	return nil
}

// pack takes a session's records from its start until they fill its share, and after that those near a cited one.
func (e *explorer) pack(n int, s *analyze.Session, cited *citedIndex, share int) (*packer, error) {
	p := &e.packer
	p.reset()
	for record, err := range e.result.Records(s) {
		if err != nil {
			return nil, err
		}
		places, budget := placesOf(record), &e.room
		findings, isCited := cited.at(places, record.CallID)
		if p.size >= share {
			// Half of the reserve is kept for the cited records themselves.
			if budget = &e.reserve; e.reserve <= 0 || !isCited && (e.reserve < maxReserve/2 || !cited.near(places[0])) {
				p.skip()
				continue
			}
		}
		for _, at := range places {
			if isCited && (e.anchors[at] == "" || len(findings) > 0) {
				e.anchors[at] = fmt.Sprintf("#session-%d-%d", n, p.count)
			}
		}
		*budget -= p.add(record, findings, cited.poisoned[places[0]])
	}
	return p, nil
}
