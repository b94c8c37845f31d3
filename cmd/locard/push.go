package main

import (
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/registry"
)

func newPushCommand() *cobra.Command {
	var connection registryFlags
	var record recordFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "push CASE REF",
		Short: "Send a case to an OCI registry",
		Long: `Send the events and timestamp proofs that the registry lacks, or has lost. REF is
HOST/REPOSITORY:TAG. A head that the case does not extend is never replaced, and
a branch goes to its own tag, TAG--BRANCH.`,
		Example: "  locard push case registry.example.org/cases/laptop-17:main",
		Args:    operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			casePath, reference := args[0], args[1]
			client, done, err := connection.client(cmd, "pushing")
			if err != nil {
				return err
			}
			if err := recordPush(cmd, &record, client, casePath, reference); err != nil {
				return explainRegistryError(err)
			}
			pushed, err := push(cmd, client, casePath, reference)
			done()
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, pushed)
			}
			say(cmd, "Pushed %s to %s", describeTransfer(pushed), pushed.Reference)
			say(cmd, "head %s", pushed.Head)
			return nil
		},
	}
	connection.registerWithLogin(cmd)
	record.registerOptional(cmd, "first add a signed custody event that records the push")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func push(cmd *cobra.Command, client *registry.Client, casePath, reference string) (*registry.Transfer, error) {
	if err := registry.CheckReference(reference); err != nil {
		return nil, err
	}
	c, err := bundle.Open(casePath)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	warnIfUnencrypted(cmd, c)
	pushed, err := client.Push(cmd.Context(), c, reference)
	if err != nil {
		return nil, explainRegistryError(err)
	}
	warnIfPartial(cmd, casePath, pushed.FirstEvent)
	if pushed.Repaired > 0 {
		tell(cmd, "warning: the registry had lost %d of the case's manifests and blobs, and that is now repaired. "+
			"Look for a clean-up rule that deletes untagged manifests.", pushed.Repaired)
	}
	return pushed, nil
}

// recordPush asks the registry first, so that no hand-over is signed that is bound to be refused.
func recordPush(cmd *cobra.Command, flags *recordFlags, client *registry.Client, casePath, reference string) error {
	recorder, err := flags.prepare(cmd, casePath)
	if recorder == nil {
		return err
	}
	c, err := bundle.Open(casePath)
	if err != nil {
		return err
	}
	defer c.Close()
	receipt := flags.receipt()
	receipt.Branch = flags.branch
	if err := client.CanPushNext(cmd.Context(), c, reference, c.BranchOfNext(receipt)); err != nil {
		return err
	}
	event, err := recorder.custody(cmd, bundle.Custody{From: receipt.Operator.Name, To: reference, Purpose: "Push to a registry"})
	if err == nil {
		tell(cmd, "%s", describeRecorded(event))
	}
	return err
}
