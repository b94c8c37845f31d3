// Package signers reads OpenSSH's allowed_signers format, which ssh-keygen(1) describes.
package signers

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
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
// Nor does a line count whose principals all are negated: it allows nobody.
func (e Entry) Holds(key ssh.PublicKey) bool {
	namesSomeone := slices.ContainsFunc(strings.Split(e.Principals, ","), func(name string) bool {
		return name != "" && name[0] != '!' && matches(e.Principals, name)
	})
	return namesSomeone && !e.isAuthority && bytes.Equal(e.key.Marshal(), key.Marshal())
}

// Allows reports whether the key may sign in a namespace.
func (e Entry) Allows(namespace string) bool {
	return e.namespaces == nil || matches(*e.namespaces, namespace)
}

// Names reports whether the entry spells out a namespace, rather than allowing it by default or by a pattern.
func (e Entry) Names(namespace string) bool {
	return e.namespaces != nil && slices.Contains(strings.Split(*e.namespaces, ","), namespace) && e.Allows(namespace)
}

// matches applies a pattern list, in which one negated match outweighs all others.
func matches(list, name string) (matched bool) {
	for pattern := range strings.SplitSeq(list, ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if fits, _ := path.Match(plainPattern.Replace(pattern), strings.ReplaceAll(name, "/", "\x00")); fits && negated {
			return false
		} else if fits {
			matched = true
		}
	}
	return matched
}

// OpenSSH's patterns have only * and ?, and those match a slash too.
var plainPattern = strings.NewReplacer(`\`, `\\`, `[`, `\[`, "/", "\x00")

// Parse reads a whole file. Any line that it cannot read is an error, since a
// restriction that was skipped would widen trust.
func Parse(text []byte) ([]Entry, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it holds NUL bytes; save it as UTF-8, or as UTF-16 with a byte-order mark")
	}
	var entries []Entry
	for i, line := range strings.Split(string(text), "\n") {
		// OpenSSH ends no line there, so a key after one would hide in what it reads as a comment.
		line = strings.TrimSpace(line)
		if strings.Contains(line, "\r") {
			return nil, fmt.Errorf("line %d: it holds a carriage return with no line feed; save the file with LF or CRLF line ends", i+1)
		}
		if line == "" || line[0] == '#' {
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

var wellFormedOption = regexp.MustCompile(`^(?i:cert-authority|(namespaces|valid-after|valid-before)="(\\"|[^"])*")$`)

func parseLine(line string) (entry Entry, err error) {
	rest := ""
	if quoted, isQuoted := strings.CutPrefix(line, `"`); isQuoted {
		entry.Principals, rest, _ = strings.Cut(quoted, `"`)
	} else if end := strings.IndexAny(line, " \t"); end > 0 {
		entry.Principals, rest = line[:end], line[end:]
	}
	var options []string
	entry.key, _, options, _, err = ssh.ParseAuthorizedKey([]byte(rest))
	if err != nil || entry.Principals == "" {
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
		name = strings.ToLower(name)
		if seen[name] {
			return entry, fmt.Errorf("the option %s is repeated", name)
		}
		seen[name] = true
		if err := entry.set(name, strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(value, `"`), `"`), `\"`, `"`)); err != nil {
			return entry, err
		}
		if !wellFormedOption.MatchString(option) {
			return entry, fmt.Errorf(`the option %s is malformed: write cert-authority, or name="value" with the quotes`, name)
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
		digits, isUTC = strings.CutSuffix(digits, "UTC")
	}
	if !isUTC {
		return time.Time{}, fmt.Errorf("%s=%.40q must end in Z, or the verdict would depend on the verifier's time zone", option, value)
	}
	const layout = "20060102150405"
	if n := len(digits); n == 8 || n == 12 || n == 14 {
		if when, err := time.Parse(layout[:n], digits); err == nil && when.Unix() > 0 {
			return when, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s=%.40q is not YYYYMMDDZ or YYYYMMDDHHMM[SS]Z", option, value)
}
