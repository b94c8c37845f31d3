//go:build manual

package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// The release build uses this command to write the man pages. It is behind a
// tag so that the shipped binary does not carry a Markdown renderer.
func init() {
	buildCommands = append(buildCommands, &cobra.Command{
		Use:    "manual DIR",
		Hidden: true,
		Args:   operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			root.DisableAutoGenTag = true
			return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Locard " + version, Manual: "Locard manual"}, args[0])
		},
	})
}
