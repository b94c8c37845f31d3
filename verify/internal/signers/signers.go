// Package signers reads OpenSSH's allowed_signers format, which ssh-keygen(1) describes.
package signers

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Entry is one line: a key, whose it is, and what it may sign.
type Entry struct {
	Principals string
	// The bounds of validity are zero when they are not given.
	ValidAfter, ValidBefore time.Time

	key         ssh.PublicKey
	isAuthority bool
	namespaces  *string
}

// Holds reports whether the entry is for this key. A certificate authority's
// line is for the certificates that it issues, and no case is signed by one.
func (e Entry) Holds(key ssh.PublicKey) bool {
	return !e.isAuthority && bytes.Equal(e.key.Marshal(), key.Marshal())
}

// Allows reports whether the key may sign in a namespace.
func (e Entry) Allows(namespace string) bool {
	if e.namespaces == nil {
		return true
	}
	allowed := false
	for pattern := range strings.SplitSeq(*e.namespaces, ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		// OpenSSH's patterns have only * and ?.
		if matches, _ := path.Match(literalBrackets.Replace(pattern), namespace); matches && negated {
			return false
		} else if matches {
			allowed = true
		}
	}
	return allowed
}

var literalBrackets = strings.NewReplacer(`\`, `\\`, `[`, `\[`)

// Parse reads a whole file. Any line that it cannot read is an error, since a
// restriction that was skipped would widen trust.
func Parse(text []byte) ([]Entry, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		entry, err := parseLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return nil, errors.New("it lists no key")
	}
	return entries, nil
}

func parseLine(line string) (entry Entry, err error) {
	rest := ""
	if quoted, isQuoted := strings.CutPrefix(line, `"`); isQuoted {
		entry.Principals, rest, _ = strings.Cut(quoted, `"`)
	} else if end := strings.IndexAny(line, " \t"); end > 0 {
		entry.Principals, rest = line[:end], line[end:]
	}
	var options []string
	if entry.key, _, options, _, err = ssh.ParseAuthorizedKey([]byte(rest)); err != nil || entry.Principals == "" {
		if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err == nil {
			return entry, errors.New("a name must come before the key, as in: alice@example.org ssh-ed25519 AAAAC3")
		}
		return entry, errors.New("expected a name, options if any, and a public key")
	}
	if name, _, isOption := strings.Cut(strings.ToLower(entry.Principals), `="`); isOption || name == "cert-authority" {
		return entry, errors.New("a name must come before the options")
	}
	seen := map[string]bool{}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		if name = strings.ToLower(name); seen[name] {
			return entry, fmt.Errorf("the option %s is repeated", name)
		}
		seen[name] = true
		if err := entry.set(name, strings.Trim(value, `"`)); err != nil {
			return entry, err
		}
	}
	if !entry.ValidBefore.IsZero() && !entry.ValidBefore.After(entry.ValidAfter) {
		return entry, errors.New("valid-before is not later than valid-after")
	}
	return entry, nil
}

func (e *Entry) set(option, value string) (err error) {
	switch option {
	case "cert-authority":
		e.isAuthority = true
	case "namespaces":
		e.namespaces = &value
	case "valid-after":
		e.ValidAfter, err = parseTime(option, value)
	case "valid-before":
		e.ValidBefore, err = parseTime(option, value)
	default:
		err = fmt.Errorf("the option %.40q is unknown", option)
	}
	return err
}

func parseTime(option, value string) (time.Time, error) {
	digits, isUTC := strings.CutSuffix(strings.ToUpper(value), "Z")
	if !isUTC {
		return time.Time{}, fmt.Errorf("%s=%.40q must end in Z, or the verdict would depend on the verifier's time zone", option, value)
	}
	const layout = "20060102150405"
	if n := len(digits); n == 8 || n == 12 || n == 14 {
		if when, err := time.Parse(layout[:n], digits); err == nil && when.Year() >= 1970 {
			return when, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s=%.40q is not YYYYMMDDZ or YYYYMMDDHHMM[SS]Z", option, value)
}
