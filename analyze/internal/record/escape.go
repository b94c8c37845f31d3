package record

import (
	"bytes"
	"encoding/hex"
	"unicode/utf16"
	"unicode/utf8"
)

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const unitSize = len(`\u0000`)

// unescape decodes the inside of a string that the parser has checked. A lone surrogate becomes U+FFFD.
func unescape(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 {
			return append(out, text...)
		}
		if out, text = append(out, text[:i]...), text[i:]; text[1] != 'u' {
			out, text = append(out, escapes[text[1]]), text[2:]
			continue
		}
		r := codeUnit(text)
		if text = text[unitSize:]; utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, codeUnit(text)); r != utf8.RuneError {
				text = text[unitSize:]
			}
		}
		out = utf8.AppendRune(out, r)
	}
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
