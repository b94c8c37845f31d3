package files

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// maxFile is the size of the largest file that is rebuilt.
const maxFile = 16 << 20

var (
	errTooLarge = errors.New("the file is larger than 16 MiB")
	errNoFit    = errors.New("it does not fit the content that the earlier records give")
	errVague    = errors.New("its record does not give its exact text or place")
)

// applyEdit makes an edit again. Clients also accept a text that nearly matches, and that is never tried here.
func applyEdit(text string, edit model.Action) (string, error) {
	old, replacement := withLF(edit.OldText), withLF(edit.Text)
	switch count := strings.Count(text, old); {
	case edit.Partial:
		return "", errVague
	case edit.Patch != "":
		return applyPatch(text, hunksOf(withLF(edit.Patch)))
	case old == replacement:
		return text, nil
	case old == "" && text != "":
		return "", errVague
	case count == 0, count > 1 && !edit.Everywhere:
		return "", errNoFit
	case len(text)+count*(len(replacement)-len(old)) > maxFile:
		return "", errTooLarge
	}
	return strings.ReplaceAll(text, old, replacement), nil
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// A hunk replaces some lines with others. Each has its line end.
type hunk struct {
	old, new []string
	// A unified diff gives the number of the first line. A "*** Begin Patch" text
	// may give lines that come before it, or say that it ends the file.
	numbered bool
	line     int
	anchors  []string
	atEnd    bool
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+\d+(?:,\d+)? @@`)

func hunksOf(patch string) []*hunk {
	current := new(hunk)
	hunks := []*hunk{current}
	var last byte // the mark of the line before
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n") + "\n"
		switch mark := line[0]; {
		case strings.HasPrefix(line, "@@"):
			if current.old != nil || current.new != nil {
				current = new(hunk)
				hunks = append(hunks, current)
			}
			current.readHeader(line)
		case strings.HasPrefix(line, "*** End of File"):
			current.atEnd = true
		case !current.numbered && last == 0 && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			continue
		case mark == '\\': // "No newline at end of file"
			if last != '+' {
				dropLastLineEnd(current.old)
			}
			if last != '-' {
				dropLastLineEnd(current.new)
			}
		case mark == '-':
			current.old = append(current.old, line[1:])
		case mark == '+':
			current.new = append(current.new, line[1:])
		case mark == ' ', mark == '\n':
			current.old = append(current.old, strings.TrimPrefix(line, " "))
			current.new = append(current.new, strings.TrimPrefix(line, " "))
		}
		last = line[0]
	}
	return hunks
}

func (h *hunk) readHeader(line string) {
	if match := hunkHeader.FindStringSubmatch(line); match != nil {
		h.numbered = true
		h.line, _ = strconv.Atoi(match[1]) // one that is too large fits nowhere
	} else if anchor := strings.TrimSpace(line[len("@@"):]); anchor != "" {
		h.anchors = append(h.anchors, anchor)
	}
}

func dropLastLineEnd(lines []string) {
	if last := len(lines) - 1; last >= 0 {
		lines[last] = strings.TrimSuffix(lines[last], "\n")
	}
}

func applyPatch(text string, hunks []*hunk) (string, error) {
	if !hunks[0].numbered && text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n" // as apply_patch does
	}
	lines := slices.Collect(strings.Lines(text))
	var result []string
	done := 0
	for _, h := range hunks {
		if h.old == nil && h.new == nil {
			continue
		}
		at := h.placeIn(lines, done)
		if at < done {
			return "", errNoFit
		}
		result = append(append(result, lines[done:at]...), h.new...)
		done = at + len(h.old)
	}
	return strings.Join(append(result, lines[done:]...), ""), nil
}

// placeIn returns where the hunk's old lines start, or -1. The search begins at the line from.
func (h *hunk) placeIn(lines []string, from int) int {
	for _, anchor := range h.anchors {
		at := slices.IndexFunc(lines[from:], func(line string) bool { return strings.TrimSpace(line) == anchor })
		if at < 0 {
			return -1
		}
		from += at + 1
	}
	first, last := from, len(lines)-len(h.old)
	switch {
	case h.numbered && h.old == nil: // the new lines follow that line
		first = h.line
		last = min(last, h.line)
	case h.numbered:
		first = h.line - 1
		last = min(last, h.line-1)
	case h.atEnd, h.old == nil:
		first = last
	}
	for at := max(first, 0); at <= last; at++ {
		if slices.Equal(lines[at:at+len(h.old)], h.old) {
			return at
		}
	}
	return -1
}
