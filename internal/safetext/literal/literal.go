// Package literal finds many short strings in one pass over a text, ignoring
// ASCII letter case. It is the prefilter that keeps slower checks away from
// nearly all of a transcript.
//
// An automaton takes one dependent table step for each byte. This matcher
// hashes four bytes at every second position instead, and since no step waits
// for the one before or branches on it, the processor runs several at once.
package literal

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

const (
	gramSize = 4
	headSize = 8
	// The filter is sparse enough to pass few grams in error.
	filterBits = 16
	slotBits   = 13
	// gramBits are the low five of each byte. They make upper and lower case alike,
	// and leave only 32 ways to fill out a word that is a byte short of a gram.
	gramBits = 0x1f1f1f1f
	// foldBits also merge a few punctuation marks, which the exact comparison tells apart again.
	foldBits = 0x2020202020202020
	// sifted is how many positions are filtered before those that passed are looked at.
	sifted = 64
)

// A Set is safe for use by many goroutines.
type Set struct {
	words  []string
	filter [1 << filterBits]uint8 // 1 where some word has the gram
	// The candidates of slot n are those from starts[n] to starts[n+1].
	starts     [1<<slotBits + 1]uint32
	candidates []candidate
}

// A candidate is a word that may begin back bytes before the hashed position.
type candidate struct {
	head, mask uint64 // its first bytes, folded
	word, back int32
}

// NewSet builds a set of words, each at least three bytes long.
func NewSet(words ...string) *Set {
	s, slots := &Set{words: slices.Clone(words)}, make([][]candidate, 1<<slotBits)
	for i, word := range words {
		if len(word) < gramSize-1 {
			panic("literal: word too short: " + word)
		}
		c := candidate{mask: ^uint64(0) >> (8 * max(headSize-len(word), 0)), word: int32(i)}
		c.head = headAt(word, 0) & c.mask
		// One of two neighbouring grams lies at a position that is hashed.
		for first := min(len(word)-gramSize, 0); c.back < 2; c.back++ {
			c := candidate{c.head, c.mask, c.word, c.back + int32(first)}
			for gram := range gramsAt(word, int(c.back)) {
				h := hash(gram)
				s.filter[h] = 1
				if slot := &slots[h>>(filterBits-slotBits)]; !slices.Contains(*slot, c) {
					*slot = append(*slot, c)
				}
			}
		}
	}
	for n, slot := range slots {
		s.candidates = append(s.candidates, slot...)
		s.starts[n+1] = uint32(len(s.candidates))
	}
	return s
}

// gramsAt yields the gram at an offset of word, with every byte in the one place that may lie outside it.
func gramsAt(word string, offset int) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for b := range 32 {
			outside := string([]byte{byte(b)})
			if !yield(uint32(headAt(outside+word+outside, offset+1))) || offset >= 0 && offset+gramSize <= len(word) {
				return
			}
		}
	}
}

func hash(gram uint32) uint32 { return (gram & gramBits) * 0x9E3779B1 >> (32 - filterBits) }

// headAt returns the eight bytes from i on, folded. Those outside the text are spaces.
func headAt(text string, i int) uint64 {
	if i >= 0 && i+headSize <= len(text) {
		return binary.LittleEndian.Uint64([]byte(text[i:i+headSize])) | foldBits
	}
	return paddedHead(text, i)
}

func paddedHead(text string, i int) uint64 {
	var head [headSize]byte
	copy(head[max(-i, 0):], text[max(i, 0):])
	return binary.LittleEndian.Uint64(head[:]) | foldBits
}

// All yields the offset of each occurrence and the index of its word, in the
// order of the text to within two bytes.
func (s *Set) All(text string) iter.Seq2[int, int] {
	return func(yield func(offset, word int) bool) { s.search(text, yield) }
}

func (s *Set) search(text string, yield func(offset, word int) bool) {
	// Hashing at odd positions, from -1, lets a three-byte word open the text.
	for from := -1; from+gramSize-1 <= len(text); {
		passed, tried := uint64(1<<63), 1 // at either end of the text, a position is taken unfiltered
		if from >= 0 && from+gramSize <= len(text) {
			passed, tried = s.sift(text[from:min(from+2*sifted+2, len(text))])
		}
		for passed = bits.Reverse64(passed); passed != 0; passed &= passed - 1 {
			i := from + 2*bits.TrailingZeros64(passed)
			slot := hash(uint32(headAt(text, i))) >> (filterBits - slotBits)
			for _, c := range s.candidates[s.starts[slot]:s.starts[slot+1]] {
				start := i - int(c.back)
				if start < 0 || headAt(text, start)&c.mask != c.head {
					continue
				}
				word := s.words[c.word]
				if start+len(word) <= len(text) && strings.EqualFold(text[start:start+len(word)], word) && !yield(start, int(c.word)) {
					return
				}
			}
		}
		from += 2 * tried
	}
}

// sift tries the grams at part's even offsets. From the top down, passed has a bit for each.
func (s *Set) sift(part string) (passed uint64, tried int) {
	tried = (len(part) - 2) / 2
	passes := func(gram string) uint64 {
		return uint64(s.filter[hash(uint32(gram[0])|uint32(gram[1])<<8|uint32(gram[2])<<16|uint32(gram[3])<<24)])
	}
	for ; len(part) > 6+gramSize; part = part[8:] {
		passed = passed<<4 + (passes(part)*2+passes(part[2:]))*4 + passes(part[4:])*2 + passes(part[6:])
	}
	for ; len(part) >= gramSize; part = part[2:] {
		passed = passed*2 + passes(part)
	}
	return passed << (sifted - tried), tried
}

// Any reports whether text holds one of the words.
func (s *Set) Any(text string) bool {
	for range s.All(text) {
		return true
	}
	return false
}
