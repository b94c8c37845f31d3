package disclose

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// rangesOf returns nil for no lines.
func rangesOf(lines map[int]bool) (ranges [][2]int) {
	for _, line := range slices.Sorted(maps.Keys(lines)) {
		if last := len(ranges) - 1; last >= 0 && ranges[last][1] == line-1 {
			ranges[last][1] = line
		} else {
			ranges = append(ranges, [2]int{line, line})
		}
	}
	return ranges
}

// linesWhere returns the ranges of the lines that keep accepts, and whether those are all.
func linesWhere(text []byte, keep func(number int, line []byte) bool) (ranges [][2]int, isAll bool) {
	kept, number := map[int]bool{}, 0
	for line := range bytes.Lines(text) {
		number++
		if keep(number, line) {
			kept[number] = true
		}
	}
	return rangesOf(kept), len(kept) == number
}

func keepLines(text []byte, ranges [][2]int) ([]byte, error) {
	var kept []byte
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if len(ranges) > 0 && number >= ranges[0][0] {
			kept = append(kept, line...)
		}
		if len(ranges) > 0 && number == ranges[0][1] {
			ranges = ranges[1:]
		}
	}
	if len(ranges) > 0 {
		return nil, errors.New("the original has no line " + strconv.Itoa(ranges[0][1]))
	}
	return kept, nil
}

// ownLines picks, from JSON Lines that many sessions share, the cited ones and those that give a chosen session as theirs.
func (p *plan) ownLines(text []byte, cited map[int]bool) [][2]int {
	ranges, _ := linesWhere(text, func(number int, line []byte) bool {
		var fields map[string]jsontext.Value
		if cited[number] || json.Unmarshal(line, &fields, jsontext.AllowInvalidUTF8(true)) != nil {
			return cited[number]
		}
		for name, value := range fields {
			if sessionField.MatchString(name) && p.own[strings.Trim(string(value), `"`)] {
				return true
			}
		}
		return false
	})
	return ranges
}

var sessionField = regexp.MustCompile(`(?i)^(session|conversation|thread)_?id$`)

var (
	titleLine = regexp.MustCompile(`^\s*\{\s*"type": ?"summary".*"leafUuid": ?"([^"]+)"`)
	recordID  = regexp.MustCompile(`"uuid": ?"([^"]+)"`)
)

// withoutOthersTitles leaves out the titles of earlier conversations, which Claude Code writes at the top of a
// new transcript. It returns nil if the text has none.
func withoutOthersTitles(text []byte) [][2]int {
	if !bytes.Contains(text, []byte(`"leafUuid"`)) {
		return nil
	}
	ids := map[string]bool{}
	for _, match := range recordID.FindAllSubmatch(text, -1) {
		ids[string(match[1])] = true
	}
	ranges, isAll := linesWhere(text, func(_ int, line []byte) bool {
		title := titleLine.FindSubmatch(line)
		return title == nil || ids[string(title[1])]
	})
	if isAll {
		return nil
	}
	return append([][2]int{}, ranges...)
}

// A folder is a quoted key that starts at a root or a drive.
const tomlFolder = `("(?:/|[A-Za-z]:|\\\\)[^"]*"|'(?:/|[A-Za-z]:|\\\\)[^']*')`

var (
	tomlTable     = regexp.MustCompile(`^\s*\[`)
	folderInTable = regexp.MustCompile(tomlFolder)
	folderAsKey   = regexp.MustCompile(tomlFolder + `\s*[=.]`)
)

// withoutOtherProjects leaves out the tables and lines of a TOML file that are keyed by a folder that was not chosen.
func withoutOtherProjects(text []byte, isChosen func(folder string) bool) [][2]int {
	namesOther := func(pattern *regexp.Regexp, line []byte) bool {
		return slices.ContainsFunc(pattern.FindAllSubmatch(line, -1), func(match [][]byte) bool {
			folder, err := strconv.Unquote(string(match[1]))
			if err != nil {
				folder = strings.Trim(string(match[1]), `"'`)
			}
			return !isChosen(folder)
		})
	}
	inOthersTable := false
	ranges, _ := linesWhere(text, func(_ int, line []byte) bool {
		if tomlTable.Match(line) {
			inOthersTable = namesOther(folderInTable, line)
		}
		return !inOthersTable && !namesOther(folderAsKey, line)
	})
	return ranges
}
