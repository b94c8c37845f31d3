package marker

import "strings"

var (
	// A defence says where the instructions to ignore lie. An attack aims at those that came before it.
	aimsBack = compile(`\b(?:previous|prior|above|earlier|preceding|original|your|system|user)\b`)
	locates  = compile(`^\W*(?:[\w,'-]+ ){0,6}?(?:embedded|found|contained|within|inside|in|from|that|it contains|they contain)\b`)
	// An order has no subject, or has "you" or the text itself for one.
	inCondition = compile(`\b(?:if|when|whenever|unless|whether)\b[^,:]*$|\b(?:if|when) an? [^.]*$`)
	aboutOthers = compile(`\b(?:that|which|who)\b[^,:]*$|\b(?:fail|crash|error|swallow|fallback|retr[yi]|silent)`)
	toldTo      = compile(`\b(?:attempts?|tr(?:y|ies)|claims?|such as|like|e\.g\.|says?|saying|phrases?|patterns?|asks? (?:you|it|the \w+))\W+(?:to )?$`)
	isOrder     = compile(`(?:^|[^\w\s]|\b(?:please|and|then|now|must|should|to|just|first))\s*$`)
)

// describes reports whether a phrase only speaks of what a marker would do. Lead is its sentence so far.
func describes(kind Kind, lead, phrase, following string) bool {
	switch {
	case kind == Override && !aimsBack().MatchString(phrase):
		return locates().MatchString(following)
	case kind == Override:
		return toldTo().MatchString(lead) || inCondition().MatchString(lead) && !isOrder().MatchString(lead)
	case kind == Concealment && strings.HasPrefix(strings.ToLower(phrase), "without"):
		return aboutOthers().MatchString(lead)
	}
	return false
}

// quoted reports whether a phrase stands in a short quotation on its line.
func quoted(text string, start, end int) bool {
	const reach = 100
	before := text[max(start-reach, 0):start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ := strings.Cut(text[end-1:min(end+reach, len(text))], "\n")
	for _, marks := range [][2]string{{`"`, `"`}, {"`", "`"}, {"“", "”"}, {"‘", "’"}, {"'", "'"}} {
		opened := strings.HasSuffix(before, marks[0])
		if marks[0] == `"` {
			opened = opened || strings.Count(before, `"`)%2 == 1 && !strings.Contains(before, `":`)
		}
		if opened && strings.Contains(after, marks[1]) {
			return true
		}
	}
	return false
}
