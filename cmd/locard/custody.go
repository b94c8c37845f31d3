package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/term"

	"github.com/locard-dfir/locard/bundle"
)

func newCustodyCommand() *cobra.Command {
	return commandGroup("custody", "Record a hand-over or a note, or print the chain of custody",
		newCustodyAddCommand(), newCustodyLogCommand(), newExhibitCommand())
}

func newCustodyAddCommand() *cobra.Command {
	flags := recordFlags{wanted: true}
	var details bundle.Custody
	var exhibits []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "add CASE",
		Short: "Record a hand-over, a note or exhibits as a signed event",
		Long: `Add a signed custody event to a case. Its words stay readable even if the case is
encrypted; exhibits are encrypted with the case.`,
		Example: `  locard custody add case --key ~/.ssh/locard --from "Rae" --to "Ana" --purpose "Analysis" --attach form.pdf`,
		Args:    operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if details == (bundle.Custody{}) && len(exhibits) == 0 {
				return errors.New("there is nothing to record: give --from, --to, --purpose, --note or --attach")
			}
			recorder, err := flags.prepare(cmd, args[0])
			if err != nil {
				return err
			}
			event, err := recorder.custody(cmd, details, exhibits...)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, map[string]any{"head": event.Digest, "event": event.Sequence, "branch": event.Receipt.Branch})
			}
			say(cmd, "%s", describeRecorded(event))
			say(cmd, "head %s", event.Digest)
			return nil
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&details.From, "from", "", "`WHO` handed the case over")
	cmd.Flags().StringVar(&details.To, "to", "", "`WHO` received it")
	cmd.Flags().StringVar(&details.Purpose, "purpose", "", "`TEXT` that says what for")
	cmd.Flags().StringVar(&details.Note, "note", "", "any other `TEXT`")
	cmd.Flags().StringArrayVar(&exhibits, "attach", nil, "store `FILE` in the case as an exhibit (repeatable)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

// loggedEvent is an event in the --json result of custody log, with its receipt's fields.
type loggedEvent struct {
	Sequence int           `json:"sequence"`
	Digest   digest.Digest `json:"digest"`
	// Key is the fingerprint of the key whose signature holds.
	Key    string `json:"key,omitempty"`
	Proofs int    `json:"proofs"`
	*bundle.Receipt
}

func newCustodyLogCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "log CASE",
		Short: "Print every event, as its signer states it",
		Long: `Print every event, oldest first, as its signer states it. The signatures and the
chain are checked. The evidence, and whose the keys are, are left to verify-package.`,
		Args: operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := bundle.Open(args[0])
			if err != nil {
				return err
			}
			defer c.Close()
			events := custodyLog(c)
			if asJSON {
				return cmp.Or(printJSON(cmd, map[string]any{"head": c.Head(), "events": events, "faults": c.Faults()}), chainError(args[0], c))
			}
			for _, event := range events {
				printEvent(cmd, event)
			}
			say(cmd, "head %s", c.Head())
			return chainError(args[0], c)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the events, with their whole receipts, as JSON")
	return cmd
}

func custodyLog(c *bundle.Case) []loggedEvent {
	proofs := map[digest.Digest]int{}
	for _, proof := range c.Proofs {
		proofs[proof.Event]++
	}
	events := make([]loggedEvent, len(c.Events))
	for i, event := range c.Events {
		events[i] = loggedEvent{Sequence: event.Sequence, Digest: event.Digest, Proofs: proofs[event.Digest], Receipt: event.Receipt}
		if event.Key != nil {
			events[i].Key = ssh.FingerprintSHA256(event.Key)
		}
	}
	return events
}

func chainError(path string, c *bundle.Case) error {
	if faults := c.Faults(); len(faults) > 0 {
		return fmt.Errorf("%s is %w: %w\n'locard verify-package' names all that is affected", path, bundle.ErrDamaged, faults[0])
	}
	if i := slices.IndexFunc(c.Events, func(e *bundle.Event) bool { return e.Unknown != nil }); i >= 0 {
		return c.Events[i].Unknown
	}
	return nil
}

func printEvent(cmd *cobra.Command, e loggedEvent) {
	field := func(name, value string) {
		if value != "" {
			say(cmd, "  %-9s %s", name, value)
		}
	}
	defer say(cmd, "")
	if e.Receipt == nil {
		say(cmd, "event %d cannot be read", e.Sequence)
		field("digest", e.Digest.String())
		return
	}
	say(cmd, "event %d  %s  %s", e.Sequence, e.Kind, e.Ended.UTC().Format(time.RFC3339))
	field("digest", e.Digest.String())
	field("by", cmp.Or(e.Operator.Name, e.Operator.Account, "nobody named")+" on "+cmp.Or(e.Collector.Host, "an unnamed machine"))
	if e.Operator.Throwaway && e.Key != "" {
		field("key", "a throw-away key, which proves no identity")
	} else {
		field("key", cmp.Or(e.Key, "NO VALID SIGNATURE"))
	}
	field("branch", e.Branch)
	if n := e.Counts; n != nil {
		field("subject", e.Subject)
		field("files", fmt.Sprintf("%d: %d new, %d appended, %d rewritten; %d vanished",
			n.Files, n.New, n.Appended, n.Rewritten, n.Vanished))
	}
	if c := e.Custody; c != nil {
		field("from", c.From)
		field("to", c.To)
		field("purpose", c.Purpose)
		field("note", c.Note)
	}
	if e.Analysis != nil {
		field("analyzed", e.Analysis.Head.String())
	}
	field("matter", e.CaseNumber)
	field("reason", e.Reason)
	for _, attachment := range e.Attachments() {
		field("attached", attachment.Name+"  "+attachment.UnpackedDigest.String())
	}
	if e.Proofs > 0 {
		field("stamped", counted(e.Proofs, "proof")+", not checked here")
	}
}

func newExhibitCommand() *cobra.Command {
	var flags identityFlags
	cmd := &cobra.Command{
		Use:     "exhibit CASE EVENT NAME",
		Short:   "Print an exhibit or a report that an event records",
		Example: "  locard custody exhibit case 2 form.pdf > form.pdf",
		Args:    operands(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := flags.open(cmd, args[0])
			if err != nil {
				return err
			}
			defer c.Close()
			if err := chainError(args[0], c); err != nil {
				return err
			}
			number, _ := strconv.Atoi(args[1])
			event := c.Event(number)
			if event == nil {
				return fmt.Errorf("%s has no event %s; 'locard custody log' lists them", args[0], args[1])
			}
			var names []string
			for _, attachment := range event.Receipt.Attachments() {
				names = append(names, attachment.Name)
				if attachment.Name == args[2] {
					return printAttachment(cmd, c, event, attachment)
				}
			}
			return fmt.Errorf("event %d has no attachment %s; it has %s", number, args[2], cmp.Or(strings.Join(names, ", "), "none"))
		},
	}
	flags.register(cmd)
	return cmd
}

// printAttachment reads it twice, so that no byte is printed before all are known to be the signed ones.
func printAttachment(cmd *cobra.Command, c *bundle.Case, event *bundle.Event, attachment bundle.Layer) error {
	if err := c.WriteAttachment(io.Discard, event, attachment); errors.Is(err, bundle.ErrEncrypted) {
		return fmt.Errorf("%w; name its key with --identity", err)
	} else if err != nil {
		return fmt.Errorf("the attachment %s is %w: %w", attachment.Name, bundle.ErrDamaged, err)
	}
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("an attachment could hold anything, and is not printed to a terminal: redirect it to a file")
	}
	return c.WriteAttachment(cmd.OutOrStdout(), event, attachment)
}
