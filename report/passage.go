package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/search"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

// A Passage prints what a citation names for a terminal, which obeys nothing in it.
type Passage struct {
	*search.Passage
	Damaged bool // the case is not intact
	Full    bool // print the stored text even where the records say what it means
}

// Write prints the records that the passage holds, or else its text.
func (p Passage) Write(w io.Writer) error {
	out := terminal{bufio.NewWriter(w)}
	if p.Damaged {
		out.line(damageWarning)
	}
	out.facts("Cited", p.Cite.String())
	for i := range p.Records {
		out.record(&p.Records[i])
	}
	if len(p.Records) > 0 && !p.Full {
		out.line("")
		out.line("--full adds the record as it is stored, with the fields that are not shown here.")
		return out.Flush()
	}
	out.line("")
	for _, line := range p.Lines {
		switch {
		case line.Column != "":
			out.line(line.Column)
			out.block("  | ", line.Text)
		case line.Cited:
			out.block(fmt.Sprintf("> %5d | ", line.Number), line.Text)
		default:
			out.block(fmt.Sprintf("  %5d | ", line.Number), line.Text)
		}
	}
	if p.More {
		out.line("The file goes on; 'locard cat' prints all of it.")
	}
	return out.Flush()
}

func (t terminal) record(r *analyze.Record) {
	t.line("")
	t.facts("Record", labelOf(r), "Time", when(r.Time), "Session", r.SessionID, "Agent", r.Agent, "Folder", r.Cwd,
		"Mode", r.PermissionMode, "Decided by", webpage.Decision(r), "Exit code", r.ExitCode)
	t.block("  > ", r.Input)
	t.block("  < ", r.Result)
	t.block("  ! ", r.Stderr)
}

// WriteJSON writes the passage, with its records as timeline.jsonl has them, but whole.
func (p Passage) WriteJSON(w io.Writer) error {
	records := []json.RawMessage{}
	for i := range p.Records {
		records = append(records, append(startRecord(nil, &p.Records[i]), '}'))
	}
	return safetext.WriteJSON(w, struct {
		Damaged bool `json:"case_damaged"`
		*search.Passage
		Records []json.RawMessage `json:"records"`
	}{p.Damaged, p.Passage, records}, "")
}
