// Package portable turns the paths in evidence into names that are safe on every file system.
package portable

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Names gives each file and folder a name that no file system merges with another's.
type Names struct {
	folders map[string]string
	taken   map[string]bool
}

// NewNames returns the names of an empty folder.
func NewNames() Names {
	return Names{folders: map[string]string{".": "."}, taken: map[string]bool{}}
}

const maxDepth = 64

// File returns where to write the file that has this name, which has slashes.
func (p Names) File(name string) string {
	parts := strings.SplitN(name, "/", maxDepth)
	folder, parent := ".", "."
	for _, part := range parts[:len(parts)-1] {
		if folder = path.Join(folder, part); p.folders[folder] == "" {
			p.folders[folder] = p.claim(parent, part)
		}
		parent = p.folders[folder]
	}
	return p.claim(parent, parts[len(parts)-1])
}

var (
	reservedCharacter = regexp.MustCompile(`[<>:"|?*/\pC]|[. ]$`)
	reservedName      = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)
	// Windows gives long names a second, short name, such as SETTIN~1.JSO.
	shortName = regexp.MustCompile(`^[^.]{1,6}~[0-9]+(\.[^.]{0,3})?$`)
)

func (p Names) claim(parent, name string) string {
	escape := func(text string) (out string) {
		for _, b := range []byte(text) {
			out += fmt.Sprintf("%%%02X", b)
		}
		return out
	}
	safe := reservedCharacter.ReplaceAllStringFunc(name, escape)
	if reservedName.MatchString(safe) {
		safe = escape(safe[:1]) + safe[1:]
	} else if shortName.MatchString(safe) {
		safe = strings.ReplaceAll(safe, "~", "%7E")
	}
	if len(safe) > 240 {
		safe = fmt.Sprintf("%s%%~%.8x", strings.ToValidUTF8(safe[:220], ""), sha256.Sum256([]byte(name)))
	}
	for candidate, n := safe, 2; ; n++ {
		if folded := cases.Fold().String(norm.NFD.String(path.Join(parent, candidate))); !p.taken[folded] {
			p.taken[folded] = true
			return path.Join(parent, candidate)
		}
		candidate = fmt.Sprintf("%s%%~%d", safe, n)
	}
}
