package report

import (
	"cmp"
	"context"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A sheet writes CSV in which each row is one line and no cell is a formula.
// Such cells need only the simplest quoting, at a third of the cost of encoding/csv.
type sheet struct {
	w    io.Writer
	line []byte
	mark string // ends each row
	err  error
}

func (r *Report) newSheet(w io.Writer, header ...string) *sheet {
	s := &sheet{w: w}
	if r.Result.Summary.Damaged {
		header = append(header, "case_damaged")
	}
	s.row(header)
	if r.Result.Summary.Damaged {
		s.mark = ",true"
	}
	return s
}

func (s *sheet) row(cells []string) {
	for _, cell := range cells {
		s.cell(cell)
	}
	s.endRow()
}

func (s *sheet) cell(text string) { s.line = appendCell(s.line, text) }

func appendCell(line []byte, text string) []byte {
	if text != "" {
		line = safetext.AppendCell(line, text)
	}
	return append(line, ',')
}

func (s *sheet) endRow() {
	s.line = append(append(s.line[:len(s.line)-1], s.mark...), '\n')
	if s.err == nil {
		_, s.err = s.w.Write(s.line)
	}
	s.line = s.line[:0]
}

func (r *Report) writeIndicators(_ context.Context, w io.Writer) error {
	s := r.newSheet(w, "indicator", "type", "first_seen", "last_seen", "severity", "findings")
	for _, i := range r.Result.Indicators {
		s.row([]string{i.Value, i.Type, when(i.First), when(i.Last), i.Severity.String(), strings.Join(i.Findings, " ")})
	}
	return s.err
}

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// messageSize bounds the line that Timesketch shows. The input column has the rest.
const messageSize = 120

var timeMeanings = map[string]string{
	"prompt": "Prompt Time", "tool_call": "Tool Call Time", "message": "Message Time",
	"mode_change": "Mode Change Time", "hook_run": "Hook Run Time", "finding": "Finding Time",
}

// writeTimesketch writes the records and findings that have a time, in its order.
func (r *Report) writeTimesketch(w io.Writer, rows iter.Seq[*row]) error {
	header := []string{"message", "datetime", "timestamp", "timestamp_desc", "data_type"}
	for _, c := range columns {
		header = append(header, c.Name)
	}
	s := r.newSheet(w, append(header, "finding_id", "detector", "severity")...)
	var cache columnCache
	write := func(message string, row *row, id, detector, severity string) {
		s.cell(message)
		// The time has one shape in every row: the importer guesses the format from the first, and drops the rows that differ.
		s.line = append(appendTime(s.line, row.time, time.Microsecond), "+00:00,"...)
		s.cell(strconv.FormatInt(row.time.UnixMicro(), 10))
		s.cell(timeMeanings[row.kind])
		s.line = append(s.line, "locard:"...)
		s.cell(row.kind)
		s.line = cache.appendAll(s.line, row.values, func(line []byte, _ *output.Column, value string) []byte { return appendCell(line, value) })
		s.row([]string{id, detector, severity})
	}
	findings := slices.DeleteFunc(slices.Clone(r.Result.Findings), func(f *analyze.Finding) bool { return f.Time.IsZero() || f.Suppressed != "" })
	slices.SortStableFunc(findings, func(a, b *analyze.Finding) int { return a.Time.Compare(b.Time) })
	writeFindingsWhile := func(due func(time.Time) bool) {
		for ; len(findings) > 0 && due(findings[0].Time); findings = findings[1:] {
			f := findings[0]
			write(f.Severity.String()+" finding: "+f.Title, rowOf(recordOf(f)), f.ID, f.Detector, f.Severity.String())
		}
	}
	for row := range rows {
		if s.err != nil {
			return s.err
		}
		if !row.time.IsZero() {
			writeFindingsWhile(row.time.After)
			write(row.actor+" "+cmp.Or(row.tool, row.kind)+": "+safetext.Truncate(row.input, messageSize), row, "", "", "")
		}
	}
	writeFindingsWhile(func(time.Time) bool { return true })
	return s.err
}

func recordOf(f *analyze.Finding) *analyze.Record {
	record := &analyze.Record{
		Kind: "finding", Time: f.Time, Agent: f.Agent, SessionID: f.SessionID, Input: f.Evidence, Result: f.Detail,
		Outcome: string(f.Outcome), Source: f.Source, Host: f.Host,
	}
	if len(f.Citations) > 0 {
		record.Line = f.Citations[0].Line
	}
	return record
}
