package safetext

import (
	"maps"
	"slices"
	"sync"

	"github.com/locard-dfir/locard/internal/safetext/literal"
)

// shortestElsewhere is how long a value must be to count as the same secret outside the text that showed it to be one.
const shortestElsewhere = 12

// TellingValues returns, in lower case and in order, the values that are worth masking in other sessions too.
func (m *Masker) TellingValues() []string {
	if m == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.types)), func(value string) bool { return len(value) < shortestElsewhere })
}

// WithTelling returns a Masker that also knows the TellingValues of others. It changes none of them, and any may be nil.
func (m *Masker) WithTelling(others ...*Masker) *Masker {
	joined := &Masker{types: map[string]string{}, lengths: map[string][]int{}}
	if m != nil {
		for _, value := range slices.Sorted(maps.Keys(m.types)) {
			joined.add(value, m.types[value])
		}
	}
	for _, other := range others {
		for _, value := range other.TellingValues() {
			joined.add(value, other.types[value])
		}
	}
	if len(joined.types) == 0 {
		return nil
	}
	joined.set = sync.OnceValue(func() *literal.Set { return literal.NewSet(slices.Sorted(maps.Keys(joined.lengths))...) })
	return joined
}

// MayKnow reports, much faster than Mask, whether text has the start of a value that m knows.
func (m *Masker) MayKnow(text string) bool { return m != nil && m.set().Any(text) }

// Knows reports whether text has the whole of a value that m knows.
func (m *Masker) Knows(text string) bool { return m.knownIn(text) != nil }
