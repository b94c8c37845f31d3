package bundle

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"
)

// EscapePath writes "%", "\", control characters and bytes that are not UTF-8
// as %XX, so that any file name survives JSON.
func EscapePath(raw string) string {
	needsEscape := func(r rune) bool { return r < ' ' || r == '%' || r == '\\' || r == 0x7f || r == utf8.RuneError }
	if !strings.ContainsFunc(raw, needsEscape) {
		return raw
	}
	var out strings.Builder
	for len(raw) > 0 {
		r, size := utf8.DecodeRuneInString(raw)
		if needsEscape(r) && size == 1 {
			fmt.Fprintf(&out, "%%%02X", raw[0])
		} else {
			out.WriteString(raw[:size])
		}
		raw = raw[size:]
	}
	return out.String()
}

// UnescapePath undoes EscapePath. Text that is not a valid escaping is returned as it is.
func UnescapePath(escaped string) string {
	if raw, err := url.PathUnescape(escaped); err == nil {
		return raw
	}
	return escaped
}

var (
	driveLetter = regexp.MustCompile(`^/?[A-Za-z]:([/\\]|$)`)
	homePrefix  = regexp.MustCompile(`^(~|/root|(/private)?/var/root|(/var|/usr)?/home/[^/]+|(/System/Volumes/Data)?/Users/[^/]+|(?i:([a-z]:|(/mnt)?/[a-z])/Users/[^/]+))(/|$)`)
)

// Locate maps a path, as the evidence in the source from spells it, to one of
// the sources and an escaped path in it. It reports false for a relative path
// and for one that lies in no source. It touches no file system.
func Locate(sources []Source, from, hostPath string) (source, escaped string, ok bool) {
	hostPath = cleanHostPath(hostPath)
	var origin Source
	for _, s := range sources {
		if s.ID == from {
			origin = s
		}
	}
	longest, isSystem := -1, false
	for _, s := range sources {
		if s.ID != from && s.System != origin.System && s.Type != ProjectSource {
			continue // a source of another machine
		}
		for _, prefix := range s.HostPaths {
			rest, under := cutFolder(hostPath, cleanHostPath(prefix))
			if under && (len(prefix) > longest || len(prefix) == longest && s.ID == from) {
				source = s.ID
				escaped = EscapePath(rest)
				longest = len(prefix)
				isSystem = s.Type == SystemSource
			}
		}
	}
	if longest >= 0 && !isSystem {
		return source, escaped, true
	}
	if prefix := homePrefix.FindString(hostPath); prefix != "" && origin.Type == HomeSource && (origin.AnyHome || prefix[0] == '~') {
		return from, EscapePath(hostPath[len(prefix):]), true
	}
	return source, escaped, longest >= 0
}

// cleanHostPath gives a path of any system with slashes, and with no "..".
func cleanHostPath(name string) string {
	if rest, isURL := strings.CutPrefix(name, "file://"); isURL {
		name = UnescapePath(rest)
	}
	name = strings.TrimPrefix(name, `\\?\`)
	if driveLetter.MatchString(name) {
		name = strings.TrimPrefix(name, "/")
		return strings.TrimSuffix(name[:2]+path.Clean("/"+strings.ReplaceAll(name[2:], `\`, "/")), "/")
	}
	if strings.HasPrefix(name, `~\`) {
		name = strings.ReplaceAll(name, `\`, "/")
	}
	return path.Clean(name)
}

func cutFolder(name, folder string) (rest string, ok bool) {
	folder = strings.TrimSuffix(folder, "/")
	if len(name) < len(folder) || len(name) > len(folder) && name[len(folder)] != '/' {
		return "", false
	}
	head := name[:len(folder)]
	return strings.TrimPrefix(name[len(folder):], "/"), head == folder || driveLetter.MatchString(folder) && strings.EqualFold(head, folder)
}
