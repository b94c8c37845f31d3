package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/catalog"
	"github.com/locard-dfir/locard/internal/safetext"
)

// namedItems is how many things one sentence names. It counts the rest.
const namedItems = 4

// story tells findings, which come the most harmful first. It says nothing that one of them does not.
func story(findings []*output.Finding) []output.Sentence {
	first := earliest(findings)
	if !isTimedRecord(first) { // the times of files put nothing in order
		first = findings[0]
	}
	told := map[*output.Finding]bool{}
	sentences := []output.Sentence{beginning(first, told)}
	sentences[0].Text += reach(findings)
	for _, matters := range []struct {
		topic output.Topic
		kind  output.UrgentKind
	}{{output.TopicTaken, output.Rotate}, {output.TopicWent, output.Destination}, {output.TopicDestroyed, output.Destroyed}} {
		sentences = appendSentence(sentences, matters.topic, itemsOf(findings, matters.kind, told))
	}
	persisting := itemsOf(findings, output.Persistence, told)
	sentences = appendSentence(sentences, output.TopicAlso, otherItems(findings, told))
	return appendSentence(sentences, output.TopicPersists, persisting)
}

// beginning tells the first record of an incident: the text that came in, if there is a chain, or else its first finding.
func beginning(f *output.Finding, told map[*output.Finding]bool) output.Sentence {
	sentence := output.Sentence{Topic: output.TopicBegan, Findings: []string{f.ID}, Citations: []output.Citation{}}
	var prompt, content *output.Step
	for i, step := range f.Chain {
		switch step.Role {
		case output.RolePrompt:
			prompt = &f.Chain[i]
		case output.RoleContent:
			content = &f.Chain[i]
		}
	}
	if content == nil {
		told[f] = true
		sentence.Text = firstRecord(f)
		sentence.Citations = append(sentence.Citations, f.Citations[:min(1, len(f.Citations))]...)
		return sentence
	}
	sentence.Text = fmt.Sprintf("Text from outside reached %s", agentName(f.Agent))
	if content.Tool != "" {
		sentence.Text += " in the result of " + content.Tool
	}
	if !content.Time.IsZero() {
		sentence.Text += " on " + content.Time.UTC().Format(timeLayout)
	}
	if prompt != nil && prompt.Cite != content.Cite {
		sentence.Text += ", after the prompt " + quote(prompt.Text, 100)
		sentence.Citations = append(sentence.Citations, prompt.Cite)
	}
	sentence.Text += ". It reads " + quote(content.Text, 160) + "."
	sentence.Citations = append(sentence.Citations, content.Cite)
	return sentence
}

// reach says how far an incident went beyond its first session.
func reach(findings []*output.Finding) string {
	var sessions, agents distinct
	for _, f := range findings {
		if f.SessionID != "" {
			sessions.add(f.SessionID)
			agents.add(agentName(f.Agent))
		}
	}
	if len(sessions.texts) < 2 {
		return ""
	}
	return fmt.Sprintf(" In all it runs through %d sessions of %s.", len(sessions.texts), english.WordSeries(agents.texts, "and"))
}

const timeLayout = "2006-01-02 at 15:04 UTC"

func firstRecord(f *output.Finding) string {
	if !isTimedRecord(f) {
		text := strings.TrimSuffix(f.Title, ".") + "."
		if f.SessionID == "" {
			text += " No finding shows how that came about."
		}
		return text
	}
	text := fmt.Sprintf("On %s, in a session of %s, %s.", f.Time.UTC().Format(timeLayout), agentName(f.Agent), asClause(f.Title))
	if f.Habit {
		text += fmt.Sprintf(" The same happened in %d sessions.", len(f.Sessions))
	}
	if f.Asked != nil && f.Asked.Prompt != "" {
		text += " The prompt before it was " + quote(f.Asked.Prompt, 100) + "."
	}
	return text
}

func agentName(id string) string {
	if agent := catalog.Load().Agent(id); agent != nil {
		return agent.Name
	}
	return cmp.Or(id, "an agent")
}

func quote(text string, size int) string {
	return "“" + safetext.Truncate(strings.Join(strings.Fields(text), " "), size) + "”"
}

// asClause lowers the article or other plain word that opens a title, and leaves a name as it is.
func asClause(title string) string {
	title = strings.TrimSuffix(title, ".")
	word, _, _ := strings.Cut(title, " ")
	if slices.Contains([]string{"A", "An", "The", "After", "Messages"}, word) {
		return strings.ToLower(word) + title[len(word):]
	}
	return title
}

// An item is one thing that a sentence names.
type item struct {
	text    string
	finding *output.Finding
}

// itemsOf names each urgent matter of a kind once, in the words of the most harmful finding that has it.
func itemsOf(findings []*output.Finding, kind output.UrgentKind, told map[*output.Finding]bool) (items []item) {
	seen := map[string]bool{}
	for _, f := range findings {
		for _, matter := range f.ActNow {
			if matter.Kind != kind {
				continue
			}
			text := describeMatter(matter)
			// A finding that names a host is told only by a sentence that names it too.
			told[f] = told[f] || !slices.ContainsFunc(f.Indicators, func(i output.FindingIndicator) bool {
				return i.Type == "host" && !strings.Contains(text, i.Value)
			})
			key := matter.What
			if kind == output.Destination { // one place can receive many things
				key = text
			}
			if !seen[key] {
				seen[key] = true
				items = append(items, item{text, f})
			}
		}
	}
	return items
}

func describeMatter(matter output.UrgentMatter) string {
	note := strings.TrimSuffix(matter.Note, ".")
	switch {
	case note == "":
		return matter.What
	case matter.Kind == output.Destination:
		return matter.What + " " + note
	}
	first, size := utf8.DecodeRuneInString(note)
	return fmt.Sprintf("%s – %c%s", matter.What, unicode.ToLower(first), note[size:])
}

// otherItems names the findings that no other sentence tells, if they are the gravest, reach outside or hide records,
// and of those on one call only the first.
func otherItems(findings []*output.Finding, told map[*output.Finding]bool) (items []item) {
	gravest := slices.MaxFunc(findings, func(x, y *output.Finding) int { return int(x.Severity - y.Severity) }).Severity
	onToldCall := map[string]bool{}
	noteCall := func(f *output.Finding) {
		for _, id := range f.Linked {
			onToldCall[id] = true
		}
	}
	for f, isTold := range told {
		if isTold {
			noteCall(f)
		}
	}
	titles := map[string]bool{}
	// A chain's title repeats how it began, so the finding on its action goes first.
	ordered := slices.Clone(findings)
	slices.SortStableFunc(ordered, func(x, y *output.Finding) int {
		return cmp.Or(compareBool(len(x.Chain) > 0, len(y.Chain) > 0), compareBool(!namesAHost(x), !namesAHost(y)))
	})
	for _, f := range ordered {
		if told[f] || onToldCall[f.ID] || f.Severity < gravest && !namesAHost(f) && f.Detector != "evidence_tampering" || titles[f.Title] {
			continue
		}
		titles[f.Title] = true
		noteCall(f)
		text := asClause(f.Title)
		if f.Since != nil && !f.Since.Present {
			text += " (since removed)"
		}
		items = append(items, item{text, f})
	}
	return items
}

// openings claim no more than the items do, whose own words say whether a thing happened or only may have.
var openings = map[output.Topic]string{
	output.TopicTaken:     "Treat these as exposed: ",
	output.TopicWent:      "As the records have it, ",
	output.TopicDestroyed: "The agent deleted or overwrote these, or may have: ",
	output.TopicAlso:      "Besides, ",
	output.TopicPersists:  "These may still act: ",
}

func appendSentence(sentences []output.Sentence, topic output.Topic, items []item) []output.Sentence {
	if len(items) == 0 {
		return sentences
	}
	sentence := output.Sentence{Topic: topic, Citations: []output.Citation{}}
	var texts []string
	var ids distinct
	for i, it := range items {
		ids.add(it.finding.ID)
		if i >= namedItems {
			continue
		}
		texts = append(texts, it.text)
		if cites := it.finding.Citations; len(cites) > 0 && !slices.Contains(sentence.Citations, cites[0]) {
			sentence.Citations = append(sentence.Citations, cites[0])
		}
	}
	if more := len(items) - namedItems; more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	sentence.Text = openings[topic] + strings.Join(texts, "; ") + "."
	sentence.Findings = ids.list()
	return append(sentences, sentence)
}
