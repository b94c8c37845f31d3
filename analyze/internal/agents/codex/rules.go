package codex

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// maxRules bounds a rules file, and its rules once each choice of words is written out.
const maxRules = 4 << 20

var (
	errRulesSize  = fmt.Errorf("%w of %d MiB for rules, with their alternatives written out", model.ErrLimit, maxRules>>20)
	errNotLiteral = errors.New("a rule's pattern or decision is computed, and Locard runs no code")
)

var effects = map[string]string{"prompt": "ask", "forbidden": "deny"}

// A rulesFile is Starlark. Only calls with literal arguments are read, which is how the client writes them.
type rulesFile struct {
	*config.Doc
	room int // what is left of maxRules
}

func readRules(d *config.Doc) {
	text, isPlain := d.PlainText()
	if !isPlain {
		return
	}
	if len(text) > maxRules {
		d.Fail(model.GapLimit, errRulesSize)
		return
	}
	calls, err := prefixRules(text, 1)
	if err != nil {
		d.Fail(model.GapMalformed, err)
		calls = byStatement(text)
	}
	f := rulesFile{d, maxRules}
	for _, call := range calls {
		cite := d.CiteLine(int(call.Lparen.Line))
		if err := f.add(call, cite); err != nil {
			d.Reader.Gap(model.GapMalformed, cite, err)
			if f.room < 0 {
				return
			}
		}
	}
}

var statementStart = regexp.MustCompile(`\n[A-Za-z_]|$`)

// byStatement reads those that parse. The client's dialect has more syntax than this parser knows.
func byStatement(text string) (calls []*syntax.CallExpr) {
	for line := 1; text != ""; {
		end := min(statementStart.FindStringIndex(text)[0]+1, len(text))
		found, _ := prefixRules(text[:end], line) // the file's first error has been stated
		calls, line, text = append(calls, found...), line+strings.Count(text[:end], "\n"), text[end:]
	}
	return calls
}

func prefixRules(text string, firstLine int) (calls []*syntax.CallExpr, err error) {
	file, err := new(syntax.FileOptions).Parse("", syntax.FilePortion{Content: []byte(text), FirstLine: int32(firstLine), FirstCol: 1}, 0)
	if located, ok := errors.AsType[syntax.Error](err); ok {
		return nil, fmt.Errorf("line %d: %s", located.Pos.Line, located.Msg)
	} else if err != nil {
		return nil, err
	}
	depth := 0 // a long sum is a deep tree, which the parser's own limit does not see
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			depth--
			return true
		} else if depth == record.MaxDepth {
			err = record.ErrDepth
			return false
		}
		if call, ok := node.(*syntax.CallExpr); ok && isName(call.Fn, "prefix_rule") {
			calls = append(calls, call)
		}
		depth++
		return true
	})
	return calls, err
}

func (f *rulesFile) add(call *syntax.CallExpr, cite model.Citation) error {
	effect, ending := "allow", "])"
	if given := argument(call, "decision", 1); given != nil {
		decision, ok := given.(*syntax.Literal)
		if !ok {
			return errNotLiteral
		}
		effect = cmp.Or(effects[fmt.Sprint(decision.Value)], effect)
		ending = "], decision=" + decision.Raw + ")"
	}
	pattern := choices(argument(call, "pattern", 0))
	if pattern == nil {
		return errNotLiteral
	}
	// Each number picks one word from every place, as its digits would.
	for number := 0; ; number++ {
		var words, written []string
		rest := number
		for _, place := range pattern {
			word := place[rest%len(place)]
			words = append(words, fmt.Sprint(word.Value))
			written = append(written, word.Raw)
			rest = rest / len(place)
		}
		if rest > 0 {
			return nil
		}
		rule := "prefix_rule(pattern=[" + strings.Join(written, ", ") + ending
		f.room -= len(rule)
		if f.room < 0 {
			return errRulesSize
		}
		f.Permission(effect, rule, tools, "shell", strings.Join(words, " ")+" *", cite)
	}
}

// choices returns the words that each place of a pattern allows, or nil if any is not a literal.
func choices(pattern syntax.Expr) (places [][]*syntax.Literal) {
	list, ok := pattern.(*syntax.ListExpr)
	if !ok {
		return nil
	}
	for _, item := range list.List {
		alternatives := []syntax.Expr{item}
		if inner, ok := item.(*syntax.ListExpr); ok && len(inner.List) > 0 {
			alternatives = inner.List
		}
		var place []*syntax.Literal
		for _, alternative := range alternatives {
			word, _ := alternative.(*syntax.Literal)
			place = append(place, word)
		}
		places = append(places, place)
		if slices.Contains(place, nil) {
			return nil
		}
	}
	return places
}

// argument returns what a call gives for a parameter, by name or by position, or nil.
func argument(call *syntax.CallExpr, name string, position int) syntax.Expr {
	for i, given := range call.Args {
		if named, ok := given.(*syntax.BinaryExpr); ok && named.Op == syntax.EQ {
			if isName(named.X, name) {
				return named.Y
			}
		} else if i == position {
			return given
		}
	}
	return nil
}

func isName(e syntax.Expr, name string) bool {
	ident, ok := e.(*syntax.Ident)
	return ok && ident.Name == name
}
