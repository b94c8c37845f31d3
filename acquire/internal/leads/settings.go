package leads

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	quoted  = `"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`
	comment = `(?:#|//)[^\n]*|/\*(?s:.*?)\*/`
	// A list stands in brackets or, in YAML, on lines that start with a dash.
	token     = quoted + `|` + comment + `|[^\s,\[\]"']+`
	bracketed = `\[(?:` + token + `|[\s,\[])*\]`
	dashed    = `(-\s[^\n]*(?:\n[ \t]*(?:(?:- |#)[^\n]*|\r)?)*)`
	gap       = `(?:\s|` + comment + `)*`
	// A string that is a whole value may run over lines, and only a comment or the end of its entry follows it.
	wholeString = `("""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\]|\\(?s:.))*"|'(?:[^']|'')*')[ \t]*(?:[,}\]\r\n#]|/[/*]|$)`
)

var (
	settingValue = regexp.MustCompile(`^["']?` + gap + `[:=]` + gap + `(?:(` + bracketed + `)|` + dashed + `|(?:\{\s*"path"\s*:\s*)?` + wholeString + `|\{|(?:null|true|false)[,}]|([^\r\n]+))`)
	quotedString = regexp.MustCompile(`^(?:` + quoted + `)$`)
	listToken    = regexp.MustCompile(`/\*(?s:.*?)(?:\*/|$)|` + token) // or each open comment would cost a pass
	listComment  = regexp.MustCompile(`^(?:` + comment + `)`)
	dashedItem   = regexp.MustCompile(`(?m)^[ \t]*- +(` + quoted + `|[^\r\n]+)`)
)

// A value is followed this far. One that never closes costs that much each time, so the search of a file has a budget too.
const (
	maxValue    = 16 << 10
	maxPasses   = 16
	maxSearched = 4 << 20
)

// Settings is a text in JSON, TOML or YAML.
type Settings struct {
	text   []byte
	budget int
}

// NewSettings returns the settings in text.
func NewSettings(text []byte) *Settings {
	return &Settings{text, min(maxPasses*len(text), maxSearched)}
}

// CutShort reports whether a search has ended for want of budget.
func (s *Settings) CutShort() bool { return s.budget < 0 }

// values returns what the text gives to these keys. Each item of a list comes as an
// argument of a command named "list", once split into words and once whole.
func (s *Settings) values(keys ...string) (found []string) {
	for _, key := range keys {
		for rest := s.text; !s.CutShort(); {
			_, after, ok := bytes.Cut(rest, []byte(key))
			rest = after
			if !ok {
				break
			}
			start := len(s.text) - len(rest) - len(key)
			before := s.text[max(0, start-256):start]
			before = before[bytes.LastIndexAny(before, "\r\n")+1:]
			if leadsUpToKey(before) {
				found = append(found, s.value(rest[:min(len(rest), maxValue)], len(before))...)
			}
		}
	}
	return found
}

// value reads what follows a key.
func (s *Settings) value(text []byte, keyColumn int) (found []string) {
	unread := bytes.NewReader(text)
	at := settingValue.FindReaderSubmatchIndex(unread)
	s.budget -= len(text) - unread.Len()
	if at == nil {
		return nil
	}
	group := func(n int) []byte { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
	for _, item := range items(group(1), group(2)) {
		word := scalar(item)
		found = append(found, "list "+word, `list "`+word+`"`)
	}
	if whole := group(3); len(whole) > 0 {
		found = append(found, unquote(whole))
	} else if bare := group(4); len(bare) > 0 {
		more := indented(text[at[1]:], keyColumn)
		found = append(found, string(bare)+more)
		s.budget -= len(more)
	}
	return found
}

// leadsUpToKey tells the start of a line, up to a key, from a sentence in a string: "try the command: [".
func leadsUpToKey(line []byte) bool {
	line = bytes.TrimRightFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.-", r) })
	if bytes.HasSuffix(line, []byte(`"`)) || bytes.HasSuffix(line, []byte("'")) {
		return true
	}
	line = bytes.TrimRight(line, " \t-")
	return len(line) == 0 || bytes.ContainsAny(line[len(line)-1:], "{[,/")
}

// indented returns the lines that continue a YAML value whose key is in this column.
func indented(text []byte, keyColumn int) string {
	end := 0
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 && len(line)-len(bytes.TrimLeft(line, " ")) <= keyColumn {
			break
		}
		end += len(line)
	}
	return string(text[:end])
}

func items(bracketed, dashed []byte) [][]byte {
	list := slices.DeleteFunc(listToken.FindAll(bracketed, -1), listComment.Match)
	for _, match := range dashedItem.FindAllSubmatch(dashed, -1) {
		list = append(list, match[1])
	}
	return list
}

func scalar(written []byte) string {
	if quotedString.Match(written) {
		return unquote(written)
	}
	return string(written)
}
