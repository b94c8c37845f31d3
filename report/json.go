package report

import (
	"context"
	"fmt"
	"io"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/verify"
)

// appendString appends s as a JSON string that is safe to cat: the value stays
// exact, but invisible characters are escapes, and bytes that are not UTF-8 are U+FFFD.
func appendString(out []byte, s string) []byte {
	for out = append(out, '"'); ; {
		plain := safetext.Plain(s, '"', '\\')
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
	if r != utf8.RuneError && !safetext.Invisible(r) {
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
		plain := safetext.Plain(s, 0, 0)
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

// writeJSON writes what encoding/json would, but as it goes: a manifest runs to tens of megabytes.
func writeJSON(w io.Writer, value any, indent string) error {
	options := []json.Options{jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false)}
	if indent != "" {
		options = append(options, jsontext.WithIndent(indent))
	}
	return json.MarshalEncode(jsontext.NewEncoder(visibleJSON{w}, options...), value)
}

// damage is the mark on each line of an output that comes from a case that is not intact.
type damage struct {
	Damaged bool `json:"case_damaged,omitempty"`
}

func (r *Report) damage() damage { return damage{r.Result.Summary.Damaged} }

func (r *Report) writeFindings(_ context.Context, w io.Writer) error {
	for _, f := range r.Result.Findings {
		line := struct {
			*analyze.Finding
			Time *time.Time `json:"timestamp"` // null, not absent, when there is none
			damage
		}{f, &f.Time, r.damage()}
		if f.Time.IsZero() {
			line.Time = nil
		}
		if err := writeJSON(w, line, ""); err != nil {
			return err
		}
	}
	return nil
}

func (r *Report) writeArtifacts(_ context.Context, w io.Writer) error {
	type artifact struct {
		analyze.Artifact
		damage
	}
	type component struct {
		Kind string `json:"kind"`
		analyze.Component
		damage
	}
	for _, a := range r.Result.Artifacts {
		if err := writeJSON(w, artifact{a, r.damage()}, ""); err != nil {
			return err
		}
	}
	for _, c := range r.Result.Components {
		if err := writeJSON(w, component{"component", c, r.damage()}, ""); err != nil {
			return err
		}
	}
	return nil
}

// Summary returns what summary.json holds, ready to be encoded.
func (r *Report) Summary() any {
	return struct {
		*analyze.Summary
		Verdict *verify.Verdict `json:"verdict"`
		Leads   []analyze.Lead  `json:"leads"`
	}{&r.Result.Summary, r.Verdict, append([]analyze.Lead{}, r.Result.Leads...)}
}

func (r *Report) writeSummary(_ context.Context, w io.Writer) error {
	return writeJSON(w, r.Summary(), "  ")
}
