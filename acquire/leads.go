package acquire

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/locard-dfir/locard/acquire/internal/catalog"
	"github.com/locard-dfir/locard/acquire/internal/leads"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/instructions"
)

// lead is a path that some evidence has named.
type lead struct {
	home             *source
	origin, hostPath string
	agent            *catalog.Agent
}

type project struct {
	home, in *source
	path     string
}

type reference struct {
	role role
	path string
}

// A script that a setting names is collected up to this size. A larger file is a program or data.
const maxScript = 16 << 20

// follow queues the collection of root.HostPath, once, or notes that it lies in no source.
func (c *collector) follow(r role, root bundle.Root, collect func(in *source, name string, root bundle.Root) error, isKnown bool) {
	key := lead{r.home, root.Origin, root.HostPath, r.agent}
	if c.followed[key] {
		return
	}
	c.followed[key] = true
	in, name, ok := c.locate(r.home, root.HostPath)
	switch {
	case !isKnown:
		c.note(root, found{in: r.home, err: refusal("it depends on a variable whose value is not known")}, r)
	case !ok:
		c.note(root, found{in: r.home, err: errOutside}, r)
	default:
		c.later(func() error { return collect(in, name, root) })
	}
}

func (c *collector) foundProject(home *source, hostPath string) {
	if leads.IsAbsolute(hostPath) {
		c.follow(role{scope: bundle.ScopeProject, home: home}, bundle.Root{Origin: originProject, HostPath: hostPath},
			func(in *source, name string, root bundle.Root) error { return c.collectProject(home, in, name, root) }, true)
	}
}

// recallLeads looks again where earlier evidence led. Its transcripts may not be
// read in this run, and a script is worth watching after its hook has gone.
func (c *collector) recallLeads() {
	for _, root := range c.writer.Previous().Roots {
		in, home := c.source(root.Source), c.source(root.Via)
		if home == nil {
			home = in
		}
		r := role{agent: c.catalog.Agent(root.Agent), scope: root.Scope, home: home}
		again := bundle.Root{Origin: root.Origin, HostPath: root.HostPath, Detail: root.Detail}
		name, wasThere := bundle.UnescapePath(root.Path), root.State == bundle.RootExamined
		switch known := c.writer.Previous().File(root.Source + "/" + root.Path); {
		case in != nil && root.Origin == originLimit: // what was left out is not looked for again
			c.roots[rootKey{source: root.Source, hostPath: originLimit}] = root
		case in == nil || !home.catalogued && home.Type != bundle.ProjectSource:
		case root.Origin == originProject:
			c.foundProject(home, root.HostPath)
		case r.agent == nil || !wasThere && root.State != bundle.RootAbsent:
		case root.Origin == originMoved:
			c.later(func() error { return c.collectMoved(in, name, r, again) })
		case root.Origin == originReference && (wasThere || known != nil):
			if known != nil {
				r.kind = known.Kind // or a secret that was withheld would come back as a script
			}
			c.queueReference(in, name, r, again)
		}
	}
}

// readLeads queues what a configuration, instruction or start-up file names.
func (c *collector) readLeads(in *source, f *bundle.File, r role, text []byte, listsProjects bool) {
	text = decoded(text)
	folder := path.Dir(bundle.UnescapePath(f.Path))
	if listsProjects {
		for _, hostPath := range leads.Projects(text) {
			c.foundProject(r.home, hostPath)
		}
	}
	if f.Kind == catalog.Startup {
		for _, variable := range c.catalog.Variables() {
			for _, value := range leads.Assignments(text, variable) {
				c.moved(r.home, variable, value, f.Name())
			}
		}
		return
	}
	if strings.HasSuffix(strings.ToLower(f.Path), ".md") {
		c.followImports(in, bundle.UnescapePath(f.Path), text, r)
		// Only front matter declares commands. The rest of a page merely talks about them.
		text = []byte(instructions.FrontMatter(string(text)))
	}
	settings := leads.NewSettings(text)
	for _, word := range settings.Scripts() {
		c.referToScript(in, folder, word, r)
	}
	for _, hostPath := range settings.PluginFolders() {
		c.follow(r, bundle.Root{Origin: originPlugin, HostPath: hostPath},
			func(in *source, name string, root bundle.Root) error { return c.collectPlugin(in, name, r, root) }, true)
	}
	if settings.CutShort() {
		c.note(bundle.Root{Origin: originReference, HostPath: f.Name()},
			found{in: in, err: refusal("some of the scripts that it names, since its commands pass the limit on searching")}, r)
	}
}

func decoded(text []byte) []byte {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // what could be decoded may hold a lead
	return text
}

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
	if c.followed[once] = true; !slices.Contains(c.result.Withheld, at.in.ID+"/"+bundle.EscapePath(at.real)) {
		c.followImports(at.in, at.real, decoded(readSmall(at.entry)), r)
	}
}

// collectPlugin collects a plugin or marketplace that may lie outside its agent's store.
func (c *collector) collectPlugin(in *source, name string, r role, root bundle.Root) error {
	at := c.resolve(in, name, true)
	if at.err == nil && c.seen[place{at.in, at.real + "/"}] {
		return nil
	}
	if c.note(root, at, r); !at.isFolder() {
		return nil
	}
	r.root = ""
	for _, pattern := range c.catalog.Everywhere.Plugin {
		for _, part := range c.glob(at.in, at.real, pattern) {
			if part.isAbsent() {
				continue
			}
			if err := c.take(part, r, bundle.Root{}); err != nil {
				return err
			}
		}
	}
	return nil
}
