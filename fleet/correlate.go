package fleet

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/verify"
)

// A member is a host, with the records of its cases.
type member struct {
	*Host
	copies []*record
	// current are the analyzed copies that no other extends. There are two only after a fork.
	current []*record
	// dated is the chain whose dates count, or nil. It is trusted unless a required claim failed.
	dated   *chain
	trusted bool
}

// correlate needs a sorted survey.
func (s *survey) correlate() *Report {
	past := s.compare()
	r := &Report{
		MissingShards: append([]Shard{}, s.Missing...), Compared: s.Run.Compared, FailOn: s.Run.FailOn,
		FailOnNew: s.Run.FailOnNew, FailOnGaps: s.Run.FailOnGaps,
		Alarms: append([]Alarm{}, past.alarms...), Gone: append([]Gone{}, past.gone...), Skipped: append([]Remark{}, s.Skipped...),
		Failed: []Remark{}, Hosts: []*Host{}, Cases: []*Case{},
	}
	if s.Shard.partial() {
		r.Shard = s.Shard
	}
	members := s.members()
	for _, m := range members {
		r.Alarms = append(r.Alarms, findFork(m.copies)...)
		for _, rec := range m.copies {
			r.add(m, rec, s.Run.Require)
		}
	}
	slices.SortStableFunc(r.Cases, func(a, b *Case) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(r.Failed, compareRemarks)
	r.Clock, r.Quiet = judgeSilence(members, s.Run.Settings)
	r.Components = countComponents(members)
	r.Contacted = countContacted(members)
	r.Shared = findShared(members)
	r.Incidents = listIncidents(members)
	r.Rotate = listRotations(members)
	r.rank(members)
	return r
}

func (r *Report) add(m *member, rec *record, require []string) {
	c := &Case{
		Name: rec.Name, Host: m.Name, Outcome: rec.Outcome, Problem: rec.Problem, Verdict: rec.Verdict,
		Report: rec.report(), Analysis: rec.analysis(), Conclusion: rec.conclusion(),
	}
	r.Cases = append(r.Cases, c)
	var reasons []string
	c.Unmet, reasons = rec.unmet(require)
	if rec.Outcome != Analyzed && rec.Outcome != Encrypted {
		reasons = []string{rec.Problem}
	}
	if reasons != nil {
		m.Failed = true
		r.Failed = append(r.Failed, Remark{rec.Name, strings.Join(reasons, "; ")})
	}
}

func (r *record) conclusion() analyze.Conclusion {
	if r.Profile != nil {
		return r.Profile.Conclusion
	}
	return analyze.Conclusion{
		Text:   "This case was not analyzed, so nothing is known of it: " + strings.TrimSuffix(r.Problem, ".") + ".",
		Unread: []analyze.Unread{{Kind: string(r.Outcome), Reason: r.Problem}},
	}
}

func (r *record) report() string {
	if r.Profile == nil {
		return ""
	}
	return path.Join(reportsName, folderName(r.Name), "report.html")
}

func (r *record) analysis() *Analysis {
	if r.Profile == nil {
		return nil
	}
	return &r.Profile.Analysis
}

func (r *record) unmet(require []string) (claims, reasons []string) {
	byName := map[string]verify.Claim{"intact": r.Intact.Claim, "authentic": r.Authentic.Claim, "anchored": r.Anchored.Claim}
	for _, name := range require {
		if claim := byName[name]; claim.Status != verify.Yes {
			claims = append(claims, name)
			reasons = append(reasons, "not shown to be "+name+": "+claim.Reason)
		}
	}
	// A list of signers alone says nothing of how much history there must be.
	asksForHistory := slices.Contains(r.Required, verify.CheckStart) || slices.ContainsFunc(require, func(name string) bool { return name != "authentic" })
	if r.Start != nil && r.Start.Status != verify.Yes && asksForHistory {
		claims = append(claims, string(verify.CheckStart))
		reasons = append(reasons, r.Start.Reason)
	}
	return claims, reasons
}

// members groups the records by host, in the order of the hosts' names.
func (s *survey) members() (members []*member) {
	ids := map[string]string{}
	for _, b := range s.Earlier {
		ids[b.Name] = b.CaseID
	}
	for _, r := range s.Records {
		ids[r.Name] = cmp.Or(r.CaseID, ids[r.Name])
	}
	byID := map[string]*member{}
	for _, r := range s.Records {
		// A case that could not be read goes with what its name held before, or with the tag that it branches from.
		id := ids[r.Name]
		if at := strings.LastIndex(r.Name, "--"); id == "" && at > strings.LastIndex(r.Name, ":") && strings.Contains(r.Name, ":") {
			id = ids[r.Name[:at]]
		}
		m := byID[id]
		if m == nil || id == "" {
			m = &member{Host: &Host{CaseID: id}}
			byID[id] = m
			members = append(members, m)
		}
		m.copies = append(m.copies, r)
		m.Cases = append(m.Cases, r.Name)
	}
	for _, m := range members {
		m.describe(slices.Contains(s.Run.Require, "authentic"))
	}
	slices.SortStableFunc(members, func(a, b *member) int { return cmp.Compare(a.Name, b.Name) })
	return members
}

// describe chooses the copies that speak for a host.
func (m *member) describe(mustBeAuthentic bool) {
	trusted := func(r *record) bool { return r.Chain != nil && (!mustBeAuthentic || r.Authentic.Status == verify.Yes) }
	reach := func(r *record) int {
		if r.Chain == nil {
			return 0
		}
		return r.Chain.Tip.Sequence
	}
	furthest := slices.Clone(m.copies)
	slices.SortStableFunc(furthest, func(a, b *record) int {
		return cmp.Or(cmp.Compare(reach(b), reach(a)), trueFirst(a.Branch == "", b.Branch == ""), trueFirst(trusted(a), trusted(b)))
	})
	for _, r := range furthest {
		extended := func(later *record) bool { return later.Chain.holds(r.Chain.Tip) && later.Chain.First <= r.Chain.First }
		if r.Profile != nil && r.Chain != nil && !slices.ContainsFunc(m.current, extended) {
			m.current = append(m.current, r)
		}
	}
	lead := furthest[0]
	if m.current != nil {
		lead = slices.MinFunc(m.current, func(a, b *record) int { return graver(a.analysis(), b.analysis()) })
	}
	m.Name, m.Subject, m.Report, m.Analysis = lead.Name, lead.Subject, lead.report(), lead.analysis()
	m.Conclusion = lead.conclusion()
	m.FirstEvent = lead.FirstEvent
	i := slices.IndexFunc(furthest, trusted)
	m.dated = furthest[max(i, 0)].Chain
	m.trusted = i >= 0
	if m.dated != nil {
		m.LastAcquired = m.dated.Tip.Time
	}
}

// rank orders hosts by their findings. One whose evidence is in doubt comes before any without a high one.
func (r *Report) rank(members []*member) {
	alarmed := map[string]bool{}
	for _, alarm := range r.Alarms {
		for _, name := range alarm.Cases {
			alarmed[name] = true
		}
	}
	for _, m := range members {
		m.Alarm = slices.ContainsFunc(m.Cases, func(name string) bool { return alarmed[name] })
		r.Hosts = append(r.Hosts, m.Host)
	}
	high := func(h *Host) bool { return h.Analysis != nil && h.Analysis.High > 0 }
	slices.SortStableFunc(r.Hosts, func(a, b *Host) int {
		if high(a) || high(b) {
			return graver(a.Analysis, b.Analysis)
		}
		return cmp.Or(trueFirst(a.Alarm, b.Alarm), trueFirst(a.Failed, b.Failed), trueFirst(!a.Conclusion.Complete, !b.Conclusion.Complete), graver(a.Analysis, b.Analysis))
	})
	for i, h := range r.Hosts {
		h.Rank = i + 1
	}
}

// graver orders analyses by their worst finding, their worst incident and then by weight, so that no number of low findings hides a high one.
func graver(a, b *Analysis) int {
	a, b = cmp.Or(a, &Analysis{}), cmp.Or(b, &Analysis{})
	return cmp.Or(cmp.Compare(b.Worst(), a.Worst()), cmp.Compare(b.Harm, a.Harm), cmp.Compare(b.Weight, a.Weight))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
