package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/verify"
)

// recordFlags are shared by the commands that add a custody or analysis event.
type recordFlags struct {
	receiptFlags
	branch string
	// wanted is the --record flag.
	wanted bool
}

func (f *recordFlags) register(cmd *cobra.Command) {
	defer underHeading(cmd, signingFlags)()
	f.receiptFlags.register(cmd)
	cmd.Flags().StringVar(&f.branch, "branch", "",
		"put the event on the branch `NAME` (default: the case's own, or for a copy, one named for the operator)")
}

// registerOptional is for a command that records only when it is told to.
func (f *recordFlags) registerOptional(cmd *cobra.Command, usage string) {
	f.register(cmd)
	cmd.Flags().BoolVar(&f.wanted, "record", false, usage)
}

// recorder adds one event to a case.
type recorder struct {
	flags    *recordFlags
	casePath string
	signer   ssh.Signer
	started  time.Time
}

// prepare finds, before the work that is to be recorded, what would stop the record. Without --record it returns nil.
func (f *recordFlags) prepare(cmd *cobra.Command, casePath string) (*recorder, error) {
	if !f.wanted {
		for _, name := range []string{"key", "passphrase-file", "operator", "case-number", "reason", "branch"} {
			if cmd.Flags().Changed(name) {
				tell(cmd, "note: --%s has no effect without --record", name)
			}
		}
		return nil, nil
	}
	if err := errors.Join(bundle.CheckDestination(casePath), bundle.CheckBranch(f.branch)); err != nil {
		return nil, err
	}
	signer, err := f.signer(cmd)
	if err != nil {
		return nil, err
	}
	return &recorder{f, casePath, signer, time.Now()}, nil
}

// custody records a hand-over or a note, with exhibits.
func (r *recorder) custody(cmd *cobra.Command, details bundle.Custody, exhibits ...string) (*bundle.Event, error) {
	receipt := r.flags.receipt()
	receipt.Kind, receipt.Custody = bundle.EventCustody, &details
	return r.record(cmd, receipt, exhibits)
}

// marks records an analyst's verdicts. The receipt, which is never encrypted, does not say what they are.
func (r *recorder) marks(cmd *cobra.Command, marks ...bundle.Mark) (*bundle.Event, error) {
	attachment, err := bundle.MarksAttachment(marks...)
	if err != nil {
		return nil, err
	}
	receipt := r.flags.receipt()
	receipt.Kind, receipt.Custody = bundle.EventCustody, &bundle.Custody{Purpose: "An analyst's verdict"}
	receipt.Command = []string{"locard", "mark"}
	return r.sign(cmd, receipt, attachment)
}

// analysis records the reports that an analysis has just written.
func (r *recorder) analysis(cmd *cobra.Command, done *analysis, outDir string) error {
	if done.Verdict.Intact.Status == verify.No {
		return fmt.Errorf("%s is %w, and nothing is added to it", r.casePath, bundle.ErrDamaged)
	}
	receipt := r.flags.receipt()
	receipt.Kind, receipt.Analysis = bundle.EventAnalysis, &bundle.Analysis{Head: done.Verdict.Head}
	var reports []string
	for _, output := range done.outputs {
		reports = append(reports, filepath.Join(outDir, output.Name))
	}
	event, err := r.record(cmd, receipt, reports)
	if err == nil {
		tell(cmd, "%s The head is now %s.", describeRecorded(event), event.Digest)
	}
	return err
}

func (r *recorder) record(cmd *cobra.Command, receipt bundle.Receipt, files []string) (*bundle.Event, error) {
	var attachments []bundle.Attachment
	for _, path := range files {
		name := filepath.Base(path)
		if slices.ContainsFunc(attachments, func(a bundle.Attachment) bool { return a.Name == name }) {
			return nil, fmt.Errorf("two attachments are named %s: rename one", name)
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		attachments = append(attachments, bundle.Attachment{Name: name, Content: file})
	}
	return r.sign(cmd, receipt, attachments...)
}

func (r *recorder) sign(cmd *cobra.Command, receipt bundle.Receipt, attachments ...bundle.Attachment) (_ *bundle.Event, err error) {
	w, err := bundle.Append(cmd.Context(), r.casePath)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	receipt.Started, receipt.Branch = r.started, r.flags.branch
	event, err := w.Record(cmd.Context(), receipt, r.signer, attachments...)
	if err == nil && r.signer == nil {
		tell(cmd, "note: no key was given, so a throw-away key signed, which proves no identity. 'locard keygen' makes one for --key.")
	}
	return event, err
}

func describeRecorded(event *bundle.Event) string {
	text := fmt.Sprintf("Recorded as event %d", event.Sequence)
	if branch := event.Receipt.Branch; branch != "" {
		text += fmt.Sprintf(", on the branch %q", branch)
	}
	return text + "."
}
