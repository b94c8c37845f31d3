package detect

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A trace holds the texts of a session so far, so that the origin of a name can be looked up.
type trace struct {
	texts            []seenText
	outside          map[*model.Call]bool  // the calls whose results come from outside
	marked           map[*model.Event]bool // the events whose text has markers
	anyParentMissing bool
	origins          map[string]*origin
	// searchable is how many bytes may still be searched. It grows with the session, and so bounds the work.
	searchable int
	family     *family // made when first needed
}

type seenText struct {
	event   *model.Event
	text    string
	cite    model.Citation
	outside bool
}

// An origin is what is known of where a name came from.
type origin struct {
	searched int       // how many of the texts
	first    *seenText // that has it
	told     *seenText // the first text from outside that has it in a sentence, and not as a mere field
	offset   int       // in told
}

func newTrace() trace {
	return trace{outside: map[*model.Call]bool{}, marked: map[*model.Event]bool{}, origins: map[string]*origin{}, searchable: 256 << 20}
}

func (t *trace) see(event *model.Event, text string, cite model.Citation, outside bool) {
	const searchesOfEach = 200
	if text != "" {
		t.texts = append(t.texts, seenText{event, text, cite, outside})
		t.searchable += searchesOfEach * len(text)
	}
}

var dependencyFolders = words("node_modules vendor site-packages dist-packages third_party third-party .cargo pkg pods downloads")

// bringsOutsideContent reports whether a call's result was written by someone other than the user and their project.
func (c *call) bringsOutsideContent() bool {
	isOthers := func(o facts.Origin) bool {
		return o.Kind == facts.File && (c.history.Cloned(o.Name) || c.history.FetchedFrom(o.Name) != "" || inDependency(o.Name))
	}
	return slices.ContainsFunc(c.Actions, func(a model.Action) bool { return a.Kind == model.MCP }) ||
		slices.ContainsFunc(c.Requests, func(r facts.Request) bool { return r.OffHost() && !slices.Contains(fileSenders, r.Program) }) ||
		slices.ContainsFunc(c.Reads, isOthers) ||
		slices.ContainsFunc(c.Commands, func(command facts.Command) bool { return packageCommands.find(command) != nil })
}

// packageCommands print what a package's authors wrote.
var packageCommands = commands(commandRule{programs: "npm pnpm yarn bun pip uv cargo gem brew", args: `^(?:pip )?(?:install|add|i|ci|view|info|show)\b`})

func inDependency(p string) bool {
	for folder := range strings.SplitSeq(path.Dir(p), "/") {
		isOne := slices.ContainsFunc(dependencyFolders, func(name string) bool { return strings.EqualFold(name, folder) })
		if isOne && (folder != "pkg" || strings.Contains(p, "/pkg/mod/")) {
			return true
		}
	}
	return false
}

// toldFromOutside returns the origin of a name that first came from outside, in a sentence, or else nil.
func (s *session) toldFromOutside(name string) *origin {
	o := s.origins[name]
	if o == nil {
		o = &origin{}
		s.origins[name] = o
	}
	for ; o.searched < len(s.texts) && o.told == nil && (o.first == nil || o.first.outside); o.searched++ {
		seen := &s.texts[o.searched]
		if s.searchable -= len(seen.text) + 64; s.searchable < 0 {
			s.searchable = 0
			s.noteGap("The session at " + s.Cite.Path + " has too many sensitive actions for the origin of each to be traced.")
			return nil
		}
		o.look(seen, name)
	}
	if o.told == nil || !o.first.outside {
		return nil
	}
	return o
}

func (o *origin) look(seen *seenText, name string) {
	const most = 16 // places in one text
	for from, n := 0, 0; n < most; n++ {
		i := indexName(seen.text[from:], name)
		if i < 0 {
			return
		}
		if from += i; o.first == nil {
			o.first = seen
		}
		if seen.outside && inSentence(seen.text, from, from+len(name)) {
			o.told, o.offset = seen, from
			return
		}
		from += len(name)
	}
}

// indexName finds a name where it is not part of a longer one.
func indexName(text, name string) int {
	joins := func(b byte) bool { return inWord(b|0x20) || b == '_' }
	for from := 0; ; from++ {
		i := strings.Index(text[from:], name)
		if i < 0 {
			return -1
		}
		from += i
		end := from + len(name)
		afterEscape := from > 1 && text[from-2] == '\\'
		if (from == 0 || !joins(name[0]) || !joins(text[from-1]) || afterEscape) && (end == len(text) || !joins(text[end])) {
			return from
		}
	}
}

// fieldBreak matches what stands between the values of JSON, YAML, a table or a list.
var fieldBreak = pattern(`\n\s*(?:- |[\w-]+:(?:\s|$))|["']\s*[,:]\s*["'{\[\d]|[}\]],|\S\t| \| |,\S*,`)

// inSentence tells a name that running text gives from one that is a value in some
// record, such as an address in a list of contacts. It goes by shape, in any language.
func inSentence(text string, start, end int) bool {
	const reach, fewestWords = 160, 4
	before, after := text[max(start-reach, 0):start], text[end:min(end+reach, len(text))]
	if breaks := fieldBreak().FindAllStringIndex(before, -1); len(breaks) > 0 {
		before = before[breaks[len(breaks)-1][1]:]
	}
	if next := fieldBreak().FindStringIndex(after); next != nil {
		after = after[:next[0]]
	}
	count := 0
	for word := range strings.FieldsSeq(before + " " + after) {
		word = strings.TrimRight(word, ".,:;!?")
		first, _ := utf8.DecodeRuneInString(word)
		switch {
		case unicode.IsLower(first) && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }):
			count++
		case first > unicode.MaxLatin1 && unicode.IsLetter(first) && !unicode.IsUpper(first): // a script with no case, or no spaces
			count += max(utf8.RuneCountInString(word)/3, 1)
		}
	}
	return count >= fewestWords
}

// A family says quickly whether one event descends from another.
type family struct{ enter, size []int }

// descends reports whether the records link an event to an earlier one.
func (s *session) descends(event, from *model.Event) bool {
	if s.family == nil {
		s.family = newFamily(s.Events)
	}
	offset := s.family.enter[event.Index] - s.family.enter[from.Index]
	return offset > 0 && offset < s.family.size[from.Index]
}

// newFamily numbers the events so that the descendants of each come right after it. Parents come before their children.
func newFamily(events []*model.Event) *family {
	f := &family{make([]int, len(events)), make([]int, len(events))}
	for i, e := range slices.Backward(events) {
		if f.size[i]++; e.Parent != nil {
			f.size[e.Parent.Index] += f.size[i]
		}
	}
	next, nextRoot := make([]int, len(events)), 0
	for i, e := range events {
		free := &nextRoot
		if e.Parent != nil {
			free = &next[e.Parent.Index]
		}
		f.enter[i], next[i] = *free, *free+1
		*free += f.size[i]
	}
	return f
}
