package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
)

func newExtractCommand() *cobra.Command {
	var flags viewFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "extract CASE DIR",
		Short: "Write a case's files into an empty folder",
		Long: `Write the newest content of every file, vanished ones included, into the new or
empty folder DIR, with its modified time. Each is checked against its digest.

Links and devices are not made, no file is executable, and names that a system
reserves or would merge are escaped. The files may include hostile hooks and
instructions: do not start an agent in DIR.`,
		Args: operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.with(cmd, args[0], func(_ *bundle.Case, view *bundle.View) error {
				results, err := view.Extract(cmd.Context(), args[1])
				if err != nil {
					return err
				}
				if asJSON {
					err = printJSON(cmd, results)
				} else {
					printExtracted(cmd, args[1], results)
				}
				if err == nil && !flags.allowDamaged && slices.ContainsFunc(results, func(r bundle.Extracted) bool { return r.Damaged }) {
					return fmt.Errorf("%s is %w, and some files were not written", args[0], bundle.ErrDamaged)
				}
				return err
			})
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what became of each file as JSON")
	return cmd
}

func printExtracted(cmd *cobra.Command, folder string, results []bundle.Extracted) {
	written := 0
	for _, r := range results {
		if r.As == "" {
			say(cmd, "not written: %s", r.Skipped)
			continue
		}
		written++
		if r.As != r.Name {
			say(cmd, "renamed: %s as %s", r.Name, r.As)
		}
	}
	say(cmd, "Wrote %s to %s.", counted(written, "file"), folder)
}
