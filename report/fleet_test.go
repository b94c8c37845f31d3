package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/report"
)

func TestTheFleetPageInABrowser(t *testing.T) {
	const attack = `"></title></pre><img src=pwned.png onerror=alert(1)><script>alert(2)</script>` + "\u202e"
	found := &fleet.Analysis{High: 1, Headlines: []fleet.Headline{{Severity: analyze.High, Title: attack}}}
	r := &fleet.Report{
		Clock:      fleet.Clock{Warnings: []string{attack}},
		Hosts:      []*fleet.Host{{Name: attack, Subject: attack + "!", Cases: []string{attack}, Analysis: found, Report: "hosts/0/report.html"}},
		Cases:      []*fleet.Case{{Name: attack}},
		Alarms:     []fleet.Alarm{{Cases: []string{attack}, Reason: attack}},
		Failed:     []fleet.Remark{{Name: attack, Reason: attack}},
		Gone:       []fleet.Gone{{Name: attack, Subject: attack}},
		Skipped:    []fleet.Remark{{Name: attack, Reason: attack}},
		Shared:     []*fleet.Shared{{Text: attack, FirstHost: attack, Sightings: []fleet.Sighting{{Host: attack, Citation: analyze.Citation{Path: attack}}}}},
		Components: []*fleet.Component{{Identity: fleet.Identity{Name: attack, Definition: attack}, Hosts: []string{attack}}},
		Contacted:  []*fleet.Contacted{{Name: attack, Hosts: []string{attack}}},
	}
	for n := 1; n < 10_000; n++ {
		name := fmt.Sprintf("laptop-%04d", n)
		r.Hosts, r.Cases, r.Quiet = append(r.Hosts, &fleet.Host{Name: name}), append(r.Cases, &fleet.Case{Name: name}), append(r.Quiet, name)
	}
	everywhere := &fleet.Component{Identity: fleet.Identity{Name: "common"}, Removed: 1}
	for _, h := range r.Hosts[1:40] {
		everywhere.Hosts = append(everywhere.Hosts, h.Name)
	}
	r.Components = append(r.Components, everywhere)
	var page strings.Builder
	must(t, report.Fleet{}.WriteHTML(&page, r))

	p := newTab(t, page.String()).load()
	for _, section := range []string{"header", "#attention", "#hosts", "#shared", "#components", "#contacted", "#limits"} {
		p.expect(fmt.Sprintf(`text(%q).includes("<img src=pwned")`, section))
	}
	p.expect(`all("img, [onerror]").length == 0`, `!document.body.textContent.includes("\u202e")`)
	p.expect(`shown("#hosts [data-item]").length == 25`, `text("#hosts output") == "25 of 10,000 shown"`)
	p.click("#hosts button").expect(`shown("#hosts [data-item]").length == 100`)
	p.click("#hosts input").press("LAPTOP-999").expect(`shown("#hosts [data-item]").length == 10`, `shown("#hosts button").length == 0`)
	// A row that names five machines is found by any of the others.
	p.click("#components input").press("laptop-0033").expect(`shown("#components [data-item]").length == 1`, `text("#components").includes("removed from 1 host")`)
	p.click("#components .unfold").expect(`text("#components").includes("laptop-0039")`)
	p.emulate("print", "dark").expect(`shown("nav, input, button").length == 0`, `text("#hosts").includes("Filtered: ")`, `text("#hosts output") == "10 of 10 matching shown"`)
}
