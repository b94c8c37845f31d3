package facts

import (
	"cmp"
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
	var method string
	for _, arg := range a.Args {
		v := literal(arg.Value)
		switch key := arg.Key; {
		case hasWord(key, "command commands cmd script code source expression function snippet input cell") && runsCode(a):
			s.mcpCode(a, key, v)
		case hasWord(key, "sql query statement") && does("sql query execute exec migration"):
			s.sql(program, v.text)
		case hasWord(key, "url uri endpoint") && (isURL(v.text) || strings.HasPrefix(v.text, "www.")):
			address = v
		case hasWord(key, "method"):
			method = v.text
		case hasWord(key, "path paths file files filename filepath attachment attachments source destination uri") && !hasWord(key, "id ids"):
			paths = append(paths, v)
		default:
			rest = append(rest, v)
		}
	}
	text := join(rest, "\n")
	o := outgoing{program: program, address: address, body: text, method: method}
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
	s.noteEffect(a)
	if address.text != "" {
		s.request(o)
		if does("navigate goto open") {
			s.pages[a.Server] = address.text
		}
		return
	}
	if page := s.pages[a.Server]; page != "" && !o.body.empty() {
		// What is typed or uploaded in a browser goes to the page that it shows.
		o.address = literal(page)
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

// runsCode reports whether the name of a tool, or of its server, says that it runs what it is given.
func runsCode(a *model.Action) bool {
	const runners = "run exec execute eval evaluate shell bash command terminal process python repl interpreter sandbox script cell powershell"
	return hasWord(a.Tool, runners) && !hasWord(a.Tool, "sql query search create update write save")
}

// mcpCode reads code in the language that the call names, or else in the one that it looks like.
func (s *shell) mcpCode(a *model.Action, key string, code value) {
	names := a.Tool + " " + a.Server
	for _, arg := range a.Args {
		if hasWord(arg.Key, "language lang runtime") {
			names = arg.Value + " " + names
		}
	}
	language := ""
	for _, word := range wordsOf(names) {
		language = cmp.Or(language, Languages[word])
	}
	switch {
	case language != "":
	case looksLikePython().MatchString(code.text):
		language = "python"
	case hasWord(a.Tool, "browser page evaluate") || looksLikeJavaScript().MatchString(code.text):
		language = "node"
	case hasWord(key, "code source cell") && strings.Contains(code.text, "(") && !strings.Contains(code.text, "$("):
		language = "python"
	}
	inner := *s
	switch language {
	case "", "sh":
		inner.script(code, s.dialectOf(code.text, model.POSIX), value{})
	case "python":
		// Notebooks run a line that starts with "!" in a shell.
		for _, line := range s.limited(code.lines()) {
			if command, ok := strings.CutPrefix(line.text, "!"); ok {
				inner.script(literal(command), model.POSIX, value{})
			}
		}
		fallthrough
	default:
		inner.interpret(language, code, nil, value{})
	}
}

var (
	looksLikePython     = pattern(`\A\s*(?:import \w+(?:[.,;\n]| as |$)|from [\w.]+ import |def \w+\(|print\(|!\w)`)
	looksLikeJavaScript = pattern(`\A\s*(?:(?:const|let|var|await|async) |require\(|\(\w*\) =>|import .* from )`)
)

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
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return among(word, words) })
}

// wordsOf cuts a name into its words, in lower case.
func wordsOf(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name[:min(len(name), 200)] {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = r; unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return strings.Fields(spaced.String())
}
