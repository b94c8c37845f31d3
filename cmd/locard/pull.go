package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
)

func newPullCommand() *cobra.Command {
	var connection registryFlags
	var keys identityFlags
	var record recordFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "pull REF CASE",
		Short: "Fetch a case from an OCI registry, or bring a copy up to date",
		Long: `Fetch the events and timestamp proofs that the folder CASE lacks. REF is
HOST/REPOSITORY:TAG. Everything is checked to be intact before the folder changes,
and an interrupted pull resumes. Who signed is left to verify-package.`,
		Example: "  locard pull registry.example.org/cases/laptop-17:main case",
		Args:    operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			reference, casePath := args[0], args[1]
			client, done, err := connection.client(cmd, "pulling")
			if err != nil {
				return err
			}
			identities, err := keys.identities(cmd)
			if err != nil {
				return err
			}
			recorder, err := record.prepare(cmd, casePath)
			if err != nil {
				return err
			}
			pulled, err := client.Pull(cmd.Context(), reference, casePath, identities...)
			done()
			if err != nil {
				return explainRegistryError(err)
			}
			warnIfPartial(cmd, casePath, pulled.FirstEvent)
			if pulled.Ahead > 0 {
				tell(cmd, "note: %s has %s that the registry lacks", casePath, counted(pulled.Ahead, "event"))
			}
			if pulled.Sealed {
				tell(cmd, "note: the case is encrypted: stored bytes intact; content not checked, since no --identity opens it")
			}
			if recorder != nil {
				event, err := recorder.custody(cmd, bundle.Custody{From: pulled.Reference, To: record.receipt().Operator.Name, Purpose: "Pull from a registry"})
				if err != nil {
					return fmt.Errorf("the case was pulled, but that was not recorded: %w", err)
				}
				tell(cmd, "%s", describeRecorded(event))
				pulled.Head, pulled.Branch = event.Digest, event.Receipt.Branch
			}
			if asJSON {
				return printJSON(cmd, pulled)
			}
			say(cmd, "Pulled %s into %s", describeTransfer(pulled), casePath)
			say(cmd, "head %s", pulled.Head)
			return nil
		},
	}
	connection.registerWithLogin(cmd)
	keys.register(cmd)
	record.registerOptional(cmd, "then add a signed custody event that records the pull")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}
