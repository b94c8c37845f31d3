package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze/files"
	"github.com/locard-dfir/locard/bundle"
)

func newRestoreCommand() *cobra.Command {
	var flags followFlags
	var folder string
	cmd := &cobra.Command{
		Use:   "restore CASE PATH --to DIR",
		Short: "Rebuild a file or folder from the agents' records",
		Long: `Rebuild files from stored versions, writes, edits, patches and reads, into the
new or empty folder DIR. Each is said to be exact, partial or possibly changed
since, and nothing is guessed. A deleted file is rebuilt as it last was, unless
--at names a time after its deletion.

` + pathHelp + `

The files have their secrets, and may include hostile hooks and instructions: do
not start an agent in DIR.`,
		Example: `  locard restore case /home/dev/shop --to rebuilt
  locard restore case '~/.bashrc' --to before --at 2026-03-01T14:30:00Z`,
		Args: operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if folder == "" {
				return errors.New("name an empty folder with --to")
			}
			history, err := flags.follow(cmd, args[0], args[1], func(c *bundle.Case) error {
				if refuseFolderInCase(folder, c) != nil {
					return fmt.Errorf("--to %s is inside the case; name a folder beside it", folder)
				}
				return files.CheckEmpty(folder)
			})
			if err != nil {
				return err
			}
			results, err := history.Restore(folder, flags.options.At.IsZero())
			if err != nil {
				return err
			}
			if flags.asJSON {
				return printJSON(cmd, results)
			}
			printRestored(cmd, folder, results)
			return nil
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&folder, "to", "", "write the files into `DIR`, which must be new or empty")
	return cmd
}

func printRestored(cmd *cobra.Command, folder string, results []files.Restored) {
	written := 0
	for _, r := range results {
		switch {
		case r.As != "":
			written++
			say(cmd, "%s: %s", r.As, stateInWords(r.State))
			for _, note := range r.Notes {
				say(cmd, "  %s", note)
			}
		case r.Status == files.Unknown && strings.ContainsAny(r.Path, "*?"):
			say(cmd, "a command named the files %s; no record holds the content of any that is not listed here", r.Path)
		case r.Status == files.Unknown:
			say(cmd, "not written: no record holds the content of %s", r.Path)
		default:
			say(cmd, "not written: %s was deleted at %s", r.Path, formatTime(r.Deleted))
		}
	}
	say(cmd, "Wrote %s to %s.", counted(written, "file"), folder)
}
