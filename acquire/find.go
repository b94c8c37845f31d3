package acquire

import (
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
)

// The search for projects in one home has these limits. Passing one is recorded.
const (
	maxSearchDepth   = 20
	maxSearchFolders = 1_000_000
)

// These hold other programs' data and downloaded packages, whose agent files nobody opens.
var (
	notSearchedAtTheTop = catalog.Patterns{"library", "appdata", ".*", "snap", "go/pkg"}
	notSearchedAnywhere = catalog.Patterns{".git", ".hg", ".svn", "site-packages"}
)

// projectSearch walks a home for the projects that no evidence names.
type projectSearch struct {
	*collector
	home *source
	// markers are the names in a folder by which it may hold agent files.
	markers catalog.Patterns
	folders int
}

func (c *collector) findProjects(home *source) {
	if home.Type != bundle.HomeSource || home.top == nil || home.partial {
		return
	}
	search := &projectSearch{collector: c, home: home}
	for _, agent := range c.catalog.Agents {
		for _, pattern := range agent.Project {
			first, _, _ := strings.Cut(pattern, "/")
			search.markers = append(search.markers, strings.ToLower(first))
		}
	}
	slices.Sort(search.markers)
	search.markers = slices.Compact(search.markers)
	search.walk(home.top, 0)
}

func (s *projectSearch) walk(folder *hostfs.Folder, depth int) {
	entries, err := folder.List()
	if err != nil {
		s.noteGap(folder.Path, err)
	}
	if depth > 0 && slices.ContainsFunc(entries, func(e hostfs.Entry) bool { return s.markers.Match(e.Name) }) {
		s.later(func() error { return s.collectFound(folder.Path) })
	}
	for _, entry := range entries {
		if s.ctx.Err() != nil || s.folders > maxSearchFolders || s.leavesOut(entry) {
			continue
		}
		if entry, err := entry.Stat(); err == nil && entry.Info.IsDir() && !s.isExcluded(entry) {
			s.enter(entry, depth+1)
		}
	}
}

func (s *projectSearch) leavesOut(entry hostfs.Entry) bool {
	isAtTheTop := !strings.Contains(entry.Path, "/") || strings.HasPrefix(entry.Path, "go/")
	return isAtTheTop && notSearchedAtTheTop.Match(entry.Path) || notSearchedAnywhere.Match(entry.Name) ||
		s.catalog.Everywhere.Skip.Match(entry.Name) || s.markers.Match(entry.Name)
}

func (s *projectSearch) enter(entry hostfs.Entry, depth int) {
	s.folders++
	switch {
	case s.folders > maxSearchFolders:
		s.noteGap(entry.Path, refusal("the search for projects ended here, at the limit of 1,000,000 folders"))
	case depth > maxSearchDepth:
		s.noteGap(entry.Path, refusal("it lies more than 20 folders deep, and was not searched for projects"))
	default:
		folder, err := entry.Enter()
		if err != nil {
			s.noteGap(entry.Path, err)
			return
		}
		defer folder.Close()
		s.walk(folder, depth)
	}
}

func (s *projectSearch) noteGap(name string, cause error) {
	s.note(bundle.Root{Origin: originFolder}, found{in: s.home, real: name, err: cause}, role{scope: bundle.ScopeProject, home: s.home})
}

// collectFound collects a folder's agent files and, if it has any, treats it as any other project.
func (s *projectSearch) collectFound(name string) error {
	heldSomething, err := s.searchProject(project{s.home, s.home, name})
	if err != nil || !heldSomething {
		return err
	}
	hostPath := "~/" + name
	if !s.home.AnyHome {
		hostPath = path.Join(s.home.HostPaths[0], name)
	}
	return s.collectProject(s.home, s.home, name, bundle.Root{Origin: originProject, HostPath: hostPath})
}
