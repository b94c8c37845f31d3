package acquire

import (
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/locard-dfir/locard/acquire/internal/leads"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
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
		in := c.source(root.Source)
		home := c.source(root.Via)
		if home == nil {
			home = in
		}
		r := role{agent: c.catalog.Agent(root.Agent), scope: root.Scope, home: home}
		again := bundle.Root{Origin: root.Origin, HostPath: root.HostPath, Detail: root.Detail}
		name := bundle.UnescapePath(root.Path)
		wasThere := root.State == bundle.RootExamined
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

// collectPlugin collects a plugin or marketplace that may lie outside its agent's store.
func (c *collector) collectPlugin(in *source, name string, r role, root bundle.Root) error {
	at := c.resolve(in, name, true)
	if at.err == nil && c.seen[place{at.in, at.real + "/"}] {
		return nil
	}
	c.note(root, at, r)
	if !at.isFolder() {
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
