package report

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/verify"
)

// appendVisible appends JSON with its invisible characters as escapes, and with
// U+FFFD for bytes that are not UTF-8. The values stay exact, and cat is safe.
func appendVisible(out, text []byte) []byte {
	copied := 0
	for i := 0; i < len(text); {
		if i+8 <= len(text) && plainASCII(binary.LittleEndian.Uint64(text[i:])) {
			i += 8
			continue
		}
		if text[i] < 0x7f {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError || safetext.Invisible(r) {
			out, copied = append(out, text[copied:i]...), i+size
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
		i += size
	}
	return append(out, text[copied:]...)
}

// plainASCII reports whether each of eight bytes is below DEL.
func plainASCII(word uint64) bool {
	const ones = 0x0101010101010101
	return (word|(word+ones))&(0x80*ones) == 0
}

func writeJSON(w io.Writer, value any, indent string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(appendVisible(make([]byte, 0, text.Len()), text.Bytes()))
	return err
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
