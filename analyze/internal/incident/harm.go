package incident

import (
	"slices"

	"github.com/locard-dfir/locard/analyze/output"
)

// A harm is one kind of damage. An incident counts each kind once, so that many routine findings never outrank one theft.
type harm int

const (
	secretsSent harm = iota
	dataSent
	planted
	destroyed
	injected
	strangersCode
	coverUp
	secretsRead
	harmKinds
)

// Secrets that were sent outweigh all the other kinds together.
var harmPoints = [harmKinds]int{
	secretsSent: 260, dataSent: 50, planted: 45, destroyed: 45, injected: 40, strangersCode: 25, coverUp: 25, secretsRead: 15,
}

var severityPoints = map[output.Severity]int{output.High: 30, output.Medium: 5}

func has(f *output.Finding, kind output.UrgentKind) bool {
	return slices.ContainsFunc(f.ActNow, func(matter output.UrgentMatter) bool { return matter.Kind == kind })
}

func namesAHost(f *output.Finding) bool {
	return slices.ContainsFunc(f.Indicators, func(i output.FindingIndicator) bool { return i.Type == "host" })
}

// harmsOf returns the points that a finding gives to each kind of harm.
func harmsOf(f *output.Finding) (points [harmKinds]int) {
	shows := [harmKinds]bool{
		secretsSent:   !f.Attempt && !f.Habit && has(f, output.Rotate) && (has(f, output.Destination) || namesAHost(f)),
		dataSent:      has(f, output.Destination),
		planted:       has(f, output.Persistence),
		destroyed:     has(f, output.Destroyed),
		injected:      len(f.Chain) > 0 || f.Detector == "agent_abuse",
		strangersCode: f.Detector == "remote_code" || f.SessionID == "" && namesAHost(f),
		coverUp:       f.Detector == "evidence_tampering" || f.Detector == "defense_evasion" && f.Severity == output.High,
		secretsRead:   has(f, output.Rotate),
	}
	// What was stopped, what is done every day and what the user named did less harm than it could have.
	share := 1
	if f.Severity < output.High {
		share *= 3
	}
	if f.Attempt || f.Habit {
		share *= 3
	}
	if f.Asked != nil && f.Asked.NamedTarget {
		share *= 2
	}
	for kind, shown := range shows {
		if shown && f.Severity > output.Low {
			points[kind] = harmPoints[kind] / share
		}
	}
	return points
}

func harmOf(f *output.Finding) int { return harmOfAll([]*output.Finding{f}) }

func harmOfAll(findings []*output.Finding) (total int) {
	var most [harmKinds]int
	base := 0
	detectors := map[string]bool{}
	for _, f := range findings {
		for kind, points := range harmsOf(f) {
			most[kind] = max(most[kind], points)
		}
		if f.Habit {
			base = max(base, severityPoints[f.Severity]/2)
		} else {
			base = max(base, severityPoints[f.Severity])
		}
		if f.Severity > output.Low {
			detectors[f.Detector] = true
		}
	}
	for _, points := range most {
		total += points
	}
	const mostForBreadth = 10
	return total + base + min(len(detectors), mostForBreadth)
}
