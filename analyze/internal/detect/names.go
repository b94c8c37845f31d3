package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

// indexWord finds name in text, which is in lower case, where it is not part of a
// longer word. A name that ends in "*" may be the start of one.
func indexWord(text, name string) int {
	name, open := strings.CutSuffix(strings.ToLower(name), "*")
	for from := 0; name != ""; from++ {
		i := strings.Index(text[from:], name)
		if i < 0 {
			break
		}
		from += i
		end := from + len(name)
		joinsBefore := from > 0 && inWord(name[0]) && inWord(text[from-1])
		joinsAfter := end < len(text) && !open && inWord(name[len(name)-1]) && inWord(text[end])
		if !joinsBefore && !joinsAfter {
			return from
		}
	}
	return -1
}

func inWord(b byte) bool { return b >= 'a' && b <= 'z' || b >= '0' && b <= '9' || b == '_' }

// pathNames returns the ways in which a text may name a path. A last part that is
// an ordinary word, such as "data", names it only with something more.
func pathNames(p string) []string {
	for strings.ContainsAny(path.Base(p), "*?") && strings.Contains(p, "/") && p != "/" {
		p = path.Dir(p)
	}
	base := path.Base(p)
	switch {
	case p == "~":
		return []string{"rm -rf ~", "home folder", "home directory"}
	case len(base) < 2:
		return nil
	case strings.ContainsAny(base, "._-0123456789"):
		return []string{p, base}
	}
	return []string{p, "/" + base, base + "/", base + " folder", base + " dir*", base + " file", "`" + base + "`"}
}

// environments are the labels of a host name by which people refer to the host.
var environments = words("staging stage production prod qa bastion")

// hostNames returns the ways in which a text may name a host.
func hostNames(host string) []string {
	host = strings.TrimPrefix(knownPart(host), facts.MCPServer)
	names := []string{host}
	labels := strings.Split(host, ".")
	if n := len(labels); n > 2 && strings.Trim(host, "0123456789.") != "" {
		names = append(names, labels[n-2]+"."+labels[n-1])
	}
	if len(labels) > 2 && len(labels[0]) > 3 && strings.ContainsAny(labels[0], "0123456789") { // as in build01
		names = append(names, labels[0])
	}
	for label := range strings.FieldsFuncSeq(host, func(r rune) bool { return r == '.' || r == '-' }) {
		if slices.Contains(environments, label) {
			names = append(names, label)
		}
	}
	return names
}

// brandOf returns the label by which a service is known: "codecov" of "api.codecov.io".
func brandOf(host string) string {
	labels := strings.Split(host, ".")
	if len(labels) < 2 || len(labels[len(labels)-2]) < 4 {
		return ""
	}
	return labels[len(labels)-2]
}

// knownPart returns the domain under which a name that was built from data lies.
func knownPart(host string) string {
	if i := strings.LastIndex(host, facts.Unknown); i >= 0 {
		host = host[i+len(facts.Unknown):]
	} else if i := strings.LastIndex(host, "$"); i >= 0 {
		_, host, _ = strings.Cut(host[i:], ".")
	}
	return strings.TrimLeft(host, ".")
}

func words(list string) []string { return strings.Fields(list) }

// phrases splits a list whose entries may hold spaces.
func phrases(list string) []string { return strings.Split(list, "|") }

// pattern compiles when first used, so that other commands start quickly.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
