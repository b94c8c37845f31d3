package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/check"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/internal/wholefile"
)

type checkFlags struct {
	check.Options
	sarif              string
	asJSON, failOnGaps bool
}

func newCheckCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check DIR",
		Short: "Say what an agent or an editor would run or obey in a folder",
		Long: `Look through a repository before you open it with an agent or an editor. Check
reads the hooks, tasks, MCP servers, settings, skills and instructions in every
subfolder, and the scripts that they name. It makes no case and runs nothing.`,
		Example: "  locard check ~/src/new-repo\n  locard check . --fail-on medium --sarif locard.sarif",
		Args:    operands(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.String("fail-on", "high", "exit with 3 if a finding is of this `SEVERITY` or above: low, medium or high")
	flags.BoolVar(&f.failOnGaps, "fail-on-gaps", false, "exit with 3 if one of the agents' files could not be read")
	flags.StringVar(&f.sarif, "sarif", "", "also write the findings to `FILE`, for code scanning")
	flags.StringArrayVar(&f.RuleFiles, "rules", nil, "apply the suppressions in `FILE` (repeatable)")
	flags.BoolVar(&f.asJSON, "json", false, "print the result as JSON")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, dir string) error {
	threshold, err := parseSeverity(cmd, "fail-on")
	if err != nil {
		return err
	}
	if threshold == 0 {
		threshold = analyze.High
	}
	report, err := check.Run(cmd.Context(), dir, f.Options)
	if err != nil {
		return err
	}
	if f.sarif != "" {
		if err := wholefile.Write(f.sarif, 0o644, func(w io.Writer) error { return report.WriteSARIF(w, version) }); err != nil {
			return err
		}
	}
	open := slices.DeleteFunc(slices.Clone(report.Findings), func(found *analyze.Finding) bool { return found.Suppressed != "" })
	if !f.asJSON {
		printCheck(cmd, report, open)
	} else if err := printJSON(cmd, report); err != nil {
		return err
	}
	failing := slices.DeleteFunc(open, func(found *analyze.Finding) bool { return found.Severity < threshold })
	switch {
	case len(failing) > 0:
		return exitError{exitConditionMiss, fmt.Errorf("%s at or above %s", counted(len(failing), "finding"), threshold)}
	case f.failOnGaps && len(report.Unread) > 0:
		return exitError{exitConditionMiss, fmt.Errorf("%s could not be read", counted(len(report.Unread), "file"))}
	}
	return nil
}

func printCheck(cmd *cobra.Command, report *check.Report, open []*analyze.Finding) {
	say(cmd, "%s", checkConclusion(report, open))
	for _, f := range open {
		say(cmd, "")
		say(cmd, "%-6s  %s", f.Severity, f.Title)
		say(cmd, "        at %s (%s)", safetext.Mask(f.Citations[0].Place()), f.ID)
		say(cmd, "        %s", safetext.Truncate(strings.Join(strings.Fields(f.Evidence), " "), 200))
		if f.Severity > analyze.Low && f.Detail != "" {
			say(cmd, "        %s", f.Detail)
		}
	}
	say(cmd, "")
	printSome(cmd, "Instructions that an agent would be given", report.Instructions)
	printSome(cmd, "Dependencies that were not searched", report.Skipped)
	for _, u := range report.Unread {
		say(cmd, "Not read: %s: %s", u.Path, u.Reason)
	}
}

func checkConclusion(report *check.Report, open []*analyze.Finding) string {
	counts := map[analyze.Severity]int{}
	for _, f := range open {
		counts[f.Severity]++
	}
	text := fmt.Sprintf("Findings: %d high, %d medium, %d low.", counts[analyze.High], counts[analyze.Medium], counts[analyze.Low])
	if len(open) == 0 {
		text = "Locard found nothing here that an agent or an editor would run by itself, and no instructions that work against you."
	}
	if suppressed := len(report.Findings) - len(open); suppressed > 0 {
		text += " Your rules set aside " + counted(suppressed, "finding") + "."
	}
	if len(report.Unread) > 0 {
		text += " This answer is incomplete: " + counted(len(report.Unread), "file") + " could not be read."
	}
	return text
}

func printSome(cmd *cobra.Command, heading string, names []string) {
	const listed = 8
	if len(names) == 0 {
		return
	}
	text := strings.Join(names[:min(len(names), listed)], ", ")
	if len(names) > listed {
		text += fmt.Sprintf(", and %d more that --json lists", len(names)-listed)
	}
	say(cmd, "%s: %s", heading, text)
}
