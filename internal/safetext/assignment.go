package safetext

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// assigned finds the value given to a name that ends in the cue: NAME=value,
// "name": "value", --name value, <name>value</name>, or a .netrc entry.
func assigned(kind string) finder {
	return func(text string, cueStart, end int) (Secret, bool) {
		if end >= len(text) || base64URL[text[end]] {
			return Secret{}, false
		}
		first := cueStart
		for first > 0 && cueStart-first < 64 && base64URL[text[first-1]] {
			first--
		}
		name := text[first:end]
		start, operator, ok := afterOperator(text, end)
		if !ok {
			if start, ok = byPosition(text, first, end); !ok || operator != "" {
				return Secret{}, false
			}
		}
		if !namesSecret(name, text[cueStart:end]) {
			return Secret{}, false
		}
		s, quoted := valueAt(text, start)
		s.Type = kind
		value := text[s.Start:s.End]
		// NAME=value with no spaces is how a shell or a URL gives a literal.
		literal := quoted || operator == "" || operator == "=" && start == end+1
		if strings.HasSuffix(strings.ToLower(name), "secret_access_key") || strings.EqualFold(name, "SecretAccessKey") {
			s.Type, s.Shaped = "aws_secret_access_key", len(value) == 40 && base64Std.span(value, 0) == 40
		}
		return s, s.Shaped || plausible(kind, value, literal, quoted)
	}
}

// byPosition accepts the few places where no sign stands between name and value.
func byPosition(text string, first, end int) (value int, ok bool) {
	if text[end] == '>' {
		return end + 1, first > 0 && text[first-1] == '<'
	}
	value = blank.span(text, end)
	if text[first] == '-' {
		value = afterFlag(text, end)
	}
	if value == end || value == len(text) || text[value] == '-' {
		return 0, false
	}
	name, before := text[first:end], text[max(first-100, 0):first]
	switch {
	case name[0] == '-', strings.HasSuffix(before, " set "), strings.HasSuffix(before, "setx "):
		return value, true
	case name == "PASSWORD":
		return value, text[value] == '\''
	}
	return value, name == "password" && strings.Contains(before, "login ") &&
		(strings.Contains(before, "machine ") || strings.Contains(before, "default"))
}

// afterFlag steps over what may stand between a flag and its value: spaces, a line
// continued with a backslash, or the comma and line break of a list of arguments.
func afterFlag(text string, end int) int {
	rest := text[end:min(end+100, len(text))]
	if gap := flagGap().FindString(rest); gap != "" {
		return end + len(gap)
	}
	return blank.span(text, end)
}

var flagGap = sync.OnceValue(func() *regexp.Regexp {
	const lineBreak = `(?:\r?\n|(?:\\r)?\\n)`
	return regexp.MustCompile(`^(?: *\\{1,2}` + lineBreak + // a continued line
		`|\\*["'],(?: *` + lineBreak + `)?` + // a list in JSON or TOML
		`|["']?` + lineBreak + ` *- )[ \t]*`) // a list in YAML
})

// namesSecret sets aside names that merely end as a secret's would.
func namesSecret(name, cue string) bool {
	switch strings.ToLower(cue) {
	case "pass": // not bypass, compass, or a test's PASS
		return strings.HasSuffix(strings.ToLower(name), "_pass") || name == "SSHPASS" || name == "--pass"
	case "signature":
		return strings.HasPrefix(strings.ToLower(name), "x-")
	}
	return !strings.HasPrefix(name, "--no-")
}

// valueAt reads a bare value, or a quoted one at any depth of JSON escaping.
func valueAt(text string, i int) (s Secret, quoted bool) {
	open := i
	for open < len(text) && text[open] == '\\' {
		open++
	}
	if open == len(text) || text[open] != '"' && text[open] != '\'' {
		return Secret{Start: i, End: endsBareValue.until(text, i)}, false
	}
	quote, start := text[i:open+1], open+1
	line, _, _ := strings.Cut(text[start:min(start+maxValue, len(text))], "\n")
	for from := 0; ; from++ {
		at := strings.Index(line[from:], quote)
		if at < 0 {
			return Secret{Start: start, End: endsBareValue.until(text, start)}, false
		}
		if from += at; from == 0 || line[from-1] != '\\' {
			return Secret{Start: start, End: start + from}, true
		}
	}
}

var notValues = strings.Fields("true false null none nil undefined string str text bytes int number boolean bool any " +
	"required optional include omit same-origin yes no on off password token secret await new self this the")

// plausible tells a secret from the code and prose that also follow such names.
func plausible(kind, value string, literal, quoted bool) bool {
	if len(value) < 3 || value[0] == ' ' || slices.Contains(notValues, strings.ToLower(value)) {
		return false
	}
	if strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "--") {
		return false
	}
	hasDigit := strings.ContainsAny(value, digits)
	if !quoted && (strings.ContainsAny(value, "([") || !hasDigit && strings.Contains(value, ".") && dotted.span(value, 0) == len(value)) {
		return false
	}
	if kind == "password" {
		return true
	}
	if len(value) < 6 || strings.Contains(value, " ") || strings.Trim(value, digits) == "" && len(value) < 12 {
		return false
	}
	return hasDigit || literal || len(value) >= 24 && random(value)
}
