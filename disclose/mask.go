package disclose

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// masker replaces secrets and changes no other byte, so that JSON stays JSON and a masked
// text can be laid over its original. A nil masker changes nothing.
type masker struct {
	// known masks the values of the secrets wherever they stand.
	known *safetext.Masker
	// found, if set, is told of each secret.
	found func(safetext.Secret)
}

// learnSecrets reads the whole original, since a value that one file marks as a secret may stand bare in another.
// What is to be disclosed is read unpacked too.
func learnSecrets(p *plan) (*masker, error) {
	var secrets []safetext.Secret
	seen := map[string]bool{}
	learner := &masker{found: func(secret safetext.Secret) {
		if !seen[secret.Value] {
			secret.Value = strings.Clone(secret.Value)
			seen[secret.Value] = true
			secrets = append(secrets, secret)
		}
	}}
	for _, part := range p.parts {
		_, err := part.content(p, func(text []byte) []byte {
			learner.mask(text)
			return text
		})
		if err != nil {
			return nil, err
		}
	}
	for _, event := range p.original.Events {
		for _, f := range p.original.Recorded(event) {
			if err := learner.learnFrom(p, f); err != nil {
				return nil, err
			}
		}
	}
	return &masker{known: safetext.NewMasker(secrets)}, nil
}

// learnFrom reads a file of any size, in pieces that end at a line's end where one is near.
func (m *masker) learnFrom(p *plan, f *bundle.File) error {
	if f.Content != bundle.Stored || f.Size == 0 || f.Change == bundle.Vanished {
		return nil
	}
	content, err := p.original.Content(f)
	if err != nil {
		return err
	}
	piece := make([]byte, min(content.Size(), 16<<20))
	for offset := int64(0); offset < content.Size() && p.ctx.Err() == nil; {
		n, err := content.ReadAt(piece, offset)
		if n == 0 || err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if end := bytes.LastIndexByte(piece[:n], '\n'); offset+int64(n) < content.Size() && end >= n/2 {
			n = end + 1
		}
		m.secretsIn(string(piece[:n]), 0)
		offset += int64(n)
	}
	return p.ctx.Err()
}

func (m *masker) mask(text []byte) (masked []byte, count int) {
	if m == nil {
		return text, 0
	}
	secrets := m.secretsIn(string(text), 0)
	if len(secrets) == 0 {
		return text, 0
	}
	from := 0
	for _, secret := range secrets {
		masked = append(masked, text[from:secret.Start]...)
		masked = append(masked, "[REDACTED:"+secret.Type+"]"...)
		from = secret.End
	}
	return append(masked, text[from:]...), len(secrets)
}

// A tool's arguments are JSON in a string of a record, and may hold JSON in turn.
const deepestJSON = 3

// secretsIn looks into each string of JSON or of JSON Lines as it reads once unescaped, and into other text as it is.
func (m *masker) secretsIn(text string, depth int) (secrets []safetext.Secret) {
	start := strings.TrimLeft(text, " \t\r\n\uFEFF")
	if depth == deepestJSON || !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		return m.secretsInPlain(text, 0)
	}
	if secrets, isJSON := m.secretsInJSON(text, 0, depth); isJSON {
		return secrets
	}
	// The lines between those that are JSON are read together, since a private key spans many.
	offset, plainFrom := 0, 0
	for line := range strings.Lines(text) {
		if inLine, isJSON := m.secretsInJSON(line, offset, depth); isJSON && strings.HasPrefix(line, "{") {
			secrets = append(secrets, m.secretsInPlain(text[plainFrom:offset], plainFrom)...)
			secrets = append(secrets, inLine...)
			plainFrom = offset + len(line)
		}
		offset += len(line)
	}
	return append(secrets, m.secretsInPlain(text[plainFrom:], plainFrom)...)
}

func (m *masker) secretsInPlain(text string, offset int) []safetext.Secret {
	secrets := m.known.Secrets(text)
	for i := range secrets {
		if m.found != nil {
			m.found(secrets[i])
		}
		secrets[i].Start += offset
		secrets[i].End += offset
	}
	return secrets
}

func (m *masker) secretsInJSON(text string, offset, depth int) (secrets []safetext.Secret, isJSON bool) {
	lenient := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	if !jsontext.Value(text).IsValid(lenient...) {
		return nil, false
	}
	// What stands before a value, a member's name or a command's flag, may be all that marks it as a secret.
	before := ""
	for at := strings.IndexByte(text, '"'); at >= 0; {
		end := at + 1
		for text[end] != '"' {
			if text[end] == '\\' {
				end++
			}
			end++
		}
		value, rawOffset := unescaped(text[at+1 : end])
		for _, secret := range m.secretsInValue(before, value, depth) {
			secret.Start, secret.End = offset+at+1+rawOffset(secret.Start), offset+at+1+rawOffset(secret.End)
			secrets = append(secrets, secret)
		}
		next := strings.IndexByte(text[end+1:], '"')
		if next < 0 {
			break
		}
		before = contextOf(value, strings.TrimSpace(text[end+1:end+1+next]))
		at = end + 1 + next
	}
	return secrets, true
}

// contextOf returns what the next string follows, given this string and what stands between the two.
func contextOf(value, between string) string {
	const longestName = 100
	switch {
	case len(value) > longestName:
		return ""
	case between == ":":
		return `"` + value + `": "`
	case between == "," && strings.HasPrefix(value, "-"):
		return value + ` "`
	}
	return ""
}

func (m *masker) secretsInValue(before, value string, depth int) []safetext.Secret {
	secrets := m.secretsIn(value, depth+1)
	if before == "" || len(value) > 4096 || len(secrets) > 0 {
		return secrets
	}
	for _, secret := range m.secretsInPlain(before+value+`"`, -len(before)) {
		secret.Start, secret.End = max(secret.Start, 0), min(secret.End, len(value))
		if secret.Start < secret.End {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

var escape = regexp.MustCompile(`\\(u[dD][89abAB]..\\u[dD][c-fC-F]..|u....|.)`)

// unescaped reads the inside of a JSON string. rawOffset maps a place in the value back to one in raw, and never into an escape.
func unescaped(raw string) (value string, rawOffset func(int) int) {
	if !strings.Contains(raw, `\`) {
		return raw, func(at int) int { return at }
	}
	// After each escape: where the value then stands, and where raw does.
	var inValue, inRaw []int
	var text []byte
	from := 0
	for _, span := range escape.FindAllStringIndex(raw, -1) {
		text = append(text, raw[from:span[0]]...)
		text, _ = jsontext.AppendUnquote(text, `"`+raw[span[0]:span[1]]+`"`) // half a pair reads as the replacement character
		from = span[1]
		inValue = append(inValue, len(text))
		inRaw = append(inRaw, from)
	}
	value = string(append(text, raw[from:]...))
	return value, func(at int) int {
		for at < len(value) && !utf8.RuneStart(value[at]) {
			at++
		}
		i, isAtEnd := slices.BinarySearch(inValue, at)
		switch {
		case isAtEnd:
			return inRaw[i]
		case i == 0:
			return at
		}
		return inRaw[i-1] + at - inValue[i-1]
	}
}

// name masks a path as every command prints it, so that the original's file can be found by it.
func (m *masker) name(name string) string {
	if m == nil {
		return name
	}
	return m.known.Mask(name)
}

func (m *masker) record(f *bundle.File) *bundle.File {
	record := bare(f)
	record.Path = m.name(f.Path)
	record.Root = m.name(f.Root)
	record.As = m.name(f.As)
	return record
}

func (m *masker) roots(roots []bundle.Root) []bundle.Root {
	for i, root := range roots {
		roots[i].Path, roots[i].HostPath = m.name(root.Path), m.name(root.HostPath)
	}
	return roots
}

var maskMark = regexp.MustCompile(`\[REDACTED:[a-z0-9_]{1,60}\]`)

// isMaskOf reports whether masked is the original with nothing changed but some runs of bytes replaced by marks.
func isMaskOf(masked, original []byte) bool {
	marks := maskMark.FindAllIndex(masked, -1)
	if marks == nil {
		return bytes.Equal(masked, original)
	}
	rest, fits := bytes.CutPrefix(original, masked[:marks[0][0]])
	for i := 1; fits && i < len(marks); i++ {
		fits = len(rest) > 0
		if fits {
			_, rest, fits = bytes.Cut(rest[1:], masked[marks[i-1][1]:marks[i][0]])
		}
	}
	last := masked[marks[len(marks)-1][1]:]
	return fits && len(rest) > len(last) && bytes.HasSuffix(rest, last)
}
