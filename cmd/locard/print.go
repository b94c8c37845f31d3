package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/internal/safetext"
)

// printJSON writes a command's --json result. Invisible characters are written
// as JSON escapes, so the values are exact and a terminal obeys none of them.
func printJSON(cmd *cobra.Command, result any) error {
	text, err := visibleJSON(result, "  ")
	if err == nil {
		_, err = fmt.Fprint(cmd.OutOrStdout(), text)
	}
	return err
}

func visibleJSON(result any, indent string) (string, error) {
	var text, out strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(result); err != nil {
		return "", err
	}
	for _, r := range text.String() {
		if r == '\n' || !safetext.Invisible(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String(), nil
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
