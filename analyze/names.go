package analyze

import "github.com/locard-dfir/locard/analyze/output"

// These are the values that a Result holds. Package output defines each, and describes its fields.
//
//nolint:revive // each has its comment where it is defined
type (
	Summary      = output.Summary
	AgentSummary = output.AgentSummary
	Counts       = output.Counts
	Drift        = output.Drift
	Examined     = output.Examined
	Comparison   = output.Comparison
	Conclusion   = output.Conclusion
	Unread       = output.Unread
	Coverage     = output.Coverage
	EntryPoint   = output.EntryPoint
	Retention    = output.Retention
	Unparsed     = output.Unparsed
	Gap          = output.Gap

	Incident  = output.Incident
	Mark      = output.Mark
	Finding   = output.Finding
	Severity  = output.Severity
	Lead      = output.Lead
	Touched   = output.Touched
	Indicator = output.Indicator
	Citation  = output.Citation
	Sight     = output.Sight

	Session   = output.Session
	Record    = output.Record
	Activity  = output.Activity
	Component = output.Component
	Artifact  = output.Artifact
	Input     = output.Input

	Triage     = output.Triage
	Urgent     = output.Urgent
	UrgentItem = output.UrgentItem
	Rank       = output.Rank
	Caveat     = output.Caveat
)

// The severities.
const (
	Low    = output.Low
	Medium = output.Medium
	High   = output.High
)
