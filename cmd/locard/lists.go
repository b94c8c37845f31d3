package main

import (
	"bufio"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A listCommand lists a part of an analysis.
type listCommand struct {
	lookFlags
	filter filterFlags
}

// newListCommand completes a command. kept is what --severity and --detector keep.
func newListCommand(cmd *cobra.Command, kept string, list func(*look, *analyze.Result, analyze.Filter) error) *cobra.Command {
	var o listCommand
	o.register(cmd, "print the list as JSON")
	o.filter.register(cmd, kept)
	cmd.Args = operands(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		filter, err := o.filter.parse(cmd, o.options.RuleFiles)
		if err != nil {
			return err
		}
		return o.look(cmd, args[0], func(l *look) error {
			result, err := l.result(nil)
			if err != nil {
				return err
			}
			defer result.Close()
			if conclusion := result.Summary.Conclusion; !conclusion.Complete {
				defer tell(cmd, "warning: some evidence went unread, so this list may be incomplete: %s", describeFirstUnread(conclusion))
			}
			return list(l, result, filter)
		})
	}
	return cmd
}

func describeFirstUnread(conclusion analyze.Conclusion) string {
	if len(conclusion.Unread) == 0 {
		return "it was analyzed by an older Locard"
	}
	first := conclusion.Unread[0]
	text := strings.TrimPrefix(first.Path+": "+first.Reason, ": ")
	if more := len(conclusion.Unread) - 1; more > 0 {
		text += fmt.Sprintf(" (and %d more, which the reports list)", more)
	}
	return text
}

// A listHeading opens each list in JSON.
type listHeading struct {
	Head     string `json:"head"`
	Damaged  bool   `json:"case_damaged"`
	Complete bool   `json:"complete"`
}

func headingOf(result *analyze.Result) listHeading {
	return listHeading{result.Summary.Head, result.Summary.Damaged, result.Summary.Conclusion.Complete}
}

// printTable prints nothing for no rows. Cells may be evidence.
func printTable(cmd *cobra.Command, header []string, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(header, "\t"))
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(safetext.Line(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return cmp.Or(table.Flush(), out.Flush())
}

func newSessionsCommand() *cobra.Command {
	return newListCommand(&cobra.Command{
		Use:   "sessions CASE",
		Short: "List the sessions in a case, the newest first",
		Long: `List the sessions in a case, the newest first, each with the number of its high,
medium and low findings. 'locard show' takes the start of a session's id.`,
		Example: "  locard sessions case --out-dir reports --severity high\n  locard sessions case --agent codex --project shop --since 2026-03-01 --json",
	}, "sessions with a finding", listSessions)
}

// A listedSession is a session with the findings that stand against it.
type listedSession struct {
	*analyze.Session
	High     int      `json:"high"`
	Medium   int      `json:"medium"`
	Low      int      `json:"low"`
	Findings []string `json:"findings"`
}

func listSessions(l *look, result *analyze.Result, filter analyze.Filter) error {
	findings := map[output.SessionKey][]*analyze.Finding{}
	for _, f := range result.Findings {
		for _, session := range f.Keys() {
			if f.Suppressed == "" {
				findings[session] = append(findings[session], f)
			}
		}
	}
	listed := []listedSession{}
	for _, s := range filter.Sessions(result) {
		bySeverity := map[analyze.Severity]int{}
		ids := []string{}
		for _, f := range findings[s.Key()] {
			bySeverity[f.Severity]++
			ids = append(ids, f.ID)
		}
		listed = append(listed, listedSession{s, bySeverity[analyze.High], bySeverity[analyze.Medium], bySeverity[analyze.Low], ids})
	}
	if l.asJSON {
		return printJSON(l.cmd, struct {
			listHeading
			Sessions []listedSession `json:"sessions"`
		}{headingOf(result), listed})
	}
	var rows [][]string
	for _, s := range listed {
		subject := safetext.Truncate(cmp.Or(s.Title, s.FirstPrompt), 60)
		if s.RecoveredFrom != "" {
			subject = "(recovered) " + subject
		}
		rows = append(rows, []string{
			safetext.Truncate(s.ID, 80), s.Agent, formatTime(s.Start), safetext.Truncate(s.Project, 24),
			strconv.Itoa(s.Prompts), strconv.Itoa(s.ToolCalls), fmt.Sprintf("%d/%d/%d", s.High, s.Medium, s.Low), subject,
		})
	}
	err := printTable(l.cmd, []string{"SESSION", "AGENT", "STARTED", "PROJECT", "PROMPTS", "CALLS", "HIGH/MEDIUM/LOW", "SUBJECT"}, rows)
	tell(l.cmd, "%d of %s", len(listed), counted(len(result.Sessions), "session"))
	return err
}

func newFindingsCommand() *cobra.Command {
	return newListCommand(&cobra.Command{
		Use:     "findings CASE",
		Short:   "List the findings in a case, the most severe first",
		Long:    `List the findings in a case, the most severe first. 'locard show' takes a finding's id.`,
		Example: "  locard findings case --out-dir reports --severity medium\n  locard findings case --detector exfiltration --json",
	}, "findings", listFindings)
}

func listFindings(l *look, result *analyze.Result, filter analyze.Filter) error {
	findings := filter.Findings(result)
	if l.asJSON {
		return printJSON(l.cmd, struct {
			listHeading
			Findings []*analyze.Finding `json:"findings"`
		}{headingOf(result), findings})
	}
	var rows [][]string
	for _, f := range findings {
		title := safetext.Truncate(f.Title, 120)
		if f.Suppressed != "" {
			title = "(set aside) " + title
		}
		rows = append(rows, []string{f.ID, f.Severity.String(), f.Detector, f.Agent, safetext.Truncate(f.SessionID, 80), formatTime(f.Time), title})
	}
	err := printTable(l.cmd, []string{"FINDING", "SEVERITY", "DETECTOR", "AGENT", "SESSION", "WHEN", "TITLE"}, rows)
	tell(l.cmd, "%d of %s", len(findings), counted(len(result.Findings), "finding"))
	return err
}
