package acquire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
)

// collector is one acquisition in progress.
type collector struct {
	resolver
	ctx      context.Context
	stop     context.CancelCauseFunc
	casePath string
	options  Options
	catalog  *catalog.Catalog
	writer   *bundle.Acquisition
	set      *sourceSet
	excluded []fs.FileInfo

	// seen holds every file that was recorded and every folder that was walked.
	seen  map[place]bool
	roots map[rootKey]bundle.Root
	// Leads wait until the catalog's own places are done, so that a file keeps the role that the catalog gives it.
	// For the same reason, a file that is merely named waits for the projects and plugins.
	pending, named []func() error
	followed       map[lead]bool
	projects       []project
	// withheld holds the names in the result's list, and wasParent the folders above projects that the last run noted.
	withheld  map[string]bool
	wasParent map[[2]string]bool
	// everyProject holds the scripts that a user's or the system's settings name relative to whichever project is open.
	everyProject   []reference
	sinceDiskCheck int64
	result         Result
}

type place struct {
	in   *source
	path string
}

// role says why files are collected, and how they are recorded.
type role struct {
	agent *catalog.Agent
	scope bundle.Scope
	// root is the store or project, and home the source whose evidence led there.
	root string
	home *source
	// kind, if set, is that of every file.
	kind string
	// imported is set for a file that a page names with @path.
	imported bool
}

func newCollector(ctx context.Context, stop context.CancelCauseFunc, casePath string, writer *bundle.Acquisition, set *sourceSet, options Options) *collector {
	c := &collector{
		resolver: resolver{set.list, set.label(writer.Previous())},
		ctx:      ctx, stop: stop, casePath: casePath, options: options, catalog: catalog.Load(), writer: writer, set: set,
		seen: map[place]bool{}, roots: map[rootKey]bundle.Root{}, followed: map[lead]bool{},
		withheld: map[string]bool{}, wasParent: map[[2]string]bool{},
	}
	for _, root := range writer.Previous().Roots {
		if root.Origin == originParent {
			c.wasParent[[2]string{root.Source, bundle.UnescapePath(root.Path)}] = true
		}
	}
	for _, folder := range append(writer.Folders(), options.Exclude...) {
		if info, err := os.Stat(folder); err == nil {
			c.excluded = append(c.excluded, info)
		}
	}
	return c
}

func (c *collector) collect() error {
	c.checkDisk()
	c.noteArchives()
	for _, s := range c.sources {
		if err := c.collectCatalog(s); err != nil {
			return err
		}
	}
	for _, location := range c.set.projects {
		in, path := c.set.holding(location)
		c.later(func() error { return c.collectProject(in, in, path, bundle.Root{Origin: originNamed}) })
	}
	c.recallLeads()
	if err := c.followLeads(); err != nil {
		return err
	}
	for _, s := range c.sources {
		if c.options.FindProjects {
			c.findProjects(s)
		}
	}
	if err := c.followLeads(); err != nil {
		return err
	}
	for _, hostPath := range c.options.Sources.Include {
		c.later(func() error { return c.include(hostPath) })
	}
	if err := c.followLeads(); err != nil {
		return err
	}
	if err := c.recordVanished(); err != nil {
		return err
	}
	return cmp.Or(c.ctx.Err(), c.requireEvidence())
}

func (c *collector) later(task func() error) { c.pending = append(c.pending, task) }

func (c *collector) followLeads() error {
	for len(c.pending)+len(c.named) > 0 {
		queue := &c.pending
		if len(c.pending) == 0 {
			queue = &c.named
		}
		task := (*queue)[0]
		*queue = (*queue)[1:]
		if err := cmp.Or(c.ctx.Err(), task()); err != nil {
			return err
		}
		c.release()
	}
	return nil
}

func (c *collector) release() {
	for _, s := range c.sources {
		s.release()
	}
}

// recordVanished looks for each file that the case knows and this run did not
// meet. Only one that is seen to be gone, under a root of this run, has vanished.
func (c *collector) recordVanished() error {
	roots := c.sortedRoots()
	for _, s := range c.sources {
		s.forget()
	}
	for i, f := range c.writer.Previous().Files {
		in := c.source(f.Source)
		path := bundle.UnescapePath(f.Path)
		if in == nil || f.Change == bundle.Vanished {
			continue
		}
		in.evidence++
		if c.seen[place{in, path}] || !bundle.Covered(roots, f) {
			continue
		}
		at := c.resolve(in, path, false)
		if at.isAbsent() || len(at.links) > 0 || at.err == nil && (at.real != path || at.isFolder()) {
			c.result.Vanished = append(c.result.Vanished, f.Name())
			if err := c.writer.Vanish(f); err != nil {
				return err
			}
		}
		if i%256 == 0 {
			c.release()
		}
	}
	return nil
}

func (c *collector) source(id string) *source {
	if i := slices.IndexFunc(c.sources, func(s *source) bool { return s.ID == id }); i >= 0 {
		return c.sources[i]
	}
	return nil
}

// requireEvidence fails if something that the user named held nothing, now or before: it is then probably the wrong folder.
func (c *collector) requireEvidence() error {
	evidence, total := map[string]int{}, 0
	for _, s := range c.sources {
		evidence[s.named] += s.evidence
		total += s.evidence
	}
	for _, s := range c.sources {
		if total == 0 || s.named != "" && evidence[s.named] == 0 {
			return c.nothingIn(s.named)
		}
	}
	return nil
}

func (c *collector) nothingIn(named string) error {
	var text strings.Builder
	fmt.Fprintf(&text, "found no records of any agent in %s. Looked for:", cmp.Or(named, "the project"))
	for _, root := range c.sortedRoots() {
		in := c.source(root.Source)
		if in.named != named || root.Path == "" && root.State == bundle.RootExamined && root.Scope != bundle.ScopeProject {
			continue
		}
		where := cmp.Or(root.HostPath, in.locationOf(bundle.UnescapePath(root.Path)))
		fmt.Fprintf(&text, "\n  %s (%s)", where, strings.TrimSuffix(strings.ReplaceAll(string(root.State), "_", " ")+": "+root.Detail, ": "))
	}
	text.WriteString("\n  and the other places that 'locard agents' lists")
	return errors.New(text.String())
}
