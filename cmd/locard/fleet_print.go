package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/internal/safetext"
)

// conclude prints a fleet's summary, and returns the error that gives the exit code.
func (f *fleetReportFlags) conclude(cmd *cobra.Command, r *fleet.Report) (err error) {
	warnOfFleet(cmd, r)
	if f.asJSON {
		err = printJSON(cmd, r)
	} else {
		printFleet(cmd, r)
		say(cmd, "Open %s", filepath.Join(f.outDir, fleet.HTMLName))
	}
	return cmp.Or(err, fleetOutcome(r))
}

func countOutcomes(r *fleet.Report) map[fleet.Outcome]int {
	outcomes := map[fleet.Outcome]int{}
	for _, c := range r.Cases {
		outcomes[c.Outcome]++
	}
	return outcomes
}

func printFleet(cmd *cobra.Command, r *fleet.Report) {
	const ranked = 10
	if r.Shard.Count > 0 {
		say(cmd, "Shard %s only; 'locard fleet merge' joins it with the others", r.Shard)
	}
	reused := ""
	if r.Reused > 0 {
		reused = fmt.Sprintf(" (%d reused from the previous run)", r.Reused)
	}
	say(cmd, "%s, %s: %d analyzed%s, %d failed, %d quiet", counted(len(r.Hosts), "host"), counted(len(r.Cases), "case"),
		countOutcomes(r)[fleet.Analyzed], reused, len(r.Failed), len(r.Quiet))
	for _, h := range r.Hosts[:min(len(r.Hosts), ranked)] {
		if a := h.Analysis; a.Worst() > 0 {
			say(cmd, "%3d. %s: %d high, %d medium, %d low%s", h.Rank, withHostName(h.Name, h.Subject), a.High, a.Medium, a.Low, describeNews(a.Compared))
		}
		if i := slices.IndexFunc(r.Incidents, func(incident *fleet.Incident) bool { return incident.Case == h.Name }); i >= 0 {
			say(cmd, "     Its worst incident: %s", safetext.Truncate(r.Incidents[i].Title, 160))
		}
	}
	for _, s := range r.Shared[:min(len(r.Shared), ranked)] {
		first := ""
		if s.FirstHost != "" && !s.Tied {
			first = ", first on " + s.FirstHost
		}
		say(cmd, "The same %s (%s) is on %d hosts%s", s.Kind, s.Fingerprint, s.Count, first)
	}
}

// withHostName names a case, and the machine that it says it is of.
func withHostName(name, subject string) string {
	if subject == "" || subject == name {
		return name
	}
	return name + " (" + subject + ")"
}

func describeNews(compared *analyze.Comparison) string {
	if compared == nil {
		return ""
	}
	return fmt.Sprintf("; %d new, %d escalated", compared.New, compared.Escalated)
}

func warnOfFleet(cmd *cobra.Command, r *fleet.Report) {
	remark := func(m fleet.Remark) string { return m.Name + ": " + m.Reason }
	var sealed []string
	for _, c := range r.Cases {
		if c.Outcome == fleet.Encrypted {
			sealed = append(sealed, c.Name)
		}
	}
	tellList(cmd, "note: not taken for a case", described(r.Skipped, remark))
	tellList(cmd, "note: encrypted, and not analyzed for want of --identity", sealed)
	var incomplete []string
	for _, h := range r.Hosts {
		if h.Analysis != nil && !h.Conclusion.Complete {
			incomplete = append(incomplete, h.Name+": "+describeFirstUnread(h.Conclusion))
		}
	}
	tellList(cmd, "warning: hosts whose evidence was not all read", incomplete)
	for _, warning := range r.Clock.Warnings {
		tell(cmd, "warning: %s", warning)
	}
	tellList(cmd, "warning: hosts that have gone quiet", r.Quiet)
	tellList(cmd, "warning: cases that have disappeared", described(r.Gone, func(g fleet.Gone) string { return g.Name }))
	tellList(cmd, "warning: cases that failed", described(r.Failed, remark))
	tellList(cmd, "alarms", described(r.Alarms, func(a fleet.Alarm) string { return strings.Join(a.Cases, " and ") + ": " + a.Reason }))
}

func described[T any](items []T, describe func(T) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, describe(item))
	}
	return lines
}

// fleetOutcome words every reason not to exit with 0, and takes the code of the gravest.
func fleetOutcome(r *fleet.Report) error {
	var code int
	var reasons []string
	add := func(exit, n int, noun, text string) {
		if n > 0 {
			code, reasons = cmp.Or(code, exit), append(reasons, counted(n, noun)+" "+text)
		}
	}
	var unmet, above, aboveNew, incomplete int
	for _, c := range r.Cases {
		if len(c.Unmet) > 0 && (c.Outcome == fleet.Analyzed || c.Outcome == fleet.Encrypted) {
			unmet++
		}
	}
	for _, h := range r.Hosts {
		if h.Analysis.Worst() >= r.FailOn {
			above++
		}
		if h.Analysis != nil && h.Analysis.NewWorst >= r.FailOnNew {
			aboveNew++
		}
		if !h.Conclusion.Complete {
			incomplete++
		}
	}
	outcomes := countOutcomes(r)
	add(exitEvidenceFails, outcomes[fleet.Damaged], "case", "not intact")
	add(exitEvidenceFails, len(r.Alarms), "alarm", "about acquisitions that are not one line")
	add(exitCannotRun, len(r.MissingShards), "shard", "missing: "+strings.Join(described(r.MissingShards, fleet.Shard.String), ", "))
	add(exitCannotRun, outcomes[fleet.Unreadable]+outcomes[fleet.UnknownFormat]+outcomes[fleet.NotExamined], "case", "not read")
	add(exitConditionMiss, unmet, "case", "without a required claim")
	if r.FailOn > 0 {
		add(exitConditionMiss, above, "host", fmt.Sprintf("with a finding at or above %s", r.FailOn))
		add(exitConditionMiss, outcomes[fleet.Encrypted], "encrypted case", "for which --fail-on could not be checked")
	}
	if r.FailOnNew > 0 {
		add(exitConditionMiss, aboveNew, "host", fmt.Sprintf("with a new or escalated finding at or above %s", r.FailOnNew))
		add(exitConditionMiss, outcomes[fleet.Encrypted], "encrypted case", "for which --fail-on-new could not be checked")
	}
	if r.FailOnGaps {
		add(exitConditionMiss, incomplete, "host", "whose evidence was not all read")
	}
	if code == 0 {
		return nil
	}
	return exitError{code, errors.New(strings.Join(reasons, "; "))}
}
