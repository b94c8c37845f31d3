package search

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// exactParts returns texts that every match holds, in this very letter case.
func exactParts(tree *syntax.Regexp) (parts []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 && !slices.Contains(tree.Rune, utf8.RuneError) {
			return []string{string(tree.Rune)}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, part := range tree.Sub {
			parts = append(parts, exactParts(part)...)
		}
	}
	return parts
}

// staysInLine reports whether a pattern gives the same on one line of a text as on all of it.
func staysInLine(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpAnyChar, syntax.OpBeginText, syntax.OpEndText:
		return false
	case syntax.OpLiteral:
		return !slices.Contains(tree.Rune, '\n')
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(tree.Rune, 2) {
			if bounds[0] <= '\n' && '\n' <= bounds[1] {
				return false
			}
		}
	}
	return !slices.ContainsFunc(tree.Sub, func(part *syntax.Regexp) bool { return !staysInLine(part) })
}
