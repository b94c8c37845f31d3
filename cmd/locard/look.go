package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/verify"
)

// lookFlags are shared by the commands that look into a case, and can use the index of an analysis.
type lookFlags struct {
	viewFlags
	options analyze.Options
	signers string
	outDir  string
	asJSON  bool
}

func (f *lookFlags) register(cmd *cobra.Command, jsonUsage string) {
	f.registerChecked(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.outDir, "out-dir", "", "use the index that 'locard analyze' keeps in `DIR`, which is much faster")
	flags.StringArrayVar(&f.options.RuleFiles, "rules", nil, "add the rules and suppressions in `FILE` (repeatable)")
	flags.StringVar(&f.signers, "signers", "", "count the marks of the analysts in this allowed_signers `FILE`")
	flags.BoolVar(&f.options.NoRedact, "no-redact", false, "do not mask secrets")
	if jsonUsage != "" {
		flags.BoolVar(&f.asJSON, "json", false, jsonUsage)
	}
}

// A look is an open case, which is checked and analyzed only as far as a command needs.
type look struct {
	*lookFlags
	cmd   *cobra.Command
	path  string
	c     *bundle.Case
	index *analyze.Index
	// These are set once the case is checked.
	view    *bundle.View
	verdict *verify.Verdict
}

// look opens a case and its index, and calls use.
func (f *lookFlags) look(cmd *cobra.Command, path string, use func(*look) error) error {
	l, err := f.openLook(cmd, path)
	if err != nil {
		return err
	}
	return errors.Join(use(l), l.close())
}

func (f *lookFlags) openLook(cmd *cobra.Command, path string) (*look, error) {
	c, err := f.open(cmd, path)
	if err != nil {
		return nil, err
	}
	if f.outDir != "" {
		if err := refuseFolderInCase(f.outDir, c); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return &look{lookFlags: f, cmd: cmd, path: path, c: c, index: analyze.OpenIndex(f.outDir, c)}, nil
}

func (l *look) close() error { return errors.Join(l.index.Close(), l.c.Close()) }

// check hashes every blob, and unpacks and checks every file that the index has not seen checked.
func (l *look) check() error {
	if l.view != nil {
		return nil
	}
	options, err := l.verifying()
	if err != nil {
		return err
	}
	progress, done := startProgress("verifying", -1)
	options.Progress = progress
	l.verdict, err = verify.Check(l.cmd.Context(), l.c, options)
	done()
	if err != nil {
		return err
	}
	l.index.NoteChecked(l.c)
	return l.admit(l.cmd, l.c, l.path, func(_ *bundle.Case, view *bundle.View) error {
		l.view = view
		return nil
	})
}

func (l *look) verifying() (options verify.Options, err error) {
	options.Unpacked = l.index.Checked()
	if !l.cmd.Flags().Changed("signers") {
		return options, nil
	}
	text, err := new(trustedFiles).read("", l.signers)
	if err != nil {
		return options, fmt.Errorf("--signers: %w", err)
	}
	options.Signers, err = verify.ParseSigners(l.signers, text)
	return options, err
}

// needsVerdict reports whether hashing the blobs is not enough to use the index. It must
// show nothing of an encrypted case to someone who cannot open it, and marks need their signers checked.
func (l *look) needsVerdict() bool {
	return l.index.Checked().Head != l.c.Head() || l.c.Encrypted() || l.cmd.Flags().Changed("signers") ||
		slices.ContainsFunc(l.c.Events, func(event *bundle.Event) bool {
			recorded, err := l.c.Marks(event)
			return err != nil || len(recorded) > 0
		})
}

// result returns the analysis, from the index if that has it. pick names the sessions whose records will be read.
func (l *look) result(pick func(*analyze.Result) []*analyze.Session) (*analyze.Result, error) {
	var err error
	switch {
	case l.view != nil:
	case l.needsVerdict():
		err = l.check()
	default:
		err = l.c.CheckBlobs(l.cmd.Context())
	}
	if err != nil {
		return nil, err
	}
	options, done := l.analyzing()
	options.NoTimeline = pick == nil
	result, err := analyze.Look(l.cmd.Context(), l.c, options, l.check, pick)
	done()
	if err == nil && l.view == nil {
		warnIfPartial(l.cmd, l.path, l.c.FirstEvent())
	}
	return result, err
}

// analyzing returns the options of an analysis. Call done when it has ended.
func (l *look) analyzing() (options analyze.Options, done func()) {
	allowGarbage(analysisGarbage)
	options = l.options
	options.Index = l.index
	options.KeepCase = true
	if l.verdict != nil {
		options.Marks = readMarks(l.cmd, l.c, l.verdict)
	}
	options.Progress, done = startProgress("analyzing", -1)
	return options, done
}
