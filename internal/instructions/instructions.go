// Package instructions knows the shape of the Markdown that agents load. Acquisition
// and analysis must agree on it, or one would miss what the other looks for.
package instructions

import (
	"regexp"
	"strings"
)

var imported = regexp.MustCompile(`(?:^|\s)@([\pL\pM\pN_~./-]+\.(?i:md|mdc|txt))\b`)

// Imports returns the text files that a page pulls in with @path.
func Imports(text string) (paths []string) {
	for line := range strings.Lines(text) {
		if !strings.Contains(line, "@") {
			continue
		}
		for _, match := range imported.FindAllStringSubmatch(line, -1) {
			paths = append(paths, match[1])
		}
	}
	return paths
}

// FrontMatter returns the YAML between the lines of dashes that open a page, or "".
func FrontMatter(text string) string {
	rest, found := strings.CutPrefix(strings.TrimLeft(text, " \t\r\n"), "---")
	if !found {
		return ""
	}
	header, _, _ := strings.Cut(rest, "\n---")
	return header
}
