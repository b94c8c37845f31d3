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
type redactor struct {
	off   bool
	known *safetext.Masker // the values of the secrets at hand, which may flow anywhere
}

func (r redactor) mask(text string) string {
	if r.off {
		return text
	}
	return r.known.Mask(text)
}

// excerpt returns a copy, which does not keep a long text alive.
func (r redactor) excerpt(text string, size int) string {
	if r.off {
		return strings.Clone(safetext.Truncate(text, size))
	}
	return strings.Clone(r.known.Excerpt(text, size))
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
	return strings.Clone(r.known.ExcerptAt(text, from, size))
}

// quote shows the first marker where it stands.
func (r redactor) quote(scan marker.Scan) string {
	return r.excerptAt(scan.Text, scan.Markers[0].Start, evidenceSize)
}

// describe says in a sentence or two what the markers are.
func (r redactor) describe(scan marker.Scan) string {
	text := "Markers: " + strings.Join(scan.Kinds(), ", ") + "."
	if spelt := scan.Spelt(); spelt != "" {
		text += ` Characters that show as nothing spell "` + r.excerpt(spelt, quoteSize) + `".`
	}
	if scan.ZeroWidth {
		text += " The text also holds zero-width characters."
	}
	return text
}

// maskFinding masks the fields that are built from evidence without being cut.
func (r redactor) maskFinding(f *Finding) {
	f.Title, f.Detail, f.Machine = r.mask(f.Title), r.mask(f.Detail), r.mask(f.Machine)
	f.Indicators = r.maskIndicators(f.Indicators)
	for i := range f.ActNow {
		f.ActNow[i].What, f.ActNow[i].Note = r.mask(f.ActNow[i].What), r.mask(f.ActNow[i].Note)
	}
}

// maskIndicators keeps what can still be searched for: of a host name that holds
// a secret the domain after it, and nothing of such a path or URL.
func (r redactor) maskIndicators(indicators []Indicator) []Indicator {
	var kept []Indicator
	for _, found := range indicators {
		if masked := r.mask(found.Value); masked != found.Value {
			_, domain, _ := strings.Cut(masked[strings.LastIndexByte(masked, ']')+1:], ".")
			if found.Type != "host" || domain == "" {
				continue
			}
			found.Value = domain
		}
		kept = appendNew(kept, []Indicator{found})
	}
	return kept
}
