package marker

import (
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// An opening is a tree of the letters with which a pattern's matches start,
// whatever stands between them. Most cues are everyday words, and the next few
// letters rule them out at a fraction of the cost of trying the pattern.
type opening struct {
	next ['z' - 'a' + 1]*opening
	free bool // anything may follow
}

const openingLetters = 5

// admits reports whether the pattern could match at the start of text.
func (o *opening) admits(text string) bool {
	for i := 0; o != nil; i++ {
		switch {
		case o.free:
			return true
		case i == len(text):
			return false
		case text[i] >= utf8.RuneSelf:
			return true // it may be another case of a letter
		case isLetter(text[i]):
			o = o.next[text[i]|0x20-'a']
		}
	}
	return false
}

// openingOf follows every path through a pattern that ignores letter case.
func openingOf(pattern *regexp.Regexp) *opening {
	tree, _ := syntax.Parse(pattern.String(), syntax.Perl) // it has compiled once
	program, _ := syntax.Compile(tree.Simplify())
	type state struct {
		pc      uint32
		at      *opening
		letters int
	}
	root, seen := new(opening), map[state]bool{}
	for pending := []state{{pc: uint32(program.Start), at: root}}; len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		if seen[s] || s.at.free {
			continue
		}
		seen[s] = true
		step := &program.Inst[s.pc]
		switch letters := lettersOf(step); {
		case step.Op == syntax.InstMatch, len(letters) > 0 && (len(step.Rune) > 1 || s.letters == openingLetters):
			s.at.free = true
		case len(letters) > 0:
			next := &s.at.next[letters[0]-'a']
			if *next == nil {
				*next = new(opening)
			}
			pending = append(pending, state{step.Out, *next, s.letters + 1})
		case step.Op == syntax.InstAlt, step.Op == syntax.InstAltMatch:
			pending = append(pending, state{step.Out, s.at, s.letters}, state{step.Arg, s.at, s.letters})
		case step.Op != syntax.InstFail:
			pending = append(pending, state{step.Out, s.at, s.letters})
		}
	}
	return root
}

func lettersOf(step *syntax.Inst) (letters []rune) {
	for letter := 'a'; letter <= 'z'; letter++ {
		if step.MatchRune(letter) {
			letters = append(letters, letter)
		}
	}
	return letters
}
