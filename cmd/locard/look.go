package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
)

// lookFlags are shared by the commands that look into a case, and can use the index of an analysis.
type lookFlags struct {
	viewFlags
	options analyze.Options
	outDir  string
	asJSON  bool
}

func (f *lookFlags) register(cmd *cobra.Command, jsonUsage string) {
	f.registerChecked(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.outDir, "out-dir", "", "use the index that 'locard analyze' keeps in `DIR`, which is much faster")
	flags.StringArrayVar(&f.options.RuleFiles, "rules", nil, "add the rules and suppressions in `FILE` (repeatable)")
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
	view  *bundle.View // set once the case is checked
}

// look opens a case and its index, and calls use.
func (f *lookFlags) look(cmd *cobra.Command, path string, use func(*look) error) (err error) {
	c, err := f.open(cmd, path)
	if err != nil {
		return err
	}
	defer c.Close()
	l := &look{lookFlags: f, cmd: cmd, path: path, c: c}
	if f.outDir != "" {
		if err := refuseFolderInCase(f.outDir, c); err != nil {
			return err
		}
	}
	l.index = analyze.OpenIndex(f.outDir, c)
	defer func() { err = errors.Join(err, l.index.Close()) }()
	return use(l)
}

// check hashes every blob, and unpacks and checks every file that the index has not seen checked.
func (l *look) check() error {
	if l.view != nil {
		return nil
	}
	progress, done := startProgress("verifying", -1)
	_, err := l.c.CheckAfter(l.cmd.Context(), l.index.Checked(), progress)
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

// result returns the analysis, from the index if that has it. pick names the sessions whose records will be read.
func (l *look) result(pick func(*analyze.Result) []*analyze.Session) (*analyze.Result, error) {
	var err error
	switch {
	case l.view != nil:
	// The index must show nothing of an encrypted case to someone who cannot open it.
	case l.index.Checked().Head == l.c.Head() && !l.c.Encrypted():
		err = l.c.CheckBlobs(l.cmd.Context())
	default:
		err = l.check()
	}
	if err != nil {
		return nil, err
	}
	options := l.options
	options.Index = l.index
	options.NoTimeline = pick == nil
	progress, done := startProgress("analyzing", -1)
	options.Progress = progress
	result, err := analyze.Look(l.cmd.Context(), l.c, options, l.check, pick)
	done()
	if err == nil && l.view == nil {
		warnIfPartial(l.cmd, l.path, l.c.FirstEvent())
	}
	return result, err
}
