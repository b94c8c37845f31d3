// Package brief writes summary.html: one printed page, for someone who will not read the report.
package brief

import (
	"embed"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/report/internal/webpage"
	"github.com/locard-dfir/locard/verify"
)

//go:embed *.html *.css
var files embed.FS

// These keep the page to one sheet, however much was found.
const (
	otherIncidents = 3
	mattersShown   = 3
)

var page = sync.OnceValues(func() (*webpage.Page, error) {
	return webpage.New(files, template.FuncMap{
		"cut":     func(size int, text string) string { return safetext.Truncate(safetext.Line(text), size) },
		"shorten": shorten,
		"matters": func(all []analyze.UrgentItem) webpage.List[analyze.UrgentItem] {
			return webpage.First(all, mattersShown)
		},
	})
})

type view struct {
	Summary  *analyze.Summary
	Verdict  *verify.Verdict
	ActNow   []analyze.Urgent
	NoRedact bool
	Worst    *analyze.Incident
	Others   webpage.List[*analyze.Incident]
}

// Write writes the page.
func Write(w io.Writer, result *analyze.Result, verdict *verify.Verdict) error {
	p, err := page()
	if err != nil {
		return err
	}
	v := view{Summary: &result.Summary, Verdict: verdict, ActNow: result.Triage.ActNow, NoRedact: result.Options.NoRedact}
	if standing := result.Incidents[:result.Summary.Incidents]; len(standing) > 0 {
		v.Worst = standing[0]
		v.Others = webpage.First(standing[1:], otherIncidents)
	}
	return p.Write(w, v)
}

// shorten ends a long list after its last whole item.
func shorten(size int, sentence string) string {
	sentence = safetext.Line(sentence)
	if len(sentence) <= size {
		return sentence
	}
	if end := strings.LastIndex(sentence[:size], "; "); end > 0 {
		return sentence[:end] + "; and more."
	}
	return safetext.Truncate(sentence, size)
}
