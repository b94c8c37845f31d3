package marker

import (
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

const (
	tagBase   = 0xE0000
	cancelTag = tagBase + 0x7f
	blackFlag = 0x1F3F4
)

// hasInvisible reports whether text has to be revealed before it is matched.
func hasInvisible(text string) bool {
	for i := 0; i < len(text); {
		if i+8 <= len(text) {
			// Transcripts are nearly all ASCII, which is passed over eight bytes at a time.
			high := binary.LittleEndian.Uint64([]byte(text[i:i+8])) & 0x8080808080808080
			if high == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(high) / 8
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if i += size; invisible(r) {
			return true
		}
	}
	return false
}

// invisible reports whether r is a tag or a formatting character. The ranges spare most scripts the table.
func invisible(r rune) bool {
	return r >= 0xad && (r < 0x2070 || r >= 0xfeff) && (isTag(r) || unicode.Is(unicode.Cf, r)) || isRareSelector(r)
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
	var hidden []rune // the zero-width characters since the last that shows
	endHidden := func() {
		if spelt, ok := decodeHidden(hidden); ok && len(scan.Markers) < maxMarkers {
			out = append(out, ' ')
			scan.Markers = append(scan.Markers, Marker{Kind: HiddenCharacters, Start: len(out), End: len(out) + len(spelt)})
			out = append(append(out, spelt...), ' ')
		}
		hidden = hidden[:0]
	}
	for i, r := range text {
		if len(hidden) > 0 && r >= firstSelector && r <= lastSelector {
			hidden, copied = append(hidden, r), i+len(string(r))
			continue
		}
		if !invisible(r) {
			if len(hidden) > 0 {
				endHidden()
			}
			if run >= 0 {
				endRun(false)
			}
			afterFlag = r == blackFlag
			continue
		}
		out, copied = append(out, text[copied:i]...), i+len(string(r))
		switch {
		case !isTag(r):
			scan.ZeroWidth, hidden = true, append(hidden, r)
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
	endHidden()
	endRun(false)
	scan.Text = string(append(out, text[copied:]...))
	return scan
}
