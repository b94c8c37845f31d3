package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/hunt"
	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/internal/wholefile"
	"github.com/locard-dfir/locard/report/internal/huntpage"
)

// HuntPageName is the page that Hunt.Write leaves.
const HuntPageName = "hunt.html"

// Hunt renders the answer to a hunt.
type Hunt struct{ *fleet.HuntReport }

// Write writes hunt.json and hunt.html into a folder.
func (h Hunt) Write(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return errors.Join(
		wholefile.Write(filepath.Join(folder, "hunt.json"), 0o600, func(w io.Writer) error { return safetext.WriteJSON(w, h.HuntReport, "  ") }),
		wholefile.Write(filepath.Join(folder, HuntPageName), 0o600, func(w io.Writer) error { return huntpage.Write(w, h.HuntReport, h.conclusion()) }),
	)
}

func (h Hunt) conclusion() string {
	hosts := map[hunt.Status]int{}
	for _, host := range h.Hosts {
		hosts[host.Status]++
	}
	var parts []string
	for _, said := range []struct {
		status hunt.Status
		format string
	}{
		{hunt.Ran, "an indicator ran on %d"}, {hunt.Present, "one is present on %d"}, {hunt.Mentioned, "one was only mentioned on %d"},
		{hunt.Inconclusive, "the evidence cannot clear %d"}, {hunt.None, "nothing was found on %d"},
	} {
		if n := hosts[said.status]; n > 0 {
			parts = append(parts, fmt.Sprintf(said.format, n))
		}
	}
	text := english.WordSeries(parts, "and")
	if rest, startsWithOne := strings.CutPrefix(text, "one "); startsWithOne {
		text = "an indicator " + rest
	}
	return fmt.Sprintf("Of %s, %s.", english.Plural(len(h.Hosts), "host", ""), text)
}

// shownHits is how many of a host's hits, or of its doubts, the terminal gives.
const shownHits = 5

// Print writes the answer for a terminal.
func (h Hunt) Print(w io.Writer) error {
	out := terminal{bufio.NewWriter(w)}
	out.line(h.conclusion())
	out.line("")
	for _, host := range h.Hosts {
		out.huntedHost(host)
	}
	out.line("")
	out.wrapped("", "", h.Note)
	if len(h.Hosts) > 0 && (h.Hosts[0].Status == hunt.Ran || len(h.Rotate) > 0) {
		out.line("")
		out.line("What to rotate")
		out.line("  Every credential that the user could read, on each host where an indicator ran.")
	}
	for _, rotation := range h.Rotate {
		var machines []string
		for _, machine := range rotation.Machines {
			machines = append(machines, machine.Host)
		}
		out.wrapped("  ", "      ", rotation.What+": on "+strings.Join(machines, ", "))
	}
	return out.Flush()
}

func (t terminal) huntedHost(host *fleet.HuntedHost) {
	name := host.Name
	if host.Subject != "" && host.Subject != name {
		name += " (" + host.Subject + ")"
	}
	t.line(fmt.Sprintf("%-14s", host.Status), name)
	for _, hit := range host.Hits[:min(len(host.Hits), shownHits)] {
		first := "first at " + when(hit.Time)
		if hit.TimeIsAcquisition {
			first = "first acquired at " + when(hit.Time)
		}
		t.line("    ", hit.Indicator, ": ", string(hit.Status), ", ", first)
		t.line("        ", safetext.Truncate(hit.Detail, 2*titleSize))
		t.line("        ", hit.Citation.String())
	}
	if more := len(host.Hits) - shownHits; more > 0 {
		t.line(counted("    and %s more indicators", more))
	}
	for _, doubt := range host.Doubts[:min(len(host.Doubts), shownHits)] {
		t.line("    In doubt: ", doubt)
	}
	if more := len(host.Doubts) - shownHits; more > 0 {
		t.line(counted("    and %s more doubts", more))
	}
}
