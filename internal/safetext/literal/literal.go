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
	"slices"
	"strings"
)

const (
	gramSize = 4
	headSize = 8
	// The filter fits the first-level cache, and is sparse enough to pass few grams in error.
	filterBits = 17
	slotBits   = 12
	// foldBits makes upper and lower case alike. It also merges a few
	// punctuation marks, which the exact comparison tells apart again.
	foldBits = 0x2020202020202020
	// stride is how much text is filtered before what passed is looked at.
	stride = 256
)

// A Set is safe for use by many goroutines.
type Set struct {
	words  []string
	filter [1 << filterBits / 32]uint32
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
				s.filter[h/32] |= 1 << (h % 32)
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
		for b := range 256 {
			outside := string([]byte{byte(b)})
			if !yield(uint32(headAt(outside+word+outside, offset+1))) || offset >= 0 && offset+gramSize <= len(word) {
				return
			}
		}
	}
}

func hash(gram uint32) uint32 { return (gram | foldBits>>32) * 0x9E3779B1 >> (32 - filterBits) }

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
	var passed [stride / 2]uint8
	// Hashing at odd positions, from -1, lets a three-byte word open the text.
	for from := -1; from+gramSize-1 <= len(text); {
		count, size := 1, 2 // at either end of the text, a position is taken unfiltered
		if passed[0] = 0; from >= 0 && from+gramSize <= len(text) {
			count, size = s.sift(text[from:min(from+stride+2, len(text))], &passed)
		}
		for _, at := range passed[:count] {
			i := from + int(at)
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
		from += size
	}
}

// sift lists the even offsets of part whose grams pass the filter, and returns the first offset that it did not try.
func (s *Set) sift(part string, passed *[stride / 2]uint8) (count, size int) {
	try := func(gram string, at int) {
		h := hash(binary.LittleEndian.Uint32([]byte(gram[:gramSize])))
		passed[count&(len(passed)-1)] = uint8(at)
		count += int(s.filter[h/32] >> (h % 32) & 1)
	}
	for ; size+6+gramSize <= len(part); size += 8 {
		block := part[size : size+6+gramSize]
		try(block, size)
		try(block[2:], size+2)
		try(block[4:], size+4)
		try(block[6:], size+6)
	}
	for ; size+gramSize <= len(part); size += 2 {
		try(part[size:], size)
	}
	return count, size
}

// Any reports whether text holds one of the words.
func (s *Set) Any(text string) bool {
	for range s.All(text) {
		return true
	}
	return false
}
