package acquire

import (
	"strings"

	"github.com/locard-dfir/locard/bundle"
)

// collectProject collects what steers agents in a project, and in the folders above it, from which they read too.
func (c *collector) collectProject(home, in *source, name string, root bundle.Root) error {
	at := c.resolve(in, name, true)
	if at.err == nil && !at.isFolder() {
		at.err = refusal("it is not a folder")
	}
	c.note(root, at, role{scope: bundle.ScopeProject, home: home})
	if at.err == nil {
		if err := c.addLinks(at.links, role{scope: bundle.ScopeProject, home: home}); err != nil {
			return err
		}
		if _, err := c.searchProject(project{home, at.in, at.real}); err != nil {
			return err
		}
	} else if !at.isAbsent() {
		return nil
	}
	for parent := at.real; parent != ""; {
		parent = strings.TrimSuffix(parent[:strings.LastIndexByte(parent, '/')+1], "/")
		above := c.resolve(at.in, parent, false)
		if !above.isFolder() && !above.isAbsent() || at.in.partial {
			continue
		}
		heldSomething, err := c.searchProject(project{home, at.in, parent})
		if err != nil {
			return err
		}
		if heldSomething || c.wasParent[[2]string{at.in.ID, parent}] {
			c.note(bundle.Root{Origin: originParent}, above, role{scope: bundle.ScopeProject, home: home})
		}
	}
	return nil
}

func (c *collector) searchProject(p project) (heldSomething bool, err error) {
	key := lead{home: p.in, origin: originParent, hostPath: p.path}
	if c.followed[key] {
		return false, nil
	}
	c.followed[key] = true
	c.projects = append(c.projects, p)
	before := len(c.seen)
	for _, agent := range c.catalog.Agents {
		r := role{agent: agent, scope: bundle.ScopeProject, root: p.path, home: p.home}
		for _, pattern := range agent.Project {
			for _, at := range c.glob(p.in, p.path, pattern) {
				if at.isAbsent() || at.in.partial && at.err != nil {
					continue
				}
				if err := c.take(at, r, bundle.Root{}); err != nil {
					return false, err
				}
			}
		}
	}
	for _, script := range c.everyProject {
		c.referInProject(p, script)
	}
	return len(c.seen) > before, nil
}

// referInProject collects a script that settings of a wider scope name, if this project has it.
func (c *collector) referInProject(p project, script reference) {
	if script.role.scope != bundle.ScopeSystem && script.role.home != p.home {
		return
	}
	c.later(func() error {
		in, name, ok := c.join(p.in, p.path, script.path)
		if !ok || c.resolve(in, name, false).err != nil {
			return nil
		}
		r := role{agent: script.role.agent, scope: bundle.ScopeProject, home: p.home}
		return c.collectReference(in, name, r, bundle.Root{Origin: originReference})
	})
}
