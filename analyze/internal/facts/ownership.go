package facts

import (
	"path"
	"strings"
)

// ownership is what a session has made or knows to be its own.
type ownership struct {
	created  map[string]bool   // folders that it made
	prepared map[string]bool   // folders that it made if they were not there, as mkdir -p does
	written  map[string]bool   // files that it changed; true if it wrote the whole of one first
	cloned   map[string]bool   // folders that hold someone else's repository
	worked   map[string]bool   // folders in which it ran git
	remotes  map[string]string // git remotes that it added or moved, and their addresses
	added    map[string]bool   // those of the remotes that are new
	known    map[string]bool   // repositories that were remotes before, as repositoryOf names them
}

func newOwnership() ownership {
	return ownership{
		created: map[string]bool{}, prepared: map[string]bool{}, written: map[string]bool{}, cloned: map[string]bool{},
		remotes: map[string]string{}, added: map[string]bool{}, known: map[string]bool{}, worked: map[string]bool{},
	}
}

// Created reports whether the session made p, or a folder that holds it.
func (o *ownership) Created(p string) bool { return o.written[p] || inAny(o.created, p) }

// Prepared reports whether the session made sure that p, or a folder that holds it, was there.
func (o *ownership) Prepared(p string) bool { return inAny(o.prepared, p) }

// Cloned reports whether p lies in a repository that the session cloned.
func (o *ownership) Cloned(p string) bool { return inAny(o.cloned, p) }

// Repository returns the nearest folder above p in which the session ran git, or "".
func (o *ownership) Repository(p string) string {
	for p = path.Dir(p); len(p) > 2 && len(p) <= maxPath; p = path.Dir(p) {
		if o.worked[p] {
			return p
		}
	}
	return ""
}

// Changed reports whether the session wrote to the file p.
func (o *ownership) Changed(p string) bool {
	_, changed := o.written[p]
	return changed
}

func inAny(folders map[string]bool, p string) bool {
	for ; len(p) > 2 && len(p) <= maxPath && len(folders) > 0; p = path.Dir(p) {
		if folders[p] {
			return true
		}
	}
	return false
}

func (o *ownership) wrote(key fileKey, partial bool) {
	if key.machine == "" && !o.Changed(key.path) {
		o.written[strings.Clone(key.path)] = !partial
	}
}

var printedRemote = pattern(`(?m)^(?:\S+\t|To |From )?((?:https://|ssh://|git@|[\w.-]+:)\S+)`)

// NoteRemotes takes the remotes that git printed for the project's own, unless the session added them.
func (o *ownership) NoteRemotes(output string) {
	const most = 16
	for _, match := range printedRemote().FindAllStringSubmatch(output[:min(len(output), maxPath)], most) {
		if name := repositoryOf(match[1]); !o.known[name] && !o.isRemote(name) {
			o.known[name] = true
		}
	}
}

func (o *ownership) isRemote(repository string) bool {
	for _, address := range o.remotes {
		if repositoryOf(address) == repository {
			return true
		}
	}
	return false
}

// repositoryOf gives one name to all the addresses of a repository.
func repositoryOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	parts := strings.FieldsFunc(strings.ToLower(address[strings.LastIndexByte(address, '@')+1:]), func(r rune) bool { return r == '/' || r == ':' })
	if len(parts) > 3 {
		parts = append(parts[:1], parts[len(parts)-2:]...) // without the port
	}
	return strings.TrimSuffix(strings.Join(parts, "/"), ".git")
}
