package acquire

import (
	"cmp"
	"path"

	"github.com/locard-dfir/locard/acquire/internal/leads"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
	"github.com/locard-dfir/locard/internal/instructions"
)

// reference is a single file that evidence names: a script, or what a page imports.
type reference struct {
	role role
	path string
}

// A script that a setting names is collected up to this size. A larger file is a program or data.
const maxScript = 16 << 20

func (c *collector) referToScript(in *source, folder, word string, r role) {
	switch name, base := leads.Interpret(word); {
	case base == leads.InPlugin:
		if last := path.Base(folder); last == "hooks" || last == ".claude-plugin" {
			folder = path.Dir(folder)
		}
		c.refer(in, folder, name, r)
	case base == leads.Absolute, base == leads.InProject && r.scope == bundle.ScopeProject:
		c.refer(in, r.root, name, r)
	case base == leads.InProject && !c.followed[lead{r.home, originReference, name, r.agent}]:
		c.followed[lead{r.home, originReference, name, r.agent}] = true
		c.everyProject = append(c.everyProject, reference{r, name})
		for _, p := range c.projects {
			c.referInProject(p, reference{r, name})
		}
	}
}

// refer queues a file that is named absolutely, or relative to a folder of a source.
func (c *collector) refer(in *source, folder, name string, r role) {
	if leads.IsAbsolute(name) {
		c.follow(r, bundle.Root{Origin: originReference, HostPath: name}, func(in *source, name string, root bundle.Root) error {
			c.queueReference(in, name, r, root)
			return nil
		}, true)
	} else if in, name, ok := c.join(in, folder, name); ok {
		c.queueReference(in, name, r, bundle.Root{Origin: originReference})
	}
}

func (c *collector) queueReference(in *source, name string, r role, root bundle.Root) {
	c.named = append(c.named, func() error { return c.collectReference(in, name, r, root) })
}

func (c *collector) collectReference(in *source, name string, r role, root bundle.Root) error {
	at := c.resolve(in, name, true)
	// Most of what follows an @ is a person, a package or a tag.
	if at.isFolder() || r.imported && at.isAbsent() {
		return nil
	}
	if at.err == nil && c.seen[place{at.in, at.real}] && len(at.links) == 0 {
		c.followImported(at, r)
		return nil
	}
	if at.err == nil && at.entry.Info.Size() > maxScript {
		at.err = refusal("it is larger than 16 MiB")
	}
	// Its place is no part of a store, so no name below the root may give it a meaning.
	r.root, r.kind, at.path = "", c.kindOfNamed(name, at, r), at.real
	err := c.take(at, r, root)
	c.followImported(at, r)
	return err
}

// kindOfNamed judges a file by the name that led to it too, since a secret is often a link into a folder of dotfiles.
func (c *collector) kindOfNamed(name string, at found, r role) string {
	secrets := c.catalog.Everywhere.ImportedSecrets
	switch {
	case c.holdsCredentials(name), r.imported && (secrets.Match(name) || secrets.Match(at.real)):
		return catalog.Credentials
	case r.imported && instructions.IsPage(at.real):
		return "instructions"
	case r.imported:
		return catalog.Other
	}
	return cmp.Or(r.kind, catalog.Script)
}

func (c *collector) followImports(in *source, page string, text []byte, r role) {
	for _, name := range instructions.Imports(string(text), instructions.IsPage(page)) {
		c.refer(in, path.Dir(page), name, role{agent: r.agent, scope: r.scope, home: r.home, imported: true})
	}
}

// followImported queues what an imported file imports in turn, even if a store has given it another role.
func (c *collector) followImported(at found, r role) {
	once := lead{at.in, "imported", at.real, r.agent}
	if !r.imported || at.err != nil || c.followed[once] {
		return
	}
	c.followed[once] = true
	if !c.withheld[at.in.ID+"/"+bundle.EscapePath(at.real)] {
		c.followImports(at.in, at.real, decoded(readSmall(at.entry)), r)
	}
}
