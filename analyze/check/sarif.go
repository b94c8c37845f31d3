package check

import (
	"encoding/json"
	"io"
	"net/url"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// The parts of SARIF 2.1.0 that code scanning reads.
type (
	object = map[string]any

	sarifText struct {
		Text string `json:"text"`
	}
)

var (
	sarifLevels = map[output.Severity]string{output.Low: "note", output.Medium: "warning", output.High: "error"}
	// Code scanning ranks by a rule's score, so each severity of a detector is a rule.
	sarifScores = map[output.Severity]string{output.Low: "2.0", output.Medium: "5.0", output.High: "8.0"}
)

// WriteSARIF writes the report as SARIF 2.1.0. Version is Locard's.
func (r *Report) WriteSARIF(w io.Writer, version string) error {
	rules, results, notes := []object{}, []object{}, []object{}
	listed := map[string]bool{}
	for _, f := range r.Findings {
		id := f.Detector + "/" + f.Severity.String()
		if !listed[id] {
			listed[id], rules = true, append(rules, sarifRule(id, f))
		}
		results = append(results, sarifResult(id, f))
	}
	for _, u := range r.Unread {
		location := sarifLocation(output.Citation{Path: u.Path})
		notes = append(notes, object{"level": "warning", "message": sarifMessage("Not read: " + u.Reason), "locations": []object{location}})
	}
	run := object{
		"tool":        object{"driver": object{"name": "Locard", "version": version, "rules": rules}},
		"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": notes}},
		"results":     results,
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{run}})
}

func sarifRule(id string, f *output.Finding) object {
	description := f.Detector
	for _, d := range detect.All() {
		if d.Name == f.Detector {
			description = d.Description
		}
	}
	return object{
		"id": id, "name": f.Detector, "shortDescription": sarifText{description},
		"defaultConfiguration": object{"level": sarifLevels[f.Severity]},
		"properties":           object{"security-severity": sarifScores[f.Severity], "tags": append([]string{"security"}, f.Techniques...)},
	}
}

func sarifResult(rule string, f *output.Finding) object {
	const mostRelated = 100
	related := []object{}
	for i, cite := range f.Citations[1:min(len(f.Citations), mostRelated)] {
		location := sarifLocation(cite)
		location["id"] = i + 1
		related = append(related, location)
	}
	result := object{
		"ruleId": rule, "level": sarifLevels[f.Severity], "message": sarifMessage(strings.TrimSpace(f.Title + ". " + f.Detail)),
		"locations": []object{sarifLocation(f.Citations[0])}, "relatedLocations": related,
		"partialFingerprints": object{"locardFinding/v1": f.ID},
	}
	if f.Suppressed != "" {
		result["suppressions"] = []object{{"kind": "external", "justification": f.Suppressed}}
	}
	return result
}

// sarifMessage keeps evidence from being read as a link or a placeholder.
func sarifMessage(text string) sarifText {
	return sarifText{strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(text)}
}

func sarifLocation(cite output.Citation) object {
	address := url.URL{Path: safetext.Mask(cite.Path)}
	return object{"physicalLocation": object{
		"artifactLocation": object{"uri": address.String(), "uriBaseId": "%SRCROOT%"},
		"region":           object{"startLine": max(cite.Line, 1)},
	}}
}
