package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze/files"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/verify"
)

const pathHelp = `PATH is a file or a folder as the host spelt it. Quote a leading "~", or your
own shell replaces it. A relative PATH, such as src/main.go, matches in any folder.`

// followFlags are shared by history and restore.
type followFlags struct {
	viewFlags
	options files.Options
	at      string
	asJSON  bool
}

func (f *followFlags) register(cmd *cobra.Command) {
	f.registerChecked(cmd)
	cmd.Flags().StringVar(&f.at, "at", "", "stop at `TIME`: the end of a date, or an RFC 3339 time, in UTC unless it says otherwise")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print the result as JSON")
}

// follow checks a case, and returns the history of a path in it. accept may refuse the case before that work starts.
func (f *followFlags) follow(cmd *cobra.Command, casePath, path string, accept func(*bundle.Case) error) (history *files.History, err error) {
	if cmd.Flags().Changed("at") {
		if f.options.At, err = parseMoment("--at", cmp.Or(f.at, " "), 24*time.Hour-time.Nanosecond); err != nil {
			return nil, err
		}
	}
	c, err := f.open(cmd, casePath)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if err := accept(c); err != nil {
		return nil, err
	}
	if _, err := verify.Check(cmd.Context(), c, verify.Options{}); err != nil {
		return nil, err
	}
	err = f.admit(cmd, c, casePath, func(c *bundle.Case, _ *bundle.View) (err error) {
		allowGarbage(analysisGarbage)
		history, err = files.Follow(cmd.Context(), c, path, f.options)
		return err
	})
	if err != nil {
		return nil, err
	}
	if gaps := history.Gaps; len(gaps) > 0 {
		tell(cmd, "warning: %s of the records could not be read, and may hide a change. The first is in %s: %s",
			counted(len(gaps), "part"), gaps[0].Cite.Path, gaps[0].Reason)
	}
	if len(history.Files) == 0 {
		return nil, noRecordOf(path, f.at)
	}
	return history, nil
}

func noRecordOf(path, at string) error {
	if at != "" {
		return fmt.Errorf("no record up to %s names %s", at, path)
	}
	return fmt.Errorf("no record names %s; try its last names alone, or 'locard search'", path)
}

func newHistoryCommand() *cobra.Command {
	var flags followFlags
	cmd := &cobra.Command{
		Use:   "history CASE PATH",
		Short: "List all that any agent did to a file or folder",
		Long: `List each read, write, edit and deletion of a file in every session, with its
diff, the prompt behind it and who allowed it. Refused calls are listed too, and
so are changes that no record explains.

` + pathHelp,
		Example: `  locard history case /home/dev/shop/deploy.sh
  locard history case '~/.bashrc' --blame`,
		Args: operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			history, err := flags.follow(cmd, args[0], args[1], func(*bundle.Case) error { return nil })
			if err != nil {
				return err
			}
			if flags.asJSON {
				return printJSON(cmd, history)
			}
			printHistory(cmd, history, flags.options.Blame)
			return nil
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&flags.options.Blame, "blame", false, "print each file's lines, with the call that wrote each")
	cmd.Flags().BoolVar(&flags.options.NoRedact, "no-redact", false, "do not mask secrets")
	return cmd
}

func printHistory(cmd *cobra.Command, history *files.History, blame bool) {
	for i, file := range history.Files {
		if i > 0 {
			say(cmd, "")
		}
		say(cmd, "%s (in %s)", file.Path, file.Home)
		say(cmd, "Content: %s", stateInWords(file.State))
		for _, note := range file.Notes {
			say(cmd, "  %s", note)
		}
		if blame {
			printBlame(cmd, file)
			continue
		}
		for place, change := range file.Changes {
			printChange(cmd, place+1, change)
			printEvidence(cmd, "     ", change.Diff)
		}
	}
}

func stateInWords(state files.State) string {
	words := strings.ReplaceAll(string(state.Status), "_", " ")
	switch {
	case state.AsOf.IsZero() || state.Status == files.Unknown:
	case state.Status == files.PossiblyChanged:
		words += " " + formatTime(state.AsOf)
	default:
		words += " as of " + formatTime(state.AsOf)
	}
	if !state.Deleted.IsZero() {
		words += "; deleted at " + formatTime(state.Deleted)
	}
	return words
}

var changesWithNoCall = map[files.Kind]string{
	files.Backup: "copied by the client", files.Stored: "stored in the case", files.Unrecorded: "found changed; no record gives this change",
}

func printChange(cmd *cobra.Command, number int, c *files.Change) {
	what := changesWithNoCall[c.Kind]
	if what == "" {
		what = fmt.Sprintf("%s  %s %s, %s", c.Kind, c.Agent, c.Tool, c.Outcome)
	}
	say(cmd, "")
	say(cmd, "%3d  %s  %s", number, cmp.Or(formatTime(c.Time), "(no time)"), what)
	decided, command := "allowed by", "command"
	if c.Outcome == "denied" {
		decided = "refused by"
	}
	if c.ByUser {
		command = "user typed"
	}
	for _, row := range [][2]string{
		{command, c.Command}, {"prompt", c.Prompt}, {decided, c.Decider()}, {"session", c.SessionID},
		{"call", c.CallID}, {"recovered", c.RecoveredFrom}, {"record", c.Cite.String()},
	} {
		if row[1] != "" {
			say(cmd, "     %-11s %s", row[0], row[1])
		}
	}
}

// printEvidence prints the lines of a file or a diff, which keep their tabs.
func printEvidence(cmd *cobra.Command, prefix, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(cmd.OutOrStdout(), prefix+safetext.Block(strings.TrimSuffix(line, "\n")))
	}
}

func printBlame(cmd *cobra.Command, file *files.File) {
	if len(file.Lines) > 0 {
		say(cmd, "")
		say(cmd, "%6s %5s", "CHANGE", "LINE")
	}
	var changes []int
	for i, line := range file.Lines {
		author := "-"
		if line.Change > 0 {
			author = fmt.Sprint(line.Change)
			changes = append(changes, line.Change)
		}
		printEvidence(cmd, fmt.Sprintf("%6s %5d  ", author, i+1), line.Text+"\n")
	}
	if len(changes) < len(file.Lines) {
		say(cmd, "No record shows who wrote the lines that are marked -.")
	}
	slices.Sort(changes)
	for _, number := range slices.Compact(changes) {
		printChange(cmd, number, file.Changes[number-1])
	}
}
