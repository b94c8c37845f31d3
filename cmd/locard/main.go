// Locard acquires, verifies and analyzes the records of AI coding agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// Exit codes. Any error that carries none gives exitCannotRun.
const (
	exitEvidenceFails = 1
	exitCannotRun     = 2
	exitConditionMiss = 3
)

// exitError is an error that chooses the exit code.
type exitError struct {
	code int
	error
}

func (e exitError) Unwrap() error { return e.error }

func main() {
	allowGarbage(defaultGarbage)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; a second one kills.
	context.AfterFunc(ctx, stop)
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		// Errors quote file names and other evidence.
		fmt.Fprintln(os.Stderr, "locard:", safetext.Block(err.Error()))
		os.Exit(exitCode(err))
	}
}

func exitCode(err error) int {
	if chosen, ok := errors.AsType[exitError](err); ok {
		return chosen.code
	}
	if errors.Is(err, bundle.ErrDamaged) {
		return exitEvidenceFails
	}
	return exitCannotRun
}

// buildCommands are added by build tags, and are in no release.
var buildCommands []*cobra.Command

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "locard",
		Short: "Acquire, verify and analyze the records of AI coding agents",
		Long: `Locard copies what AI coding agents keep on disk into a signed case, proves
that the case has not changed, and reports what ran, what caused it and what
persists.

Exit codes: 0 done; 1 the evidence fails a check; 2 wrong call, or could not
run; 3 a condition that you set was not met.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see '%s --help')", err, cmd.CommandPath())
	})
	root.AddCommand(
		newScanCommand(),
		newCheckCommand(),
		newAcquireCommand(),
		newAnalyzeCommand(),
		newFleetCommand(),
		newHuntCommand(),
		newVerifyCommand(),
		newAnchorCommand(),
		newCustodyCommand(),
		newPushCommand(),
		newPullCommand(),
		newScheduleCommand(),
		newExportCommand(),
		newDiscloseCommand(),
		newSessionsCommand(),
		newFindingsCommand(),
		newShowCommand(),
		newServeCommand(),
		newMarkCommand(),
		newSearchCommand(),
		newHistoryCommand(),
		newRestoreCommand(),
		newLsCommand(),
		newCatCommand(),
		newExtractCommand(),
		newDiffCommand(),
		newKeygenCommand(),
		newCollectorCommand(),
		newAgentsCommand(),
		newDetectorsCommand(),
		newVersionCommand(),
	)
	root.AddCommand(buildCommands...)
	groupHelp(root)
	return root
}
