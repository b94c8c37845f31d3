// Package fleetpage writes fleet.html.
package fleetpage

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/fleet"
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
	// places are those of the hosts in the report's list, and namesakes counts the hosts that claim each name.
	places, namesakes map[string]int
}

// Write writes the page.
func Write(w io.Writer, r *fleet.Report) error {
	v := view{r, map[string]*fleet.Host{}, map[string]*fleet.Case{}, map[string]int{}, map[string]int{}}
	for i, h := range r.Hosts {
		v.hosts[h.Name] = h
		v.places[h.Name] = i
		v.namesakes[h.Subject]++
	}
	for _, c := range r.Cases {
		v.cases[c.Name] = c
	}
	page, err := webpage.New(files, template.FuncMap{
		"host":       func(name string) *fleet.Host { return v.hosts[name] },
		"case":       func(name string) *fleet.Case { return v.cases[name] },
		"machine":    v.machine,
		"row":        func(i int) template.HTMLAttr { return row(i, pageRows) },
		"briefRow":   func(i int) template.HTMLAttr { return row(i, briefRows) },
		"named":      func(hosts []string) webpage.List[string] { return webpage.First(hosts, mostNamed) },
		"unnamed":    v.unnamed,
		"sightings":  func(s *fleet.Shared) webpage.List[fleet.Sighting] { return webpage.First(s.Sightings, mostSightings) },
		"unsighted":  unsighted,
		"machinesOf": machinesOf,
		"exposure":   exposure,
		"silence":    func(h *fleet.Host) string { return span(r.Clock.AsOf.Sub(h.LastAcquired)) },
	})
	if err != nil {
		return err
	}
	return page.Write(w, v)
}

// machine returns the host's name that a case states. Any host can claim any name, so
// where two do, or a case states none, the name of the case is given too.
func (v view) machine(caseName string) string {
	c := v.cases[caseName]
	switch {
	case c == nil || c.Subject == "" || c.Subject == caseName:
		return caseName
	case v.namesakes[c.Subject] > 1:
		return c.Subject + " (" + caseName + ")"
	}
	return c.Subject
}

// unnamed lists, by their places, the hosts that a row does not name.
func (v view) unnamed(hosts []string) string {
	var places []string
	for _, name := range hosts[mostNamed:] {
		places = append(places, strconv.Itoa(v.places[name]))
	}
	return strings.Join(places, " ")
}

func unsighted(s *fleet.Shared) (hosts []string) {
	for _, sighting := range s.Sightings[min(len(s.Sightings), mostSightings):] {
		hosts = append(hosts, sighting.Host)
	}
	return hosts
}

func machinesOf(r *fleet.Rotation) (hosts []string) {
	for _, machine := range r.Machines {
		hosts = append(hosts, machine.Host)
	}
	return hosts
}

// exposure gives the first few different notes on a credential.
func exposure(r *fleet.Rotation) string {
	var notes []string
	for _, machine := range r.Machines {
		if len(notes) < 3 && !slices.Contains(notes, machine.Note) {
			notes = append(notes, machine.Note)
		}
	}
	return strings.Join(notes, "; ")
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

func (v view) IncidentRows() webpage.List[*fleet.Incident] {
	return webpage.First(v.Incidents, mostShared)
}

func (v view) RotationRows() webpage.List[*fleet.Rotation] { return webpage.First(v.Rotate, mostRows) }

func (v view) hostsWhere(keep func(*fleet.Host) bool) []*fleet.Host {
	return slices.DeleteFunc(slices.Clone(v.Hosts), func(h *fleet.Host) bool { return h.Analysis == nil || !keep(h) })
}

func (v view) WithHighs() []*fleet.Host {
	return v.hostsWhere(func(h *fleet.Host) bool { return h.Analysis.High > 0 })
}

// Incomplete returns the hosts that were analyzed, but not in full.
func (v view) Incomplete() []*fleet.Host {
	return v.hostsWhere(func(h *fleet.Host) bool { return !h.Conclusion.Complete })
}

type totals struct{ Analyzed, High, WithIncident, Incomplete, Authentic int }

// Totals counts hosts, but for Authentic, which counts cases.
func (v view) Totals() (t totals) {
	for _, h := range v.Hosts {
		if !h.Conclusion.Complete {
			t.Incomplete++
		}
		if h.Analysis != nil {
			t.Analyzed++
			t.High += min(h.Analysis.High, 1)
			t.WithIncident += min(h.Analysis.Incidents, 1)
		}
	}
	for _, c := range v.Cases {
		if c.Authentic.Status == "yes" {
			t.Authentic++
		}
	}
	return t
}

// Conclusion says what was found on how many hosts, and on how many that answer is not complete.
func (v view) Conclusion() string {
	t := v.Totals()
	analyzed := webpage.Count(t.Analyzed, "host")
	text := "Locard found no incident on the " + analyzed + " that it analyzed."
	switch {
	case t.Analyzed == 0:
		text = "Locard could analyze no host, so it can say nothing of what agents did."
	case t.WithIncident > 0:
		text = fmt.Sprintf("Locard found incidents on %d of the %s that it analyzed.", t.WithIncident, analyzed)
	}
	if t.Incomplete > 0 && t.Analyzed > 0 {
		text += " This answer is incomplete for " + webpage.Count(t.Incomplete, "host") + ", whose evidence was not all read."
	}
	return text
}
