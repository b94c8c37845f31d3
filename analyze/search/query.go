package search

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/locard-dfir/locard/internal/safetext/literal"
)

// A Query is what to look for. It is safe on many goroutines.
type Query struct {
	terms []term
	// words are literals, of which each belongs to a term. One pass finds them all.
	words  *literal.Set
	owners []owner
	// unfiltered are the terms with no word, whose pattern must run on every line.
	unfiltered []int
	// sieve passes over most lines before they are unescaped. It is nil if no line can be.
	sieve *sieve
}

type term struct {
	label   string
	pattern *regexp.Regexp // if nil, any of the term's words is a match
	whole   bool           // a match may not be part of a longer word or number
	escaped bool           // it has a backslash, so it may be meant as JSON wrote it
	// oneLine says that no match of the pattern spans lines, and exact lists texts that every match has.
	oneLine bool
	exact   []string
}

type owner struct{ term, size int }

// Text returns a query for a text, in any letter case.
func Text(text string) (*Query, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the text to search for is empty")
	}
	var b builder
	if err := b.addLiterals(term{label: text, escaped: strings.Contains(text, `\`)}, text); err != nil {
		return nil, err
	}
	return b.query(), nil
}

// Pattern returns a query for a regular expression in Go's syntax, which is matched against each line.
func Pattern(expression string) (*Query, error) { return Patterns(Labelled{expression, expression}) }

// Labelled is a regular expression, and the Term that its hits are to have.
type Labelled struct{ Term, Expression string }

// Patterns is like Pattern for any number of expressions, which one pass looks for.
func Patterns(patterns ...Labelled) (*Query, error) {
	var b builder
	for _, p := range patterns {
		tree, err := syntax.Parse(p.Expression, syntax.Perl&^syntax.OneLine)
		if err != nil {
			return nil, err
		}
		pattern, err := regexp.Compile("(?m)" + p.Expression)
		if err != nil {
			return nil, err
		}
		if pattern.MatchString("") {
			return nil, errors.New("the pattern matches the empty text")
		}
		b.add(term{
			label: p.Term, pattern: pattern, escaped: strings.Contains(p.Expression, `\\`),
			oneLine: staysInLine(tree), exact: exactParts(tree),
		}, literal.Required(tree, filterable))
	}
	return b.query(), nil
}

type builder struct {
	Query
	list []string
}

func (b *builder) query() *Query {
	b.words = literal.NewSet(b.list...)
	if len(b.unfiltered) == 0 {
		b.sieve = newSieve(b.list)
	}
	return &b.Query
}

func (b *builder) add(t term, words []string) {
	if len(words) == 0 {
		b.unfiltered = append(b.unfiltered, len(b.terms))
	}
	for _, word := range words {
		b.list = append(b.list, word)
		b.owners = append(b.owners, owner{len(b.terms), len(word)})
	}
	b.terms = append(b.terms, t)
}

// addLiterals adds a term that any of the forms satisfies.
func (b *builder) addLiterals(t term, forms ...string) (err error) {
	if !slices.ContainsFunc(forms, func(form string) bool { return filterable(form) != form }) {
		b.add(t, forms)
		return nil
	}
	var quoted, words []string
	for _, form := range forms {
		quoted, words = append(quoted, regexp.QuoteMeta(form)), append(words, filterable(form))
	}
	if slices.Contains(words, "") {
		words = nil
	}
	if t.pattern, err = regexp.Compile("(?i)" + strings.Join(quoted, "|")); err == nil {
		b.add(t, words)
	}
	return err
}

// filterable returns the longest part of a text that a literal.Set can find in any case, or "".
func filterable(text string) (longest string) {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		if len(part) >= 3 && len(part) > len(longest) {
			longest = part
		}
	}
	return longest
}
