// Package fleetpage writes fleet.html.
package fleetpage

import (
	"embed"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/locard-dfir/locard/analyze/fleet"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

//go:embed *.html *.css *.js
var files embed.FS

const (
	// pageRows is how many rows of a table are laid out at first. The others cost a browser little.
	// The lists above the ranking start at briefRows.
	pageRows  = 25
	briefRows = 8
	// mostRows bounds the lists that grow faster than the fleet does. fleet.json has the rest.
	mostRows = 10_000
	// mostNamed is how many hosts one row names.
	mostNamed = 5
	// mostSightings is how many hosts are listed under one secret or text, and mostShared how many of those there are.
	mostSightings = 10
	mostShared    = 1000
)

// A view is a report, with what the templates look up in it.
type view struct {
	*fleet.Report
	hosts map[string]*fleet.Host
	cases map[string]*fleet.Case
}

// Write writes the page.
func Write(w io.Writer, r *fleet.Report) error {
	v := view{r, map[string]*fleet.Host{}, map[string]*fleet.Case{}}
	for _, h := range r.Hosts {
		v.hosts[h.Name] = h
	}
	for _, c := range r.Cases {
		v.cases[c.Name] = c
	}
	page, err := webpage.New(files, template.FuncMap{
		"host":      func(name string) *fleet.Host { return v.hosts[name] },
		"case":      func(name string) *fleet.Case { return v.cases[name] },
		"row":       func(i int) template.HTMLAttr { return row(i, pageRows) },
		"briefRow":  func(i int) template.HTMLAttr { return row(i, briefRows) },
		"named":     func(hosts []string) webpage.List[string] { return webpage.First(hosts, mostNamed) },
		"sightings": func(s *fleet.Shared) webpage.List[fleet.Sighting] { return webpage.First(s.Sightings, mostSightings) },
		"silence":   func(h *fleet.Host) string { return span(r.Clock.AsOf.Sub(h.LastAcquired)) },
	})
	if err != nil {
		return err
	}
	return page.Write(w, v)
}

func row(i, shown int) template.HTMLAttr {
	if i >= shown {
		return "data-item data-later"
	}
	return "data-item"
}

func span(d time.Duration) string {
	if hours := int(d.Hours()); hours < 72 {
		return webpage.Count(hours, "hour")
	}
	return webpage.Count(int(d.Hours()/24), "day")
}

func (v view) ComponentRows() webpage.List[*fleet.Component] {
	return webpage.First(v.Components, mostRows)
}

func (v view) ContactedRows() webpage.List[*fleet.Contacted] {
	return webpage.First(v.Contacted, mostRows)
}

func (v view) SharedRows() webpage.List[*fleet.Shared] { return webpage.First(v.Shared, mostShared) }

func (v view) Missing() webpage.List[fleet.Shard] { return webpage.First(v.MissingShards, pageRows) }

// Sealed returns the cases that were not analyzed for want of an identity.
func (v view) Sealed() []*fleet.Case {
	return slices.DeleteFunc(slices.Clone(v.Cases), func(c *fleet.Case) bool { return c.Outcome != fleet.Encrypted })
}

type totals struct{ Analyzed, High, Authentic int }

// Totals counts hosts, but for Authentic, which counts cases.
func (v view) Totals() (t totals) {
	for _, h := range v.Hosts {
		if h.Analysis != nil {
			t.Analyzed, t.High = t.Analyzed+1, t.High+min(h.Analysis.High, 1)
		}
	}
	for _, c := range v.Cases {
		if c.Authentic.Status == "yes" {
			t.Authentic++
		}
	}
	return t
}
