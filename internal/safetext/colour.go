package safetext

import (
	"slices"
	"strings"
)

// escapeSpellings are the ways to write the character that starts a colour code.
// Each is followed by "[".
var escapeSpellings = []string{"\x1b", `\u001b`, `\u001B`, `\x1b`, `\x1B`, `\033`}

var colourParameter = classOf(digits + ";:")

// A removal says that, from offset on, a stripped text lacks total bytes of the original.
type removal struct{ offset, total int }

// withoutColours takes out the codes with which programs colour their output.
// They can stand inside a token, or between a password and its name.
func withoutColours(text string) (string, []removal) {
	if !strings.Contains(text, "\x1b[") && !hasSpeltEscape(text) {
		return text, nil
	}
	var plain strings.Builder
	var removals []removal
	copied := 0
	for i := 0; i < len(text); i++ {
		size := colourCodeSize(text[i:])
		if size == 0 {
			continue
		}
		plain.WriteString(text[copied:i])
		copied = i + size
		removals = append(removals, removal{offset: plain.Len(), total: copied - plain.Len()})
		i = copied - 1
	}
	plain.WriteString(text[copied:])
	return plain.String(), removals
}

func hasSpeltEscape(text string) bool {
	for {
		_, rest, found := strings.Cut(text, `\`)
		if !found {
			return false
		}
		if colourCodeSize(text[len(text)-len(rest)-1:]) > 0 {
			return true
		}
		text = rest
	}
}

// colourCodeSize returns the length of the colour code that opens text, or 0.
func colourCodeSize(text string) int {
	if text[0] != '\x1b' && text[0] != '\\' {
		return 0
	}
	for _, escape := range escapeSpellings {
		if !strings.HasPrefix(text, escape) || !strings.HasPrefix(text[len(escape):], "[") {
			continue
		}
		end := colourParameter.span(text, len(escape)+1)
		if end < len(text) && (text[end] == 'm' || text[end] == 'K') {
			return end + 1
		}
	}
	return 0
}

// originalOffset returns where a byte of the stripped text stood before.
func originalOffset(offset int, removals []removal) int {
	after, _ := slices.BinarySearchFunc(removals, offset+1, func(r removal, target int) int { return r.offset - target })
	if after == 0 {
		return offset
	}
	return offset + removals[after-1].total
}
