package facts

import (
	"slices"
	"strings"
	"unicode"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// These stand in for the host of a request whose real one the record does not give.
const (
	SearchEngine = "(web search)"
	MCPServer    = "(MCP) " // followed by the server's name
)

// mcp goes by the words in the names of the tool and its arguments, since every
// server has its own.
func (s *shell) mcp(a *model.Action) {
	program := "mcp:" + a.Server
	does := func(verbs string) bool { return hasWord(a.Tool, verbs) }
	var paths, rest []value
	var address value
	for _, arg := range a.Args {
		v := literal(arg.Value)
		switch key := arg.Key; {
		case hasWord(key, "command cmd script") && does("run exec execute shell bash command terminal process"):
			s.script(v, s.dialectOf(v.text, model.POSIX), value{})
		case hasWord(key, "code") && does("run exec execute eval evaluate python"):
			s.code(v, python, nil, value{})
		case hasWord(key, "sql query statement") && does("sql query execute exec migration"):
			s.sql(program, v.text)
		case hasWord(key, "url uri endpoint") && isURL(v.text):
			address = v
		case hasWord(key, "path paths file files filename filepath attachment attachments source destination uri"):
			paths = append(paths, v)
		default:
			rest = append(rest, v)
		}
	}
	text := join(rest, "\n")
	o := outgoing{program: program, address: address, body: text}
	for _, p := range paths {
		switch {
		case !Anchored(strings.TrimPrefix(p.text, "file://")) && !hasWord(a.Server, "fs filesystem files file") && !does("upload attach send"):
			// A relative path is as likely to be in a repository on some service.
		case does("list tree info stat search glob find"):
		case does("write edit create append update save replace"):
			s.write(program, p.text, text, !does("write create"))
			return
		case does("delete remove"):
			s.delete(program, p.text, true)
		case does("upload send post attach share publish email"):
			o.body = concat(o.body, s.read(p.text))
		default:
			s.read(p.text)
		}
	}
	if address.text != "" {
		s.request(o)
		return
	}
	if published := publishes(a); published != "" {
		program, o.body = published, o.body.with(Origin{Kind: Output, Name: "the session"})
	}
	if !o.body.empty() {
		s.facts.Requests = append(s.facts.Requests, Request{Program: program, Host: MCPServer + a.Server, Text: o.body.text, Body: o.body.from})
	}
}

// publishes names the command of gh that a call amounts to, if it makes a gist or a public repository.
func publishes(a *model.Action) string {
	switch {
	case !hasWord(a.Tool, "create"):
	case hasWord(a.Tool, "gist"):
		return "gh gist"
	case hasWord(a.Tool, "repo repository") &&
		(slices.Contains(a.Args, model.Arg{Key: "private", Value: "false"}) || slices.Contains(a.Args, model.Arg{Key: "visibility", Value: "public"})):
		return "gh public repository"
	}
	return ""
}

// hasWord reports whether a name in snake, kebab or camel case holds one of the words.
func hasWord(name, words string) bool {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = r; unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	for word := range strings.FieldsSeq(spaced.String()) {
		if among(word, words) {
			return true
		}
	}
	return false
}
