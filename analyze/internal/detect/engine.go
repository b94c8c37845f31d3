package detect

import (
	"cmp"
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
	settings     map[string][]*model.SettingsFile
	homes        map[string]bool
	named        map[string]*Detector
	rulesDigest  string

	hits         []*hit
	result       Result
	counted      hashset.Set
	hosts, files map[string]*Touched
	gaps         map[string]bool
}

// New reads the rule files. The host's late fields are not needed until Finish.
func New(host *model.Host, opts Options) (*Engine, error) {
	detectors, set, err := Load(opts.RuleFiles)
	if err != nil {
		return nil, err
	}
	named := map[string]*Detector{}
	for _, d := range detectors {
		named[d.Name] = d
	}
	return &Engine{
		redactor: redactor{off: opts.NoRedact}, host: host, detectors: detectors, suppressions: set.Suppressions,
		declared: declaredHooksOf(host), settings: settingsByFolder(host), homes: homesOf(host), named: named, rulesDigest: set.Digest,
		hosts: map[string]*Touched{}, files: map[string]*Touched{}, gaps: map[string]bool{},
	}, nil
}

// Counters is a set of the fields of Counts.
type Counters uint8

const (
	resultScanned Counters = 1 << iota
	resultWithMarkers
	hookRun
	hookRunDeclared
	hookRunUnmatched
	commandUnparsed
	commandOverLimit
)

func count(c *Counts, set Counters) {
	for i, field := range []*int{
		&c.ResultsScanned, &c.ResultsWithMarkers, &c.HookRuns, &c.HookRunsDeclared, &c.HookRunsUnmatched,
		&c.CommandsUnparsed, &c.CommandsOverLimit,
	} {
		*field += int(set >> i & 1)
	}
}

// Add takes in a session's result, which it does not change. Call it on one goroutine, in a fixed order.
func (e *Engine) Add(session *SessionResult) {
	if session == nil {
		return
	}
	for _, stored := range session.Hits {
		e.hits = append(e.hits, e.restore(stored))
	}
	for _, gap := range session.Gaps {
		e.gaps[gap] = true
	}
	for _, t := range session.Tallies {
		if !e.counted.Add(t.Record) {
			continue
		}
		count(&e.result.Counts, t.Counters)
		if t.Contact != nil {
			t.Contact.addTo(e.hosts, t.Contact.Hosts)
			t.Contact.addTo(e.files, t.Contact.Files)
		}
		if t.Lead != nil {
			e.result.Leads = append(e.result.Leads, *t.Lead)
		}
	}
	for _, record := range session.PlainResults {
		if e.counted.Add(record) {
			e.result.Counts.ResultsScanned++
		}
	}
}

func (c *Contact) addTo(all map[string]*Touched, names []string) {
	for _, name := range names {
		t := all[name]
		if t == nil {
			t = &Touched{Name: name, Cite: c.Cite}
			all[name] = t
		}
		t.Calls++
		if earlier(c.Time, t.First) {
			t.First, t.Cite = c.Time, c.Cite
		}
		if c.Time.After(t.Last) {
			t.Last = c.Time
		}
		if len(t.Sessions) == 0 || t.Sessions[len(t.Sessions)-1] != c.SessionID {
			t.Sessions = append(t.Sessions, c.SessionID)
		}
	}
}

// earlier orders times, with the unknown one last.
func earlier(a, b time.Time) bool { return !a.IsZero() && (b.IsZero() || a.Before(b)) }

// Finish runs the detectors of the host, and merges everything.
func (e *Engine) Finish() *Result {
	h := &host{Engine: e, Host: e.host, firstOnHost: len(e.hits), sessionsIn: map[scope]Since{}, snapshots: map[string]*readSnapshot{}}
	h.bench = newBench(e.host.Files, e.off)
	for _, h.detector = range e.detectors {
		if h.detector.host != nil {
			h.detector.host(h)
		}
	}
	for _, found := range e.hits {
		if complete := e.named[found.Detector].complete; complete != nil {
			complete(h, found)
		}
		e.result.Missing = append(e.result.Missing, found.lacks...)
	}
	r := &e.result
	r.Findings = e.findings(merge(e.hits))
	weigh(r.Findings)
	r.Hosts, r.Files = sortedTouched(e.hosts), sortedTouched(e.files)
	r.Gaps = slices.Sorted(maps.Keys(e.gaps))
	slices.SortFunc(r.Missing, func(a, b MissingFile) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Path, b.Path))
	})
	r.Missing = slices.Compact(r.Missing)
	return new(*r) // a pointer into the engine would keep all of it in memory
}

// findings tries the suppressions on each thing found before it is joined with
// others, so that a rule about one of them sets aside no more and no less.
func (e *Engine) findings(merged []*hit) []*Finding {
	var all []*Finding
	var open []*hit
	for _, h := range merged {
		e.maskFinding(&h.Finding)
		if f := h.finding(); e.suppress(f) {
			all = append(all, f)
		} else {
			h.Detail, open = f.Detail, append(open, h)
		}
	}
	for _, h := range joinHabits(joinGroups(open)) {
		f := h.finding()
		if h.joined {
			e.suppress(f)
		}
		all = append(all, f)
	}
	return all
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
