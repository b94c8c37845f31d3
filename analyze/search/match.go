package search

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// maxLayers is how many times a text is unescaped. Agents put JSON in JSON strings, and scripts in that.
const maxLayers = 4

// A match is where a term is first found, in a line or in one of its unescaped forms.
type match struct {
	term  int
	text  string
	start int
}

// A matcher holds the memory that find reuses.
type matcher struct {
	found  []match
	tried  []int
	layers [maxLayers][]byte
}

// find returns a match for each term that a line has, as it is or unescaped. They last until the next call.
func (m *matcher) find(q *Query, line string) []match {
	m.found = m.found[:0]
	if len(q.unfiltered) == 0 && !q.escapable && !q.words.Any(line) && !escapesPlainText(line) {
		return nil
	}
	text := line
	// In JSON, "\notes" is a line break and "otes".
	if isJSON := strings.HasPrefix(line, `{"`) && strings.Contains(line, `\`); !isJSON {
		m.findIn(q, text, false)
	}
	for i := 0; i < maxLayers && len(m.found) < len(q.terms) && strings.Contains(text, `\`); i++ {
		m.layers[i] = appendUnescaped(m.layers[i][:0], text)
		before := len(text)
		text = unsafe.String(unsafe.SliceData(m.layers[i]), len(m.layers[i]))
		if m.findIn(q, text, false); len(text) == before {
			break
		}
	}
	if len(m.found) < len(q.terms) && len(text) < len(line) {
		m.findIn(q, line, true)
	}
	slices.SortFunc(m.found, func(a, b match) int { return a.term - b.term })
	return m.found
}

// escapesPlainText reports whether a line may have an escape for printable ASCII, which few need.
func escapesPlainText(line string) bool {
	for {
		at := strings.IndexByte(line, '\\')
		if at < 0 {
			return false
		}
		line = line[at+1:]
		if strings.HasPrefix(line, "/") || len(line) > 3 && line[:3] == "u00" && line[3] >= '2' && line[3] <= '7' {
			return true
		}
	}
}

func (m *matcher) findIn(q *Query, text string, onlyEscaped bool) {
	m.tried = m.tried[:0]
	try := func(n, start, end int) {
		t := &q.terms[n]
		if onlyEscaped && !t.escaped || slices.Contains(m.tried, n) || slices.ContainsFunc(m.found, func(f match) bool { return f.term == n }) {
			return
		}
		if t.pattern != nil {
			m.tried, start = append(m.tried, n), t.first(text)
		} else if t.whole && !standsAlone(text, start, end) {
			start = -1
		}
		if start >= 0 {
			m.found = append(m.found, match{n, text, start})
		}
	}
	for at, word := range q.words.All(text) {
		if try(q.owners[word].term, at, at+q.owners[word].size); len(m.found) == len(q.terms) {
			return
		}
	}
	for _, n := range q.unfiltered {
		try(n, 0, 0)
	}
}

// first returns where the term's pattern first matches, or -1.
func (t *term) first(text string) int {
	limit := 1
	if t.whole {
		limit = -1
	}
	for _, at := range t.pattern.FindAllStringIndex(text, limit) {
		if !t.whole || standsAlone(text, at[0], at[1]) {
			return at[0]
		}
	}
	return -1
}

// standsAlone tells 10.0.0.1 from 10.0.0.15, and evil.example from notevil.example.
func standsAlone(text string, start, end int) bool {
	joined := func(at int) bool {
		return at > 0 && at < len(text) && alphanumeric(text[at-1]) && alphanumeric(text[at])
	}
	// An escape such as %2F or \n ends in a letter, and separates all the same.
	afterEscape := start >= 3 && text[start-3] == '%' || start >= 2 && text[start-2] == '\\'
	return (!joined(start) || afterEscape) && !joined(end)
}

func alphanumeric(b byte) bool { return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' }

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// appendUnescaped undoes JSON's escapes wherever they are. A JSON parser would refuse
// a torn line, a log with JSON in it, or a page of a database.
func appendUnescaped(out []byte, text string) []byte {
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			return append(out, text...)
		}
		out, text = append(out, text[:at]...), text[at:]
		if b := shortEscapes[text[1]]; b != 0 {
			out, text = append(out, b), text[2:]
		} else if r, ok := codeUnit(text); !ok {
			out, text = append(out, '\\'), text[1:]
		} else if low, _ := codeUnit(text[6:]); utf16.DecodeRune(r, low) != utf8.RuneError {
			out, text = utf8.AppendRune(out, utf16.DecodeRune(r, low)), text[12:]
		} else {
			out, text = utf8.AppendRune(out, r), text[6:]
		}
	}
}

func codeUnit(text string) (rune, bool) {
	if len(text) < 6 || text[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(unit), err == nil
}
