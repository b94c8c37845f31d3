package workbench

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

// What the session view may take up. With the limits on the lists, this keeps the page under 20 MB.
const (
	maxListed   = 2 << 20 // bytes for the list of sessions
	maxRecords  = 9 << 20 // bytes for records, given to the sessions in their order
	maxReserve  = 2 << 20 // more bytes, only for records near one that a finding cites
	nearLines   = 12
	subjectSize = 160
)

// An explorer is the data of the session view.
type explorer struct {
	// Sessions and Records count what it has, Whole the sessions of which it has every record, and Cut the records of which it has only the start.
	Sessions, Whole, Records, Cut int
	// Unlisted counts the sessions that it does not even name.
	Unlisted int

	sessions  []*analyze.Session // ranked ones, and then the newest
	numbers   map[*analyze.Session]int
	byID      map[string]int
	findings  map[output.SessionKey][]*analyze.Finding // that stand
	anchors   map[place]string                         // the link to each cited record that the page holds
	sessionAt map[place]int                            // the session of each cited record, for a server to open
	data      []webpage.Data

	result        *analyze.Result
	shown         map[string]*analyze.Finding
	cited         *citedIndex
	packer        packer
	room, reserve int
}

func newExplorer(r *analyze.Result, shown map[string]*analyze.Finding) *explorer {
	e := &explorer{
		numbers: map[*analyze.Session]int{}, byID: map[string]int{}, findings: map[output.SessionKey][]*analyze.Finding{},
		anchors: map[place]string{}, result: r, shown: shown, room: maxRecords, reserve: maxReserve,
	}
	for _, f := range r.Findings {
		for _, session := range f.Keys() {
			if f.Suppressed == "" {
				e.findings[session] = append(e.findings[session], f)
			}
		}
	}
	e.cited = newCitedIndex(where(r.Findings, func(f *analyze.Finding) bool { return shown[f.ID] != nil && f.SessionID != "" && f.Suppressed == "" }))
	ranked := map[*analyze.Session]bool{}
	for _, rank := range r.Triage.Ranking {
		if rank.Session != nil {
			ranked[rank.Session] = true
			e.sessions = append(e.sessions, rank.Session)
		}
	}
	hasLead := map[string]bool{}
	for _, lead := range r.Leads {
		hasLead[lead.SessionID] = true
	}
	rest := where(r.Sessions, func(s *analyze.Session) bool { return !ranked[s] })
	e.sessions = slices.Concat(e.sessions, before(rest, func(s *analyze.Session) bool { return hasLead[s.ID] }))
	return e
}

// Partial reports whether the page holds less than the case.
func (e *explorer) Partial() bool { return e.Whole < e.Sessions+e.Unlisted || e.Cut > 0 }

// Remark explains why the list's length is not the header's count of sessions, if it is not.
func (e *explorer) Remark() string {
	recovered := 0
	for _, s := range e.sessions {
		if s.RecoveredFrom != "" || s.Cite.Path == "" {
			recovered++
		}
	}
	counted := e.result.Summary.Sessions
	text := ""
	if recovered > 0 {
		text = fmt.Sprintf("Besides the %s in the header, this lists %s without a transcript. ",
			webpage.Count(counted, "session"), webpage.Count(recovered, "session"))
	}
	if within := counted - (len(e.sessions) - recovered); within > 0 {
		text += fmt.Sprintf("The header also counts %s whose records lie only inside the transcripts that resumed or forked them.",
			webpage.Count(within, "session"))
	}
	return text
}

// list names the sessions for the script, until the list has mostBytes.
func (e *explorer) list(mostBytes int) {
	var rows []byte
	for n, s := range e.sessions {
		if len(rows) > mostBytes && n >= maxRanks {
			e.Unlisted = len(e.sessions) - n
			break
		}
		e.Sessions++
		e.numbers[s] = n
		if _, taken := e.byID[s.ID]; !taken {
			e.byID[s.ID] = n
		}
		rows = appendSession(rows, s, tallyOf(e.findings[s.Key()]))
	}
	e.data = append(e.data, webpage.Data{ID: "session-list", JSON: slices.Concat([]byte("["), lastCommaOff(rows), []byte("]"))})
}

// fill puts into the page as many records as fit, and those whole while they fit.
func (e *explorer) fill(ctx context.Context) (err error) {
	e.list(maxListed)
	if e.result.Options.KeepCase && !e.result.Options.NoTimeline {
		if e.result, err = e.result.Whole(ctx, e.fitWhole()...); err != nil {
			return err
		}
	}
	for n, s := range e.sessions[:e.Sessions] {
		if err := cmp.Or(ctx.Err(), e.add(n, s)); err != nil {
			return err
		}
	}
	holdings := webpage.AppendString([]byte(`{"served":false,"reach":`), e.reach())
	e.data = append(e.data, webpage.Data{ID: "holdings", JSON: append(holdings, '}')})
	return nil
}

// fitWhole returns all the sessions if their whole texts fit. Otherwise it leaves half the room to the starts of the others.
func (e *explorer) fitWhole() (fitting []*analyze.Session) {
	const perRecord, recordsPerCall = 100, 2
	sizeOf := func(s *analyze.Session) int {
		return e.result.WholeSize(s)*9/8 + perRecord*(s.Prompts+recordsPerCall*s.ToolCalls) // escapes add about an eighth
	}
	listed := e.sessions[:e.Sessions]
	total := 0
	for _, s := range listed {
		total += sizeOf(s)
	}
	if total <= maxRecords {
		return listed
	}
	room := maxRecords / 2
	const triedAtMost = 200 // later ones would get no share of the room
	for _, s := range listed[:min(len(listed), triedAtMost)] {
		if size := sizeOf(s); size <= room {
			room -= size
			fitting = append(fitting, s)
		}
	}
	return fitting
}

// reach says beside a search's count what that search could not see.
func (e *explorer) reach() string {
	const elsewhere = "locard search and locard serve search all of the case."
	switch {
	case e.result.Options.NoTimeline:
		return "This page holds no records. " + elsewhere
	case e.Whole < e.Sessions+e.Unlisted:
		return fmt.Sprintf("This searched only the %s that this page holds, of %s; and of %s only the start. %s",
			webpage.Count(e.Records, "record"), webpage.Count(e.result.Summary.TimelineRecords, "record"), webpage.Count(e.Cut, "record"), elsewhere)
	case e.Cut > 0:
		return fmt.Sprintf("Of %s this page holds, and searched, only the start. %s", webpage.Count(e.Cut, "record"), elsewhere)
	}
	return ""
}

func (e *explorer) add(n int, s *analyze.Session) error {
	// One long session leaves half the room to the others.
	share := e.room - min(e.room/2, (e.Sessions-1-n)*(16<<10))
	if e.room < 32<<10 {
		share = 0
	}
	// A habit is in thousands of sessions, and only the one that it describes is worth the reserve.
	isDescribed := slices.ContainsFunc(e.findings[s.Key()], func(f *analyze.Finding) bool { return e.shown[f.ID] != nil && f.SessionID == s.ID })
	if e.result.Options.NoTimeline || share == 0 && (!isDescribed || e.reserve <= 0) {
		return nil
	}
	records, err := e.pack(n, s, share)
	if err != nil {
		return err
	}
	e.Records += records.count
	e.Cut += records.cut
	if records.left == 0 {
		e.Whole++
	}
	e.data = append(e.data, webpage.Data{ID: fmt.Sprintf("records-%d", n), JSON: records.encode()})
	return nil
}

// pack takes a session's records from its start until they fill its share, and after that those near a cited one.
func (e *explorer) pack(n int, s *analyze.Session, share int) (*packer, error) {
	cited := e.cited
	p := &e.packer
	p.reset()
	onlyMode := map[place]bool{} // a line states a mode before its prompt, which is what a citation of it means
	for record, err := range e.result.Records(s) {
		if err != nil {
			return nil, err
		}
		places := placesOf(record)
		findings, isCited := cited.at(places, record.CallID, e.findings[s.Key()])
		budget := &e.room
		if p.size >= share {
			budget = &e.reserve
			// Half of the reserve is kept for the cited records themselves.
			if e.reserve <= 0 || !isCited && (e.reserve < maxReserve/2 || !cited.near(places[0])) {
				p.skip()
				continue
			}
		}
		for _, at := range places {
			if isCited && (e.anchors[at] == "" || onlyMode[at] || len(findings) > 0) {
				e.anchors[at] = fmt.Sprintf("#session-%d-%d", n, p.count)
				onlyMode[at] = record.Kind == "mode_change"
			}
		}
		*budget -= p.add(record, findings, cited.poisoned[places[0]])
	}
	return p, nil
}
