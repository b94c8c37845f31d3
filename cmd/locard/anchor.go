package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/anchor/stamps"
	"github.com/locard-dfir/locard/cas"
)

func newAnchorCommand() *cobra.Command {
	return commandGroup("anchor", "Prove by when a case existed, with OpenTimestamps or RFC 3161",
		newStampCommand(), newUpgradeCommand(), newAnchorImportCommand(), newAnchorExportCommand())
}

func newStampCommand() *cobra.Command {
	var witnesses witnessFlags
	var head, outDir string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "stamp {CASE | --digest HEAD --out-dir DIR}",
		Short: "Timestamp a case's head",
		Long: `Timestamp a case's head, and so every event before it. The proofs are stored in
the case. No key is needed, and the head does not change.

For a case on a machine with no network, carry its head out, stamp that with
--digest, and carry the proofs back to 'locard anchor import'.`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := witnesses.check(); err != nil {
				return err
			}
			var stamped *stamps.Stamped
			switch {
			case head == "" && len(args) == 1:
				stamped, err = witnesses.Stamp(cmd.Context(), args[0])
			case head != "" && len(args) == 0:
				stamped, err = stampDigest(cmd, witnesses, head, outDir)
			default:
				err = fmt.Errorf("expected a case or --digest; usage: %s", cmd.UseLine())
			}
			if err != nil {
				return err
			}
			warnOfWitnesses(cmd, stamped.Failures)
			if asJSON {
				return printJSON(cmd, stamped)
			}
			sayStamped(cmd, stamped)
			return nil
		},
	}
	witnesses.register(cmd)
	cmd.Flags().StringVar(&head, "digest", "", "stamp this `HEAD` without its case")
	cmd.Flags().StringVar(&outDir, "out-dir", "", "with --digest, write the proofs to this `DIR`")
	cmd.MarkFlagsRequiredTogether("digest", "out-dir")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func stampDigest(cmd *cobra.Command, witnesses witnessFlags, head, outDir string) (*stamps.Stamped, error) {
	event := digest.Digest("sha256:" + strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(head), "")), "sha256:"))
	if !cas.ValidDigest(event) {
		return nil, errors.New("--digest: expected sha256: and 64 hexadecimal digits")
	}
	stamped, err := witnesses.Ask(cmd.Context(), event)
	if err != nil {
		return nil, err
	}
	return stamped, stamped.Save(outDir)
}

func warnOfWitnesses(cmd *cobra.Command, failures []string) {
	for _, failure := range failures {
		tell(cmd, "warning: %s", failure)
	}
}

func sayStamped(cmd *cobra.Command, stamped *stamps.Stamped) {
	if stamped.Event > 0 {
		say(cmd, "Stamped event %d, %s", stamped.Event, stamped.Digest)
	} else {
		say(cmd, "Stamped %s", stamped.Digest)
	}
	if stamped.Tokens > 0 {
		say(cmd, "  RFC 3161 tokens: %d; verify with --tsa-roots", stamped.Tokens)
	}
	if len(stamped.Calendars) > 0 {
		say(cmd, "  OpenTimestamps: pending at %s; run 'locard anchor upgrade' in a few hours", strings.Join(stamped.Calendars, ", "))
	}
	for _, file := range stamped.Files {
		say(cmd, "  wrote %s", file)
	}
}

func newUpgradeCommand() *cobra.Command {
	var calendars []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "upgrade {CASE | FILE.ots}",
		Short: "Complete pending OpenTimestamps proofs",
		Long: `Ask the calendars that pending proofs name for the path to a Bitcoin block,
which exists a few hours after the stamp. Only the public calendars, and those
named with --calendar, are contacted.`,
		Args: operands(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := checkServers("--calendar", calendars); err != nil {
				return err
			}
			var result *stamps.Upgraded
			if strings.HasSuffix(strings.ToLower(args[0]), ".ots") {
				result, err = stamps.UpgradeFile(cmd.Context(), args[0], calendars)
			} else {
				result, err = stamps.Upgrade(cmd.Context(), args[0], calendars, false)
			}
			if err != nil {
				return err
			}
			warnOfWitnesses(cmd, result.Failures)
			for _, calendar := range result.NotAllowed {
				tell(cmd, "warning: %s is not on the allow-list and was not contacted; if you trust it, name it with --calendar", calendar)
			}
			if asJSON {
				err = printJSON(cmd, result)
			} else {
				say(cmd, "OpenTimestamps proofs: %d upgraded now; %d complete, %d pending",
					result.Upgraded, result.Complete, result.Pending)
			}
			if err == nil && result.Upgraded == 0 && result.Pending > 0 && len(result.Failures) > 0 {
				err = errors.New("no proof was upgraded, and a calendar failed")
			}
			return err
		},
	}
	cmd.Flags().StringArrayVar(&calendars, "calendar", nil, "also allow the calendar at this `URL` (repeatable)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func newAnchorImportCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "import CASE FILE...",
		Short: "Add .ots proofs or RFC 3161 tokens that were made elsewhere",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 {
				return fmt.Errorf("expected a case and at least one proof; usage: %s", cmd.UseLine())
			}
			imported, err := stamps.Import(cmd.Context(), args[0], args[1:])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, map[string]any{"proofs": imported})
			}
			for _, proof := range imported {
				if proof.New {
					say(cmd, "Added %s, over event %d; verify-package checks it", proof.File, proof.Event)
				} else {
					say(cmd, "The case already has %s, over event %d", proof.File, proof.Event)
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func newAnchorExportCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "export CASE DIR",
		Short: "Write the proofs, and the manifests that they are over, for other programs to check",
		Example: `  locard anchor export CASE proofs
  ots verify proofs/event-1.json.ots
  openssl ts -verify -data proofs/event-1.json -in proofs/event-1.json.tsr -CAfile root.pem`,
		Args: operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := stamps.Export(args[0], args[1])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, map[string]any{"files": files})
			}
			for _, file := range files {
				say(cmd, "%s", file)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}
