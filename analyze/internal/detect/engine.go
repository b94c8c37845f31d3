package detect

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/hashset"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/rules"
)

// Options adjust a run.
type Options struct {
	RuleFiles []string // a team's own rules and suppressions
	NoRedact  bool     // leave secrets as they are
}

// An Engine runs every detector over one case.
type Engine struct {
	redactor
	host         *model.Host
	detectors    []*Detector
	suppressions []rules.Suppression
	declared     declaredHooks
	homes        map[string]bool
	seed         maphash.Seed

	hits         []*hit
	result       Result
	counted      hashset.Set
	hosts, files map[string]*Touched
	gaps         map[string]bool
}

// New reads the rule files. The host's late fields are not needed until Finish.
func New(host *model.Host, opts Options) (*Engine, error) {
	detectors, suppressions, err := Load(opts.RuleFiles)
	if err != nil {
		return nil, err
	}
	return &Engine{
		redactor: redactor{opts.NoRedact}, host: host, detectors: detectors, suppressions: suppressions,
		declared: declaredHooksOf(host), homes: homesOf(host), seed: maphash.MakeSeed(),
		hosts: map[string]*Touched{}, files: map[string]*Touched{}, gaps: map[string]bool{},
	}, nil
}

// A Partial is what one session gave. It holds nothing of the session.
type Partial struct {
	hits    []*hit
	tallies []tally
	gaps    []string
}

// A tally is what one record adds to the result, unless it was seen before.
type tally struct {
	record uint64
	adds   counter
	*reach
}

// A counter is a set of the fields of Counts.
type counter uint8

const (
	resultScanned counter = 1 << iota
	resultWithMarkers
	hookRun
	hookRunDeclared
	hookRunUnmatched
	commandUnparsed
	commandOverLimit
)

func (c *Counts) add(set counter) {
	for i, field := range []*int{
		&c.ResultsScanned, &c.ResultsWithMarkers, &c.HookRuns, &c.HookRunsDeclared, &c.HookRunsUnmatched,
		&c.CommandsUnparsed, &c.CommandsOverLimit,
	} {
		*field += int(set >> i & 1)
	}
}

// A reach is what a record touched, or the lead that it gave.
type reach struct {
	hosts, files []string
	lead         *Lead
	session      string
	time         time.Time
	cite         model.Citation
}

// Add takes in a session's result. Call it on one goroutine, in a fixed order.
func (e *Engine) Add(p *Partial) {
	if p == nil {
		return
	}
	e.hits = append(e.hits, p.hits...)
	for _, gap := range p.gaps {
		e.gaps[gap] = true
	}
	for _, t := range p.tallies {
		if !e.counted.Add(t.record) {
			continue
		}
		e.result.Counts.add(t.adds)
		if t.reach == nil {
			continue
		}
		t.addTo(e.hosts, t.hosts)
		t.addTo(e.files, t.files)
		if t.lead != nil {
			e.result.Leads = append(e.result.Leads, *t.lead)
		}
	}
}

func (r *reach) addTo(all map[string]*Touched, names []string) {
	for _, name := range names {
		t := all[name]
		if t == nil {
			t = &Touched{Name: name, Cite: r.cite}
			all[name] = t
		}
		if t.Calls++; earlier(r.time, t.First) {
			t.First, t.Cite = r.time, r.cite
		}
		if r.time.After(t.Last) {
			t.Last = r.time
		}
		if last := len(t.Sessions) - 1; last < 0 || t.Sessions[last] != r.session {
			t.Sessions = append(t.Sessions, r.session)
		}
	}
}

// earlier orders times, with the unknown one last.
func earlier(a, b time.Time) bool { return !a.IsZero() && (b.IsZero() || a.Before(b)) }

// Finish runs the detectors of the host, and merges everything.
func (e *Engine) Finish() *Result {
	h := &host{Engine: e, Host: e.host, firstOnHost: len(e.hits), sessionsIn: map[scope]Since{}, snapshots: map[string]*readSnapshot{}}
	for _, h.detector = range e.detectors {
		if h.detector.host != nil {
			h.detector.host(h)
		}
	}
	for _, found := range e.hits {
		if found.late != nil {
			found.late(h, found)
		}
		e.result.Missing = append(e.result.Missing, found.lacks...)
	}
	r := &e.result
	r.Findings = merge(e.hits)
	for _, f := range r.Findings {
		e.maskFinding(f)
		e.suppress(f)
	}
	weigh(r.Findings)
	r.Hosts, r.Files = sortedTouched(e.hosts), sortedTouched(e.files)
	r.Gaps = slices.Sorted(maps.Keys(e.gaps))
	slices.SortFunc(r.Missing, func(a, b MissingFile) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Path, b.Path))
	})
	r.Missing = slices.Compact(r.Missing)
	return new(*r) // a pointer into the engine would keep all of it in memory
}

func sortedTouched(all map[string]*Touched) []Touched {
	list := make([]Touched, 0, len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t := *all[name]
		slices.Sort(t.Sessions)
		t.Sessions = slices.Compact(t.Sessions)
		list = append(list, t)
	}
	return list
}
