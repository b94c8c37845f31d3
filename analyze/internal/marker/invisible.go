package marker

import "unicode"

const (
	softHyphen = "\u00ad"
	tagBase    = 0xE0000
	cancelTag  = tagBase + 0x7f
	blackFlag  = 0x1F3F4
)

// invisibleCues are the characters, or for tags their first bytes, whose
// presence means that a text has to be revealed before it is matched.
var invisibleCues = []string{
	"\u200b", "\u200c", "\u200d", "\u200e", "\u200f", "\u2060", "\u2061", "\u2062", "\u2063", "\u2064", "\ufeff", "\u180e",
	"\u202a", "\u202b", "\u202c", "\u202d", "\u202e", "\u2066", "\u2067", "\u2068", "\u2069", "\xf3\xa0\x80", "\xf3\xa0\x81",
}

func isTag(r rune) bool { return r >= tagBase && r <= cancelTag }

// reveal drops zero-width characters and spells out tag characters.
func reveal(text string) Scan {
	var scan Scan
	out := make([]byte, 0, len(text))
	run, copied, afterFlag := -1, 0, false
	endRun := func(cancelled bool) {
		// The flags of England, Scotland and Wales are a black flag and a short code in tags.
		const longestRegion = 7
		if size := len(out) - run; run >= 0 && size > 0 && len(scan.Markers) < maxMarkers && (!afterFlag || !cancelled || size > longestRegion) {
			scan.Markers = append(scan.Markers, Marker{Kind: TagCharacters, Start: run, End: len(out)})
		}
		run = -1
	}
	for i, r := range text {
		if r < 0xad || !isTag(r) && !unicode.Is(unicode.Cf, r) {
			if run >= 0 {
				endRun(false)
			}
			afterFlag = r == blackFlag
			continue
		}
		out, copied = append(out, text[copied:i]...), i+len(string(r))
		switch {
		case !isTag(r):
			scan.ZeroWidth = true
		case r == cancelTag:
			endRun(true)
		default:
			if run < 0 {
				out = append(out, ' ')
				run = len(out)
			}
			out = append(out, max(byte(r-tagBase), ' '))
		}
	}
	endRun(false)
	scan.Text = string(append(out, text[copied:]...))
	return scan
}
