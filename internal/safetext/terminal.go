// Package safetext masks secrets, and makes evidence safe to put in a terminal,
// JSON, a spreadsheet cell or a file name.
package safetext

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line that a terminal shows and does not obey. Control,
// invisible and direction-changing characters, and bytes that are not UTF-8,
// become visible escapes.
func Line(s string) string { return visible(s, false) }

// Block is like Line, but keeps line feeds and tabs.
func Block(s string) string { return visible(s, true) }

// Invisible reports whether r draws nothing, or changes how its neighbours are drawn.
func Invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	if r >= 0x2070 && r < 0x3164 || r > 0x3164 && r < 0xfeff {
		return false // arrows, box drawing and CJK need no table
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point) ||
		r >= 0xE0100 && r <= 0xE01EF // the variation selectors that no emoji uses
}

func visible(s string, keepLayout bool) string {
	if Plain(s, 0, 0) == len(s) {
		return s
	}
	return string(appendVisible(make([]byte, 0, len(s)+len(s)/8), s, keepLayout, false))
}

// appendVisible can also double each quotation mark, as CSV does.
func appendVisible(out []byte, s string, keepLayout, doubleQuotes bool) []byte {
	var quote byte
	if doubleQuotes {
		quote = '"'
	}
	for {
		plain := Plain(s, quote, quote)
		if out, s = append(out, s[:plain]...), s[plain:]; s == "" {
			return out
		}
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '"':
			out = append(out, `""`...)
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\x%02x`, s[0])
		case !Invisible(r), keepLayout && (r == '\n' || r == '\t'):
			out = append(out, s[:size]...)
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\t':
			out = append(out, `\t`...)
		case r == '\r':
			out = append(out, `\r`...)
		case r < utf8.RuneSelf:
			out = fmt.Appendf(out, `\x%02x`, r)
		default:
			out = fmt.Appendf(out, "<U+%04X>", r)
		}
		s = s[size:]
	}
}

// Plain returns how many bytes of printable ASCII, other than a and b, s starts
// with. A timeline is hundreds of megabytes of little else, so it takes eight at a time.
func Plain(s string, a, b byte) (n int) {
	const ones = 0x0101010101010101
	as, bs := uint64(a)*ones, uint64(b)*ones
	for len(s) >= 8 {
		// The first byte whose top bit ends up set is DEL or above, below a space, a or b.
		word := binary.LittleEndian.Uint64([]byte(s[n : n+8]))
		if found := (word | (word + ones) | (word - ' '*ones) | ((word ^ as) - ones) | ((word ^ bs) - ones)) & (0x80 * ones); found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
		if n+8 == len(s) {
			return len(s)
		}
		n = min(n+8, len(s)-8)
	}
	for n < len(s) && s[n]-' ' < 0x7f-' ' && s[n] != a && s[n] != b {
		n++
	}
	return n
}
