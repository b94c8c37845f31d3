package search

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locard-dfir/locard/internal/safetext"
)

// maxList is the most bytes that a list of indicators may have.
const maxList = 64 << 20

// ReadIndicators returns the distinct indicators in a list with one on each line, in a
// CSV file, or in a STIX 2 bundle. Those that were defanged are restored.
//
// A CSV file needs a heading such as "indicator", "ioc" or "value", or several such as "domain" and
// "sha256". A "version" column is joined to its package. A title or a sep= line may stand above the heading.
func ReadIndicators(list string) ([]string, error) {
	read := readLines
	switch {
	case len(list) > maxList:
		return nil, fmt.Errorf("it passes the limit of %d MiB for a list of indicators", maxList>>20)
	case strings.HasPrefix(trim(list), "{"):
		read = readSTIX
	}
	found, err := read(list)
	if err != nil {
		return nil, err
	}
	var values []string
	seen := map[string]bool{}
	for _, value := range found {
		value = trim(refang(value))
		if value != "" && !seen[strings.ToLower(value)] {
			seen[strings.ToLower(value)] = true
			values = append(values, value)
		}
	}
	return values, nil
}

// decoration is a bullet or a number before a value, and a comment or empty cells after it.
var decoration = regexp.MustCompile(`^(?:[-*•]|\d+[.)])\s+|\s+#.*$|[,;\s]+$`)

func isBlank(line string) bool { return strings.Trim(line, ",; \t") == "" || line[0] == '#' }

func readLines(list string) (values []string, err error) {
	lines := strings.Split(list, "\n")
	sheet, isSheet, err := findHeading(lines)
	if err != nil {
		return nil, err
	}
	if isSheet {
		return sheet.read(lines)
	}
	for i, line := range lines {
		line = trim(line)
		if isBlank(line) {
			continue
		}
		line = strings.TrimRight(decoration.ReplaceAllString(line, ""), ",;")
		if inner := strings.Trim(line, "\"'`"); len(inner) == len(line)-2 && !strings.Contains(inner, line[:1]) {
			line = inner
		} else if strings.ContainsAny(line, ",;\t") {
			return nil, fmt.Errorf(`line %d has several columns: put the heading "indicator" over the right one, or quote the value`, i+1)
		}
		switch {
		case !utf8.ValidString(line):
			return nil, fmt.Errorf("line %d is not UTF-8: save the list in that encoding", i+1)
		case line == "[" || slices.ContainsFunc([]string{"{", `["`, "[{"}, func(start string) bool { return strings.HasPrefix(line, start) }):
			return nil, fmt.Errorf("line %d is JSON, but not a STIX bundle: save the list as text, with one indicator on each line", i+1)
		}
		values = append(values, line)
	}
	if values == nil {
		return nil, errors.New("it lists no indicator")
	}
	return values, nil
}

// trim also removes what a paste from a page, or the joining of two files, leaves unseen.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || safetext.Invisible(r) })
}
