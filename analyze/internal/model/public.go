package model

import (
	"github.com/locard-dfir/locard/analyze/output"
)

// These types are in the results too, so package output defines them.
type (
	Acquisition = output.Acquisition
	Citation    = output.Citation
	EventKind   = output.EventKind
	Gap         = output.Gap
	GapKind     = output.GapKind
	JobState    = output.JobState
	Outcome     = output.Outcome
	Sight       = output.Sight
)

// The kinds of event.
const (
	KindPrompt     = output.KindPrompt
	KindMessage    = output.KindMessage
	KindCall       = output.KindCall
	KindResult     = output.KindResult
	KindModeChange = output.KindModeChange
	KindHookRun    = output.KindHookRun
	KindRefusal    = output.KindRefusal
	KindWithdrawal = output.KindWithdrawal
	KindLink       = output.KindLink
)

// The outcomes of a call.
const (
	OK          = output.OK
	Failed      = output.Failed
	Denied      = output.Denied
	Interrupted = output.Interrupted
	Unknown     = output.Unknown
)

// The kinds of gap.
const (
	GapUnreadable = output.GapUnreadable
	GapWithheld   = output.GapWithheld
	GapDamaged    = output.GapDamaged
	GapMalformed  = output.GapMalformed
	GapLine       = output.GapLine
	GapLimit      = output.GapLimit
	GapUnstable   = output.GapUnstable
	GapMissing    = output.GapMissing
	GapStore      = output.GapStore
	GapTable      = output.GapTable
)
