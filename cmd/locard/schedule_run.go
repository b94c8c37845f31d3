package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/acquire/schedule"
	"github.com/locard-dfir/locard/anchor/stamps"
	"github.com/locard-dfir/locard/internal/safetext"
)

// scheduledRunFlags say what each run of a schedule does.
type scheduledRunFlags struct {
	acquireFlags
	anchorFlags
	alerting   alertFlags
	connection registryFlags
	push       string
}

// A run that nobody watches must not fill a laptop.
const scheduledMinFree = "1GB"

// Asking about every event every hour would cost a year-old case 40,000 requests a run.
const scheduledRecheck = 24

func (f *scheduledRunFlags) register(cmd *cobra.Command) {
	f.acquireFlags.register(cmd)
	f.anchorFlags.register(cmd)
	f.alerting.register(cmd)
	f.connection.register(cmd)
	cmd.Flags().StringVar(&f.push, "push", "", "after each acquisition, push the case to this `REF`")
	f.minFree, cmd.Flags().Lookup("min-free").DefValue = scheduledMinFree, scheduledMinFree
}

func newScheduleRunCommand() *cobra.Command {
	var flags scheduledRunFlags
	var name string
	var environment []string
	cmd := &cobra.Command{
		Use:   "run CASE",
		Short: "Make one scheduled run now, as the scheduler does",
		Args:  operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(flags.alerting.check(cmd), setEnvironment(environment)); err != nil {
				return err
			}
			folder, err := historyFolder()
			if err != nil {
				return err
			}
			err = schedule.Record(folder, name, func() (string, error) { return flags.runOnce(cmd, args[0]) })
			if errors.Is(err, schedule.ErrRunning) {
				say(cmd, "Nothing was done: %v.", err)
				return nil
			}
			return err
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&name, "name", "default", "`NAME` of the schedule whose history the run goes in")
	cmd.Flags().StringArrayVar(&environment, "env", nil, "set a variable, as `NAME=VALUE`; PATH is added to (repeatable)")
	return cmd
}

func setEnvironment(settings []string) error {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if before := os.Getenv(name); name == "PATH" && before != "" {
			value = before + string(filepath.ListSeparator) + value
		}
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("--env %s: %w", setting, err)
		}
	}
	return setHomeIfUnset()
}

// setHomeIfUnset covers the schedulers that start the administrator's jobs with no HOME.
func setHomeIfUnset() error {
	if _, err := os.UserHomeDir(); err == nil {
		return nil
	}
	account, err := user.Current()
	if err != nil {
		return fmt.Errorf("HOME is not set, and the account has no home; give --env HOME=DIR: %w", err)
	}
	return os.Setenv("HOME", account.HomeDir)
}

// runOnce goes on past a step that fails: a disk that is too full to acquire on is a reason to push.
func (f *scheduledRunFlags) runOnce(cmd *cobra.Command, casePath string) (string, error) {
	steps := []func(*cobra.Command, string) (string, error){f.acquireStep}
	if f.wantsAnchor() {
		steps = append(steps, f.anchorStep)
	}
	if f.push != "" {
		steps = append(steps, f.pushStep)
	}
	// The evidence is safe before anything parses it.
	if f.alerting.analyze {
		steps = append(steps, f.alerting.analyzeStep)
	}
	if f.alerting.webhook != "" {
		steps = append(steps, f.alerting.webhookStep)
	}
	var outcomes []string
	var failures []error
	var incomplete error
	for _, step := range steps {
		outcome, err := step(cmd, casePath)
		if errors.Is(err, schedule.ErrIncomplete) {
			incomplete = err
		} else if err != nil {
			outcome = strings.ReplaceAll(err.Error(), "\n", "; ")
			failures = append(failures, err)
		}
		outcomes = append(outcomes, outcome)
	}
	summary := strings.Join(outcomes, "; ")
	if len(failures) > 0 {
		return "", exitError{exitCode(errors.Join(failures...)), errors.New(summary)}
	}
	say(cmd, "%s", summary)
	return summary, incomplete
}

func (f *scheduledRunFlags) acquireStep(cmd *cobra.Command, casePath string) (string, error) {
	result, err := f.run(cmd, casePath, f.alerting.reportsFolder(casePath))
	if err != nil {
		return "", fmt.Errorf("acquire failed: %w", err)
	}
	outcome := "nothing changed since"
	if result.Recorded {
		outcome = "acquired"
	}
	outcome = fmt.Sprintf("%s event %d of %s (%s)", outcome, result.Head.Sequence, casePath, result.Head.Digest)
	if unread := unreadablePlaces(result); len(unread) > 0 {
		outcome += fmt.Sprintf(", but could not read %s, such as %s", counted(len(unread), "place"), safetext.Mask(unread[0]))
		return outcome, schedule.ErrIncomplete
	}
	return outcome, nil
}

func (f *scheduledRunFlags) anchorStep(cmd *cobra.Command, casePath string) (string, error) {
	// Upgrading first spares the calendars a question about a stamp that is seconds old.
	upgraded, upgradeErr := stamps.Upgrade(cmd.Context(), casePath, f.witnesses.Calendars, true)
	stamped, err := f.witnesses.StampOnce(cmd.Context(), casePath)
	if err = cmp.Or(err, upgradeErr); err != nil {
		return "", fmt.Errorf("anchor failed: %w", err)
	}
	outcome := "the head is stamped"
	warnOfWitnesses(cmd, upgraded.Failures)
	if stamped != nil && len(stamped.Failures) > 0 {
		outcome += " (but " + strings.Join(stamped.Failures, "; ") + ")"
	}
	return fmt.Sprintf("%s, %s upgraded", outcome, counted(upgraded.Upgraded, "proof")), nil
}

func (f *scheduledRunFlags) pushStep(cmd *cobra.Command, casePath string) (string, error) {
	f.connection.options.Recheck = scheduledRecheck
	client, _, err := f.connection.client(cmd, "")
	if err != nil {
		return "", fmt.Errorf("push failed: %w", err)
	}
	pushed, err := push(cmd, client, casePath, f.push)
	if err != nil {
		return "", fmt.Errorf("push failed: %w", err)
	}
	outcome := fmt.Sprintf("pushed %s to %s", counted(pushed.Events, "new event"), pushed.Reference)
	if pushed.Repaired > 0 {
		outcome += fmt.Sprintf(", and repaired %d lost manifests and blobs", pushed.Repaired)
	}
	return outcome, nil
}
