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
	found []match
	// tried has, for each pattern, how much of the text in hand it has been run on.
	tried  map[int]int
	layers [maxLayers][]byte
}

// find returns a match for each term that a line has, as it is or unescaped. They last until the next call.
func (m *matcher) find(q *Query, line string) []match {
	m.found = m.found[:0]
	if q.sieve != nil && !q.sieve.passes(line) {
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
		m.findIn(q, text, false)
		if len(text) == before {
			break
		}
	}
	if len(m.found) < len(q.terms) && len(text) < len(line) {
		m.findIn(q, line, true)
	}
	slices.SortFunc(m.found, func(a, b match) int { return a.term - b.term })
	return m.found
}

func (m *matcher) findIn(q *Query, text string, onlyEscaped bool) {
	if m.tried == nil {
		m.tried = map[int]int{}
	}
	clear(m.tried)
	for at, word := range q.words.All(text) {
		n := q.owners[word].term
		if m.wants(q, n, onlyEscaped) {
			m.add(n, text, m.tryAt(&q.terms[n], n, text, at, at+q.owners[word].size))
		}
		if len(m.found) == len(q.terms) {
			return
		}
	}
	for _, n := range q.unfiltered {
		if m.wants(q, n, onlyEscaped) {
			m.add(n, text, q.terms[n].first(text, 0, len(text)))
		}
	}
}

func (m *matcher) wants(q *Query, n int, onlyEscaped bool) bool {
	return (!onlyEscaped || q.terms[n].escaped) && !slices.ContainsFunc(m.found, func(f match) bool { return f.term == n })
}

func (m *matcher) add(n int, text string, start int) {
	if start >= 0 {
		m.found = append(m.found, match{n, text, start})
	}
}

// tryAt returns where a term matches, given one of its words at text[start:end], or -1.
func (m *matcher) tryAt(t *term, n int, text string, start, end int) int {
	if t.pattern == nil {
		if t.whole && !standsAlone(text, start, end) {
			return -1
		}
		return start
	}
	if start < m.tried[n] {
		return -1
	}
	from, to := 0, len(text)
	if t.oneLine {
		from = strings.LastIndexByte(text[:start], '\n') + 1
		if length := strings.IndexByte(text[start:], '\n'); length >= 0 {
			to = start + length
		}
	}
	m.tried[n] = to
	return t.first(text, from, to)
}

// first returns where the term's pattern first matches in text[from:to], or -1.
func (t *term) first(text string, from, to int) int {
	part := text[from:to]
	if slices.ContainsFunc(t.exact, func(exact string) bool { return !strings.Contains(part, exact) }) {
		return -1
	}
	limit := 1
	if t.whole {
		limit = -1
	}
	for _, at := range t.pattern.FindAllStringIndex(part, limit) {
		if !t.whole || standsAlone(part, at[0], at[1]) {
			return from + at[0]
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
		out = append(out, text[:at]...)
		text = text[at:]
		if b := shortEscapes[text[1]]; b != 0 {
			out = append(out, b)
			text = text[2:]
		} else if r, ok := codeUnit(text); !ok {
			out = append(out, '\\')
			text = text[1:]
		} else if low, _ := codeUnit(text[6:]); utf16.DecodeRune(r, low) != utf8.RuneError {
			out = utf8.AppendRune(out, utf16.DecodeRune(r, low))
			text = text[12:]
		} else {
			out = utf8.AppendRune(out, r)
			text = text[6:]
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
