package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/disclose"
)

type discloseFlags struct {
	looking   lookFlags
	signing   receiptFlags
	options   disclose.Options
	encryptTo []string
}

func newDiscloseCommand() *cobra.Command {
	var f discloseFlags
	cmd := &cobra.Command{
		Use:   "disclose CASE OUT",
		Short: "Write a smaller case with only some incidents, sessions or projects",
		Long: `Write an extract of CASE, for counsel or a vendor, into the new folder OUT. It
names the original's head, and signs what was chosen, left out and masked. Of a
shared prompt history or database it holds only the chosen sessions' lines and rows.

OUT verifies, analyzes and pushes like any case. 'locard verify-package OUT
--original CASE' proves that it is faithful. Read 'locard ls OUT' before you send it.`,
		Example: "  locard disclose case for-counsel --incident 3f2a91c0 --mask --key ~/.ssh/locard",
		Args:    operands(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1]) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.options.Incidents, "incident", nil, "take the sessions and files of the incident with this `ID` (repeatable)")
	flags.StringArrayVar(&f.options.Sessions, "session", nil, "take the session with this `ID` (repeatable)")
	flags.StringArrayVar(&f.options.Projects, "project", nil,
		"take the sessions and agent files of the project with this `NAME` or path (repeatable)")
	flags.BoolVar(&f.options.Mask, "mask", false, "replace each secret with [REDACTED:type]")
	flags.StringArrayVar(&f.encryptTo, "encrypt-to", nil, "encrypt to this age or SSH public `KEY`, or file of keys (repeatable)")
	f.looking.register(cmd, "print the signed statement as JSON")
	for _, name := range []string{"allow-damaged", "no-redact", "signers"} {
		_ = flags.MarkHidden(name) // each was just added, and has no bearing on an extract
	}
	f.signing.register(cmd)
	return cmd
}

func (f *discloseFlags) run(cmd *cobra.Command, casePath, folder string) (err error) {
	if len(f.options.Incidents)+len(f.options.Sessions)+len(f.options.Projects) == 0 {
		return errors.New("say what to disclose, with --incident, --session or --project")
	}
	if _, err := os.Lstat(folder); err == nil {
		return fmt.Errorf("%s exists, and an extract is written only to a new folder", folder)
	}
	if f.options.Recipients, err = readRecipients(f.encryptTo); err != nil {
		return err
	}
	if f.options.Signer, err = f.signing.signer(cmd); err != nil {
		return err
	} else if f.options.Signer == nil {
		return errors.New("an extract needs --key, since its signer vouches for what was left out; 'locard keygen' makes one")
	}
	f.options.Receipt = f.signing.receipt()
	f.looking.options.NoRedact = false
	return f.looking.look(cmd, casePath, func(l *look) error {
		if err := errors.Join(refuseFolderInCase(folder, l.c), l.check()); err != nil {
			return err
		}
		options, done := l.analyzing()
		analysis, err := analyze.Run(cmd.Context(), l.c, options)
		done()
		if err != nil {
			return err
		}
		defer analysis.Close()
		result, err := disclose.Write(cmd.Context(), l.c, analysis, folder, f.options)
		if err != nil {
			return err
		}
		return f.print(cmd, folder, l.c, result)
	})
}

func (f *discloseFlags) print(cmd *cobra.Command, folder string, original *bundle.Case, result *disclose.Result) error {
	tellList(cmd, "warning: left out, since what was chosen cannot be cut from the rest of the file", result.Inseparable)
	if original.Encrypted() && len(f.encryptTo) == 0 {
		tell(cmd, "warning: the original is encrypted, and the extract is not; --encrypt-to encrypts it")
	}
	if !f.options.Mask {
		tell(cmd, "note: the extract holds its records as they are, with any secrets in them; --mask replaces those")
	}
	statement := result.Statement
	if f.looking.asJSON {
		return printJSON(cmd, map[string]any{"head": result.Head.Digest, "statement": statement})
	}
	say(cmd, "Wrote the extract %s.", folder)
	for _, session := range statement.Sessions {
		say(cmd, "session    %s/%s (%s)", session.Home, session.ID, session.Agent)
	}
	printStatement(cmd, statement)
	say(cmd, "original   %s", statement.Original.Head)
	say(cmd, "head       %s", result.Head.Digest)
	return nil
}

func printStatement(cmd *cobra.Command, statement *bundle.Disclosure) {
	n := statement.Totals()
	masks := "no secret masked"
	if statement.Masked {
		masks = counted(n.Masks, "secret") + " masked"
	}
	say(cmd, "disclosed  %s in %s, %d of them cut to what was chosen; %s",
		counted(len(statement.Sessions), "session"), counted(n.Files, "file"), n.Cut, masks)
	say(cmd, "left out   %s and %s", counted(statement.LeftOut.Sessions, "session"), counted(statement.LeftOut.Files, "file"))
}
