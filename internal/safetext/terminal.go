// Package safetext masks secrets, and makes evidence safe to put in a terminal,
// a spreadsheet cell or a file name.
package safetext

import (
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
	for i, r := range s {
		size, escape := utf8.RuneLen(r), ""
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD"):
			size, escape = 1, fmt.Sprintf(`\x%02x`, s[i])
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
		out.WriteString(s[copied:i])
		out.WriteString(escape)
		copied = i + size
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}
