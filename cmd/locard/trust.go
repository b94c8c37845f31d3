package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/cas"
	"github.com/locard-dfir/locard/verify"
)

// trustFlags are what a verifier knows from outside a case, and the conditions that it sets.
type trustFlags struct {
	identityFlags
	times           timeSourceFlags
	trusted         trustedFiles
	signers, expect string
	require         []string
	fromEvent       int
}

func (f *trustFlags) register(cmd *cobra.Command) {
	defer underHeading(cmd, trustedFlags)()
	f.registerForMany(cmd)
	cmd.Flags().StringVar(&f.expect, "expect", "", "require the case to have this `HEAD`, or to extend it")
}

// registerForMany adds the flags that can apply to any number of cases.
func (f *trustFlags) registerForMany(cmd *cobra.Command) {
	defer underHeading(cmd, trustedFlags)()
	f.identityFlags.register(cmd)
	f.times.register(cmd)
	cmd.Flags().StringVar(&f.signers, "signers", "", "require every event to be signed by a key in this allowed_signers `FILE`")
	cmd.Flags().StringSliceVar(&f.require, "require", nil, "require these `CLAIMS` to be yes: intact, authentic, anchored")
	cmd.Flags().IntVar(&f.fromEvent, "from-event", 0,
		"accept a copy whose oldest volumes were dropped, if it holds event `N` and all after it")
}

func (f *trustFlags) options(cmd *cobra.Command) (options verify.Options, err error) {
	if options.Require, err = verify.ParseRequired(f.require); err != nil {
		return options, fmt.Errorf("--require %w", err)
	}
	if cmd.Flags().Changed("from-event") && f.fromEvent < 1 {
		return options, fmt.Errorf("--from-event %d is not an event's number, which starts at 1", f.fromEvent)
	}
	options.FromEvent = f.fromEvent
	// An empty value, as from an unset shell variable, must not switch a check off.
	if cmd.Flags().Changed("expect") {
		options.Expect = digest.Digest("sha256:" + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(f.expect)), "sha256:"))
		if !cas.ValidDigest(options.Expect) {
			return options, fmt.Errorf("--expect %q is not a whole head: sha256: and 64 hex digits", f.expect)
		}
	}
	if cmd.Flags().Changed("signers") {
		text, err := f.trusted.read("List of permitted signers", f.signers)
		if err != nil {
			return options, fmt.Errorf("--signers: %w", err)
		}
		if options.Signers, err = verify.ParseSigners(f.signers, text); err != nil {
			return options, err
		}
	}
	err = f.times.apply(cmd, &options, &f.trusted)
	return options, err
}

// check states the verdict on an open case, with a progress bar.
func (f *trustFlags) check(cmd *cobra.Command, c *bundle.Case, options verify.Options) (*verify.Verdict, error) {
	var total int64
	for _, event := range c.Events {
		if event.Receipt != nil && event.Receipt.Counts != nil {
			total += event.Receipt.Counts.BytesStored
		}
	}
	var done func()
	options.Progress, done = startProgress("verifying", max(total, 0))
	defer done()
	return verify.Check(cmd.Context(), c, options)
}

// outcome turns a verdict into the command's error, and so its exit code.
func (f *trustFlags) outcome(v *verify.Verdict) error {
	switch {
	case v.Intact.Status == verify.No:
		return exitError{exitEvidenceFails, errors.New("the case is not intact")}
	case v.UnknownFormat:
		return errors.New(v.Intact.Reason)
	case len(v.Intact.Sealed) > 0 && len(f.files) > 0:
		return fmt.Errorf("no identity given opens event %d", v.Intact.Sealed[0])
	}
	return f.conditions(v)
}

// conditions returns an error if one that the caller set is not met.
func (f *trustFlags) conditions(v *verify.Verdict) error {
	var unmet []error
	for _, condition := range v.Unmet() {
		unmet = append(unmet, condition)
		if condition.Name == verify.CheckStart {
			unmet = append(unmet, fmt.Errorf("if those volumes were dropped on purpose, give --from-event %d", v.FirstEvent))
		}
	}
	if unmet != nil {
		return exitError{exitConditionMiss, errors.Join(unmet...)}
	}
	return nil
}
