package safetext

import (
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// AppendJSONString appends s as a JSON string that is safe to cat: the value stays
// exact, but invisible characters are escapes, and bytes that are not UTF-8 are U+FFFD.
func AppendJSONString(out []byte, s string) []byte {
	for out = append(out, '"'); ; {
		plain := Plain(s, '"', '\\')
		if out, s = append(out, s[:plain]...), s[plain:]; s == "" {
			return append(out, '"')
		}
		if letter := shortEscapes[s[0]]; letter != 0 {
			out, s = append(out, '\\', letter), s[1:]
		} else {
			out, s = appendFirstRune(out, s)
		}
	}
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

func appendFirstRune(out []byte, s string) (_ []byte, rest string) {
	r, size := utf8.DecodeRuneInString(s)
	if r != utf8.RuneError && !Invisible(r) {
		return append(out, s[:size]...), s[size:]
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		out = fmt.Appendf(out, `\u%04x`, unit)
	}
	return out, s[size:]
}

// visibleJSON gives encoded JSON the same safety. Each write must be whole characters.
type visibleJSON struct{ io.Writer }

func (w visibleJSON) Write(encoded []byte) (int, error) {
	out := make([]byte, 0, len(encoded))
	for s := string(encoded); s != ""; {
		plain := Plain(s, 0, 0)
		switch out, s = append(out, s[:plain]...), s[plain:]; {
		case s == "":
		case s[0] == '\n':
			out, s = append(out, '\n'), s[1:]
		default:
			out, s = appendFirstRune(out, s)
		}
	}
	_, err := w.Writer.Write(out)
	return len(encoded), err
}

// WriteJSON writes a value and a line feed as encoding/json would, but with strings
// like those of AppendJSONString, and as it goes: a manifest runs to tens of megabytes.
func WriteJSON(w io.Writer, value any, indent string) error {
	options := []json.Options{jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false)}
	if indent != "" {
		options = append(options, jsontext.WithIndent(indent))
	}
	return json.MarshalEncode(jsontext.NewEncoder(visibleJSON{w}, options...), value)
}
