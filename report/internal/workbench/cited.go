package workbench

import (
	"cmp"
	"slices"

	"github.com/locard-dfir/locard/analyze"
)

// A place is a line or a row of a file.
type place struct {
	path, row string
	line      int
}

func placeOf(cite analyze.Citation) place {
	if cite.Table != "" {
		return place{path: cite.Path, row: cite.Table + ":" + cite.Row}
	}
	return place{path: cite.Path, line: cite.Line}
}

// placesOf returns where a record is, and where its result is.
func placesOf(r *analyze.Record) [2]place {
	return [2]place{{r.Source, r.Row, r.Line}, {r.Source, r.Row, cmp.Or(r.ResultLine, r.Line)}}
}

// A citedIndex knows which records the page's findings rest on.
type citedIndex struct {
	places   map[place][]*analyze.Finding // with no findings for a step of a chain
	calls    map[string][]*analyze.Finding
	blocks   map[place]bool // runs of nearLines lines
	poisoned map[place]bool // where chains begin
}

func newCitedIndex(findings []*analyze.Finding) *citedIndex {
	c := &citedIndex{map[place][]*analyze.Finding{}, map[string][]*analyze.Finding{}, map[place]bool{}, map[place]bool{}}
	note := func(cite analyze.Citation, f ...*analyze.Finding) {
		at := placeOf(cite)
		c.places[at] = append(c.places[at], f...)
		for step := -1; step <= 1; step++ {
			c.blocks[place{at.path, at.row, at.line/nearLines + step}] = true
		}
	}
	for _, f := range findings {
		for _, cite := range f.Citations {
			note(cite, f)
		}
		for _, step := range f.Chain {
			note(step.Cite)
		}
		if cite, found := f.Intake(); found {
			c.poisoned[placeOf(cite)] = true
		}
		for _, call := range f.Calls {
			c.calls[call] = append(c.calls[call], f)
		}
	}
	return c
}

// at returns the findings on a record of the session that has ofSession. Other sessions may have a call with the same id.
func (c *citedIndex) at(places [2]place, call string, ofSession []*analyze.Finding) (findings []*analyze.Finding, cited bool) {
	findings = where(c.calls[call], func(f *analyze.Finding) bool { return slices.Contains(ofSession, f) })
	for _, at := range places {
		here, found := c.places[at]
		for _, f := range here {
			// One line can hold several calls, and a finding that names its own is not on the others.
			if (call == "" || len(f.Calls) == 0) && !slices.Contains(findings, f) {
				findings = append(findings, f)
			}
		}
		cited = cited || found
	}
	return findings, cited || len(findings) > 0
}

func (c *citedIndex) near(at place) bool {
	return c.blocks[place{at.path, at.row, at.line / nearLines}]
}
