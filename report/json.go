package report

import (
	"context"
	"io"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/verify"
)

// damage is the mark on each line of an output that comes from a case that is not intact.
type damage struct {
	Damaged bool `json:"case_damaged,omitempty"`
}

func (r *Report) damage() damage { return damage{r.Result.Summary.Damaged} }

func (r *Report) writeFindings(_ context.Context, w io.Writer) error {
	for _, f := range r.Result.Findings {
		line := struct {
			*analyze.Finding
			Time *time.Time `json:"timestamp"` // null, not absent, when there is none
			damage
		}{f, &f.Time, r.damage()}
		if f.Time.IsZero() {
			line.Time = nil
		}
		if err := safetext.WriteJSON(w, line, ""); err != nil {
			return err
		}
	}
	return nil
}

func (r *Report) writeIncidents(_ context.Context, w io.Writer) error {
	for i, incident := range r.Result.Incidents {
		line := struct {
			Rank int `json:"rank"`
			*analyze.Incident
			damage
		}{i + 1, incident, r.damage()}
		if err := safetext.WriteJSON(w, line, ""); err != nil {
			return err
		}
	}
	return nil
}

func (r *Report) writeArtifacts(_ context.Context, w io.Writer) error {
	type artifact struct {
		analyze.Artifact
		damage
	}
	type component struct {
		Kind string `json:"kind"`
		analyze.Component
		damage
	}
	for _, a := range r.Result.Artifacts {
		if err := safetext.WriteJSON(w, artifact{a, r.damage()}, ""); err != nil {
			return err
		}
	}
	for _, c := range r.Result.Components {
		if err := safetext.WriteJSON(w, component{"component", c, r.damage()}, ""); err != nil {
			return err
		}
	}
	return nil
}

// Summary returns what summary.json holds, ready to be encoded.
func (r *Report) Summary() any {
	return struct {
		*analyze.Summary
		Verdict *verify.Verdict `json:"verdict"`
		Leads   []analyze.Lead  `json:"leads"`
	}{&r.Result.Summary, r.Verdict, append([]analyze.Lead{}, r.Result.Leads...)}
}

func (r *Report) writeSummary(_ context.Context, w io.Writer) error {
	return safetext.WriteJSON(w, r.Summary(), "  ")
}
