package safetext

import (
	"strings"
	"unicode/utf8"
)

// Cell returns s as one line that a spreadsheet shows as text and never
// evaluates as a formula.
func Cell(s string) string {
	s = Line(s)
	// Some spreadsheets skip leading space, and some take the full-width signs too.
	if first, _ := utf8.DecodeRuneInString(strings.TrimSpace(s)); strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + s
	}
	return s
}
