// Package workbench writes report.html.
//
// Everything but the session view is plain HTML, and each list in it has a limit.
// The session view is drawn by a script, from records that fill a fixed budget.
package workbench

import (
	"context"
	"embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/report/internal/webpage"
	"github.com/locard-dfir/locard/verify"
)

// The most items of each list that the page shows. It names the file that has the rest.
const (
	maxFindings = 400
	maxChains   = 40
	maxRanks    = 12
	maxRows     = 300
	maxGlance   = 4 // in a card or a cell
	maxItems    = 50
)

//go:embed *.html *.css *.js
var files embed.FS

var page = sync.OnceValues(func() (*webpage.Page, error) {
	return webpage.New(files, template.FuncMap{
		"join":      strings.Join,
		"diff":      diffLines,
		"command":   catArguments,
		"items":     func(all []string) webpage.List[string] { return webpage.First(all, maxItems) },
		"citations": func(all []analyze.Citation) webpage.List[analyze.Citation] { return webpage.First(all, maxGlance) },
	})
})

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
	analyze.Rank
	Why webpage.List[*analyze.Finding]
}

// Write writes the page. The same subject gives the same bytes.
func Write(ctx context.Context, w io.Writer, subject Subject) error {
	p, err := page()
	if err != nil {
		return err
	}
	v := newView(subject)
	if v.Explorer, err = explore(ctx, subject.Result, v.shown); err != nil {
		return err
	}
	v.Sessions = webpage.First(v.Explorer.sessions, maxRanks)
	return p.Write(w, v, v.Explorer.data...)
}

func newView(subject Subject) *view {
	r := subject.Result
	v := &view{
		Subject: subject, Summary: &r.Summary, Urgent: map[string]urgent{}, shown: map[string]*analyze.Finding{},
		Findings: webpage.First(r.Findings, maxFindings), Leads: webpage.First(r.Leads, maxItems),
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
		v.Ranking.Items = append(v.Ranking.Items, rank{each, webpage.First(each.Findings, maxGlance-1)})
	}
	live := where(r.Findings, func(f *analyze.Finding) bool { return f.Suppressed == "" })
	chains := webpage.First(where(live, func(f *analyze.Finding) bool { return len(f.Chain) > 0 }), maxChains)
	for _, f := range chains.Items {
		v.Chains.Items = append(v.Chains.Items, drawChain(f))
	}
	v.Ranking.More, v.Chains.More = ranking.More, chains.More
	v.Standing = webpage.First(where(live, func(f *analyze.Finding) bool { return f.Since != nil }), maxItems)
	v.Chart = drawActivity(r.Activity, live)
	return v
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
