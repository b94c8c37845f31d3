package safetext

import (
	"strings"
	"unicode"
)

// AppendCell appends s as a field of CSV: one line, which a spreadsheet shows as
// text and never evaluates as a formula.
func AppendCell(out []byte, s string) []byte {
	rest, formula := s[Plain(s, ',', '"'):], startsFormula(s)
	if rest == "" && !formula {
		return append(out, s...)
	}
	quoted := strings.Contains(rest, ",") || strings.Contains(rest, `"`)
	if quoted {
		out = append(out, '"')
	}
	if formula {
		out = append(out, '\'')
	}
	if out = appendVisible(out, s, false, true); quoted {
		out = append(out, '"')
	}
	return out
}

// startsFormula allows for the spreadsheets that skip leading space, or take the full-width signs too.
func startsFormula(s string) bool {
	for _, r := range s {
		switch r {
		case '=', '+', '-', '@', '＝', '＋', '－', '＠':
			return true
		}
		if !unicode.IsSpace(r) || Invisible(r) {
			break
		}
	}
	return false
}
