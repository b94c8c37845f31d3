package verify

import (
	"fmt"
	"slices"
	"strings"
)

// CheckName names one of the checks that a verdict reports.
type CheckName string

// The checks. Only the first three can stand in Options.Require; other options set the rest.
const (
	CheckIntact    CheckName = "intact"
	CheckAuthentic CheckName = "authentic"
	CheckAnchored  CheckName = "anchored"
	CheckStart     CheckName = "start"
	CheckExpected  CheckName = "expected"
	CheckReports   CheckName = "reports"
	CheckExtract   CheckName = "extract"
)

// ParseRequired reads the names of claims as a person types them, for Options.Require.
func ParseRequired(words []string) ([]CheckName, error) {
	var names []CheckName
	for _, word := range words {
		names = append(names, CheckName(strings.ToLower(strings.TrimSpace(word))))
	}
	return names, checkRequirable(names)
}

func checkRequirable(names []CheckName) error {
	for _, name := range names {
		if name != CheckIntact && name != CheckAuthentic && name != CheckAnchored {
			return fmt.Errorf("%q is not one of intact, authentic and anchored", name)
		}
	}
	return nil
}

func requiredBy(options Options, v *Verdict) (required []CheckName) {
	add := func(name CheckName, isSet bool) {
		if isSet || slices.Contains(options.Require, name) {
			required = append(required, name)
		}
	}
	asksForHistory := options.Expect != "" || len(options.Require) > 0 || options.FromEvent > 0
	add(CheckStart, v.Start != nil && asksForHistory)
	add(CheckIntact, false)
	add(CheckAuthentic, options.Signers != nil)
	add(CheckAnchored, false)
	add(CheckExpected, v.Expected != nil)
	add(CheckReports, v.Reports != nil)
	// An extract that has lost its statement cannot say what it leaves out.
	add(CheckExtract, options.Original != nil || v.Extract != nil && v.Extract.Status == No)
	return required
}

// Condition is a check that the verifier required, with its answer.
type Condition struct {
	Name CheckName
	Claim
}

// Error says in one sentence that the condition is not met, and why.
func (c Condition) Error() string {
	switch c.Name {
	case CheckStart:
		return "the case is not shown to be whole: " + c.Reason
	case CheckExpected:
		return "the case is not shown to be as expected: " + c.Reason
	case CheckExtract:
		return "the case is not shown to be a faithful extract: " + c.Reason
	case CheckReports:
		return "the reports are not shown to be the recorded ones: " + c.Reason
	}
	return fmt.Sprintf("the case is not shown to be %s: %s", c.Name, c.Reason)
}

// Unmet returns the required checks whose answer is not yes.
func (v *Verdict) Unmet() (unmet []Condition) {
	claims := map[CheckName]*Claim{
		CheckIntact: &v.Intact.Claim, CheckAuthentic: &v.Authentic.Claim, CheckAnchored: &v.Anchored.Claim,
		CheckStart: v.Start, CheckExpected: v.Expected,
	}
	if v.Reports != nil {
		claims[CheckReports] = &v.Reports.Claim
	}
	if v.Extract != nil {
		claims[CheckExtract] = &v.Extract.Claim
	}
	for _, name := range v.Required {
		if claim := claims[name]; claim != nil && claim.Status != Yes {
			unmet = append(unmet, Condition{name, *claim})
		}
	}
	return unmet
}

// Passed reports whether the case is intact and meets every condition that was set.
func (v *Verdict) Passed() bool { return v.Intact.Status == Yes && len(v.Unmet()) == 0 }
