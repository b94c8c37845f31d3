package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
)

type changedFile struct {
	Name   string        `json:"name"`
	Change bundle.Change `json:"change"`
	Before *bundle.File  `json:"before"`
	After  *bundle.File  `json:"after"`
}

func newDiffCommand() *cobra.Command {
	var flags viewFlags
	var masking nameMasking
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff CASE [FROM [TO]]",
		Short: "Show which files changed between two events",
		Long: `Show which files changed after event FROM, up to event TO. By default TO is the
head, and FROM is the acquisition before the last one. Event 0 is the empty case.`,
		Args: cobra.RangeArgs(1, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			events := []int{-1, flags.at}
			for i, arg := range args[1:] {
				n, err := strconv.Atoi(arg)
				if err != nil || n < i {
					return fmt.Errorf("%q is not an event's number", arg)
				}
				events[i] = n
			}
			flags.at = events[1]
			return flags.with(cmd, args[0], func(c *bundle.Case, view *bundle.View) error {
				return printDiff(cmd, c, view, events[0], events[1], masking, asJSON)
			})
		},
	}
	flags.register(cmd)
	masking.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the changes as JSON")
	return cmd
}

func printDiff(cmd *cobra.Command, c *bundle.Case, view *bundle.View, from, to int, masking nameMasking, asJSON bool) error {
	acquisitions := []int{0, 0}
	for _, event := range c.Events {
		if event.Receipt != nil && event.Receipt.Kind == bundle.EventAcquire && (to == 0 || event.Sequence <= to) {
			acquisitions = append(acquisitions, event.Sequence)
		}
	}
	if from < 0 {
		from = acquisitions[len(acquisitions)-2]
	}
	if to == 0 {
		to = acquisitions[len(acquisitions)-1]
	} else if from > to {
		return fmt.Errorf("event %d comes after event %d", from, to)
	}
	if from != 0 && c.Event(from) == nil {
		return fmt.Errorf("the case has no event %d", from)
	}
	changes := []changedFile{}
	for _, d := range view.Since(from) {
		changes = append(changes, changedFile{masking.text(d.After.Name()), d.Change, masking.file(d.Before), masking.file(d.After)})
	}
	if asJSON {
		return printJSON(cmd, map[string]any{"from": from, "to": to, "changes": changes})
	}
	for _, d := range changes {
		sizes := ""
		if d.Change == bundle.Appended || d.Change == bundle.Rewritten {
			sizes = fmt.Sprintf(" (%d to %d bytes)", d.Before.Size, d.After.Size)
		}
		say(cmd, "%-9s %s%s%s", d.Change, d.Name, sizes, remarksOn(d.After, false))
	}
	say(cmd, "%s changed between events %d and %d.", counted(len(changes), "file"), from, to)
	return nil
}
