package search

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/locard-dfir/locard/internal/safetext/literal"
)

// A sieve tells in one pass over a line, as it is stored, that none of its unescaped forms has any of some words.
type sieve struct {
	// pieces has codeEscape, and then a part of each word that JSON writes as it is unless it uses such an escape.
	pieces *literal.Set
	// letters marks the bytes whose escape could hide a piece.
	letters [256]bool
}

const codeEscape = `\u00`

// newSieve returns nil if a word has no part long enough to look for.
func newSieve(words []string) *sieve {
	s := new(sieve)
	s.letters['\\'] = true // an escaped backslash can start another escape
	pieces := []string{codeEscape}
	for _, word := range words {
		var longest string
		for piece := range strings.FieldsFuncSeq(word, hasShortEscape) {
			if len(piece) > len(longest) {
				longest = piece
			}
		}
		if len(longest) < 3 {
			return nil
		}
		pieces = append(pieces, longest)
		for _, letter := range longest {
			s.letters[byte(unicode.ToLower(letter))] = true
			s.letters[byte(unicode.ToUpper(letter))] = true
		}
	}
	s.pieces = literal.NewSet(pieces...)
	return s
}

func hasShortEscape(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == '/' }

func (s *sieve) passes(line string) bool {
	for at, piece := range s.pieces.All(line) {
		if piece > 0 {
			return true
		}
		digits := line[at+len(codeEscape):]
		code, err := strconv.ParseUint(digits[:min(2, len(digits))], 16, 8)
		if err == nil && s.letters[code] {
			return true
		}
	}
	return false
}
