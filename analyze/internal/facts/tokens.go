package facts

import "strings"

// A language says how the few things that matter here are spelt. Ruby, Perl and
// PHP are near enough to Python for their one-line programs.
type language struct {
	name    string
	comment string
}

var (
	python     = language{"python", "#"}
	javaScript = language{"node", "//"}
)

type tokenKind int

const (
	endToken tokenKind = iota
	nameToken
	stringToken
	templateToken // a string with expressions in braces
	markToken     // one byte of punctuation, or a line break
)

type token struct {
	kind tokenKind
	text string
}

// A scanner cuts Python or JavaScript into tokens.
type scanner struct {
	language
	rest string
}

func (s *scanner) next() token {
	for {
		s.rest = strings.TrimLeft(s.rest, " \t\r")
		switch {
		case s.rest == "":
			return token{}
		case strings.HasPrefix(s.rest, s.comment):
			line, _, _ := strings.Cut(s.rest, "\n")
			s.rest = s.rest[len(line):]
		case strings.HasPrefix(s.rest, "/*") && s.language == javaScript:
			_, s.rest, _ = strings.Cut(s.rest, "*/")
		case strings.HasPrefix(s.rest, "\\\n"):
			s.rest = s.rest[2:]
		default:
			return s.token()
		}
	}
}

func (s *scanner) token() token {
	end := 0
	for end < len(s.rest) && (isWordByte(s.rest[end]) || s.rest[end] == '$') {
		end++
	}
	word, rest := s.rest[:end], s.rest[end:]
	if rest != "" && strings.IndexByte("'\"`", rest[0]) >= 0 && (end == 0 || among(strings.ToLower(word), "r b f u rb br rf fr")) {
		s.rest = rest
		return s.quoted(strings.ToLower(word))
	}
	if end > 0 {
		s.rest = rest
		return token{nameToken, word}
	}
	mark := s.rest[:1]
	s.rest = s.rest[1:]
	return token{markToken, mark}
}

var escapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\\`, `\`, `\"`, `"`, `\'`, `'`, "\\`", "`", `\/`, "/", "\\\n", "")

func (s *scanner) quoted(prefix string) token {
	quote := s.rest[:1]
	if triple := quote + quote + quote; strings.HasPrefix(s.rest, triple) {
		quote = triple
	}
	body, end := s.rest[len(quote):], 0
	// A quote that is never closed, as in a regular expression, costs only its line.
	for end < len(body) && !strings.HasPrefix(body[end:], quote) && (body[end] != '\n' || len(quote) == 3 || quote == "`") {
		if body[end] == '\\' {
			end++
		}
		end++
	}
	end = min(end, len(body))
	t := token{stringToken, body[:end]}
	s.rest = strings.TrimPrefix(body[end:], quote)
	if !strings.Contains(prefix, "r") && strings.Contains(t.text, `\`) {
		t.text = escapes.Replace(t.text)
	}
	if quote == "`" || strings.Contains(prefix, "f") {
		t.kind = templateToken
	}
	return t
}
