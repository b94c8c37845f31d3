package detect

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/marker"
	"github.com/locard-dfir/locard/internal/safetext"
)

// How much of a text is shown, in bytes.
const (
	evidenceSize = 600
	quoteSize    = 240
	nameSize     = 120
	changeSize   = 4000
)

// A redactor masks evidence before it cuts it, so that no half of a secret is left.
type redactor struct{ off bool }

func (r redactor) mask(text string) string {
	if r.off {
		return text
	}
	return safetext.Mask(text)
}

// excerpt returns a copy, which does not keep a long text alive.
func (r redactor) excerpt(text string, size int) string {
	if r.off {
		return strings.Clone(safetext.Truncate(text, size))
	}
	return strings.Clone(safetext.Excerpt(text, size))
}

// excerptAt starts at the line that holds text[index], or a little before index.
func (r redactor) excerptAt(text string, index, size int) string {
	const lead = 60
	from := max(index-lead, 0)
	if line := strings.LastIndexByte(text[from:index], '\n'); line >= 0 {
		from += line + 1
	}
	if r.off {
		return strings.ToValidUTF8(r.excerpt(text[from:], size), "")
	}
	return strings.Clone(safetext.ExcerptAt(text, from, size))
}

// quote shows the first marker where it stands.
func (r redactor) quote(scan marker.Scan) string {
	return r.excerptAt(scan.Text, scan.Markers[0].Start, evidenceSize)
}

// describe says in a sentence or two what the markers are.
func (r redactor) describe(scan marker.Scan) string {
	text := "Markers: " + strings.Join(scan.Kinds(), ", ") + "."
	if spelt := scan.Spelt(); spelt != "" {
		text += ` The tag characters, which show as nothing, spell "` + r.excerpt(spelt, quoteSize) + `".`
	}
	if scan.ZeroWidth {
		text += " The text also holds zero-width characters."
	}
	return text
}

// maskFinding masks the fields that are built from evidence without being cut.
func (r redactor) maskFinding(f *Finding) {
	f.Title, f.Detail, f.Machine = r.mask(f.Title), r.mask(f.Detail), r.mask(f.Machine)
	for i := range f.Indicators {
		f.Indicators[i].Value = r.mask(f.Indicators[i].Value)
	}
	for i := range f.ActNow {
		f.ActNow[i].What, f.ActNow[i].Note = r.mask(f.ActNow[i].What), r.mask(f.ActNow[i].Note)
	}
}
