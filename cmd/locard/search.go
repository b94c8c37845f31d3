package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/search"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

type searchOptions struct {
	lookFlags
	filter     filterFlags
	regex      bool
	indicators string
}

func newSearchCommand() *cobra.Command {
	var o searchOptions
	cmd := &cobra.Command{
		Use:   "search CASE [TEXT]",
		Short: "Find text, a pattern or a list of indicators in all of a case",
		Long: `Find text, a pattern or a list of indicators in all of a case, after checking
it: earlier versions, JSON-escaped text, compressed transcripts and databases too.

Each line starts with a citation that 'locard show' and 'locard cat' take. A hit in
a session also has its time, the session and the actor. Text and indicators
match in any letter case, and a SHA-256 digest also finds the file that has it.
Secrets are searched, and masked in what is printed.
The exit code is 0 whether or not anything is found.`,
		Example: "  locard search case collect.example\n  locard search case --regex 'curl .*\\| *(ba)?sh'\n" +
			"  locard search case --indicators out/indicators.csv --json",
		Args: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("indicators") {
				return operands(2)(cmd, args)
			} else if len(args) == 2 || o.regex {
				return errors.New("--indicators takes the place of TEXT and --regex")
			}
			return operands(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			query, err := o.query(cmd, args[1:])
			if err != nil {
				return err
			}
			filter, err := o.filter.parse(cmd, o.options.RuleFiles)
			if err != nil {
				return err
			}
			return o.look(cmd, args[0], func(l *look) error { return o.run(l, query, filter) })
		},
	}
	o.register(cmd, "print the hits as JSON")
	o.filter.register(cmd, "hits in sessions or settings with a finding")
	cmd.Flags().BoolVar(&o.regex, "regex", false, "TEXT is a regular expression in RE2 syntax; start it with (?i) to ignore case")
	cmd.Flags().StringVar(&o.indicators, "indicators", "", "find each indicator in `FILE`: a list with one on each line, CSV or STIX")
	return cmd
}

func (o *searchOptions) query(cmd *cobra.Command, text []string) (*search.Query, error) {
	if o.regex {
		return search.Pattern(text[0])
	} else if len(text) > 0 {
		return search.Text(text[0])
	}
	list, err := readText(o.indicators)
	if err != nil {
		return nil, fmt.Errorf("--indicators: %w", err)
	}
	query, err := search.Indicators(string(list))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.indicators, err)
	}
	tellUnreadColumns(cmd, o.indicators, string(list))
	return query, nil
}

func tellUnreadColumns(cmd *cobra.Command, name, list string) {
	headings := search.UnreadColumns(list)
	if len(headings) == 0 {
		return
	}
	tellList(cmd, "warning: columns of "+name+" that seem to hold indicators, and are not read", headings)
	tell(cmd, `To have them read, head each column with its kind, such as "url" or "path", and none with "indicator", "ioc" or "value".`)
}

func (o *searchOptions) run(l *look, query *search.Query, filter analyze.Filter) error {
	if err := l.check(); err != nil {
		return err
	}
	options := search.Options{NoRedact: o.options.NoRedact, Only: &search.Only{Filter: filter}}
	if filter.NeedsFindings() {
		result, err := l.result(nil)
		if err != nil {
			return err
		}
		defer result.Close()
		options.Only.Findings = result.Findings
	}
	return o.print(l.cmd, l.c, query, options)
}

func (o *searchOptions) print(cmd *cobra.Command, c *bundle.Case, query *search.Query, options search.Options) error {
	out := bufio.NewWriter(cmd.OutOrStdout())
	if o.asJSON {
		fmt.Fprintf(out, `{"head":%q,"case_damaged":%t,"hits":[`, c.Head(), len(c.Faults()) > 0)
	}
	hits := 0
	files := map[string]bool{}
	coverage, err := search.Run(cmd.Context(), c, query, options, func(hit search.Hit) error {
		hits++
		files[hit.Cite.Path] = true
		line, err := o.format(hit, hits == 1)
		fmt.Fprint(out, line)
		return cmp.Or(err, out.Flush())
	})
	if err != nil {
		return err
	}
	if o.asJSON {
		rest, err := jsonLine(coverage)
		if err != nil {
			return err
		}
		fmt.Fprint(out, "\n],"+strings.TrimPrefix(rest, "{"))
	}
	var gaps []string
	for _, gap := range coverage.Gaps {
		gaps = append(gaps, gap.Cite.Place()+": "+gap.Reason)
	}
	if err := out.Flush(); err != nil {
		return err
	}
	tellList(cmd, "warning: not searched, or only in part", gaps)
	tell(cmd, "%s in %d of %s", counted(hits, "hit"), len(files), counted(coverage.Files, "file"))
	return nil
}

func (o *searchOptions) format(hit search.Hit, first bool) (string, error) {
	if o.asJSON {
		text, err := jsonLine(hit)
		text = "\n" + strings.TrimSuffix(text, "\n")
		if !first {
			text = "," + text
		}
		return text, err
	}
	parts := []string{hit.Cite.String()}
	if hit.Earlier {
		parts = append(parts, "(earlier version)")
	} else if hit.Gone {
		parts = append(parts, "(gone from the host)")
	}
	if hit.SessionID != "" || hit.Actor != "" {
		parts = append(parts, "("+strings.Join(strings.Fields(formatTime(hit.Time)+" "+hit.SessionID+" "+hit.Actor), " ")+")")
	}
	if o.indicators != "" {
		parts = append(parts, "["+hit.Term+"]")
	}
	return safetext.Line(strings.Join(append(parts, strings.TrimSpace(hit.Text)), "  ")) + "\n", nil
}
