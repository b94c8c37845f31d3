package acquire

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
)

// No agent nests deeper. The limit keeps a hostile tree from using up open files.
const maxDepth = 100

// take collects a file or a whole folder that was looked for, and notes the
// root. Without an origin, the root is noted only if it failed or a link led to it.
func (c *collector) take(at found, r role, root bundle.Root) error {
	if root.Origin == "" && len(at.links) > 0 {
		root.Origin = originLink
	} else if root.Origin == "" && at.err != nil {
		root.Origin = originFolder
	}
	if root.Origin != "" {
		c.note(root, at, r)
	}
	if at.isAbsent() {
		return nil
	}
	if err := c.addLinks(at.links, r); err != nil || at.err != nil {
		return err
	}
	rel := strings.TrimPrefix(strings.TrimPrefix(at.path, r.root), "/")
	if at.real == "" {
		return c.walk(at.in, at.in.top, r, rel)
	}
	return c.visit(at.in, at.entry, r, rel)
}

// visit collects an entry that the agent knows by rel, below its root.
func (c *collector) visit(in *source, entry hostfs.Entry, r role, rel string) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	if rel != "" && r.kind == "" &&
		(entry.Info.IsDir() && c.catalog.Everywhere.Skip.Match(entry.Name) || r.agent.Skip.Match(r.inStore(rel))) {
		return nil
	}
	if _, isLink := entry.LinkTarget(); isLink {
		c.later(func() error { return c.followLink(in, entry.Path, r, rel) })
		return c.addLinks([]link{{in, entry}}, r)
	}
	if !entry.Info.IsDir() {
		return c.addFile(in, entry, r, rel)
	}
	key := place{in, entry.Path + "/"}
	if c.seen[key] || c.isExcluded(entry) {
		return nil
	}
	c.seen[key] = true
	folder, err := entry.Enter()
	if err == nil {
		defer folder.Close()
		if strings.Count(entry.Path, "/") < maxDepth {
			return c.walk(in, folder, r, rel)
		}
		err = refusal("it lies more than 100 folders deep")
	}
	c.note(bundle.Root{Origin: originFolder}, found{in: in, real: entry.Path, err: err}, r)
	return nil
}

// isExcluded reports whether a folder is the case, or something else that this run writes to.
func (c *collector) isExcluded(folder hostfs.Entry) bool {
	return slices.ContainsFunc(c.excluded, func(info fs.FileInfo) bool { return os.SameFile(info, folder.Info) })
}

func (c *collector) walk(in *source, folder *hostfs.Folder, r role, rel string) error {
	if _, err := folder.List(); err != nil {
		c.note(bundle.Root{Origin: originFolder}, found{in: in, real: folder.Path, err: err}, r)
	}
	prefix := strings.TrimPrefix(rel+"/", "/")
	for entry, err := range folder.Examine() {
		if err != nil {
			err = c.addUnseen(in, entry, r, prefix+entry.Name, err)
		} else {
			err = c.visit(in, entry, r, prefix+entry.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inStore returns a path as the agent's patterns expect it. A project's agent folder is laid out like a store.
func (r role) inStore(rel string) string {
	if _, below, isBelow := strings.Cut(rel, "/"); isBelow && r.scope == bundle.ScopeProject {
		return below
	}
	return rel
}

// addLinks records links as links.
func (c *collector) addLinks(links []link, r role) error {
	for _, l := range links {
		if c.seen[place{l.in, l.entry.Path}] {
			continue
		}
		c.seen[place{l.in, l.entry.Path}] = true
		f, _ := c.describe(l.in, l.entry, l.entry.Info, r)
		text, _ := l.entry.LinkTarget()
		f.Type = bundle.Link
		f.LinkTarget = bundle.EscapePath(text)
		if !strings.HasPrefix(f.Path, f.Root+"/") {
			f.Root = ""
		}
		if in, name, ok := c.target(l.in, l.entry, text); ok && name != "" {
			f.LeadsTo = in.ID + "/" + bundle.EscapePath(name)
		}
		if err := c.writer.Add(f); err != nil {
			return err
		}
	}
	return nil
}

// followLink collects the target of a link in a store, if the agent reads it as
// configuration or records. Anything else that a link points at is not the agent's.
func (c *collector) followLink(in *source, name string, r role, rel string) error {
	at := c.resolve(in, name, true)
	if kind := c.kindOf(r, rel, at.isFolder()); kind == catalog.Other && rel != "" && r.scope != bundle.ScopeIncluded &&
		(r.scope != bundle.ScopeProject || strings.Contains(rel, "/")) {
		return nil
	}
	if at.isFolder() && (at.real == "" || at.in == in && strings.HasPrefix(name, at.real+"/") || c.holdsHome(at)) {
		at.err = refusal("it leads to a folder above itself")
	}
	root := bundle.Root{Origin: originLink}
	if errors.Is(at.err, errOutside) {
		text, _ := at.links[len(at.links)-1].entry.LinkTarget()
		root.HostPath = text
	}
	at.path = path.Join(r.root, rel)
	return c.take(at, r, root)
}

// kindOf classifies a file, or a folder by what it could hold.
func (c *collector) kindOf(r role, rel string, isFolder bool) string {
	if r.kind != "" {
		return r.kind
	}
	if !isFolder {
		return c.catalog.KindOf(r.agent, r.inStore(rel))
	}
	for _, sample := range []string{"/x", "/x/x.jsonl", "/x/rollout-x.jsonl", "/x/events.jsonl", "/x/chats/x"} {
		if kind := c.catalog.KindOf(r.agent, r.inStore(rel+sample)); kind != catalog.Other {
			return kind
		}
	}
	return catalog.Other
}
