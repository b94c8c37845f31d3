package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/report"
)

type showOptions struct {
	viewFlags
	analyze.Options
	full, asJSON bool
}

func newShowCommand() *cobra.Command {
	var o showOptions
	cmd := &cobra.Command{
		Use:   "show CASE SESSION|FINDING",
		Short: "Print a session as a tree, or a finding with its chain",
		Long: `Print a session as a tree of its prompts, calls and subagents, with its findings
marked; or print a finding, with the chain of records from prompt to action.

The start of an id will do. Where several homes have one session, name it as
HOME/ID. The case is checked and analyzed first, as by 'locard analyze'.`,
		Example: "  locard show case 5c1e09a2\n  locard show case abce2646c536 --json",
		Args:    operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			id := strings.TrimSpace(args[1])
			if id == "" {
				return errors.New("the id is empty")
			}
			return o.withChecked(cmd, args[0], func(c *bundle.Case) error { return o.run(cmd, c, id) })
		},
	}
	o.registerChecked(cmd)
	cmd.Flags().StringArrayVar(&o.RuleFiles, "rules", nil, "add the rules and suppressions in `FILE` (repeatable)")
	cmd.Flags().BoolVar(&o.full, "full", false, "print each record's text and the start of its result, not just one line")
	cmd.Flags().BoolVar(&o.NoRedact, "no-redact", false, "do not mask secrets")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print the session with its records and findings, or the finding, as JSON")
	return cmd
}

func (o *showOptions) run(cmd *cobra.Command, c *bundle.Case, id string) error {
	var done func()
	o.Progress, done = startProgress("analyzing", -1)
	result, err := analyze.Run(cmd.Context(), c, o.Options)
	if done(); err != nil {
		return err
	}
	defer result.Close()
	chosen, err := pick(result, id)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	switch tree := (report.Tree{Result: result, Width: terminalWidth(), Full: o.full}); {
	case chosen.finding != nil && o.asJSON:
		return printJSON(cmd, chosen.finding)
	case chosen.finding != nil:
		return tree.Finding(out, chosen.finding)
	case o.asJSON:
		return tree.SessionJSON(out, chosen.session)
	default:
		return tree.Session(out, chosen.session)
	}
}

func terminalWidth() int {
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		return width
	}
	return 160
}

// A showable is a session or a finding.
type showable struct {
	id, longID string
	session    *analyze.Session
	finding    *analyze.Finding
}

func showables(result *analyze.Result) (all []showable) {
	sessions := slices.Clone(result.Sessions)
	for _, rank := range result.Triage.Ranking {
		if rank.Session != nil && rank.Session.Cite.Path == "" { // its transcript is gone
			sessions = append(sessions, rank.Session)
		}
	}
	for _, s := range sessions {
		all = append(all, showable{id: s.ID, longID: s.Home + "/" + s.ID, session: s})
	}
	for _, f := range result.Findings {
		all = append(all, showable{id: f.ID, longID: f.ID, finding: f})
	}
	return all
}

// pick returns what has the id, or else the one thing whose id starts so. The
// report shortens an id to START…END, which will do too.
func pick(result *analyze.Result, id string) (showable, error) {
	start, end, _ := strings.Cut(strings.ToLower(id), "…")
	fits := func(name string) bool {
		name = strings.ToLower(name)
		return strings.HasPrefix(name, start) && strings.HasSuffix(name, end)
	}
	withHome := strings.Contains(id, "/")
	found := slices.DeleteFunc(showables(result), func(s showable) bool { return !fits(s.id) && (!withHome || !fits(s.longID)) })
	if exact := slices.DeleteFunc(slices.Clone(found), func(s showable) bool { return s.id != id && s.longID != id }); len(exact) > 0 {
		found = exact
	}
	switch len(found) {
	case 0:
		return showable{}, fmt.Errorf("no session or finding has an id that starts with %s; report.html and findings.jsonl give the ids", id)
	case 1:
		return found[0], nil
	}
	return showable{}, fmt.Errorf("%d ids start with %s, among them %s and %s", len(found), id, found[0].longID, found[1].longID)
}
