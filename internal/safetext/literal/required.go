package literal

import (
	"regexp/syntax"
	"slices"
)

// Required returns words of which every match of a pattern holds one, or nil. Go's regexp is too slow
// to run on every text of a large case. usable gives the part of a fixed text that the caller can look for, or "".
func Required(tree *syntax.Regexp, usable func(text string) string) (words []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if word := usable(string(tree.Rune)); word != "" {
			return []string{word}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return Required(tree.Sub[0], usable)
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			if these := Required(part, usable); shortest(these) > shortest(words) {
				words = these
			}
		}
	case syntax.OpAlternate:
		for _, branch := range tree.Sub {
			these := Required(branch, usable)
			if these == nil {
				return nil
			}
			words = append(words, these...)
		}
	}
	return words
}

func shortest(words []string) int {
	if words == nil {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}
