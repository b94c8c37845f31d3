package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/marks"
	"github.com/locard-dfir/locard/verify"
)

func newMarkCommand() *cobra.Command {
	var looking lookFlags
	var record recordFlags
	var note string
	cmd := &cobra.Command{
		Use:   "mark CASE ID confirmed|benign|unsure",
		Short: "Record your verdict on a finding or an incident",
		Long: `Record your verdict on a finding or an incident, as a signed event of the case.
It travels with the case, and every later report shows it with your name.

A benign finding weighs nothing, but only in an analysis whose --signers trusts
your key, and only until what was found changes. A later mark replaces an
earlier one, and both stay on record.`,
		Example: `  locard mark case abce2646c536 benign --note "Our own release script" --key ~/.ssh/locard --out-dir reports`,
		Args:    operands(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := parseMarkVerdict(args[2]); err != nil {
				return err
			}
			record.wanted = true
			recorder, err := record.prepare(cmd, args[0])
			if err != nil {
				return err
			}
			return looking.look(cmd, args[0], func(l *look) error {
				result, err := l.result(nil)
				if err != nil {
					return err
				}
				defer result.Close()
				return recorder.mark(cmd, result, args[1], args[2], note)
			})
		},
	}
	looking.register(cmd, "")
	for _, name := range []string{"allow-damaged", "no-redact", "signers"} {
		_ = cmd.Flags().MarkHidden(name) // each was just added, and has no bearing on a mark
	}
	record.register(cmd)
	cmd.Flags().StringVar(&note, "note", "", "say why, in `TEXT`")
	return cmd
}

func parseMarkVerdict(text string) (bundle.MarkVerdict, error) {
	switch verdict := bundle.MarkVerdict(strings.ToLower(strings.TrimSpace(text))); verdict {
	case bundle.Confirmed, bundle.Benign, bundle.Unsure:
		return verdict, nil
	}
	return "", fmt.Errorf("%q is not a verdict: write confirmed, benign or unsure", text)
}

// mark signs a verdict on one of a result's findings or incidents into the case.
func (r *recorder) mark(cmd *cobra.Command, result *analyze.Result, id, verdictText, note string) error {
	verdict, err := parseMarkVerdict(verdictText)
	if err != nil {
		return err
	}
	mark, err := markOn(result, id, verdict, note)
	if err != nil {
		return err
	}
	r.started = time.Now()
	event, err := r.marks(cmd, mark)
	if err != nil {
		return err
	}
	say(cmd, "%s is marked %s. %s The head is now %s.", mark.Target, verdict, describeRecorded(event), event.Digest)
	return nil
}

// markOn returns a mark on the finding or incident whose id starts with id.
func markOn(result *analyze.Result, id string, verdict bundle.MarkVerdict, note string) (bundle.Mark, error) {
	mark := bundle.Mark{Verdict: verdict, Note: note}
	switch {
	case result.Summary.Damaged:
		return mark, fmt.Errorf("the case is %w, and nothing is added to it", bundle.ErrDamaged)
	case result.Options.NoRedact:
		return mark, errors.New("a mark is on a finding as the reports give it, so leave out --no-redact")
	case strings.TrimSpace(id) == "":
		return mark, errors.New("the id is empty")
	}
	chosen, err := pick(result, strings.TrimSpace(id))
	switch {
	case err != nil:
		return mark, err
	case chosen.finding != nil:
		mark.Target, mark.Substance = chosen.finding.ID, chosen.finding.Substance
	case chosen.incident != nil:
		mark.Target, mark.Substance = chosen.incident.ID, chosen.incident.Substance
	default:
		return mark, fmt.Errorf("%s is a session; mark one of its findings, or their incident", chosen.id)
	}
	return mark, mark.Check()
}

// readMarks returns the marks in a case, and warns of those that cannot be read.
func readMarks(cmd *cobra.Command, c *bundle.Case, verdict *verify.Verdict) []analyze.Mark {
	found, unread := marks.Of(c, verdict)
	for _, err := range unread {
		tell(cmd, "warning: %v", err)
	}
	return found
}
