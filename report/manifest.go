package report

import (
	"io"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/verify"
)

// A Run says who made an analysis, where, when and how.
type Run struct {
	Analyst string    `json:"analyst"`
	Machine string    `json:"machine"`
	System  string    `json:"system"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`

	ToolVersion string   `json:"tool_version"`
	ToolCommit  string   `json:"tool_commit,omitempty"`
	Command     []string `json:"command"`
	// Rules are the rule files, which are inputs from outside the case.
	Rules []analyze.Input `json:"rule_files,omitempty"`
}

// A Manifest is what manifest.json holds.
type Manifest struct {
	Head     string          `json:"head"`
	Damaged  bool            `json:"case_damaged"`
	Note     string          `json:"note"`
	Verdict  *verify.Verdict `json:"verdict"`
	Analysis *Run            `json:"analysis"`
	Options  analyze.Options `json:"options"`
	Outputs  []Output        `json:"outputs"`
	Inputs   []analyze.Input `json:"inputs"`
}

const manifestNote = "This manifest cannot cover itself: whoever changes an output can change its digest here too. " +
	"analyze --record signs it into the case, which closes that hole."

func (r *Report) writeManifest(w io.Writer, outputs []Output) error {
	return safetext.WriteJSON(w, Manifest{
		Head: r.Result.Summary.Head, Damaged: r.Result.Summary.Damaged, Note: manifestNote, Verdict: r.Verdict,
		Analysis: r.Run, Options: r.Result.Options, Outputs: outputs, Inputs: r.Result.Inputs,
	}, "  ")
}
