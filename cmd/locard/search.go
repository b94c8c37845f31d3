package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze/search"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

type searchOptions struct {
	viewFlags
	search.Options
	regex, asJSON bool
	indicators    string
}

func newSearchCommand() *cobra.Command {
	var o searchOptions
	cmd := &cobra.Command{
		Use:   "search CASE [TEXT]",
		Short: "Find text, a pattern or a list of indicators in all of a case",
		Long: `Find text, a pattern or a list of indicators in all of a case, after checking
it: earlier versions, JSON-escaped text, compressed transcripts and databases too.

Each line starts with a citation that 'locard cat' takes. Text and indicators
match in any letter case. Secrets are searched, and masked in what is printed.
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
			query, err := o.query(args[1:])
			if err != nil {
				return err
			}
			return o.withChecked(cmd, args[0], func(c *bundle.Case) error { return o.run(cmd, c, query) })
		},
	}
	o.registerChecked(cmd)
	cmd.Flags().BoolVar(&o.regex, "regex", false, "TEXT is a regular expression in RE2 syntax; start it with (?i) to ignore case")
	cmd.Flags().StringVar(&o.indicators, "indicators", "", "find each indicator in `FILE`: a list with one on each line, or indicators.csv")
	cmd.Flags().BoolVar(&o.NoRedact, "no-redact", false, "do not mask secrets")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print the hits as JSON")
	return cmd
}

func (o *searchOptions) query(text []string) (*search.Query, error) {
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
	return query, nil
}

func (o *searchOptions) run(cmd *cobra.Command, c *bundle.Case, query *search.Query) error {
	out := bufio.NewWriter(cmd.OutOrStdout())
	if o.asJSON {
		fmt.Fprintf(out, `{"head":%q,"case_damaged":%t,"hits":[`, c.Head(), len(c.Faults()) > 0)
	}
	var hits, files int
	var lastFile string
	coverage, err := search.Run(cmd.Context(), c, query, o.Options, func(hit search.Hit) error {
		if hits++; hit.Cite.Path != lastFile {
			files, lastFile = files+1, hit.Cite.Path
		}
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
	tell(cmd, "%s in %d of %s", counted(hits, "hit"), files, counted(coverage.Files, "file"))
	return nil
}

func (o *searchOptions) format(hit search.Hit, first bool) (string, error) {
	if o.asJSON {
		text, err := jsonLine(hit)
		if text = "\n" + strings.TrimSuffix(text, "\n"); !first {
			text = "," + text
		}
		return text, err
	}
	parts := []string{hit.Cite.Place()}
	if hit.Earlier {
		parts = []string{parts[0] + fmt.Sprintf(" --digest %.12s", strings.TrimPrefix(hit.Cite.Digest, "sha256:")), "(earlier version)"}
	} else if hit.Gone {
		parts = append(parts, "(gone from the host)")
	}
	if o.indicators != "" {
		parts = append(parts, "["+hit.Term+"]")
	}
	return safetext.Line(strings.Join(append(parts, strings.TrimSpace(hit.Text)), "  ")) + "\n", nil
}
