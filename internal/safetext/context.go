package safetext

import (
	"regexp"
	"strings"
	"sync"
)

// maxValue bounds the search for the end of a secret known only by its place.
const maxValue = 4096

// contextCues find secrets that have no shape of their own.
func contextCues() []cue {
	all := []cue{
		{"://", findURLPassword},
		{"bearer ", findBearer},
		{"authorization", findAuthorization},
		{"cookie", findCookie},
	}
	for _, names := range secretNames {
		for word := range strings.FieldsSeq(names.endings) {
			all = append(all, cue{word, assigned(names.kind)})
		}
	}
	for _, rule := range commandRules {
		all = append(all, cue{rule.cue, byPattern(rule.pattern)})
	}
	return all
}

// secretNames are the endings of the names under which a secret is kept, by type.
var secretNames = []struct{ kind, endings string }{
	{"password", "password passwd passphrase pass _pwd ;pwd"},
	{"secret", `secret secret_key secretkey secret-key secret_key_base credential credentials "auth" _auth &sig signature`},
	{"token", "token _pat"},
	{"api_key", "api_key apikey api-key access_key accesskey access-key private_key privatekey accountkey signing_key " +
		"encryption_key master_key app_key license_key auth_key service_key role_key client-key-data ?key &key"},
}

// A backslash at the end of a line continues a command.
const (
	lineGoesOn  = `(?:\\\r?\n|\\\\\\n)` // as typed, or in JSON
	sameCommand = `(?:[^\n|;&]|` + lineGoesOn + `)*?`
	continued   = `(?: (?:` + lineGoesOn + `\s*)?)`
)

const quotedOrBare = `(?:\\?"([^"\\\n]+)|'([^'\n]+)|([^\s"'\\]+))`

// commandRules hold programs and files that take a password by position. The
// pattern starts at the cue, and the group that matched is the password.
var commandRules = []struct{ cue, pattern string }{
	{"mysql", `\w*(?: ` + sameCommand + `)? -p` + quotedOrBare},
	{"mariadb", `[\w-]*(?: ` + sameCommand + `)? -p` + quotedOrBare},
	{"sshpass", ` +-p` + continued + `?` + quotedOrBare},
	{"mongo", `\w* (?:` + sameCommand + ` )?-p` + continued + quotedOrBare},
	{" login ", `(?:` + sameCommand + ` )?-p` + continued + quotedOrBare},
	{"sqlcmd", ` (?:` + sameCommand + ` )?-P` + continued + `?` + quotedOrBare},
	{"redis-cli", ` (?:` + sameCommand + ` )?-a` + continued + quotedOrBare},
	{"curl", `(?:\.exe)? (?:[^|;]*? )?(?:-[a-zA-Z]*u ?|--(?:proxy-)?user[ =])\\?["']?[^\s:"']*:([^\s"'\\]+)`},
	{"password is", `:? +\\?["']?([A-Za-z][^\s"'\\]*\d[^\s"'\\,.]*|\d+[A-Za-z][^\s"'\\,.]{4,})`},
	{"identified by ", `'([^'\n]+)`},
	{"-securestring ", `(?:-String )?(?:\\?"([^"\\\n]+)|'([^'\n]+))`},
	{`password" value=`, `"([^"\n]+)`},
	{":5432:", `[^\s:]+:[^\s:]+:([^\s"\\]+)`},
}

func byPattern(pattern string) finder {
	const reach = 400
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + pattern) })
	return func(text string, _, end int) (Secret, bool) {
		groups := compiled().FindStringSubmatchIndex(text[end:min(end+reach, len(text))])
		for i := 2; i < len(groups); i += 2 {
			if groups[i] >= 0 {
				return Secret{Type: "password", Start: end + groups[i], End: end + groups[i+1]}, true
			}
		}
		return Secret{}, false
	}
}

var (
	endsAuthority = classOf(" \t\r\n/\"'<>\\`")
	endsBareValue = classOf(" \t\r\n\"'`\\;&|<>,)")
	quoting       = classOf(`\"'`)
	tokenByte     = classOf(alnum + "._~+/=-:")
)

// until returns the offset of the first member of c at or after i, within maxValue.
func (c *class) until(text string, i int) int {
	for limit := min(i+maxValue, len(text)); i < limit && !c[text[i]]; {
		i++
	}
	return i
}

func findURLPassword(text string, _, end int) (Secret, bool) {
	authority := text[end:endsAuthority.until(text, end)]
	at := strings.LastIndexByte(authority, '@')
	colon := strings.IndexByte(authority, ':')
	return Secret{Type: "password", Start: end + colon + 1, End: end + at}, colon >= 0 && at > colon
}

func findBearer(text string, _, end int) (Secret, bool) {
	stop := tokenByte.span(text[:min(end+maxValue, len(text))], end)
	return Secret{Type: "token", Start: end, End: stop}, stop-end >= 8 && strings.ContainsAny(text[end:stop], digits)
}

func findAuthorization(text string, _, end int) (Secret, bool) {
	start, _, ok := afterOperator(text, end)
	if !ok {
		return Secret{}, false
	}
	text = text[:min(start+maxValue, len(text))]
	start = quoting.span(text, start)
	stop := tokenByte.span(text, start)
	switch strings.ToLower(text[start:stop]) {
	case "basic", "bearer", "token", "bot", "apikey", "negotiate", "ntlm":
		start = blank.span(text, stop)
		stop = tokenByte.span(text, start)
		return Secret{Type: "token", Start: start, End: stop}, stop-start >= 6
	}
	return Secret{Type: "token", Start: start, End: stop}, stop-start >= 12 && strings.ContainsAny(text[start:stop], digits)
}

var endsHeader = classOf("\r\n\"'\\")

func findCookie(text string, _, end int) (Secret, bool) {
	start, operator, ok := afterOperator(text, end)
	if !ok || operator != ":" {
		return Secret{}, false
	}
	start = quoting.span(text, start)
	name := dotted.span(text, start)
	if name == start || !strings.HasPrefix(text[name:], "=") {
		return Secret{}, false
	}
	return Secret{Type: "cookie", Start: name + 1, End: endsHeader.until(text, name)}, true
}

// afterOperator steps over the quote that closes a name, and the sign that
// gives it a value.
func afterOperator(text string, i int) (value int, operator string, ok bool) {
	i = quoting.span(text, i)
	if strings.HasPrefix(text[i:], "]") {
		i++
	}
	i = blank.span(text, i)
	for _, operator := range []string{"==", "::", ":=", "=>", "=", ":"} {
		if strings.HasPrefix(text[i:], operator) {
			return blank.span(text, i+len(operator)), operator, operator != "==" && operator != "::"
		}
	}
	return i, "", false
}
