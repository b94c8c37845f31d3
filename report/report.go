// Package report renders the result of an analysis: for people as HTML, Markdown
// and terminal text, and for programs as JSON, JSON Lines, CSV and STIX.
//
// Evidence stays text in each. Nothing from it is markup, a formula or an escape sequence.
package report

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/verify"
)

// A Report is an analysis, and the verdict on the case that it is of.
type Report struct {
	Result  *analyze.Result
	Verdict *verify.Verdict
	// Run is stated in manifest.json and nowhere else. With none, there is no manifest.
	Run *Run
}

// An Output is a file that was written.
type Output struct {
	Name   string `json:"path"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}

// ManifestName is the file that lists the others.
const ManifestName = "manifest.json"

// stagingPattern names the folder in which outputs wait until all are whole.
const stagingPattern = ".locard-unfinished-*"

// The outputs that other programs of Locard read.
const (
	FindingsName = "findings.jsonl"
	SummaryName  = "summary.json"
	AlertsName   = "alerts.jsonl"
)

// PageName is the output that a person opens first.
const PageName = "report.html"

// A format has one of write, and writeRows if it is a timeline.
type format struct {
	name      string
	write     func(*Report, context.Context, io.Writer) error
	writeRows func(*Report, io.Writer, iter.Seq[*row]) error
}

// formats are put in place in this order. What a person opens first comes last.
var formats = []format{
	{name: "timeline.jsonl", writeRows: (*Report).writeTimeline},
	{name: "timeline.csv", writeRows: (*Report).writeTimesketch},
	{name: FindingsName, write: (*Report).writeFindings},
	{name: "incidents.jsonl", write: (*Report).writeIncidents},
	{name: AlertsName, write: (*Report).writeAlerts},
	{name: "artifacts.jsonl", write: (*Report).writeArtifacts},
	{name: "indicators.csv", write: (*Report).writeIndicators},
	{name: "stix.json", write: (*Report).writeSTIX},
	{name: SummaryName, write: (*Report).writeSummary},
	{name: "report.md", write: (*Report).writeMarkdown},
	{name: "summary.html", write: (*Report).writeBrief},
	{name: PageName, write: (*Report).writeHTML},
}

func (r *Report) leavesOut(f format) bool {
	return f.writeRows != nil && r.Result.Options.NoTimeline || f.name == AlertsName && r.Result.Summary.Compared == nil
}

// Write writes every output into folder, in place of those of an earlier run.
// Nothing there changes until all are whole, and the manifest appears last.
func (r *Report) Write(ctx context.Context, folder string) (outputs []Output, err error) {
	staging, err := stage(folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(staging) }() // failing to tidy must not fail finished reports, and the next run tries again
	if outputs, err = r.writeAll(ctx, staging); err != nil {
		return nil, err
	}
	// The old ones all go first, so that no mix of two runs can be taken for one.
	old := []string{ManifestName}
	for _, f := range slices.Backward(formats) {
		old = append(old, f.name)
	}
	for _, name := range old {
		if err := os.Remove(filepath.Join(folder, name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	for _, output := range outputs {
		if err := os.Rename(filepath.Join(staging, output.Name), filepath.Join(folder, output.Name)); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

// stage makes a staging folder, and clears any that a killed run left.
func stage(folder string) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if left, _ := filepath.Match(stagingPattern, entry.Name()); left { // the pattern is well-formed
			_ = os.RemoveAll(filepath.Join(folder, entry.Name())) // nothing reads what stays
		}
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(folder, stagingPattern)
}

func (r *Report) writeAll(ctx context.Context, folder string) ([]Output, error) {
	wanted := slices.DeleteFunc(slices.Clone(formats), r.leavesOut)
	outputs := make([]Output, len(wanted))
	group, groupCtx := errgroup.WithContext(ctx)
	start := func(what string, work func() error) {
		group.Go(func() (err error) {
			defer func() { // no caller could recover from a panic on this goroutine
				if cause := recover(); cause != nil {
					err = fmt.Errorf("a fault in Locard stopped the writing of %s: %v", what, cause)
				}
			}()
			return work()
		})
	}
	var feed rowFeed
	for i, f := range wanted {
		write := func(w io.Writer) error { return f.write(r, groupCtx, w) }
		if f.writeRows != nil {
			rows := feed.subscribe()
			write = func(w io.Writer) error { return f.writeRows(r, w, rows) }
		}
		start(f.name, func() (err error) {
			outputs[i], err = writeFile(folder, f.name, write)
			return err
		})
	}
	start("the timeline", func() error { return feed.run(groupCtx, r.Result.Timeline()) })
	if err := group.Wait(); err != nil || r.Run == nil {
		return outputs, cmp.Or(err, ctx.Err())
	}
	manifest, err := writeFile(folder, ManifestName, func(w io.Writer) error { return r.writeManifest(w, outputs) })
	return append(outputs, manifest), cmp.Or(err, ctx.Err())
}

// writeFile gives write a buffered writer, whose first error is reported even if write ignores it.
func writeFile(folder, name string, write func(io.Writer) error) (Output, error) {
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Output{}, err
	}
	hash := sha256.New()
	out := bufio.NewWriterSize(io.MultiWriter(file, hash), 256<<10)
	err = cmp.Or(write(out), out.Flush())
	size, sizeErr := file.Seek(0, io.SeekCurrent)
	if err := cmp.Or(err, sizeErr, file.Close()); err != nil {
		return Output{}, fmt.Errorf("writing %s: %w", name, err)
	}
	return Output{name, hex.EncodeToString(hash.Sum(nil)), size}, nil
}
