package files

import (
	"errors"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

// A place is a path on the host.
type place struct {
	source string
	home   string // with slashes; "" if no record shows it
	path   string // as package facts writes it, with "~" for home
}

func placeOf(source, home, path string) place {
	return place{source: source, home: strings.ReplaceAll(home, `\`, "/"), path: strings.Clone(path)}
}

// absolute returns the path with the home folder written out, if that is known.
func (p place) absolute() string {
	if rest, inHome := strings.CutPrefix(p.path, "~"); inHome && p.home != "" {
		return p.home + rest
	}
	return p.path
}

func (p place) onWindows() bool {
	absolute := p.absolute()
	return len(absolute) > 1 && absolute[1] == ':'
}

// fold makes equal the names that the host's file system takes for one.
func (p place) fold(name string) string {
	if !p.onWindows() && !strings.HasPrefix(p.absolute(), "/Users/") {
		return name
	}
	// Only ASCII is folded, so that each name keeps its length.
	folded := []byte(name)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] = b - 'A' + 'a'
		}
	}
	return string(folded)
}

// A key is the same for all the spellings of one file.
type key struct{ source, path string }

func (p place) key() key { return key{p.source, p.fold(p.path)} }

func (p place) isPattern() bool { return strings.ContainsAny(p.path, "*?"+facts.Unknown) }

// covers reports whether p, which may be a pattern, names a file or a folder above it.
func (p place) covers(file key) bool {
	own := p.key()
	if own.source != file.source {
		return false
	}
	if !p.isPattern() {
		return strings.HasPrefix(file.path+"/", strings.TrimSuffix(own.path, "/")+"/")
	}
	pattern := strings.ReplaceAll(own.path, facts.Unknown, "*")
	return doublestar.MatchUnvalidated(pattern, file.path) || doublestar.MatchUnvalidated(pattern+"/**", file.path)
}

// A target is the path that the user asked about, with slashes.
type target string

func parseTarget(text string) (target, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("the path is empty")
	}
	return target(path.Clean(strings.ReplaceAll(text, `\`, "/"))), nil
}

// rootIn returns the start of a place's absolute path that the target names.
func (t target) rootIn(p place) (root string, matches bool) {
	wanted, full := string(t), p.absolute()
	if wanted == "/" || wanted == "." {
		return "", true
	}
	if facts.Anchored(wanted) {
		root = place{home: p.home, path: facts.Resolve(p.home, "", wanted)}.absolute()
		if !strings.HasPrefix(p.fold(full)+"/", p.fold(root)+"/") {
			return "", false
		}
		return full[:len(root)], true
	}
	at := strings.LastIndex("/"+p.fold(full)+"/", "/"+p.fold(wanted)+"/")
	if at < 0 {
		return "", false
	}
	return full[:at+len(wanted)], true
}

func (t target) matches(p place) bool {
	_, matches := t.rootIn(p)
	return matches
}
