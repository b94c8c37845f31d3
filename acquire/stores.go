package acquire

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/acquire/internal/leads"
	"github.com/locard-dfir/locard/bundle"
)

// Why a root was looked at.
const (
	originCatalog   = "catalog"
	originNamed     = "named"
	originProject   = "project"
	originParent    = "parent"
	originMoved     = "moved"
	originReference = "reference"
	originPlugin    = "plugin"
	originLink      = "link"
	originFolder    = "folder"
	originLimit     = "limit"
	originArchive   = "archive"
)

// collectCatalog collects the stores of every agent in a home, or their policy files in a system.
func (c *collector) collectCatalog(s *source) error {
	if !s.catalogued {
		return nil
	}
	defer c.release()
	scope := bundle.ScopeUser
	if s.Type == bundle.SystemSource {
		scope = bundle.ScopeSystem
	}
	// The top stands for all the places in the catalog that hold nothing.
	if !s.partial {
		c.note(bundle.Root{Origin: originCatalog}, found{in: s, err: s.failure}, role{scope: scope})
		if s.failure != nil {
			return nil
		}
	}
	for _, agent := range c.catalog.Agents {
		stores, r := agent.Stores, role{agent: agent, scope: scope, home: s}
		if scope == bundle.ScopeSystem {
			stores = agent.System
		}
		for i, store := range stores {
			if err := c.collectStore(s, store, r, agent.Common && i == 0); err != nil {
				return err
			}
		}
		if scope == bundle.ScopeUser {
			c.findSiblings(s, r)
		}
	}
	for _, variable := range c.catalog.Variables() {
		if s.getenv != nil && s.getenv(variable) != "" {
			c.moved(s, variable, s.getenv(variable), "the environment")
		}
	}
	return nil
}

func (c *collector) collectStore(s *source, store string, r role, noteAbsence bool) error {
	folder, names, hasNames := strings.Cut(store, "//")
	for _, at := range c.glob(s, "", plainPattern(store)) {
		// A partial home has no top to stand for its absent places, so each is noted.
		if at.isAbsent() && !noteAbsence && (!s.partial || !r.agent.Common) || errors.Is(at.err, hostfs.ErrNotMounted) {
			continue
		}
		// Names are found in any letter case, but .config/claude and .config/Claude are two agents'.
		if at.path != store && c.catalog.IsStoreOfAnother(r.agent, at.path) {
			continue
		}
		r.root = at.path
		if hasNames {
			parts := strings.Split(at.path, "/")
			r.root = path.Join(parts[:max(0, len(parts)-strings.Count(names, "/")-1)]...)
		}
		if at.err == nil && folder == store && at.entry.Info.Mode().IsRegular() {
			continue // a file that only has a store's name
		}
		if err := c.take(at, r, bundle.Root{Origin: originCatalog}); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) findSiblings(s *source, r role) {
	for _, pattern := range r.agent.Siblings {
		for _, at := range c.glob(s, "", pattern) {
			isStore := at.err == nil && slices.ContainsFunc(r.agent.SiblingMarkers, func(marker string) bool {
				return !c.resolve(s, path.Join(at.path, marker), false).isAbsent()
			})
			if isStore {
				c.later(func() error {
					return c.collectMoved(s, at.path, r, bundle.Root{Origin: originMoved, Detail: "its name is like the usual store's"})
				})
			}
		}
	}
}

// moved follows a variable that moves stores. where says where it was set.
func (c *collector) moved(home *source, variable, value, where string) {
	hostPath, base := leads.Interpret(value)
	if base == leads.InProject && !strings.HasPrefix(hostPath, "..") {
		hostPath, base = "~/"+hostPath, leads.Absolute
	}
	root := bundle.Root{Origin: originMoved, Detail: variable + " in " + where}
	for _, agent := range c.catalog.Agents {
		r := role{agent: agent, scope: bundle.ScopeUser, home: home}
		if below, moves := agent.Variables[variable]; moves {
			root.HostPath = strings.TrimSuffix(hostPath+"/"+below, "/")
			collect := func(in *source, name string, root bundle.Root) error { return c.collectMoved(in, name, r, root) }
			c.follow(r, root, collect, base == leads.Absolute)
		}
		folder, isXDG := c.catalog.Everywhere.Variables[variable]
		for _, store := range agent.Stores {
			rest, isBelow := strings.CutPrefix(store, folder+"/")
			in, name, ok := c.locate(home, hostPath)
			if isXDG && isBelow && ok && base == leads.Absolute && !strings.Contains(name, "*") && (in != home || name != folder) {
				c.later(func() error { return c.collectStore(in, name+"/"+rest, r, false) })
			}
		}
	}
}

// collectMoved collects a store that is not in its usual place. It may be one file, such as a database.
func (c *collector) collectMoved(in *source, name string, r role, root bundle.Root) error {
	at := c.resolve(in, name, true)
	if at.isFolder() && (at.real == "" || c.holdsHome(at)) {
		at.err = refusal("it is a whole home or system, not an agent's store")
	}
	r.root = at.path
	if at.err != nil || at.isFolder() {
		return c.take(at, r, root)
	}
	r.root = path.Dir(at.path)
	if r.root == "." {
		r.root = ""
	}
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if beside := c.resolve(in, name+suffix, false); beside.err == nil {
			if err := c.take(beside, r, bundle.Root{Origin: originFolder}); err != nil {
				return err
			}
		}
	}
	return c.take(at, r, root)
}

func (c *collector) holdsHome(at found) bool {
	return slices.ContainsFunc(c.sources, func(s *source) bool {
		return s.system == at.in && s != at.in && strings.HasPrefix(s.Location, at.entry.Location())
	})
}
