package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/acquire/collectors"
)

func newCollectorCommand() *cobra.Command {
	definitions := map[string]func() string{"velociraptor": collectors.Velociraptor, "kape": collectors.KAPE}
	return &cobra.Command{
		Use:   "collector velociraptor|kape",
		Short: "Print a Velociraptor artifact or a KAPE target that collects the agents' files",
		Long: `Print a definition with which a triage tool collects what Locard's catalog lists.
Give that tool's output to 'locard acquire --root'.`,
		Example: "  locard collector kape > AICodingAgents.tkape",
		Args:    operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			definition := definitions[strings.ToLower(args[0])]
			if definition == nil {
				return fmt.Errorf("%q is not velociraptor or kape", args[0])
			}
			_, err := io.WriteString(cmd.OutOrStdout(), definition())
			return err
		},
	}
}
