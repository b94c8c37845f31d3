package search

import (
	"regexp"
	"slices"
	"strings"
)

// Indicators returns a query for a list of them, in any form that ReadIndicators takes.
// Each matches in any letter case, and not as part of a longer word or number.
func Indicators(list string) (*Query, error) {
	values, err := ReadIndicators(list)
	if err != nil {
		return nil, err
	}
	var b builder
	for _, value := range values {
		if forms := formsOf(value); forms[0] != "" {
			if err := b.addLiterals(term{label: value, whole: true}, forms...); err != nil {
				return nil, err
			}
		}
	}
	return b.query(), nil
}

var (
	defangedScheme = regexp.MustCompile(`(?i)^h(?:xx|\*\*|\[tt\])p`)
	defangedMark   = regexp.MustCompile(`(?i) ?[\[({] ?(\.|dot|:|://|/|@|at) ?[\])}] ?`)
	masks          = regexp.MustCompile(`\[REDACTED:\w+\]|…$`)
	scheme         = regexp.MustCompile(`(?i)^(?:https?|f[tx]ps?)://`)
)

func refang(value string) string {
	value = defangedMark.ReplaceAllStringFunc(value, func(mark string) string {
		return strings.NewReplacer("dot", ".", "at", "@").Replace(strings.ToLower(strings.Trim(mark, " []{}()")))
	})
	return defangedScheme.ReplaceAllString(value, "http")
}

// formsOf returns the ways in which evidence may spell an indicator.
func formsOf(value string) []string {
	// A report masks secrets and cuts long values, so the longest part that is left is looked for.
	bare := scheme.ReplaceAllString(value, "") // commands leave the scheme out
	isURL := bare != value
	value = slices.MaxFunc(masks.Split(bare, -1), func(a, b string) int { return len(a) - len(b) })
	if isURL {
		return []string{strings.TrimSuffix(value, "/")}
	}
	for _, anyStart := range []string{"~/", `~\`, "$HOME/", "*"} {
		value = strings.TrimPrefix(value, anyStart)
	}
	return slices.Compact([]string{strings.ReplaceAll(value, `\`, "/"), value, strings.ReplaceAll(value, "/", `\`)})
}
