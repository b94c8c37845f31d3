package safetext

import "strings"

// Cell returns s as one line that a spreadsheet shows as text and never
// evaluates as a formula.
func Cell(s string) string {
	s = Line(s)
	// Some spreadsheets skip leading space, and some take the full-width signs too.
	for _, first := range strings.TrimSpace(s) {
		if strings.ContainsRune("=+-@＝＋－＠", first) {
			return "'" + s
		}
		break
	}
	return s
}
