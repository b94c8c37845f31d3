package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/locard-dfir/locard/internal/safetext"
)

// listed is how many items of a list a page shows before it names the file that has the rest.
const listed = 25

// A page writes Markdown. Its writer keeps the first error.
type page struct{ io.Writer }

// Besides markup, this breaks what a renderer would turn into a link by itself.
var escaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", "&lt;", ">", "&gt;", "&", "&amp;", "|", `\|`,
	"~", `\~`, "#", `\#`, "$", `\$`, "://", "[:]//", "www.", "www[.]", "@", `\@`,
)

// prose returns evidence as text that renders as it reads.
func prose(s string) string { return escaper.Replace(safetext.Line(s)) }

// code returns evidence as a code span that nothing in it can end.
func code(s string) string {
	s = safetext.Line(s)
	if s == "" {
		return ""
	}
	fence := fenceFor(s, 1)
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}

// cell is code for a table, where a bar ends the cell even inside a span.
func cell(s string) string {
	if strings.Contains(s, "|") {
		return prose(s)
	}
	return code(s)
}

// fenceFor returns a run of backticks that is longer than any in s.
func fenceFor(s string, least int) string {
	run := 0
	for i := range len(s) {
		run++
		if s[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// paragraph writes a block of Markdown. Evidence in args must be escaped already.
func (p page) paragraph(format string, args ...any) { fmt.Fprintf(p, format+"\n\n", args...) }

// block writes evidence of several lines.
func (p page) block(s string) {
	if s != "" {
		fence := fenceFor(s, 3)
		p.paragraph("%stext\n%s\n%s", fence, strings.TrimRight(safetext.Block(s), "\n"), fence)
	}
}

func (p page) list(items []string) {
	if len(items) > 0 {
		p.paragraph("- %s", strings.Join(items, "\n- "))
	}
}

// table writes the first rows, and says where the rest are.
func (p page) table(header []string, count int, rest string, row func(int) []string) {
	fmt.Fprintf(p, "| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for i := range min(count, listed) {
		fmt.Fprintf(p, "| %s |\n", strings.Join(row(i), " | "))
	}
	fmt.Fprintln(p)
	p.more(count-listed, rest)
}

func (p page) more(count int, where string) {
	if count > 0 {
		p.paragraph("%s: see %s.", counted("And %s more", count), where)
	}
}
