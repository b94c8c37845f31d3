package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/search"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

type catOptions struct {
	viewFlags
	digest   string
	line     int
	offset   int64
	noRedact bool
}

func newCatCommand() *cobra.Command {
	var o catOptions
	cmd := &cobra.Command{
		Use:   "cat CASE NAME[:LINE]",
		Short: "Print a file of a case, or the record that a finding cites",
		Long: `Print a file of a case, after checking it against its signed digest, or print
one record of it. A citation works as any report prints it:

  NAME             the newest stored version; NAME may also be its digest
  NAME:LINE        one line
  NAME:TABLE:ROW   a row of a database, as JSON
  NAME:LINE@HEX    any of those, in the version whose digest starts with HEX

A pipe or a file receives the exact bytes. On a terminal, secrets are masked and
control characters are shown as escapes.`,
		Example: "  locard cat case dev/.claude/settings.json\n  locard cat case dev/.claude/history.jsonl:12",
		Args:    operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.with(cmd, args[0], func(c *bundle.Case, view *bundle.View) error { return o.run(cmd, c, view, args[1]) })
		},
	}
	o.register(cmd)
	cmd.Flags().StringVar(&o.digest, "digest", "", "print the version with this `DIGEST`, rather than the newest")
	cmd.Flags().IntVar(&o.line, "line", 0, "print line `N` alone")
	cmd.Flags().Int64Var(&o.offset, "offset", -1, "print from byte `N` to the end of its line")
	cmd.Flags().BoolVar(&o.noRedact, "no-redact", false, "do not mask secrets on a terminal")
	return cmd
}

func (o *catOptions) run(cmd *cobra.Command, c *bundle.Case, view *bundle.View, name string) error {
	citation, f, err := view.ParseCitation(name)
	if err == nil && o.digest != "" {
		citation.Version = o.digest
		f, err = view.Cited(citation)
	}
	if err != nil {
		return fmt.Errorf("%w; 'locard ls --versions' lists what it has", err)
	}
	o.line = cmp.Or(citation.Line, o.line)
	content, err := c.CheckedContent(cmd.Context(), f)
	if err != nil {
		return err
	}
	if citation.Table != "" {
		return o.printRow(cmd, c, f, citation)
	}
	if o.line <= 0 && o.offset < 0 {
		return o.print(cmd, content)
	}
	var text io.Reader = content
	// Citations count the lines of a compressed transcript as they are once unpacked.
	if strings.HasSuffix(f.Path, ".zst") {
		decoder, err := zstd.NewReader(content, zstd.WithDecoderMaxWindow(64<<20), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer decoder.Close()
		text = io.LimitReader(decoder, max(64<<20, 1000*f.Size))
	}
	record, err := o.record(bufio.NewReaderSize(text, 256<<10))
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name(), err)
	}
	return o.print(cmd, strings.NewReader(record))
}

func (o *catOptions) printRow(cmd *cobra.Command, c *bundle.Case, f *bundle.File, citation bundle.Citation) error {
	// A row is read from a database together with its log.
	twin, isLog := strings.CutSuffix(f.Name(), "-wal")
	if !isLog {
		twin += "-wal"
	}
	view, err := c.View(0)
	if err != nil {
		return err
	}
	for version := view.File(twin); version != nil; version = version.Earlier {
		if version.Content != bundle.Stored {
			continue
		}
		if _, err := c.CheckedContent(cmd.Context(), version); err != nil {
			return err
		}
	}
	row, err := search.Row(c, analyze.Citation{Path: f.Name(), Digest: f.Digest.String(), Table: citation.Table, Row: citation.Row})
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name(), err)
	}
	text, err := jsonLine(row)
	if err != nil {
		return err
	}
	return o.print(cmd, strings.NewReader(text))
}

const maxRecord = 256 << 20

// record returns the chosen line.
func (o *catOptions) record(text *bufio.Reader) (string, error) {
	if o.line <= 0 {
		if _, err := io.CopyN(io.Discard, text, o.offset); err != nil {
			return "", fmt.Errorf("it has no byte %d", o.offset)
		}
	}
	for line := 1; line < o.line; {
		if _, err := text.ReadSlice('\n'); err == nil {
			line++
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return "", fmt.Errorf("it has no line %d", o.line)
		}
	}
	record, err := bufio.NewReader(io.LimitReader(text, maxRecord+1)).ReadString('\n')
	switch {
	case len(record) > maxRecord:
		return "", errors.New("the line passes the limit of 256 MiB; print the whole file instead")
	case err != nil && err != io.EOF:
		return "", err
	case record == "":
		return "", errors.New("it ends before that line")
	}
	return record, nil
}

func (o *catOptions) print(cmd *cobra.Command, content io.Reader) error {
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		_, err := io.Copy(cmd.OutOrStdout(), content)
		return err
	}
	// A private key spans lines, so the text is masked whole.
	raw, err := io.ReadAll(io.LimitReader(content, maxRecord+1))
	if len(raw) > maxRecord {
		return errors.New("the file is over 256 MiB; send it to a pipe or a file")
	}
	text := string(raw)
	if !o.noRedact {
		text = safetext.Mask(text)
	}
	fmt.Fprint(cmd.OutOrStdout(), safetext.Block(text))
	return err
}
