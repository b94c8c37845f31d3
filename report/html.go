package report

import (
	"context"
	"io"

	"github.com/locard-dfir/locard/report/internal/brief"
	"github.com/locard-dfir/locard/report/internal/workbench"
)

func (r *Report) subject() workbench.Subject {
	subject := workbench.Subject{Result: r.Result, Verdict: r.Verdict}
	for _, f := range r.countFacts() {
		subject.Counts = append(subject.Counts, [2]string{f.label, f.value})
	}
	if r.Result.Summary.Damaged {
		subject.Warning = damageWarning
	}
	return subject
}

func (r *Report) writeHTML(ctx context.Context, w io.Writer) error {
	return workbench.Write(ctx, w, r.subject())
}

func (r *Report) writeBrief(_ context.Context, w io.Writer) error {
	return brief.Write(w, r.Result, r.Verdict)
}
