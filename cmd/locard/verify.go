package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/disclose"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/verify"
)

func newVerifyCommand() *cobra.Command {
	var flags trustFlags
	var reports, certificate, original string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "verify-package CASE",
		Aliases: []string{"verify"},
		Short:   "Check a case and state the verdict",
		Long: `Read all of a case and state three claims, each yes, no or not checked:

  intact     every blob, file digest, link of the chain and signature holds
  authentic  every event is signed by a key in --signers
  anchored   events existed by a time, by a proof checked outside the case

It contacts nothing unless you name a server, and never writes to the case.`,
		Example: "  locard verify-package case --signers allowed_signers --expect sha256:9f86d0...",
		Args:    operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := flags.options(cmd)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("reports") {
				if _, err := os.ReadDir(reports); err != nil {
					return fmt.Errorf("--reports: %w", err)
				}
				options.Reports = os.DirFS(reports)
			}
			if cmd.Flags().Changed("certificate") {
				if err := checkCertificateName(certificate); err != nil {
					return err
				}
			}
			if cmd.Flags().Changed("original") {
				whole, err := flags.open(cmd, original)
				if err != nil {
					return fmt.Errorf("--original: %w", err)
				}
				defer whole.Close()
				options.Original = disclose.Original(whole)
			}
			c, err := flags.open(cmd, args[0])
			if err != nil {
				return err
			}
			defer c.Close()
			verdict, err := flags.check(cmd, c, options)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd, verdict)
			} else {
				printVerdict(cmd, verdict)
			}
			if err == nil && certificate != "" {
				err = writeCertificate(certificate, c, verdict, flags.trusted)
				if err == nil {
					tell(cmd, "Wrote the certificate %s.", certificate)
				}
			}
			return errors.Join(flags.outcome(verdict), err)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&reports, "reports", "", "require the reports in `DIR` to be ones that 'analyze --record' recorded")
	cmd.Flags().StringVar(&original, "original", "", "require the case to be a faithful extract of this `CASE`")
	cmd.Flags().StringVar(&certificate, "certificate", "", "write the verdict and the chain of custody to `FILE`, as an HTML page to print")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	return cmd
}

func printVerdict(cmd *cobra.Command, v *verify.Verdict) {
	say(cmd, "case       %s about %s, %s", cmp.Or(v.CaseID, "unknown"), cmp.Or(v.Subject, "an unknown machine"), counted(v.Events, "event"))
	if len(v.OtherSubjects) > 0 {
		say(cmd, "           later events name the machine %s", strings.Join(v.OtherSubjects, ", "))
	}
	if v.Start != nil {
		say(cmd, "partial    %s", v.Start.Reason)
	}
	say(cmd, "head       %s", cmp.Or(string(v.Head), "unknown"))
	printClaim(cmd, "intact", v.Intact.Claim)
	for _, fault := range v.Intact.Faults {
		say(cmd, "  %s", safetext.Mask(fault.Error()))
		for _, name := range fault.Files {
			say(cmd, "    affects %s", safetext.Mask(name))
		}
		if n := len(fault.Salvaged); n > 0 {
			examples := safetext.Mask(strings.Join(fault.Salvaged[:min(n, 3)], ", "))
			say(cmd, "    still matching their signed digests: %s in this pack, such as %s", counted(n, "file"), examples)
		}
	}
	printClaim(cmd, "authentic", v.Authentic.Claim)
	for _, run := range v.Authentic.Runs {
		events := fmt.Sprintf("events %d-%d", run.First, run.Last)
		if run.First == run.Last {
			events = fmt.Sprintf("event %d", run.First)
		}
		about := strings.TrimSpace(run.Principals + " " + run.Fingerprint)
		if run.Remark != "" && !run.Trusted {
			about = run.Remark
		} else if run.Remark != "" {
			about += "; " + run.Remark
		}
		say(cmd, "  %s: %s", events, about)
	}
	printClaim(cmd, "anchored", v.Anchored.Claim)
	if v.Expected != nil {
		printClaim(cmd, "expected", *v.Expected)
	}
	if v.Reports != nil {
		printClaim(cmd, "reports", v.Reports.Claim)
	}
	if v.Extract != nil {
		printExtract(cmd, v.Extract)
	}
	for _, note := range v.Notes {
		say(cmd, "note: %s", note)
	}
}

func printExtract(cmd *cobra.Command, extract *verify.Extract) {
	printClaim(cmd, "extract", extract.Claim)
	if len(extract.Differences) > 1 {
		for _, difference := range extract.Differences {
			say(cmd, "  %s", difference)
		}
	}
	if extract.Statement != nil {
		printStatement(cmd, extract.Statement)
	}
}

func printClaim(cmd *cobra.Command, name string, claim verify.Claim) {
	say(cmd, "%-10s %s: %s", name, strings.ReplaceAll(string(claim.Status), "_", " "), claim.Reason)
}
