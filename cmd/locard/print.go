package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/internal/safetext"
)

// printJSON writes a command's --json result.
func printJSON(cmd *cobra.Command, result any) error {
	return safetext.WriteJSON(cmd.OutOrStdout(), result, "  ")
}

func jsonLine(value any) (string, error) {
	var line strings.Builder
	err := safetext.WriteJSON(&line, value, "")
	return line.String(), err
}

// say prints one line of a result. Its arguments may be evidence.
func say(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.OutOrStdout(), safetext.Line(fmt.Sprintf(format, args...)))
}

// tell prints one line of progress, a note or a warning. Its arguments may be evidence.
func tell(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), safetext.Line(fmt.Sprintf(format, args...)))
}

// operands requires exactly the positional arguments that a command's Use line
// names, and shows that line when they are wrong.
func operands(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != count {
			return fmt.Errorf("expected %d arguments and got %d; usage: %s", count, len(args), cmd.UseLine())
		}
		return nil
	}
}

func counted(n int, noun string) string { return english.Plural(n, noun, "") }

// commandGroup returns a command that only holds others. By itself cobra would answer a mistyped one with help and exit code 0.
func commandGroup(name, short string, members ...*cobra.Command) *cobra.Command {
	var names []string
	for _, member := range members {
		if !member.Hidden {
			names = append(names, member.Name())
		}
	}
	group := &cobra.Command{Use: name, Short: short, RunE: func(cmd *cobra.Command, _ []string) error {
		return fmt.Errorf("expected one of %s after '%s'", strings.Join(names, ", "), cmd.CommandPath())
	}}
	group.AddCommand(members...)
	return group
}
