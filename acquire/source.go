package acquire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/bundle"
)

// source is an open tree to read evidence from.
type source struct {
	bundle.Source
	top *hostfs.Folder
	// name is the label that the source gets unless the case already has one for it.
	name   string
	system *source
	// named is the flag and folder by which the user named it, or the root that it was found in.
	named string
	// catalogued sources are searched for every agent. A partial one has only the stores that were named.
	catalogued, partial bool
	getenv              func(string) string
	// failure is why a home that was found could not be opened.
	failure error

	opened   map[string]*hostfs.Folder
	evidence int
}

// Listing a folder for each of its entries would take quadratic time, so a few large ones stay open.
const (
	largeFolder      = 64
	mostLargeFolders = 32
)

// release closes the folders that were opened on the way to a path.
func (s *source) release() {
	var large []*hostfs.Folder
	for name, folder := range s.opened {
		if folder.Size() >= largeFolder {
			large = append(large, folder)
			continue
		}
		folder.Close()
		delete(s.opened, name)
	}
	slices.SortFunc(large, func(a, b *hostfs.Folder) int { return b.Size() - a.Size() })
	for _, folder := range large[min(len(large), mostLargeFolders):] {
		folder.Close()
		delete(s.opened, folder.Path)
	}
}

// forget closes all of them, so that each is listed afresh.
func (s *source) forget() {
	for _, folder := range s.opened {
		folder.Close()
	}
	clear(s.opened)
}

type sourceSet struct {
	ctx  context.Context
	list []*source
	// projects were named by the user, as paths on this machine.
	projects    []string
	archives    []Archive
	collections []Collection
	// isLive is set when the evidence is about the running machine.
	isLive bool
	// closers release the folders and archives that the sources lie in.
	closers []func()
}

func (set *sourceSet) close() {
	for _, s := range set.list {
		s.forget()
		if s.top != nil {
			s.top.Close()
		}
	}
	for _, release := range set.closers {
		release()
	}
}

func (set *sourceSet) add(s *source) *source {
	s.opened = map[string]*hostfs.Folder{}
	if s.top != nil && s.Type == bundle.HomeSource && !s.partial {
		s.top = withCollectorEscapes(s.top)
	}
	set.list = append(set.list, s)
	return s
}

// withCollectorEscapes notices a home that Velociraptor wrote, where ".claude" is "%2Eclaude".
func withCollectorEscapes(top *hostfs.Folder) *hostfs.Folder {
	entries, _ := top.List() // a failure shows when the folder is searched
	if !slices.ContainsFunc(entries, func(e hostfs.Entry) bool { return strings.HasPrefix(e.Name, "%2E") }) {
		return top
	}
	escaped := hostfs.Top(top.Dir())
	escaped.Escaped = true
	return escaped
}

// openSources always returns a set, which the caller closes.
func openSources(ctx context.Context, named Sources, machine Machine) (*sourceSet, error) {
	set := &sourceSet{ctx: ctx}
	for _, flag := range []struct {
		name         string
		paths        []string
		takesArchive bool
		open         func(named, location string) error
	}{
		{"home", named.Homes, true, set.addHome},
		{"root", named.Roots, true, set.addRoot},
		{"Claude Code folder", named.ClaudeDirs, false, set.storeAdder(".claude", ".claude.json")},
		{"Codex folder", named.CodexDirs, false, set.storeAdder(".codex")},
		{"project", named.Projects, false, set.addProject},
	} {
		seen := map[string]bool{}
		for _, path := range flag.paths {
			location, err := realLocation(path, flag.takesArchive)
			if err == nil && !seen[location] {
				seen[location] = true
				err = flag.open(flag.name+" "+path, location)
			}
			if err != nil {
				return set, cmp.Or(ctx.Err(), fmt.Errorf("%s %s: %s", flag.name, path, hostfs.Cause(err)))
			}
		}
	}
	set.isLive = named.AllUsers || len(set.list)+len(set.projects) == 0
	if set.isLive {
		if err := set.addMachine(machine, named); err != nil {
			return set, err
		}
	}
	return set, set.addProjectSources()
}

// realLocation returns the absolute path, without links, of a folder or of a file that may be an archive.
func realLocation(path string, takesArchive bool) (string, error) {
	if path == "" {
		return "", errors.New("the name is empty")
	}
	location, err := filepath.Abs(path)
	if err == nil {
		location, err = filepath.EvalSymlinks(location)
	}
	if err != nil {
		return "", err
	}
	info, err := os.Stat(location)
	if err == nil && !info.IsDir() && (!takesArchive || !info.Mode().IsRegular()) {
		return "", errors.New("it is not a folder")
	}
	return location, nil
}

func isFolder(location string) bool {
	info, err := os.Stat(location)
	return err == nil && info.IsDir()
}

func (set *sourceSet) addProject(_, location string) error {
	set.projects = append(set.projects, location)
	return nil
}

func (set *sourceSet) addHome(named, location string) error {
	top, isArchive, err := set.openNamed(location)
	if err != nil {
		return err
	}
	if isArchive {
		return set.addArchivedHome(named, top)
	}
	set.addHomeFolder(named, filepath.Base(location), top)
	return nil
}

func (set *sourceSet) addHomeFolder(named, name string, top *hostfs.Folder) {
	location := top.Location()
	set.add(&source{
		Source: bundle.Source{Type: bundle.HomeSource, User: name, Location: location, HostPaths: []string{location}, AnyHome: true},
		top:    top, name: name, named: named, catalogued: true,
	})
}

// storeAdder makes a home that holds nothing but one agent's store, and the
// files beside it. Stores with one parent folder share a home.
func (set *sourceSet) storeAdder(store string, beside ...string) func(named, location string) error {
	mounts := func(location string) map[string]string {
		all := map[string]string{store: location}
		for _, name := range beside {
			all[name] = filepath.Join(filepath.Dir(location), name)
		}
		return all
	}
	return func(named, location string) error {
		parent := filepath.Dir(location)
		all := mounts(location)
		i := slices.IndexFunc(set.list, func(s *source) bool { return s.partial && s.Location == parent && s.top.Mounts()[store] == "" })
		if i >= 0 {
			maps.Copy(all, set.list[i].top.Mounts())
			set.list[i].top.Close()
			set.list = slices.Delete(set.list, i, i+1)
		}
		top, err := hostfs.Mounted(all)
		if err != nil {
			return err
		}
		name := filepath.Base(parent)
		set.add(&source{
			Source: bundle.Source{Type: bundle.HomeSource, User: name, Location: parent, AnyHome: true},
			top:    top, name: name, named: named, catalogued: true, partial: true,
		})
		return nil
	}
}

// addProjectSources gives a source of its own to each named project that lies in no other.
func (set *sourceSet) addProjectSources() error {
	for _, location := range set.projects {
		if s, _ := set.holding(location); s != nil {
			continue
		}
		top, err := hostfs.Open(location)
		if err != nil {
			return fmt.Errorf("project %s: %s", location, hostfs.Cause(err))
		}
		set.add(&source{
			Source: bundle.Source{Type: bundle.ProjectSource, Location: location, HostPaths: []string{location}},
			top:    top, name: filepath.Base(location),
		})
	}
	return nil
}

// holding returns the innermost source that has a folder of this machine, and its path there.
func (set *sourceSet) holding(location string) (holder *source, path string) {
	for _, s := range set.list {
		rel, err := filepath.Rel(s.Location, location)
		if err == nil && filepath.IsLocal(rel) && !s.partial && s.top != nil && (holder == nil || len(s.Location) > len(holder.Location)) {
			holder = s
			path = filepath.ToSlash(rel)
			if path == "." {
				path = ""
			}
		}
	}
	return holder, path
}

// locationOf returns where a path of the source is on this machine.
func (s *source) locationOf(path string) string {
	if first, rest, _ := strings.Cut(path, "/"); s.partial && s.top.Mounts()[first] != "" {
		return filepath.Join(s.top.Mounts()[first], rest)
	}
	return filepath.Join(s.Location, path)
}
