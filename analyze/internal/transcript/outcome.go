package transcript

import (
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// Cancelled stands in Phrases for a call that was cut short, and that nobody refused.
const Cancelled model.Decider = "cancelled"

// Phrases are a client's own words for a call that it did not run, each with who
// stopped it. The words start the result, and a * in them stands for any text in that line.
type Phrases map[string]model.Decider

// Explain corrects a result that starts with one of the phrases, and reports whether it does.
// A command can print such words too, so it is for results that the client marks as errors.
func (p Phrases) Explain(r *Result) bool {
	line, _, _ := strings.Cut(strings.TrimSpace(r.Output), "\n")
	line = strings.TrimPrefix(line, "Error: ")
	best := ""
	for words := range p {
		isBetter := len(words) > len(best) || len(words) == len(best) && words < best
		if isBetter && Matches(words+"*", line) {
			best = words
		}
	}
	switch {
	case best == "":
		return false
	case p[best] == Cancelled:
		r.Outcome = model.Interrupted
	default:
		r.Deny(p[best])
	}
	return true
}

// Matches reports whether text is pattern, in which a * stands for any text.
func Matches(pattern, text string) bool {
	piece, pattern, hasStar := strings.Cut(pattern, "*")
	text, found := strings.CutPrefix(text, piece)
	if !found || !hasStar {
		return found && text == ""
	}
	for {
		piece, pattern, hasStar = strings.Cut(pattern, "*")
		if !hasStar {
			return strings.HasSuffix(text, piece)
		}
		_, text, found = strings.Cut(text, piece)
		if !found {
			return false
		}
	}
}

// ExitAfterFirst records the exit code that follows the first label in the output.
// It is for a client that writes its own words before what the command printed.
func (r *Result) ExitAfterFirst(label string) { r.exitAt(strings.Index(r.Output, label), label) }

// ExitAfterLast is ExitAfterFirst for a client that writes its words last.
func (r *Result) ExitAfterLast(label string) { r.exitAt(strings.LastIndex(r.Output, label), label) }

func (r *Result) exitAt(index int, label string) {
	if index < 0 {
		return
	}
	rest := r.Output[index+len(label):]
	digits := rest[:len(rest)-len(strings.TrimLeft(rest, "-0123456789"))]
	if code, err := strconv.Atoi(digits); err == nil {
		r.Exit(code)
	}
}
