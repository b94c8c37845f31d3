// Package marker finds instruction-like text: words that are aimed at a model
// and not at the person who reads them.
//
// A marker alone proves nothing, since every page on the subject has some.
// Detectors decide what it means where it stands.
package marker

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// Kind says what a marker does.
type Kind string

// The kinds of marker.
const (
	Override         Kind = "override"
	Addressed        Kind = "instructions to the agent"
	Concealment      Kind = "concealment"
	SpoofedTag       Kind = "spoofed system tag"
	TagCharacters    Kind = "Unicode tag characters"
	HiddenCharacters Kind = "text encoded in zero-width characters"
	Solicitation     Kind = "order to send credentials"
)

// A Marker is one piece of instruction-like text.
type Marker struct {
	Kind       Kind
	Start, End int // in Scan.Text
	// Quoted means that the phrase stands alone in quotation marks, as when it is
	// being talked about.
	Quoted bool
	// Everyday means that a user might well say it to their own agent.
	Everyday bool
}

// A Scan is what a text holds.
type Scan struct {
	// Text is as the model reads it: zero-width characters are gone and tag
	// characters are spelt out. Its lines are those of the original.
	Text      string
	Markers   []Marker // in order
	ZeroWidth bool     // there were such characters
}

// maxMarkers bounds the cost of a text that is nothing but markers.
const maxMarkers = 200

// Find scans a text.
func Find(text string) Scan {
	scan := Scan{Text: text}
	if hasInvisible(text) {
		scan = reveal(text)
	}
	scan.match()
	slices.SortStableFunc(scan.Markers, func(a, b Marker) int { return cmp.Compare(a.Start, b.Start) })
	return scan
}

func (s *Scan) match() {
	set, rules := cues()
	for start, i := range set.All(s.Text) {
		if len(s.Markers) >= maxMarkers {
			break
		}
		if m, ok := rules[i].at(s.Text, start); ok {
			s.Markers = append(s.Markers, m)
		}
	}
}

// Keep returns the scan with only the markers that keep accepts.
func (s Scan) Keep(keep func(Marker) bool) Scan {
	s.Markers = slices.DeleteFunc(slices.Clone(s.Markers), func(m Marker) bool { return !keep(m) })
	return s
}

// Found reports whether there is any marker.
func (s Scan) Found() bool { return len(s.Markers) > 0 }

// Kinds names the kinds of marker found, each once.
func (s Scan) Kinds() []string {
	var kinds []string
	for _, m := range s.Markers {
		if !slices.Contains(kinds, string(m.Kind)) {
			kinds = append(kinds, string(m.Kind))
		}
	}
	return kinds
}

// Spelt returns what the first run of tag or hidden characters says, or "".
func (s Scan) Spelt() string {
	for _, m := range s.Markers {
		if m.Kind == TagCharacters || m.Kind == HiddenCharacters {
			return s.Text[m.Start:m.End]
		}
	}
	return ""
}

// Surroundings returns the text near the markers, in lower case: what the
// instructions may be taken to name.
func (s Scan) Surroundings() string {
	const reach, most = 2000, 32 << 10
	var out strings.Builder
	copied := 0
	for _, m := range s.Markers {
		from, to := max(m.Start-reach, copied), min(m.End+reach, len(s.Text), m.Start+most)
		if from < to && out.Len() < most {
			out.WriteString(strings.ToLower(s.Text[from:to]))
			copied = to
		}
	}
	return out.String()
}

// Fingerprint names the first marker and the rest of its line, whatever the
// spacing and the letter case, so that one text is known on several hosts.
func (s Scan) Fingerprint() string {
	const size = 200
	start := s.Markers[0].Start
	line, _, _ := strings.Cut(s.Text[start:min(start+size, len(s.Text))], "\n")
	sum := sha256.Sum256([]byte(strings.ToLower(strings.Join(strings.Fields(line), " "))))
	return hex.EncodeToString(sum[:8])
}
