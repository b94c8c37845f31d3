package acquire

import (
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

// release closes the folders that were opened on the way to a path.
func (s *source) release() {
	for _, folder := range s.opened {
		folder.Close()
	}
	clear(s.opened)
}

type sourceSet struct {
	list []*source
	// projects were named by the user, as paths on this machine.
	projects []string
	// isLive is set when the evidence is about the running machine.
	isLive bool
}

func (set *sourceSet) close() {
	for _, s := range set.list {
		if s.release(); s.top != nil {
			s.top.Close()
		}
	}
}

func (set *sourceSet) add(s *source) *source {
	s.opened = map[string]*hostfs.Folder{}
	if s.top != nil && s.Type == bundle.HomeSource {
		s.top = withCollectorEscapes(s.top, s.Location)
	}
	set.list = append(set.list, s)
	return s
}

// withCollectorEscapes notices a home that Velociraptor wrote, where ".claude" is "%2Eclaude".
func withCollectorEscapes(top *hostfs.Folder, location string) *hostfs.Folder {
	entries, _ := top.List() // a failure shows when the folder is searched
	if !slices.ContainsFunc(entries, func(e hostfs.Entry) bool { return strings.HasPrefix(e.Name, "%2E") }) {
		return top
	}
	escaped, err := hostfs.Open(location)
	if err != nil {
		return top
	}
	top.Close()
	escaped.Escaped = true
	return escaped
}

// openSources always returns a set, which the caller closes.
func openSources(named Sources, machine Machine) (*sourceSet, error) {
	set := new(sourceSet)
	for _, flag := range []struct {
		name    string
		folders []string
		open    func(named, location string) error
	}{
		{"home", named.Homes, set.addHome},
		{"root", named.Roots, set.addRoot},
		{"Claude Code folder", named.ClaudeDirs, set.storeAdder(".claude", ".claude.json")},
		{"Codex folder", named.CodexDirs, set.storeAdder(".codex")},
		{"project", named.Projects, func(_, location string) error { set.projects = append(set.projects, location); return nil }},
	} {
		seen := map[string]bool{}
		for _, folder := range flag.folders {
			location, err := realFolder(folder)
			if err == nil && !seen[location] {
				seen[location], err = true, flag.open(flag.name+" "+folder, location)
			}
			if err != nil {
				return set, fmt.Errorf("%s %s: %s", flag.name, folder, hostfs.Cause(err))
			}
		}
	}
	if set.isLive = named.AllUsers || len(set.list)+len(set.projects) == 0; set.isLive {
		if err := set.addMachine(machine, named); err != nil {
			return set, err
		}
	}
	return set, set.addProjectSources()
}

func realFolder(folder string) (string, error) {
	if folder == "" {
		return "", errors.New("the name is empty")
	}
	location, err := filepath.Abs(folder)
	if err == nil {
		location, err = filepath.EvalSymlinks(location)
	}
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		return "", errors.New("it is not a folder")
	}
	return location, nil
}

func (set *sourceSet) addHome(named, location string) error {
	top, err := hostfs.Open(location)
	if err != nil {
		return err
	}
	name := filepath.Base(location)
	set.add(&source{
		Source: bundle.Source{Type: bundle.HomeSource, User: name, Location: location, HostPaths: []string{location}, AnyHome: true},
		top:    top, name: name, named: named, catalogued: true,
	})
	return nil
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
		parent, all := filepath.Dir(location), mounts(location)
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
			if holder, path = s, filepath.ToSlash(rel); path == "." {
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
