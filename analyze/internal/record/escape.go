package record

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const unitSize = len(`\u0000`)

// unescape decodes the inside of a string that the parser has checked. A lone surrogate becomes U+FFFD.
func unescape(text []byte) []byte {
	out, size := make([]byte, len(text)), 0
	for i := 0; i < len(text); {
		// Escapes come every few dozen bytes, too close for a search and a copy to pay.
		if i+8 <= len(text) {
			word := binary.LittleEndian.Uint64(text[i:])
			binary.LittleEndian.PutUint64(out[size:], word)
			backslashes := ((word ^ '\\'*ones) - ones) &^ word & (0x80 * ones)
			if backslashes == 0 {
				i = i + 8
				size = size + 8
				continue
			}
			plain := bits.TrailingZeros64(backslashes) / 8
			i += plain
			size += plain
		}
		switch {
		case text[i] != '\\':
			out[size] = text[i]
			i++
			size++
		case text[i+1] != 'u':
			out[size] = escapes[text[i+1]]
			i = i + 2
			size++
		default:
			r, escaped := escapedRune(text[i:])
			i, size = i+escaped, size+utf8.EncodeRune(out[size:], r)
		}
	}
	return out[:size]
}

// escapedRune reads the \u escape, or the pair of them, that text starts with.
func escapedRune(text []byte) (r rune, size int) {
	r = codeUnit(text)
	if !utf16.IsSurrogate(r) {
		return r, unitSize
	}
	r = utf16.DecodeRune(r, codeUnit(text[unitSize:]))
	if r == utf8.RuneError {
		return r, unitSize
	}
	return r, 2 * unitSize
}

// codeUnit reads the \u escape that text starts with, or returns -1.
func codeUnit(text []byte) rune {
	var unit [2]byte
	if len(text) < unitSize || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	if _, err := hex.Decode(unit[:], text[2:unitSize]); err != nil {
		return -1
	}
	return rune(unit[0])<<8 | rune(unit[1])
}
