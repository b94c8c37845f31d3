package search

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locard-dfir/locard/internal/safetext"
)

// Indicators returns a query for a list of them: one on each line, or in the column
// of a CSV file that is named "indicator", "ioc" or "value". They may be defanged. Each matches
// in any letter case, and not as part of a longer word or number.
func Indicators(list string) (*Query, error) {
	values, err := readIndicators(list)
	if err != nil {
		return nil, err
	}
	var b builder
	seen := map[string]bool{}
	for _, value := range values {
		if value = refang(value); value == "" {
			continue
		}
		if forms := formsOf(value); forms[0] != "" && !seen[strings.ToLower(value)] {
			seen[strings.ToLower(value)] = true
			if err := b.addLiterals(term{label: value, whole: true}, forms...); err != nil {
				return nil, err
			}
		}
	}
	return b.query(), nil
}

var (
	columnNames = []string{"indicator", "indicators", "ioc", "iocs", "value"}
	// decoration is a bullet or a number before a value, and a comment or empty cells after it.
	decoration = regexp.MustCompile(`^(?:[-*•]|\d+[.)])\s+|\s+#.*$|[,;\s]+$`)
)

func readIndicators(list string) (values []string, err error) {
	lines := strings.Split(list, "\n")
	for i, line := range lines {
		line = trim(line)
		if strings.Trim(line, ",; \t") == "" || line[0] == '#' {
			continue
		}
		if values == nil {
			if column, separator, isHeader := headerOf(line); isHeader {
				clear(lines[:i+1]) // blank lines stand for these, so that an error names the right one
				return readColumn(lines, column, separator)
			}
		}
		line = strings.TrimRight(decoration.ReplaceAllString(line, ""), ",;")
		if inner := strings.Trim(line, "\"'`"); len(inner) == len(line)-2 && !strings.Contains(inner, line[:1]) {
			line = inner
		} else if strings.ContainsAny(line, ",;\t") {
			return nil, fmt.Errorf(`line %d has several columns: put the heading "indicator" over the right one, or quote the value`, i+1)
		}
		if !isLiteral(line) {
			return nil, fmt.Errorf("line %d is JSON or not UTF-8: save the list as text, with one indicator on each line", i+1)
		}
		values = append(values, trim(line))
	}
	if values == nil {
		return nil, errors.New("it lists no indicator")
	}
	return values, nil
}

func isLiteral(line string) bool {
	return strings.ToValidUTF8(line, "") == line && line != "[" && !strings.HasPrefix(line, "{") && !strings.HasPrefix(line, `["`)
}

func headerOf(line string) (column int, separator rune, isHeader bool) {
	for _, separator := range ",;\t" {
		cells := strings.Split(strings.ToLower(line), string(separator))
		for _, name := range columnNames {
			if i := slices.IndexFunc(cells, func(cell string) bool { return strings.Trim(cell, `" `) == name }); i >= 0 {
				return i, separator, true
			}
		}
	}
	return 0, 0, false
}

// trim also removes what a paste from a page, or the joining of two files, leaves unseen.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || safetext.Invisible(r) })
}

var rowNumber = regexp.MustCompile(`^#[^#\s]`)

func readColumn(lines []string, column int, separator rune) (values []string, err error) {
	for i, line := range lines {
		// A row that starts with "#12" is no comment, and a space makes the reader agree.
		if lines[i] = strings.TrimPrefix(line, "\uFEFF"); column > 0 && rowNumber.MatchString(lines[i]) && strings.ContainsRune(line, separator) {
			lines[i] = " " + lines[i]
		}
	}
	reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
	reader.Comma, reader.Comment, reader.FieldsPerRecord = separator, '#', -1
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		switch {
		case trim(strings.Join(row, "")) == "":
			continue
		case column >= len(row):
			return nil, fmt.Errorf("line %d has no cell in column %d, which the heading gives for the indicator", line, column+1)
		case !utf8.ValidString(row[column]):
			return nil, fmt.Errorf("line %d is not UTF-8: save the list in that encoding", line)
		case column == len(row)-1:
			row[column] = decoration.ReplaceAllString(trim(row[column]), "")
		}
		// A leading apostrophe keeps a spreadsheet from taking the cell for a formula.
		values = append(values, strings.TrimPrefix(trim(row[column]), "'"))
	}
}

var (
	defangedScheme = regexp.MustCompile(`(?i)^h(?:xx|\*\*|\[tt\])p`)
	defangedMark   = regexp.MustCompile(`(?i) ?[\[({] ?(\.|dot|:|://|/|@|at) ?[\])}] ?`)
	masks          = regexp.MustCompile(`\[REDACTED:\w+\]|…$`)
	scheme         = regexp.MustCompile(`(?i)^(?:https?|f[tx]ps?)://`)
)

func refang(value string) string {
	value = defangedMark.ReplaceAllStringFunc(value, func(mark string) string {
		return strings.NewReplacer("dot", ".", "at", "@").Replace(strings.ToLower(strings.Trim(mark, " []{}()")))
	})
	return defangedScheme.ReplaceAllString(value, "http")
}

// formsOf returns the ways in which evidence may spell an indicator.
func formsOf(value string) []string {
	// A report masks secrets and cuts long values, so the longest part that is left is looked for.
	bare := scheme.ReplaceAllString(value, "") // commands leave the scheme out
	isURL := bare != value
	value = slices.MaxFunc(masks.Split(bare, -1), func(a, b string) int { return len(a) - len(b) })
	if isURL {
		return []string{strings.TrimSuffix(value, "/")}
	}
	for _, anyStart := range []string{"~/", `~\`, "$HOME/", "*"} {
		value = strings.TrimPrefix(value, anyStart)
	}
	return slices.Compact([]string{strings.ReplaceAll(value, `\`, "/"), value, strings.ReplaceAll(value, "/", `\`)})
}
