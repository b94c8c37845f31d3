package safetext

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/internal/safetext/literal"
)

// A Masker masks what Mask does, and also the values of secrets that it was told
// of, in any letter case. A password that a variable carries into a path or a host
// name has nothing around it that would mark it. A nil Masker knows no values.
// It is safe on many goroutines.
type Masker struct {
	types   map[string]string // of each value, in lower case
	lengths map[string][]int  // of the values that start with each opening
	set     func() *literal.Set
}

// How long a value must be to be masked wherever it stands. Longer ones have a shape of their own.
const shortestKnown, longestKnown = 8, contextSize

// NewMasker returns nil if none of the secrets could be told from ordinary text.
func NewMasker(secrets []Secret) *Masker {
	m := &Masker{types: map[string]string{}, lengths: map[string][]int{}}
	for _, s := range secrets {
		if !s.Distinctive() || len(s.Value) > longestKnown {
			continue
		}
		m.add(s.Value, s.Type)
		m.add(url.QueryEscape(s.Value), s.Type)
	}
	if len(m.types) == 0 {
		return nil
	}
	m.set = sync.OnceValue(func() *literal.Set { return literal.NewSet(slices.Sorted(maps.Keys(m.lengths))...) })
	return m
}

// add files a value under its opening, so that a thousand tokens of one family cost no more than one.
func (m *Masker) add(value, kind string) {
	value = strings.Clone(strings.ToLower(value))
	if len(value) < shortestKnown || m.types[value] != "" {
		return
	}
	m.types[value] = kind
	opening := value[:shortestKnown]
	if !slices.Contains(m.lengths[opening], len(value)) {
		m.lengths[opening] = append(m.lengths[opening], len(value))
	}
}

// Distinctive reports whether the value is unlikely to stand for anything else.
// The password "postgres" is also a program, a user and a folder.
func (s Secret) Distinctive() bool {
	if s.Shaped {
		return true
	}
	if len(s.Value) < shortestKnown || strings.ContainsAny(s.Value, " \t\n") {
		return false
	}
	if strings.ContainsAny(s.Value, digits) {
		return strings.Trim(s.Value, digits+".-:") != ""
	}
	return len(s.Value) >= 16 && changesOfCase(s.Value) >= 4 || strings.ContainsAny(s.Value, "!#%&*^")
}

func changesOfCase(s string) int {
	count := 0
	for i := 1; i < len(s); i++ {
		if upperNum[s[i]] != upperNum[s[i-1]] {
			count++
		}
	}
	return count
}

// Secrets returns the secrets in text, whether known or recognised.
func (m *Masker) Secrets(text string) []Secret {
	found := Secrets(text)
	if known := m.knownIn(text); known != nil {
		return disjoint(text, append(found, known...))
	}
	return found
}

func (m *Masker) knownIn(text string) (found []Secret) {
	if m == nil {
		return nil
	}
	for start := range m.set().All(text) {
		for _, length := range m.lengths[strings.ToLower(text[start:start+shortestKnown])] {
			end := min(start+length, len(text))
			if kind := m.types[strings.ToLower(text[start:end])]; kind != "" {
				found = append(found, Secret{Type: kind, Start: start, End: end})
			}
		}
	}
	return found
}

// Mask is like the function Mask.
func (m *Masker) Mask(s string) string { return replace(s, m.Secrets(s), 0, len(s)) }

// Excerpt is like the function Excerpt.
func (m *Masker) Excerpt(s string, size int) string { return m.maskRange(s, 0, size, 0) }

// ExcerptAt is like the function ExcerptAt.
func (m *Masker) ExcerptAt(s string, from, size int) string {
	// The line that opens a private key stands up to a whole key earlier.
	return m.maskRange(s, from, size, maxKeySize)
}

// contextSize is how far beyond a cut the evidence for a secret may lie.
const contextSize = 512

func (m *Masker) maskRange(s string, from, size, lookBack int) string {
	from = runeStart(s, from)
	to := runeStart(s, from+size)
	base := max(from-lookBack, 0)
	window := s[base:min(to+contextSize, len(s))]
	return ellipsis(from > 0) + replace(window, m.Secrets(window), from-base, to-base) + ellipsis(to < len(s))
}
