package search

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// The headings of a CSV file. One that names any indicator is the only column read; otherwise each that names a kind is.
var (
	anyIndicator = []string{"indicator", "indicators", "ioc", "iocs", "value", "indicator value", "ioc value", "observable"}
	oneKind      = []string{
		"domain", "domains", "host", "hostname", "ip", "ip address", "address", "url", "path", "file path", "filename", "file name",
		"sha256", "sha-256", "hash", "package", "packages", "package name", "purl",
	}
	versionHeadings = []string{"version", "versions", "affected version", "affected versions", "malicious version", "malicious versions"}
)

// A sheet says how to read a CSV file.
type sheet struct {
	headingLine int
	separator   rune
	columns     []int
	// versions is the column of the versions of the package in the column packages, or -1.
	versions, packages int
	// unknown has the headings of the columns that are not read, and might hold anything.
	unknown map[int]string
}

// titleLines is how far down a heading is looked for.
const titleLines = 10

var separatorLine = regexp.MustCompile(`(?i)^"?sep=([,;|\t ]?)"?[,;\t]*$`)

func findHeading(lines []string) (found sheet, isSheet bool, err error) {
	separators := ",;\t"
	var above []int
	for i, line := range lines {
		line = trim(line)
		if isBlank(line) {
			continue
		}
		if named := separatorLine.FindStringSubmatch(line); named != nil {
			separators = named[1] + separators
			continue
		}
		for _, separator := range separators {
			found, isSheet = sheetOf(line, separator)
			if isSheet {
				found.headingLine = i
				return found, true, refuseIndicatorsAsTitle(lines, above)
			}
		}
		above = append(above, i)
		if len(above) == titleLines {
			break
		}
	}
	return sheet{}, false, nil
}

// refuseIndicatorsAsTitle keeps the first of two lists that were joined from being dropped in silence.
func refuseIndicatorsAsTitle(lines []string, above []int) error {
	for _, i := range above {
		if looksLikeIndicator(strings.Trim(trim(lines[i]), ",;\t\"")) {
			return fmt.Errorf("line %d stands above the heading, and looks like an indicator: move it below, or start it with #", i+1)
		}
	}
	return nil
}

func looksLikeIndicator(text string) bool {
	const digestSize = 64
	return !strings.Contains(text, " ") && (strings.ContainsAny(strings.TrimSuffix(text, "."), ".@") || strings.HasPrefix(text, "/") || len(text) == digestSize)
}

func sheetOf(heading string, separator rune) (s sheet, isSheet bool) {
	s = sheet{separator: separator, versions: -1, packages: -1}
	cells := strings.Split(strings.ToLower(strings.ReplaceAll(heading, "_", " ")), string(separator))
	general := -1
	for i, cell := range cells {
		switch cell = strings.Trim(cell, `" `); {
		case looksLikeIndicator(cell): // a row such as "evil.example,host"
			return s, false
		case slices.Contains(anyIndicator, cell) && general < 0:
			general = i
		case slices.Contains(versionHeadings, strings.ReplaceAll(cell, "(s)", "")):
			s.versions = i
		case slices.Contains(oneKind, cell):
			s.columns = append(s.columns, i)
			if strings.HasPrefix(cell, "package") {
				s.packages = i
			}
		case cell == "name":
			s.packages = i
		}
	}
	switch {
	case general >= 0:
		s.columns, s.packages = []int{general}, general
	case s.versions >= 0 && s.packages >= 0 && !slices.Contains(s.columns, s.packages):
		s.columns = append(s.columns, s.packages)
	}
	if len(s.columns) == 0 {
		return s, false
	}
	s.addOtherColumns(cells, general < 0)
	return s, true
}

var rowNumber = regexp.MustCompile(`^#[^#\s]`)

func (s sheet) read(lines []string) (values []string, err error) {
	err = s.eachRow(lines, func(row []string) error {
		inRow, err := s.valuesIn(row)
		values = append(values, inRow...)
		return err
	})
	return values, err
}

func (s sheet) eachRow(lines []string, visit func(row []string) error) error {
	clear(lines[:s.headingLine+1]) // blank lines stand for these, so that an error names the right one
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, "\uFEFF")
		// A row that starts with "#12" is no comment, and a space makes the reader agree.
		if s.columns[0] > 0 && rowNumber.MatchString(lines[i]) && strings.ContainsRune(line, s.separator) {
			lines[i] = " " + lines[i]
		}
	}
	reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
	reader.Comma, reader.Comment, reader.FieldsPerRecord = s.separator, '#', -1
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(row); err != nil {
			line, _ := reader.FieldPos(0)
			return fmt.Errorf("line %d %w", line, err)
		}
	}
}

var versionNumber = regexp.MustCompile(`\d+(?:\.\w+)+(?:[-+][\w.]+)*`)

func (s sheet) valuesIn(row []string) (values []string, err error) {
	if trim(strings.Join(row, "")) == "" {
		return nil, nil
	}
	if s.columns[0] >= len(row) {
		return nil, fmt.Errorf("has no cell in column %d, which the heading gives for the indicator", s.columns[0]+1)
	}
	for _, column := range s.columns {
		if column >= len(row) {
			continue
		}
		if !utf8.ValidString(row[column]) {
			return nil, errors.New("is not UTF-8: save the list in that encoding")
		}
		value := trim(row[column])
		if column == len(row)-1 {
			value = decoration.ReplaceAllString(value, "")
		}
		// A leading apostrophe keeps a spreadsheet from taking the cell for a formula.
		value = strings.TrimPrefix(trim(value), "'")
		var versions []string
		if column == s.packages && s.versions >= 0 && s.versions < len(row) && value != "" {
			if strings.ContainsAny(row[s.versions], "<>^~") {
				return nil, errors.New("gives a range of versions: list each version, or none for all of them")
			}
			versions = versionNumber.FindAllString(row[s.versions], -1)
		}
		for _, version := range versions {
			values = append(values, value+"@"+version)
		}
		if versions == nil {
			values = append(values, value)
		}
	}
	return values, nil
}
