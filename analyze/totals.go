package analyze

import (
	"cmp"

	"github.com/locard-dfir/locard/analyze/internal/hashset"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/spool"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// totals are the results of the units so far.
type totals struct {
	agents    map[string]*agentTotals
	sessions  map[sessionKey]*Session
	order     []*Session
	present   map[sessionKey]bool // whether each session that any record names was chosen
	threads   threadFiles
	marked    hashset.Set
	counts    map[markKind]int
	uses      map[componentKey]*use
	records   spool.List[uint64] // hashes of their IDs
	withdrawn map[uint64]bool    // the records that withdrawals name, and at the end whether the case has each
	gaps      []model.Gap
	activity  span
	leftOut   int
}

type agentTotals struct {
	Counts
	calls    []callNote
	versions map[string]bool
	drift    map[transcript.Drift]int
}

func newTotals(gaps []model.Gap) totals {
	return totals{
		agents: map[string]*agentTotals{}, sessions: map[sessionKey]*Session{}, present: map[sessionKey]bool{},
		counts: map[markKind]int{}, uses: map[componentKey]*use{}, gaps: gaps, withdrawn: map[uint64]bool{},
		threads: threadFiles{kept: map[uint64]bool{}, spawned: map[sessionKey]bool{}},
	}
}

// merge takes in one unit's result. It runs on one goroutine, in the units' order.
func (a *analysis) merge(unit *unitResult) error {
	t := &a.totals
	agent := t.agents[unit.agent]
	if agent == nil {
		agent = &agentTotals{versions: map[string]bool{}, drift: map[transcript.Drift]int{}}
		t.agents[unit.agent] = agent
	}
	agent.addTally(unit.Tally)
	t.gaps, a.host.Changes = append(t.gaps, unit.Gaps...), append(a.host.Changes, unit.changes...)
	a.backups.add(unit.Backups)
	for _, s := range unit.sessions {
		t.activity.add(s.Start, s.End)
		if err := t.records.Add(s.records...); err != nil {
			return err
		}
		t.threads.add(s)
		for _, prompt := range s.recalled {
			a.history.found[prompt] = true
		}
		for _, id := range s.ids {
			key := sessionKey{s.Home, s.Agent, id}
			t.present[key] = t.present[key] || !s.leftOut
		}
		if !s.leftOut {
			a.engine.Add(s.detected)
			a.addSession(s)
			t.addMarks(agent, s)
		}
	}
	return a.timeline.add(unit.batch)
}

func (t *agentTotals) addTally(tally transcript.Tally) {
	t.TranscriptFiles += tally.Files
	t.SubagentTranscripts += tally.SubagentFiles
	t.UnparsedLines += tally.UnparsedLines
	for _, drift := range sortedDrift(tally.Drift) {
		if len(t.drift) < transcript.MaxDrift || t.drift[drift] > 0 {
			t.drift[drift] += tally.Drift[drift]
		}
	}
}

func (a *analysis) addSession(s *sessionResult) {
	key := sessionKey{s.Home, s.Agent, s.ID}
	whole := a.totals.sessions[key]
	switch {
	case whole == nil && len(s.ids) == 0 && s.Prompts+s.ToolCalls == 0:
		return
	case whole == nil:
		whole = new(s.Session)
		a.totals.sessions[key], a.totals.order = whole, append(a.totals.order, whole)
	case !s.earlier:
		times := span{whole.Start, whole.End}
		times.add(s.Start, s.End)
		whole.Start, whole.End, whole.Unattended = times.first, times.last, whole.Unattended || s.Unattended
		whole.Prompts, whole.ToolCalls, whole.Subagents = whole.Prompts+s.Prompts, whole.ToolCalls+s.ToolCalls, whole.Subagents+s.Subagents
		whole.Title, whole.FirstPrompt = cmp.Or(whole.Title, s.Title), cmp.Or(whole.FirstPrompt, s.FirstPrompt)
	}
	s.stretch.from += a.timeline.size
	whole.stretches = append(whole.stretches, s.stretch)
}

func (t *totals) addMarks(agent *agentTotals, s *sessionResult) {
	for _, version := range s.versions {
		agent.versions[version] = true
	}
	agent.calls = append(agent.calls, s.calls...)
	for _, id := range s.withdrawn {
		t.withdrawn[id] = false
	}
	for _, m := range s.marks {
		if t.marked.Add(m.key) {
			t.counts[m.kind] += m.count
			for _, key := range m.uses {
				t.addUse(key, s.ID, m.time)
			}
		}
	}
}

func (t *totals) findWithdrawn(records []uint64) {
	for _, id := range records {
		if _, named := t.withdrawn[id]; named {
			t.withdrawn[id] = true
		}
	}
}

// finishHost sets the fields of the host that wait for every session.
func (a *analysis) finishHost() error {
	t, host := &a.totals, a.host
	for _, s := range t.order {
		host.Sessions = append(host.Sessions, &model.SessionSummary{
			Agent: s.Agent, Source: s.Home, ID: s.ID, Cwd: s.Cwd, Start: s.Start, End: s.End,
		})
	}
	host.Newest = t.activity.last
	if err := t.records.Drain(t.findWithdrawn); err != nil {
		return err
	}
	host.HasWithdrawn = func(id string) bool { return t.withdrawn[transcript.Hash(id)] }
	host.Changes = append(host.Changes, t.threads.vanished()...)
	for _, change := range host.Changes {
		change.RetentionDays = a.retentionDays(change)
	}
	a.settleHistory()
	a.resolveFileVersions()
	return a.timeline.add(a.historyRows())
}
