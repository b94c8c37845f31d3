package report

import (
	"context"
	"io"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/report/internal/fleetpage"
	"github.com/locard-dfir/locard/verify"
)

// Fleet renders a run over many cases. It implements [fleet.Renderer].
type Fleet struct {
	// Run is stated in each case's manifest.json and nowhere else. With none, there are no manifests.
	Run *Run
}

// WriteCase writes what [Report.Write] does.
func (f Fleet) WriteCase(ctx context.Context, folder string, result *analyze.Result, verdict *verify.Verdict) error {
	r := Report{Result: result, Verdict: verdict}
	if f.Run != nil {
		run := *f.Run
		run.Ended = time.Now().UTC()
		r.Run = &run
	}
	_, err := r.Write(ctx, folder)
	return err
}

// WriteJSON writes fleet.json.
func (Fleet) WriteJSON(w io.Writer, r *fleet.Report) error { return safetext.WriteJSON(w, r, "  ") }

// WriteHTML writes fleet.html.
func (Fleet) WriteHTML(w io.Writer, r *fleet.Report) error { return fleetpage.Write(w, r) }
