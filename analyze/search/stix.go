package search

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A stixObject is an indicator, or an observable such as a domain name or a file.
type stixObject struct {
	Type, ID, Pattern, Name, Version string
	PatternType                      string `json:"pattern_type"`
	Revoked                          bool
	Value                            any // a text in an observable
	Hashes                           map[string]string
	Objects                          json.RawMessage // a list in a bundle
}

// readSTIX reads the indicators of a bundle or, if it has none, its observables.
func readSTIX(text string) ([]string, error) {
	var top stixObject
	if err := json.Unmarshal([]byte(trim(text)), &top); err != nil {
		return nil, fmt.Errorf("it starts as JSON, and is not STIX: %w", err)
	}
	objects := []stixObject{top}
	if top.Objects != nil {
		objects = nil
		if err := json.Unmarshal(top.Objects, &objects); err != nil {
			return nil, fmt.Errorf("its objects are not STIX: %w", err)
		}
	}
	var indicated, observed []string
	for _, object := range objects {
		switch {
		case object.Revoked:
		case object.Type != "indicator":
			observed = append(observed, object.observed()...)
		default:
			values := valuesInPattern(object.Pattern)
			if values == nil || cmp.Or(object.PatternType, "stix") != "stix" {
				return nil, fmt.Errorf("the pattern of %s names no host, address, URL, path, SHA-256 digest or package: remove it, or list what it means", object.ID)
			}
			indicated = append(indicated, values...)
		}
	}
	switch {
	case indicated != nil:
		return indicated, nil
	case observed == nil && top.Type != "bundle":
		return nil, errors.New("it is JSON, and not STIX that lists an indicator")
	}
	return observed, nil
}

func (o stixObject) observed() []string {
	switch o.Type {
	case "domain-name", "ipv4-addr", "ipv6-addr", "url", "email-addr":
		if value, isText := o.Value.(string); isText {
			return []string{value}
		}
	case "file":
		return []string{cmp.Or(o.Hashes["SHA-256"], o.Name)}
	case "software":
		return []string{strings.TrimSuffix(o.Name+"@"+o.Version, "@")}
	}
	return nil
}

const stixString = `'(?:[^'\\]|\\.)*'`

var (
	// stixPart is a comparison, or a word that separates alternatives.
	stixPart    = regexp.MustCompile(`(?i)([a-z0-9-]+:[\w.'"\[\]*-]+)\s*(NOT\s+|!)?(=|LIKE|IN|ISSUBSET)\s*(` + stixString + `|\((?:\s*` + stixString + `\s*,?)*\))|\bOR\b|\]`)
	stixStrings = regexp.MustCompile(stixString)
	stixEscapes = strings.NewReplacer(`\\`, `\`, `\'`, `'`)
)

func valuesInPattern(pattern string) (values []string) {
	together := map[string][]string{} // the comparisons that must all hold, by their property
	for _, part := range append(stixPart.FindAllStringSubmatch(pattern, -1), make([]string, 5)) {
		property, negated, operator, operand := strings.ToLower(part[1]), part[2], part[3], part[4]
		if property == "" {
			values = append(values, valuesOfAll(together)...)
			clear(together)
		}
		for _, quoted := range stixStrings.FindAllString(operand, -1) {
			value := stixEscapes.Replace(quoted[1 : len(quoted)-1])
			if strings.EqualFold(operator, "LIKE") {
				value = strings.Trim(strings.TrimPrefix(value, "%/"), "%")
			}
			if negated == "" {
				together[property] = append(together[property], value)
			}
		}
	}
	return values
}

// maxCombinations bounds what the names and versions of one pattern multiply to.
const maxCombinations = 10_000

// valuesOfAll returns what is most telling of comparisons that must all hold: a file's name says little beside its digest.
func valuesOfAll(together map[string][]string) (values []string) {
	joined := func(firsts []string, separator string, seconds []string) (all []string) {
		for _, first := range firsts {
			for _, second := range seconds[:min(len(seconds), maxCombinations-len(all))] {
				all = append(all, strings.TrimSuffix(first, separator)+separator+second)
			}
		}
		return all
	}
	properties := slices.Sorted(maps.Keys(together))
	for _, property := range properties {
		if strings.Contains(property, "hashes.") {
			values = append(values, together[property]...)
		}
	}
	switch {
	case values != nil:
		return values
	case together["software:version"] != nil:
		return joined(together["software:name"], "@", together["software:version"])
	case together["file:name"] != nil && together["file:parent_directory_ref.path"] != nil:
		return joined(together["file:parent_directory_ref.path"], "/", together["file:name"])
	}
	for _, property := range properties {
		if strings.HasSuffix(property, "value") || strings.HasSuffix(property, "path") || strings.HasSuffix(property, ":name") ||
			property == "process:command_line" || property == "user-account:account_login" {
			values = append(values, together[property]...)
		}
	}
	return values
}
