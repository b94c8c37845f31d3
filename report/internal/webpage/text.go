package webpage

import (
	"html/template"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/internal/safetext"
)

var textFuncs = template.FuncMap{
	// Evidence goes through one of these three. Plain is for attributes, titles and SVG.
	"line":  func(s string) template.HTML { return marked(bounded(safetext.Line, s, lineSize)) },
	"lines": func(s string) template.HTML { return marked(bounded(safetext.Block, s, blockSize)) },
	"plain": func(s string) string { return bounded(safetext.Line, s, lineSize) },

	"when":        When,
	"findingTime": FindingTime,
	"decision":    FindingDecision,
	"words":       func(name string) string { return strings.NewReplacer("mcp", "MCP", "_", " ").Replace(name) },
	"number":      func(n int) string { return humanize.Comma(int64(n)) },
	"count":       Count,
}

// The most bytes that one text takes up, once its escapes are written out.
const (
	lineSize  = 1500
	blockSize = 4000
)

func bounded(visible func(string) string, s string, size int) string {
	return safetext.Truncate(visible(safetext.Truncate(s, size+8)), size)
}

// marks are safetext's escapes for invisible characters, as HTML. base.js knows them too.
var marks = regexp.MustCompile(`(?:&lt;U\+[0-9A-F]{4,6}&gt;)+`)

func marked(s string) template.HTML {
	s = template.HTMLEscapeString(s)
	if strings.Contains(s, "&lt;U+") {
		s = marks.ReplaceAllString(s, `<span class="unseen">$0</span>`)
	}
	return template.HTML(s)
}

// When writes a time in UTC, and no time as nothing.
func When(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateTime)
}

// Count writes a number with its noun.
func Count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// AppendString appends evidence as a JSON string with nothing invisible in it, and nothing that can end a script element.
func AppendString(out []byte, s string) []byte {
	s = safetext.Block(s)
	out = append(out, '"')
	copied := 0
	for i := range len(s) {
		if escape := jsonEscapes[s[i]]; escape != "" {
			out = append(append(out, s[copied:i]...), escape...)
			copied = i + 1
		}
	}
	return append(append(out, s[copied:]...), '"')
}

var jsonEscapes = [256]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\t': `\t`, '<': `\u003c`}

// A List is the start of a longer one.
type List[T any] struct {
	Items []T
	More  int // how many were left out
}

// First returns at most limit items.
func First[T any](items []T, limit int) List[T] {
	limit = min(limit, len(items))
	return List[T]{items[:limit], len(items) - limit}
}
