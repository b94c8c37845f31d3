package facts

import (
	"slices"
	"strings"
)

// A value is some text, as far as it is known, and where its data came from.
type value struct {
	text string
	from []Origin
}

func literal(text string) value { return value{text: text} }

// opaque is a value of which only the origins are known.
func opaque(from ...Origin) value { return value{Unknown, from} }

func (v value) known() bool { return !strings.Contains(v.text, Unknown) }

func (v value) empty() bool { return v.text == "" && len(v.from) == 0 }

// as keeps the origins and changes the text.
func (v value) as(text string) value { return value{text, v.from} }

func (v value) with(from ...Origin) value { return value{v.text, union(v.from, from)} }

func (v value) origin(kind OriginKind) (Origin, bool) {
	for _, o := range v.from {
		if o.Kind == kind {
			return o, true
		}
	}
	return Origin{}, false
}

// tooMany ends a list of origins that had no room for more.
var tooMany = Origin{Kind: Output, Name: "more sources than were followed"}

// union never changes a, which other values may share. Neither list has repeats.
func union(a, b []Origin) []Origin {
	if len(a) == 0 {
		return b
	}
	joined := slices.Clip(a)
	for _, o := range b {
		switch {
		case len(joined) > maxOrigins:
			return joined
		case slices.Contains(a, o):
		case len(joined) == maxOrigins:
			joined = append(joined, tooMany)
		default:
			joined = append(joined, o)
		}
	}
	return joined
}

// join puts values together. Text past maxText becomes Unknown.
func join(values []value, separator string) value {
	if len(values) == 1 {
		return values[0]
	}
	var text strings.Builder
	var from []Origin
	for i, v := range values {
		from = union(from, v.from)
		repeatsUnknown := separator == "" && v.text == Unknown && strings.HasSuffix(text.String(), Unknown)
		if text.Len() > maxText || repeatsUnknown {
			continue
		}
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(v.text[:min(len(v.text), maxText)])
		if text.Len() > maxText {
			text.WriteString(Unknown)
		}
	}
	return value{text.String(), from}
}

func concat(values ...value) value { return join(values, "") }

func texts(values []value) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = v.text
	}
	return out
}

// tail keeps a file that is changed again and again from costing more each time.
func (v value) tail() value {
	if len(v.text) <= maxChanged {
		return v
	}
	_, lines, _ := strings.Cut(v.text[len(v.text)-maxChanged:], "\n")
	return v.as(lines)
}

// someFiles is a wildcard for many of a folder's files, and not all.
const someFiles = "**/?*"

// narrowed is what a filter leaves of v. Its lines may be paths, and one that
// stood for all of a folder no longer does.
func (v value) narrowed() value {
	if len(v.text) > maxChanged || !strings.Contains(v.text, "*") {
		return v
	}
	lines := strings.Split(v.text, "\n")
	for i, line := range lines {
		if line == "*" || strings.HasSuffix(line, "/*") {
			lines[i] = strings.TrimSuffix(line, "*") + Unknown
		}
	}
	return v.as(strings.Join(lines, "\n"))
}

// fields splits v at white space. Like lines, it stops one past maxArguments, so that the excess is noticed.
func (v value) fields() []value {
	var out []value
	for field := range strings.FieldsSeq(v.text) {
		out = append(out, v.as(field))
		if len(out) > maxArguments {
			break
		}
	}
	return out
}

// lines splits v into its lines that are not blank.
func (v value) lines() []value {
	var out []value
	for line := range strings.Lines(v.text) {
		if line = strings.TrimSpace(line); line != "" {
			out = append(out, v.as(line))
		}
		if len(out) > maxArguments {
			break
		}
	}
	return out
}

// among reports whether word is one of the space-separated words in list.
func among(word, list string) bool {
	for from := 0; word != "" && !strings.Contains(word, " "); from++ {
		i := strings.Index(list[from:], word)
		if i < 0 {
			break
		}
		if from += i; (from == 0 || list[from-1] == ' ') && (from+len(word) == len(list) || list[from+len(word)] == ' ') {
			return true
		}
	}
	return false
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
