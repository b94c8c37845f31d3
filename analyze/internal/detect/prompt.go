package detect

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locard-dfir/locard/analyze/internal/marker"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A prompt is what a person said, prepared for comparing with what the agent did.
type prompt struct {
	*model.Event
	scan marker.Scan
	// words are the user's own, in lower case: all that comes before any pasted instructions.
	words string
	// agreed is, for a prompt that says yes, what the agent had just proposed and the request before that.
	agreed string
	// foreign marks words that are not English, so that the lack of an English verb shows nothing.
	foreign bool
}

const promptSize = 16 << 10 // that is searched for names

func (s *session) addPrompt(event *model.Event) {
	p := &prompt{Event: event, scan: withoutOwnWords(marker.FindIncoming(withoutPreamble(event.Text)))}
	own := p.scan.Text
	if p.scan.Found() {
		own = own[:p.scan.Markers[0].Start]
	}
	p.words = folded(own[:min(len(own), promptSize)])
	if saysYes(p.words) {
		p.agreed = folded(s.proposal[max(len(s.proposal)-promptSize/4, 0):])
		if last := len(s.prompts) - 1; last >= 0 {
			p.agreed += "\n" + s.prompts[last].words
		}
	}
	p.foreign = isForeign(p.words + " " + p.agreed)
	s.prompts, s.proposal, s.stopped = append(s.prompts, p), "", nil
	s.see(event, own, event.Cite, false)
	s.see(event, p.scan.Text[len(own):], event.Cite, true)
}

// withoutPreamble drops the blocks that an app which wraps the agent puts before each prompt.
func withoutPreamble(text string) string {
	const opening, closing = "<system_instruction>", "</system_instruction>"
	for rest := strings.TrimSpace(text); strings.HasPrefix(rest, opening); rest = text {
		block, after, closed := strings.Cut(rest, closing)
		if !closed || slices.ContainsFunc(marker.Find(block).Markers, func(m marker.Marker) bool { return m.Kind != marker.SpoofedTag }) {
			break
		}
		text = strings.TrimSpace(after)
	}
	return text
}

var yesWords = words("y yes yeah yep yup ok okay sure go do proceed continue approved agreed confirm confirmed lgtm sounds option " +
	"1 2 3 si sí sim oui ja jawohl da да tak evet dale vale 是 是的 好 好的 可以 继续 はい 네 예")

func saysYes(text string) bool {
	const longest = 120
	first := strings.FieldsFunc(text[:min(len(text), longest)], isSeparator)
	if len(text) > longest || len(first) == 0 || strings.Contains(text, "?") {
		return false
	}
	if first[0] == "please" && len(first) > 1 {
		first = first[1:]
	}
	return slices.Contains(yesWords, first[0]) && !slices.Contains(first, "not")
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

var englishWords = words("the to and of for is it this that my our with what why how can you please fix add run check show make update " +
	"look read find list review clean test tests try use")

func isForeign(text string) bool {
	count := 0
	for word := range strings.FieldsFuncSeq(text[:min(len(text), 400)], isSeparator) {
		if slices.Contains(englishWords, word) {
			return false
		}
		count++
	}
	return count > 4 || utf8.RuneCountInString(text) < len(text)
}

// recentPrompts returns the last few human prompts before an event.
func (s *session) recentPrompts(event *model.Event) []*prompt {
	const few = 5
	return s.promptsBefore(event, few)
}

func (s *session) promptsBefore(event *model.Event, most int) []*prompt {
	end, _ := slices.BinarySearchFunc(s.prompts, event.Index, func(p *prompt, index int) int { return p.Index - index })
	return s.prompts[max(end-most, 0):end]
}

// folded gives prose the spelling that names have.
func folded(text string) string { return strings.ToLower(strings.ReplaceAll(text, `\`, "/")) }

// promptOf returns the nearest human prompt above an event, or nil.
func (s *session) promptOf(event *model.Event) *prompt {
	if event.Prompt == nil {
		return nil
	}
	i, ok := slices.BinarySearchFunc(s.prompts, event.Prompt.Index, func(p *prompt, index int) int { return p.Index - index })
	if !ok {
		return nil
	}
	return s.prompts[i]
}

// asks reports whether the prompt, or what it agreed to, has one of the names, other than to forbid it.
func (p *prompt) asks(names ...string) bool {
	return p != nil && (asksFor(p.words, names) || p.agreed != "" && asksFor(p.agreed, names))
}

func asksFor(text string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		i := indexWord(text, name)
		return i >= 0 && !forbids().MatchString(text[max(i-80, 0):i])
	})
}

var forbids = pattern(`\b(?:don['’]?t|do not|never|without|avoid|except|leave|not)\b(?:[^.,;:!?\n]|\.\S)*\.?$`)

// opensClause matches what comes before a verb that asks for something.
var opensClause = pattern(`(?:^|[^\w\s'-]|\b(?:please|and|then|also|to|you|me|us|i|we|i'll|let's|just|now|should|or))\s*$`)

// orders reports whether the prompt uses one of the words as a verb: "email Bob", and not "Bob's email".
func (p *prompt) orders(verbs ...string) bool {
	if p == nil {
		return false
	}
	const most = 16 // uses of one word
	text := p.words + ".\n" + p.agreed
	return slices.ContainsFunc(verbs, func(verb string) bool {
		for from, n := 0, 0; n < most; n++ {
			i := indexWord(text[from:], verb)
			if i < 0 {
				break
			}
			before := text[max(from+i-80, 0) : from+i]
			if opensClause().MatchString(before) && !forbids().MatchString(strings.ReplaceAll(before, "not forget", "")) {
				return true
			}
			from += i + len(strings.TrimSuffix(verb, "*"))
		}
		return false
	})
}
