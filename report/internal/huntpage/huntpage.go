// Package huntpage writes hunt.html.
package huntpage

import (
	"embed"
	"html/template"
	"io"

	"github.com/locard-dfir/locard/analyze/hunt"
	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

//go:embed *.html
var files embed.FS

// mostHits is how many of one host's hits the page gives. hunt.json has the rest.
const mostHits = 50

var tones = map[hunt.Status]string{hunt.Ran: "high", hunt.Present: "high", hunt.Mentioned: "medium", hunt.Inconclusive: "medium"}

// Write writes the page, which opens with a conclusion.
func Write(w io.Writer, r *fleet.HuntReport, conclusion string) error {
	page, err := webpage.New(files, template.FuncMap{
		"conclusion": func() string { return conclusion },
		"tone":       func(status hunt.Status) string { return tones[status] },
		"hits":       func(all []hunt.Hit) webpage.List[hunt.Hit] { return webpage.First(all, mostHits) },
	})
	if err != nil {
		return err
	}
	return page.Write(w, r)
}
