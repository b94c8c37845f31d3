package search

import (
	"regexp"
	"slices"
	"strings"
)

// These match a heading, in lower case, that is none of the usual ones.
var (
	// kindInHeading names a kind of indicator among other words, as "Download URL" does.
	kindInHeading = regexp.MustCompile(`\b(?:domains?|hosts?|hostnames?|ips?|ipv[46]|urls?|paths?|sha-?256|hash(?:es)?|c2|c&c)\b`)
	// remarkHeading stands over what is said about an indicator, as "Advisory URL" does.
	remarkHeading = regexp.MustCompile(`\b(?:ref(?:erence)?s?|sources?|advisory|reports?|links?|notes?|comments?|description|` +
		`type|count|status|reputation|versions?|date|time|seen|findings)\b`)
)

// addOtherColumns takes in the columns whose headings name a kind of indicator, and remembers those that say nothing of their cells.
func (s *sheet) addOtherColumns(headings []string, readsKinds bool) {
	s.unknown = map[int]string{}
	for column, heading := range headings {
		heading = strings.Trim(heading, `" `)
		switch {
		case slices.Contains(s.columns, column), remarkHeading.MatchString(heading):
		case readsKinds && kindInHeading.MatchString(heading):
			s.columns = append(s.columns, column)
		default:
			s.unknown[column] = heading
		}
	}
}

// UnreadColumns returns the headings of the columns of a CSV list that ReadIndicators passes over,
// although a cell in them looks like an indicator. Tell the user, since nothing in them is looked for.
func UnreadColumns(list string) []string {
	lines := strings.Split(list, "\n")
	s, isSheet, err := findHeading(lines)
	if err != nil || !isSheet {
		return nil
	}
	var headings []string
	err = s.eachRow(lines, func(row []string) error {
		for column, cell := range row {
			heading, isUnknown := s.unknown[column]
			if isUnknown && !slices.Contains(headings, heading) && looksLikeIndicator(refang(trim(cell))) {
				headings = append(headings, heading)
			}
		}
		return nil
	})
	if err != nil {
		return nil // ReadIndicators refuses such a list
	}
	return headings
}
