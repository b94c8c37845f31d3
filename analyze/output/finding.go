// Package output defines what an analysis says: the values that its files hold.
// Package analyze makes them, and has the same names for them.
//
// Every string here may be evidence. Secrets in it are masked unless the caller
// asked otherwise, but it must still be escaped for wherever it is shown.
package output

import (
	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

type (
	// A Finding is one thing worth a look, however often it happened.
	Finding = detect.Finding
	// Severity says how urgently a person should look. A greater one is more urgent.
	Severity = detect.Severity
	// A Lead is instruction-like text in a session whose records show no cause.
	Lead = detect.Lead
	// Touched is a host or a file, and the calls that reached it.
	Touched = detect.Touched
	// A Citation names the bytes that something rests on.
	Citation = model.Citation
	// A Sight says during which acquisitions a thing was on the host.
	Sight = model.Sight
	// A Gap is a file or a line that the analysis did not see.
	Gap = model.Gap
)

// The severities.
const (
	Low    = detect.Low
	Medium = detect.Medium
	High   = detect.High
)

// Examined counts what the detectors looked at.
type Examined = detect.Counts
