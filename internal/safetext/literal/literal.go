// Package literal finds many short strings in one pass over a text, ignoring
// ASCII letter case. It is the prefilter that keeps slower checks away from
// nearly all of a transcript.
//
// An automaton takes one dependent table step for each byte. This matcher
// hashes four bytes at every second position instead, and since no step waits
// for the one before, the processor runs several at once.
package literal

import (
	"iter"
	"strings"
)

const (
	gramSize = 4
	// The filter fits the first-level cache, and is sparse enough to pass few grams in error.
	filterBits = 18
	slotBits   = 16
	// foldBits makes upper and lower case hash alike. It also merges a few
	// punctuation marks, which the exact comparison tells apart again.
	foldBits = 0x20202020
)

// A Set is safe for use by many goroutines.
type Set struct {
	words   []string
	filter  [1 << filterBits / 64]uint64
	slots   [1 << slotBits]uint16 // an index into buckets; 0 is empty
	buckets [][]candidate
}

// A candidate is a word that may begin back bytes before the hashed position.
type candidate struct{ word, back int }

// NewSet builds a set of words, each at least three bytes long.
func NewSet(words ...string) *Set {
	s := &Set{buckets: make([][]candidate, 1)}
	for i, word := range words {
		if len(word) < gramSize-1 {
			panic("literal: word too short: " + word)
		}
		s.words = append(s.words, word)
		if len(word) >= gramSize {
			s.add(word, candidate{i, 0})
			s.addPadded(word[1:], candidate{i, 1})
			continue
		}
		s.addPadded(word, candidate{i, 0})
		for b := range 256 {
			s.add(string([]byte{byte(b)})+word, candidate{i, -1})
		}
	}
	return s
}

// addPadded lets any byte follow a gram that is one byte short.
func (s *Set) addPadded(gram string, c candidate) {
	if len(gram) >= gramSize {
		s.add(gram, c)
		return
	}
	for b := range 256 {
		s.add(gram+string([]byte{byte(b)}), c)
	}
}

func (s *Set) add(gram string, c candidate) {
	s.filter[hash(gram)/64] |= 1 << (hash(gram) % 64)
	at := &s.slots[slot(gram)]
	if *at == 0 {
		*at = uint16(len(s.buckets))
		s.buckets = append(s.buckets, nil)
	}
	for _, known := range s.buckets[*at] {
		if known == c {
			return
		}
	}
	s.buckets[*at] = append(s.buckets[*at], c)
}

func slot(gram string) uint16 { return uint16(hash(gram) >> (filterBits - slotBits)) }

// passes has its lowest bit set if some word has the gram.
func (s *Set) passes(gram string) uint64 {
	h := hash(gram)
	return s.filter[h/64] >> (h % 64)
}

func hash(gram string) uint32 {
	_ = gram[3]
	v := uint32(gram[0]) | uint32(gram[1])<<8 | uint32(gram[2])<<16 | uint32(gram[3])<<24
	return (v | foldBits) * 0x9E3779B1 >> (32 - filterBits)
}

// All yields the offset of each occurrence and the index of its word, in the
// order of the text to within two bytes.
func (s *Set) All(text string) iter.Seq2[int, int] {
	return func(yield func(offset, word int) bool) {
		// Hashing at odd positions, from -1, lets a three-byte word open the text.
		for i := -1; i+gramSize-1 <= len(text); i = s.skip(text, i+2) {
			for _, c := range s.buckets[s.slots[slot(gramAt(text, i))]] {
				start, word := i-c.back, s.words[c.word]
				if start < 0 || start+len(word) > len(text) || text[start+len(word)-1]|0x20 != word[len(word)-1]|0x20 {
					continue
				}
				if strings.EqualFold(text[start:start+len(word)], word) && !yield(start, c.word) {
					return
				}
			}
		}
	}
}

// skip advances i, two bytes at a time, to where a word may be or the text ends.
func (s *Set) skip(text string, i int) int {
	for ; i+6+gramSize <= len(text); i += 8 {
		block := text[i : i+6+gramSize]
		if (s.passes(block)|s.passes(block[2:])|s.passes(block[4:])|s.passes(block[6:]))&1 != 0 {
			break
		}
	}
	for i+gramSize <= len(text) && s.passes(text[i:])&1 == 0 {
		i += 2
	}
	return i
}

// gramAt pads the byte that lies before or after the text.
func gramAt(text string, i int) string {
	switch {
	case i < 0 && len(text) < gramSize-1:
		return "    "
	case i < 0:
		return " " + text[:gramSize-1]
	case i+gramSize > len(text):
		return text[i:] + " "
	}
	return text[i:]
}

// Any reports whether text holds one of the words.
func (s *Set) Any(text string) bool {
	for range s.All(text) {
		return true
	}
	return false
}
