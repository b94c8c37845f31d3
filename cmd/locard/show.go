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
	"github.com/locard-dfir/locard/analyze/search"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/report"
)

type showOptions struct {
	lookFlags
	full bool
}

func newShowCommand() *cobra.Command {
	var o showOptions
	cmd := &cobra.Command{
		Use:   "show CASE SESSION|FINDING|INCIDENT|CITATION",
		Short: "Print a session as a tree, a finding, an incident, or one record whole",
		Long: `Print a session as a tree of its prompts, calls and subagents, with its findings
marked; or a finding, with the chain of records from prompt to action; or an
incident, with its story; or the record that a citation names, such as a hit
of 'locard search'.

The start of an id will do. Where several homes have one session, name it as
HOME/ID. The case is checked and analyzed first, unless --out-dir names the
folder of an analysis of it.`,
		Example: `  locard show case 5c1e09a2 --out-dir reports
  locard show case abce2646c536 --json
  locard show case dev/.claude/projects/shop/5c1e09a2.jsonl:14`,
		Args: operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			id := strings.TrimSpace(args[1])
			if id == "" {
				return errors.New("the id is empty")
			}
			return o.look(cmd, args[0], func(l *look) error { return o.run(l, id) })
		},
	}
	o.register(cmd, "print the session with its records and findings, the finding or the record, as JSON")
	cmd.Flags().BoolVar(&o.full, "full", false, "print each record's whole text and result, not just one line")
	return cmd
}

func (o *showOptions) run(l *look, id string) error {
	var notCitation error
	if strings.ContainsAny(id, "/:") {
		if err := l.check(); err != nil {
			return err
		}
		citation, file, err := l.view.ParseCitation(id)
		if err == nil {
			return o.showCited(l, citation, file)
		}
		notCitation = err
	}
	result, err := l.result(func(result *analyze.Result) []*analyze.Session {
		if chosen, _ := pick(result, id); chosen.session != nil { // the error comes again below
			return []*analyze.Session{chosen.session}
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer result.Close()
	chosen, err := pick(result, id)
	if err != nil {
		return errors.Join(err, notCitation)
	}
	switch {
	case chosen.session != nil:
		return o.showSession(l, result, chosen.session)
	case chosen.incident != nil && o.asJSON:
		return printJSON(l.cmd, chosen.incident)
	case chosen.incident != nil:
		return report.Tree{Result: result}.Incident(l.cmd.OutOrStdout(), chosen.incident)
	case o.asJSON:
		return printJSON(l.cmd, chosen.finding)
	}
	return report.Tree{Result: result}.Finding(l.cmd.OutOrStdout(), chosen.finding)
}

func (o *showOptions) showSession(l *look, result *analyze.Result, session *analyze.Session) error {
	if o.full {
		if err := l.check(); err != nil {
			return err
		}
		whole, err := result.Whole(l.cmd.Context(), session)
		if err != nil {
			return err
		}
		result = whole
	}
	tree := report.Tree{Result: result, Width: terminalWidth(), Full: o.full}
	if o.asJSON {
		return tree.SessionJSON(l.cmd.OutOrStdout(), session)
	}
	return tree.Session(l.cmd.OutOrStdout(), session)
}

func (o *showOptions) showCited(l *look, citation bundle.Citation, file *bundle.File) error {
	passage, err := search.Open(l.cmd.Context(), l.c, search.CitationOf(citation, file), search.Options{NoRedact: o.options.NoRedact})
	if err != nil {
		return err
	}
	printer := report.Passage{Passage: passage, Damaged: len(l.c.Faults()) > 0, Full: o.full}
	if o.asJSON {
		return printer.WriteJSON(l.cmd.OutOrStdout())
	}
	return printer.Write(l.cmd.OutOrStdout())
}

func terminalWidth() int {
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		return width
	}
	return 160
}

// A showable is a session, a finding or an incident.
type showable struct {
	id, longID string
	session    *analyze.Session
	finding    *analyze.Finding
	incident   *analyze.Incident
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
	for _, incident := range result.Incidents {
		all = append(all, showable{id: incident.ID, longID: incident.ID, incident: incident})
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
		return showable{}, fmt.Errorf("no session or finding, and no incident, has an id that starts with %s; 'locard sessions' and 'locard findings' list the ids", id)
	case 1:
		return found[0], nil
	}
	return showable{}, fmt.Errorf("%d ids start with %s, among them %s and %s", len(found), id, found[0].longID, found[1].longID)
}
