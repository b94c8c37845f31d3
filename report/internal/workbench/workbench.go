// Package workbench writes report.html, and the same page for `locard serve`.
//
// Everything but the session view is plain HTML, and each list in it has a limit.
// The session view is drawn by a script, from records that fill a fixed budget or that a server sends.
package workbench

import (
	"cmp"
	"context"
	"embed"
	"html/template"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/report/internal/webpage"
	"github.com/locard-dfir/locard/verify"
)

// The most items of each list that the page shows. It names the file that has the rest.
const (
	maxFindings  = 400
	maxIncidents = 100
	maxChains    = 40
	maxRanks     = 12
	maxRows      = 300
	maxGlance    = 4 // in a card or a cell
	maxItems     = 50
)

//go:embed *.html *.css *.js
var files embed.FS

var funcs = template.FuncMap{
	"join":         strings.Join,
	"diff":         diffLines,
	"command":      catArguments,
	"findingWords": findingWords,
	"total":        func(list webpage.List[link]) int { return len(list.Items) + list.More },
	"items":        func(all []string) webpage.List[string] { return webpage.First(all, maxItems) },
	"unread":       func(all []analyze.Unread) webpage.List[analyze.Unread] { return webpage.First(all, maxItems) },
	"citations":    func(all []analyze.Citation) webpage.List[analyze.Citation] { return webpage.First(all, maxGlance) },
}

var page = sync.OnceValues(func() (*webpage.Page, error) { return webpage.New(files, funcs) })

// A Subject is what the page is about.
type Subject struct {
	Result  *analyze.Result
	Verdict *verify.Verdict
	Counts  [][2]string // labels and values
	Warning string      // heads the page, if the case is damaged
}

// A view is what the templates see.
type view struct {
	Subject
	Summary *analyze.Summary

	// Served says that a server has the records, and MayMark that it has a key to sign verdicts with.
	Served, MayMark bool

	Incidents  webpage.List[*analyze.Incident]
	Urgent     map[string]urgent
	Ranking    webpage.List[rank]
	Chart      chart
	Chains     webpage.List[graph]
	Findings   webpage.List[*analyze.Finding]
	Standing   webpage.List[*analyze.Finding] // on configuration
	Leads      webpage.List[analyze.Lead]
	Touched    []touched
	Components webpage.List[analyze.Component]
	Sessions   webpage.List[*analyze.Session] // for paper, and a browser without scripts
	Explorer   *explorer

	shown map[string]*analyze.Finding
}

type urgent struct {
	analyze.Urgent
	Glance, Rows webpage.List[analyze.UrgentItem]
}

type touched struct {
	ID, Heading string
	webpage.List[analyze.Touched]
}

type rank struct {
	Session *analyze.Session // nil for the host
	tally
	Weight int
	Why    webpage.List[*analyze.Finding]
	// Word filters the list of findings to those of this row.
	Word string
}

// A tally counts findings as the header and the list of findings do: each one, also where several are on one call.
type tally struct{ High, Medium, Low int }

func tallyOf(findings []*analyze.Finding) (t tally) {
	for _, f := range findings {
		switch f.Severity {
		case analyze.High:
			t.High++
		case analyze.Medium:
			t.Medium++
		default:
			t.Low++
		}
	}
	return t
}

// onTheHost stands among a finding's words for the session that it does not have.
const onTheHost = "on-the-host"

// findingWords are what a finding can be filtered by, besides its text.
func findingWords(f *analyze.Finding) string {
	return cmp.Or(f.SessionID, onTheHost) + " " + f.Incident
}

// Write writes the page. The same subject gives the same bytes.
func Write(ctx context.Context, w io.Writer, subject Subject) error {
	p, err := page()
	if err != nil {
		return err
	}
	v := newView(subject, maxFindings)
	if err := v.Explorer.fill(ctx); err != nil {
		return err
	}
	return p.Write(w, v, v.Explorer.data...)
}

func newView(subject Subject, mostFindings int) *view {
	r := subject.Result
	v := &view{
		Subject: subject, Summary: &r.Summary, Urgent: map[string]urgent{}, shown: map[string]*analyze.Finding{},
		Incidents: webpage.First(r.Incidents, maxIncidents), Findings: chooseFindings(r, mostFindings),
		Leads: webpage.First(r.Leads, maxItems),
		Touched: []touched{
			{"hosts", "Hosts contacted", webpage.First(namedFirst(r.Hosts, r.Indicators), maxRows)},
			{"files", "Files changed", webpage.First(namedFirst(r.Files, r.Indicators), maxRows)},
		},
		Components: webpage.First(notableFirst(r.Components), maxRows),
	}
	for _, f := range v.Findings.Items {
		v.shown[f.ID] = f
	}
	for _, u := range r.Triage.ActNow {
		v.Urgent[u.Kind] = urgent{u, webpage.First(u.Items, maxGlance), webpage.First(u.Items, maxRows)}
	}
	ranking := webpage.First(r.Triage.Ranking, maxRanks)
	for _, each := range ranking.Items {
		row := rank{each.Session, tallyOf(each.Findings), each.Weight, webpage.FairShare(each.Findings, maxGlance-1), onTheHost}
		if each.Session != nil {
			row.Word = url.QueryEscape(each.Session.ID)
		}
		v.Ranking.Items = append(v.Ranking.Items, row)
	}
	live := where(r.Findings, func(f *analyze.Finding) bool { return f.Suppressed == "" })
	chains := webpage.First(where(live, func(f *analyze.Finding) bool { return len(f.Chain) > 0 }), maxChains)
	for _, f := range chains.Items {
		v.Chains.Items = append(v.Chains.Items, drawChain(f))
	}
	v.Ranking.More, v.Chains.More = ranking.More, chains.More
	v.Standing = webpage.First(where(live, func(f *analyze.Finding) bool { return f.Since != nil }), maxItems)
	v.Chart = drawActivity(r.Activity, live)
	v.Explorer = newExplorer(r, v.shown)
	v.Sessions = webpage.First(v.Explorer.sessions, maxRanks)
	return v
}

// chooseFindings keeps first those that the page leads to: of the worst incidents, and those that analysts have marked.
func chooseFindings(r *analyze.Result, most int) webpage.List[*analyze.Finding] {
	chosen := map[string]bool{}
	for _, incident := range r.Incidents {
		for _, id := range webpage.First(incident.Findings, min(maxItems, max(0, most/4-len(chosen)))).Items {
			chosen[id] = true
		}
	}
	for _, f := range r.Findings {
		if len(f.Marks) > 0 && len(chosen) < most/2 {
			chosen[f.ID] = true
		}
	}
	others := where(r.Findings, func(f *analyze.Finding) bool { return !chosen[f.ID] })
	rest := webpage.FairShare(others, most-len(chosen))
	for _, f := range rest.Items {
		chosen[f.ID] = true
	}
	return webpage.List[*analyze.Finding]{Items: where(r.Findings, func(f *analyze.Finding) bool { return chosen[f.ID] }), More: rest.More}
}

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// before returns the items for which first holds, and then the others, each in their order.
func before[T any](all []T, first func(T) bool) []T {
	var front, back []T
	for _, item := range all {
		if first(item) {
			front = append(front, item)
		} else {
			back = append(back, item)
		}
	}
	return append(front, back...)
}

// namedFirst keeps what findings name from falling off the end of a long list.
func namedFirst(all []analyze.Touched, indicators []analyze.Indicator) []analyze.Touched {
	named := map[string]bool{}
	for _, i := range indicators {
		named[i.Value] = true
	}
	return before(all, func(t analyze.Touched) bool {
		// A path that is an indicator has lost its start.
		for name, more := t.Name, true; more; _, name, more = strings.Cut(name, "/") {
			if named[name] {
				return true
			}
		}
		return false
	})
}

// notableFirst puts first the components that were used or removed, and those that can run code.
func notableFirst(all []analyze.Component) []analyze.Component {
	return before(all, func(c analyze.Component) bool {
		return c.Uses > 0 || !c.Sight.Present() || c.Active && (c.Type == "hook" || c.Type == "mcp_server" || c.Type == "plugin")
	})
}
