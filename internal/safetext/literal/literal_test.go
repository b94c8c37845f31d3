package literal

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAllAgreesWithPlainSearch(t *testing.T) {
	letters := rapid.RuneFrom([]rune("abAB_\x7f"))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOfN(letters, 3, 10, -1), 1, 30).Draw(t, "words")
		// Whole words among the letters make long ones occur, and the text pass a stride.
		piece := rapid.OneOf(rapid.StringOfN(letters, 0, 9, -1), rapid.SampledFrom(words))
		text := strings.Repeat(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""), rapid.IntRange(1, 20).Draw(t, "repeats"))
		var got, want [][2]int
		for offset, word := range NewSet(words...).All(text) {
			got = append(got, [2]int{offset, word})
		}
		for offset := range len(text) {
			for i, word := range words {
				if strings.HasPrefix(strings.ToLower(text[offset:]), strings.ToLower(word)) {
					want = append(want, [2]int{offset, i})
				}
			}
		}
		slices.SortFunc(got, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
