// Package safetext masks secrets, and makes evidence safe to put in a terminal,
// a spreadsheet cell or a file name.
package safetext

import (
	"encoding/binary"
	"fmt"
	"strings"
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
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point) ||
		r >= 0xE0100 && r <= 0xE01EF // the variation selectors that no emoji uses
}

func visible(s string, keepLayout bool) string {
	var out strings.Builder
	copied := 0
	for next := printable(s); next < len(s); next += printable(s[next:]) {
		r, size := utf8.DecodeRuneInString(s[next:])
		i, escape := next, ""
		switch next += size; {
		case r == utf8.RuneError && size == 1:
			escape = fmt.Sprintf(`\x%02x`, s[i])
		case !Invisible(r), keepLayout && (r == '\n' || r == '\t'):
			continue
		case r == '\n':
			escape = `\n`
		case r == '\t':
			escape = `\t`
		case r == '\r':
			escape = `\r`
		case r < utf8.RuneSelf:
			escape = fmt.Sprintf(`\x%02x`, r)
		default:
			escape = fmt.Sprintf("<U+%04X>", r)
		}
		if copied == 0 {
			out.Grow(len(s) + len(s)/8)
		}
		out.WriteString(s[copied:i])
		out.WriteString(escape)
		copied = i + size
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

// printable returns how many bytes of printable ASCII s starts with. A timeline
// is hundreds of megabytes of little else, so it takes eight at a time.
func printable(s string) (n int) {
	const ones = 0x0101010101010101
	for ; n+8 <= len(s); n += 8 {
		// A byte's top bit ends up set if it is below a space, or is DEL or above.
		if word := binary.LittleEndian.Uint64([]byte(s[n : n+8])); (word|(word+ones)|(word-' '*ones))&(0x80*ones) != 0 {
			break
		}
	}
	for n < len(s) && s[n]-' ' < 0x7f-' ' {
		n++
	}
	return n
}
