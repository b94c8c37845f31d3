package files

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// An excerpt is what a client showed its model of a file.
type excerpt struct {
	text string
	// isAll says that it is the file as it is. Otherwise the client may have cut or reshaped it.
	isAll bool
}

// showAsStored are the agents whose read tool returns a short file unchanged, as their live clients showed.
var showAsStored = []string{"copilot", "gemini", "pi", "qwen"}

// longestUncut is below the size at which any of those clients cuts a file.
const longestUncut = 16 << 10

// clientsWords are what they write where they leave something out, or add to it.
var clientsWords = regexp.MustCompile(`(?i)truncated|showing lines|more lines in file|unchanged since|project context ---|<system.reminder>|<persisted-output>|shell cwd was reset|\x{FFFD}`)

// lonePrint matches a command that prints one file, or some of its lines, and does nothing else.
var lonePrint = regexp.MustCompile(`^(cat|sed -n '?\d+,\d+p'?) ([\w./~@+-]+|'[^']+'|"[^"$]+")$`)

// excerptOf returns nil if the call's output cannot be told to be lines of the file.
func excerptOf(agent string, call *model.Call, action model.Action) *excerpt {
	text := strings.Clone(call.Output)
	if action.Kind != model.Read {
		text = printed(agent, text)
		if text == "" || !lonePrint.MatchString(scriptOf(action)) || clientsWords.MatchString(text) {
			return nil
		}
		return &excerpt{text: text}
	}
	if lines := numberedLines(text); lines != "" {
		return &excerpt{text: lines}
	}
	// A client's own last words have no line end after them, and a file's last line has one.
	if !slices.Contains(showAsStored, agent) || !strings.HasSuffix(text, "\n") || clientsWords.MatchString(text) {
		return nil
	}
	return &excerpt{text: text, isAll: !action.Partial && len(text) < longestUncut}
}

// printed returns a command's own output. It returns "" for a client that puts words around it, since those would pass for the file's.
func printed(agent, output string) string {
	header, body, _ := strings.Cut(output, "Output:\n")
	switch {
	case agent == "claude", agent == "opencode", agent == "pi":
		return output
	case agent != "codex":
		return ""
	case strings.HasPrefix(header, "Script completed"):
		return strings.TrimPrefix(body, "\n")
	case strings.Contains(header, "Wall time"):
		return body
	}
	return output
}

var lineNumber = regexp.MustCompile(`^ *(?:L?(\d+): ?|(\d+)(?:\t|→| ?\| ?|\. ?))`)

// numberedLines returns the first run of lines that are numbered one after another, without their numbers.
// The run must start the output, but for a header of a few lines.
func numberedLines(output string) string {
	const longestHeader = 4
	var text strings.Builder
	next, before := 0, 0
	for line := range strings.Lines(output) {
		match := lineNumber.FindStringSubmatch(line)
		if match == nil && next == 0 && before < longestHeader && isHeader(line) {
			before++
			continue
		}
		if match == nil {
			break
		}
		number, _ := strconv.Atoi(cmp.Or(match[1], match[2])) // one that is too large ends the run
		if next != 0 && number != next {
			break
		}
		next = number + 1
		if rest := line[len(match[0]):]; rest != "" {
			text.WriteString(strings.TrimSuffix(rest, "\n") + "\n")
		}
	}
	return text.String()
}

func isHeader(line string) bool {
	return strings.HasPrefix(line, "<") || strings.HasPrefix(line, "Read file ") || strings.HasPrefix(line, "File: ")
}
