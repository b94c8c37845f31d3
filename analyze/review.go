package analyze

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/locard-dfir/locard/analyze/internal/incident"
	"github.com/locard-dfir/locard/analyze/internal/review"
	"github.com/locard-dfir/locard/analyze/internal/summarize"
	"github.com/locard-dfir/locard/analyze/internal/triage"
	"github.com/locard-dfir/locard/analyze/internal/walk"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// Previous is the findings of an earlier analysis. The zero value has none, and makes every finding new.
type Previous struct{ findings []output.EarlierFinding }

// ReadPrevious reads a findings.jsonl that any release of Locard wrote.
func ReadPrevious(findings io.Reader) (*Previous, error) {
	previous := new(Previous)
	decoder := jsontext.NewDecoder(bufio.NewReader(findings))
	for {
		var finding output.EarlierFinding
		err := json.UnmarshalDecode(decoder, &finding)
		switch {
		case errors.Is(err, io.EOF):
			return previous, nil
		case err != nil:
			return nil, fmt.Errorf("finding %d: %w", len(previous.findings)+1, err)
		case finding.ID == "" || finding.Severity == 0:
			return nil, fmt.Errorf("finding %d has no id or no severity", len(previous.findings)+1)
		}
		previous.findings = append(previous.findings, finding)
	}
}

// review adds what follows from the findings, the marks and the earlier analysis. No index holds any of that.
func (r *Result) review() {
	marks := slices.Clone(r.Options.Marks)
	if !r.Options.NoRedact {
		walk.Strings(&marks, safetext.Mask)
	}
	drafts := incident.Join(r.Findings)
	r.Summary.UnmatchedMarks = review.ApplyMarks(r.Findings, drafts, marks)
	if r.Options.Previous != nil {
		review.Compare(r.Findings, drafts, r.Options.Previous.findings)
	}
	r.Incidents = incident.Tell(drafts)
	for _, f := range r.Findings {
		f.Host = r.Summary.Host
	}
	for _, i := range r.Incidents {
		i.Host = r.Summary.Host
	}
	r.Indicators = summarize.Indicators(r.Findings)
	summarize.CountFindings(&r.Summary, r.Findings, r.Incidents, r.Options.Previous != nil)

	analysis := &triage.Analysis{
		Summary: &r.Summary, Findings: r.Findings, Incidents: r.Incidents, Sessions: r.Sessions, Leads: len(r.Leads),
		Narrowed: r.period() != output.Period{}, NoHistory: r.Options.NoHistory,
	}
	r.Summary.Conclusion = triage.Conclude(analysis)
	r.Triage = triage.Of(analysis)
}
