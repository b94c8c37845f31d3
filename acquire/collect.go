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

	"github.com/locard-dfir/locard/acquire/internal/catalog"
	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/bundle"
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
	// everyProject holds the scripts that a user's or the system's settings name relative to whichever project is open.
	everyProject   []reference
	sinceDiskCheck int64
	result         Result
}

type place struct {
	in   *source
	path string
}

type rootKey struct {
	source, path, hostPath string
	scope                  bundle.Scope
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
}

func newCollector(ctx context.Context, stop context.CancelCauseFunc, casePath string, writer *bundle.Acquisition, set *sourceSet, options Options) *collector {
	c := &collector{
		resolver: resolver{set.list, set.label(writer.Previous())},
		ctx:      ctx, stop: stop, casePath: casePath, options: options, catalog: catalog.Load(), writer: writer, set: set,
		seen: map[place]bool{}, roots: map[rootKey]bundle.Root{}, followed: map[lead]bool{},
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

// note records that a place was looked at, and what came of it. root has the origin and so on.
func (c *collector) note(root bundle.Root, at found, r role) {
	root.Source, root.Path, root.Scope, root.State = at.in.ID, bundle.EscapePath(at.real), r.scope, bundle.RootExamined
	if r.agent != nil {
		root.Agent = r.agent.ID
	}
	switch {
	case at.err == nil:
	case at.isAbsent():
		root.State = bundle.RootAbsent
	case errors.Is(at.err, errOutside), errors.Is(at.err, hostfs.ErrNotMounted), errors.Is(at.err, errLinkCycle), errors.As(at.err, new(refusal)):
		root.State, root.Detail = bundle.RootNotCollected, strings.TrimPrefix(root.Detail+"; "+at.err.Error(), "; ")
	default:
		root.State, root.Detail = bundle.RootUnreadable, hostfs.Cause(at.err)
	}
	if r.home != nil && r.home != at.in {
		root.Via = r.home.ID
	}
	// JSON would change such bytes, and the root would then differ from its own record in every run.
	root.HostPath, root.Detail = strings.ToValidUTF8(root.HostPath, "\uFFFD"), strings.ToValidUTF8(root.Detail, "\uFFFD")
	key := rootKey{source: root.Source, path: root.Path, scope: root.Scope}
	if root.State == bundle.RootNotCollected {
		key.hostPath = root.HostPath
	}
	if old, known := c.roots[key]; known && root.State == bundle.RootUnreadable {
		old.State, old.Detail = root.State, root.Detail
		c.roots[key] = old
	} else if !known || old.Origin == originParent || old.Origin == root.Origin && root.HostPath != "" && root.HostPath < old.HostPath {
		c.roots[key] = root // the least spelling wins, whatever the order in which they were met
	}
}

// refusal is why something that the evidence names was left where it is.
type refusal string

func (r refusal) Error() string { return string(r) }

func (c *collector) sortedRoots() []bundle.Root {
	roots := make([]bundle.Root, 0, len(c.roots))
	for _, root := range c.roots {
		roots = append(roots, root)
	}
	slices.SortFunc(roots, func(a, b bundle.Root) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.HostPath, b.HostPath))
	})
	return roots
}

// recordVanished looks for each file that the case knows and this run did not
// meet. Only one that is seen to be gone, under a root of this run, has vanished.
func (c *collector) recordVanished() error {
	roots := c.sortedRoots()
	for i, f := range c.writer.Previous().Files {
		in := c.source(f.Source)
		path := bundle.UnescapePath(f.Path)
		if in == nil || f.Change == bundle.Vanished {
			continue
		}
		if in.evidence++; c.seen[place{in, path}] || !bundle.Covered(roots, f) {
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
