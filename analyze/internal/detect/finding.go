package detect

import "github.com/locard-dfir/locard/analyze/output"

// The parts of a finding, which package output defines and explains.
type (
	Finding   = output.Finding
	Severity  = output.Severity
	Asked     = output.Asked
	Since     = output.Since
	Step      = output.Step
	Change    = output.Change
	Indicator = output.FindingIndicator
	Urgent    = output.UrgentMatter
	Lead      = output.Lead
	Touched   = output.Touched
	Counts    = output.Examined
)

// The severities.
const (
	Low    = output.Low
	Medium = output.Medium
	High   = output.High
)

// lower is one step less urgent. What is expected stays at Low, and is not hidden.
func lower(s Severity) Severity { return max(s-1, Low) }

func urgent(kind output.UrgentKind, what, note string) []Urgent {
	return []Urgent{{Kind: kind, What: what, Note: note}}
}

func indicator(kind, value string) Indicator { return Indicator{Type: kind, Value: value} }
