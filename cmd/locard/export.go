package main

import (
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
)

func newExportCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "export CASE FILE",
		Short: "Write a case as one tar file",
		Long: `Write a case as one tar file, which every reading command takes in place of the
folder. Later volumes go to FILE.2, FILE.3 and so on. The head stays the same.`,
		Args: operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := bundle.Open(args[0])
			if err != nil {
				return err
			}
			defer c.Close()
			files, err := c.Export(cmd.Context(), args[1])
			if err != nil {
				return err
			}
			warnIfUnencrypted(cmd, c)
			if asJSON {
				return printJSON(cmd, map[string]any{"head": c.Head(), "files": files})
			}
			for _, file := range files {
				say(cmd, "Wrote %s.", file)
			}
			say(cmd, "head %s", c.Head())
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}
