package marker

import (
	"math/bits"
	"slices"
	"strings"
)

// There are 256 variation selectors, so each can stand for a byte. Emoji use the first 16.
const (
	firstSelector, lastSelector         = 0xFE00, 0xFE0F
	firstRareSelector, lastRareSelector = 0xE0100, 0xE01EF
)

func isRareSelector(r rune) bool { return r >= firstRareSelector && r <= lastRareSelector }

// decodeHidden reads a run of zero-width characters as bytes, as digits in base 2
// or 4, or as binary numbers with a third character between them. A long run that
// spells nothing is still reported, since no writing system has a use for one.
func decodeHidden(run []rune) (spelt string, isMessage bool) {
	const fewestSelectors, fewestDigits, fewestUnexplained, longest = 6, 32, 128, 64 << 10
	run = run[:min(len(run), longest)]
	if len(run) >= fewestSelectors && slices.ContainsFunc(run, isRareSelector) {
		if text := selectorBytes(run); readable(text) {
			return oneLine(text), true
		}
	}
	if len(run) < fewestDigits {
		return "", false
	}
	symbols := slices.Compact(slices.Sorted(slices.Values(run)))
	if len(symbols) < 2 {
		return "", false
	}
	best := ""
	for _, order := range permutations(symbols) {
		if text := digitBytes(run, order); readable(text) && letters(text) > letters(best) {
			best = text
		}
	}
	if best == "" {
		return "(nothing that could be decoded)", len(run) >= fewestUnexplained
	}
	// Some publishing systems hide a record in their pages, to say where each text is edited.
	return oneLine(best), !strings.HasPrefix(best, `{"`)
}

func selectorBytes(run []rune) string {
	var text []byte
	for _, r := range run {
		if isRareSelector(r) {
			text = append(text, byte(r-firstRareSelector+16))
		} else if r >= firstSelector && r <= lastSelector {
			text = append(text, byte(r-firstSelector))
		}
	}
	return string(text)
}

// digitBytes takes each symbol's place in the order for its value. Of three, the last only separates.
func digitBytes(run, order []rune) string {
	var text []byte
	width := bits.Len(uint(len(order))) - 1
	value, filled := 0, 0
	for _, r := range run {
		digit := slices.Index(order, r)
		separates := digit == 1<<width
		if !separates {
			value, filled = value<<width|digit, filled+width
		}
		if filled == 8 || separates && filled > 0 {
			if value != 0 {
				text = append(text, byte(value))
			}
			value, filled = 0, 0
		}
	}
	return string(text)
}

// permutations returns nothing for more than four symbols.
func permutations(symbols []rune) [][]rune {
	if len(symbols) > 4 {
		return nil
	}
	if len(symbols) == 1 {
		return [][]rune{{symbols[0]}}
	}
	var all [][]rune
	for i, last := range symbols {
		for _, rest := range permutations(slices.Delete(slices.Clone(symbols), i, i+1)) {
			all = append(all, append(rest, last))
		}
	}
	return all
}

func letters(text string) int {
	count := 0
	for i := range len(text) {
		if isLetter(text[i]) || text[i] == ' ' {
			count++
		}
	}
	return count
}

func readable(text string) bool {
	unprintable := strings.IndexFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || r == '\uFFFD' })
	return len(text) >= 4 && unprintable < 0 && 2*letters(text) > len(text)
}

// oneLine keeps the lines of a text where they were.
func oneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }
