package search

import (
	"strings"

	"github.com/locard-dfir/locard/internal/safetext"
)

// A lineContext follows the short lines of a file, where a line may not show by itself
// that it is a secret: one of a private key, or a password on the line after its flag.
type lineContext struct {
	before, line []byte
	inKey        bool
	keyGoesOn    bool
}

const longestContextLine = 200

func (c *lineContext) next(line string) {
	c.before, c.line = c.line, c.before[:0]
	c.inKey = false
	switch {
	case len(line) > longestContextLine:
		c.keyGoesOn = false
		return
	case strings.Contains(line, "PRIVATE KEY"):
		c.keyGoesOn = strings.Contains(line, "-----BEGIN") && !strings.Contains(line, "-----END")
	default:
		c.inKey = c.keyGoesOn
	}
	c.line = append(c.line, line...)
}

// masked returns the current line as its context masks it, if that hides more than the line alone would.
func (c *lineContext) masked() (line string, hidden bool) {
	if c.inKey {
		return "[REDACTED:private_key]", true
	}
	if len(c.before) == 0 || len(c.line) == 0 {
		return "", false
	}
	both := safetext.Mask(string(c.before) + "\n" + string(c.line))
	line = both[strings.LastIndexByte(both, '\n')+1:]
	return line, line != string(c.line) && line != safetext.Mask(string(c.line))
}
