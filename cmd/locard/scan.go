package main

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"
)

func newScanCommand() *cobra.Command {
	var acquiring acquireFlags
	var analyzing analyzeFlags
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Acquire, verify and analyze in one step",
		Long: `Acquire agents' records, verify the case and analyze it. The case is left in
the folder "case" beside the reports. A second scan into the same folder adds
to it, and so also reports what has been removed since the first.

With no source flag, the source is the current user's agents and this machine's
policy files. Otherwise it is only what you name.`,
		Example: "  locard scan\n  locard scan --home /mnt/image/Users/dev --out-dir reports",
		Args:    operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := analyzing.prepare(cmd); err != nil {
				return err
			}
			if len(acquiring.encryptTo) > 0 && len(analyzing.trust.files) == 0 {
				return errors.New("scan reads the case that it encrypts, so --encrypt-to needs --identity; 'locard acquire' does not")
			}
			casePath := filepath.Join(analyzing.outDir, "case")
			acquired, err := acquiring.run(cmd, casePath, analyzing.outDir)
			if err != nil {
				return err
			}
			if !acquired.Encrypted {
				tell(cmd, "note: %s holds the transcripts as they are, with any secrets in them.", casePath)
			}
			done, err := analyzing.analyze(cmd, casePath)
			if err != nil {
				return err
			}
			return analyzing.conclude(cmd, done)
		},
	}
	acquiring.register(cmd)
	analyzing.register(cmd)
	return cmd
}
