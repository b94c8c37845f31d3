// Package evidence presents a case as the files that parsers read: each with
// its earlier versions, and the acquisitions that saw each.
package evidence

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/bundle"
)

// A Set is the stored files of a case. It implements model.Files.
type Set struct {
	// Files are the newest stored versions, by name. A file that was once recorded in another
	// role, such as another agent's, is listed again for that time, after its newest entry.
	Files        []*model.File
	Acquisitions []model.Acquisition
	Gaps         []model.Gap
	View         *bundle.View

	c        *bundle.Case
	damaged  bool
	opened   []*atomic.Bool // by place in Files
	sources  map[string]bundle.Source
	projects map[[2]string]string // the host's spelling, by source and path
	stores   map[model.Store]*model.Store
	lastSeen map[look]int
}

// A look asks which acquisition before another last examined a root.
type look struct {
	source, root string
	before       int
}

// Open lists the files of a case.
func Open(c *bundle.Case) (*Set, error) {
	view, err := c.View(0)
	if err != nil {
		return nil, err
	}
	s := &Set{
		View: view, c: c, damaged: len(c.Faults()) > 0,
		sources: map[string]bundle.Source{}, projects: map[[2]string]string{}, lastSeen: map[look]int{},
		stores: map[model.Store]*model.Store{},
	}
	for _, event := range c.Events {
		if event.Receipt != nil && event.Receipt.Kind == bundle.EventAcquire {
			s.Acquisitions = append(s.Acquisitions, model.Acquisition{Event: event.Sequence, Time: event.Receipt.Started})
		}
	}
	for _, source := range view.Sources {
		s.sources[source.ID] = source
	}
	for _, root := range view.Roots {
		s.addRoot(root)
	}
	for _, f := range view.Files {
		s.addFile(f)
	}
	return s, nil
}

func (s *Set) addRoot(root bundle.Root) {
	if root.Origin == "project" && root.HostPath != "" && root.State == bundle.RootExamined {
		s.projects[[2]string{root.Source, root.Path}] = root.HostPath
	}
	if root.State == bundle.RootUnreadable {
		s.Gaps = append(s.Gaps, model.Gap{
			Kind: model.GapUnreadable, Agent: root.Agent, Reason: root.Detail, Cite: model.Citation{Path: root.Source + "/" + root.Path},
		})
	}
}

func (s *Set) addFile(newest *bundle.File) {
	gap := model.Gap{Agent: newest.Agent, Reason: newest.Error, Cite: model.Citation{Path: newest.Name(), Digest: newest.Digest.String()}}
	switch {
	case newest.Content == bundle.Withheld:
		gap.Kind, gap.Reason = model.GapWithheld, "it holds live credentials"
	case newest.Error != "":
		gap.Kind = model.GapUnreadable
	case newest.Unstable && newest.Content == bundle.Stored && newest.Agent != "" && newest.Agent != "host":
		gap.Kind, gap.Reason = model.GapUnstable, "it changed while acquisition read it"
	case newest.Type == bundle.Link && newest.Change != bundle.Vanished && !s.holds(newest.LeadsTo):
		gap.Kind = model.GapMissing
		gap.Reason = "it is a link to " + newest.LinkTarget + ", which is not in the case"
	}
	if gap.Kind != "" {
		s.Gaps = append(s.Gaps, gap)
	}
	opened := new(atomic.Bool)
	for _, f := range s.versions(newest, opened) {
		s.Files = append(s.Files, f)
		s.opened = append(s.opened, opened)
	}
}

// holds reports whether the case has the file or folder with this name.
func (s *Set) holds(name string) bool {
	i, _ := slices.BinarySearchFunc(s.View.Files, name+"/", func(f *bundle.File, folder string) int { return strings.Compare(f.Name(), folder) })
	return s.View.File(name) != nil || i < len(s.View.Files) && strings.HasPrefix(s.View.Files[i].Name(), name+"/")
}

// versions turns a file's records into its distinct contents. It returns the newest
// content of each role in which the file was recorded, the newest role first.
func (s *Set) versions(newest *bundle.File, opened *atomic.Bool) (byRole []*model.File) {
	var records []*bundle.File
	for r := newest; r != nil; r = r.Earlier {
		records = append(records, r)
	}
	var f *model.File
	for _, r := range slices.Backward(records) {
		stored := r.Content == bundle.Stored && r.Change != bundle.Vanished
		if stored && f != nil && changesRole(f, r) {
			if f.Digest != r.Digest.String() {
				s.end(f, r)
			}
			byRole = append(byRole, f)
			f = nil
		}
		switch {
		case stored && f != nil && f.Sight.Present() && s.continues(f, r):
			f.Store, f.Rel = s.storeOf(r), r.Rel()
			f.Digest, f.Size, f.Modified = r.Digest.String(), r.Size, r.Modified.UTC()
			f.Open = s.opener(r, opened)
			f.Sight.Last = s.acquisition(r.Event)
		case stored:
			s.end(f, r)
			f = s.newFile(r, f, opened)
		case r.Change == bundle.Vanished || r.Type != bundle.Regular:
			s.end(f, r)
		}
	}
	if f == nil {
		return nil
	}
	if f.Sight.Present() && newest.Content == bundle.Stored {
		s.extend(f, newest, s.c.Events[len(s.c.Events)-1].Sequence+1)
	}
	byRole = append(byRole, f)
	slices.Reverse(byRole)
	return byRole
}

// changesRole reports whether r would have f read by other rules. The host writes a file's
// role, and must not be able to hide what it stored earlier by giving it another.
func changesRole(f *model.File, r *bundle.File) bool {
	return f.Agent != "" && (f.Agent != r.Agent || f.Scope != scopes[r.Scope] || f.Rel != r.Rel())
}

// end notes that r is the first record not to have f, which may be nil.
func (s *Set) end(f *model.File, r *bundle.File) {
	if f != nil && f.Sight.Present() {
		s.extend(f, r, r.Event)
		f.Sight.Gone = new(s.acquisition(r.Event))
	}
}

// continues reports whether r is the same version as f. A log that has grown is,
// but settings that have grown may declare something new.
func (s *Set) continues(f *model.File, r *bundle.File) bool {
	if s.damaged {
		if _, err := s.c.Content(r); err != nil {
			return false
		}
	}
	return f.Digest == r.Digest.String() || r.Change == bundle.Appended && path.Ext(r.Path) == ".jsonl"
}

// extend moves f's last sight up to the last acquisition before an event that looked where r is.
func (s *Set) extend(f *model.File, r *bundle.File, before int) {
	key := look{r.Source, r.Root, before}
	last, known := s.lastSeen[key]
	if !known {
		for _, a := range slices.Backward(s.Acquisitions) {
			if a.Event < before && s.c.Event(a.Event).Examined(r) {
				last = a.Event
				break
			}
		}
		s.lastSeen[key] = last
	}
	if last > f.Sight.Last.Event {
		f.Sight.Last = s.acquisition(last)
	}
}

func (s *Set) acquisition(event int) model.Acquisition {
	i, found := slices.BinarySearchFunc(s.Acquisitions, event, func(a model.Acquisition, event int) int { return a.Event - event })
	if !found {
		return model.Acquisition{Event: event}
	}
	return s.Acquisitions[i]
}

var scopes = map[bundle.Scope]model.Scope{
	bundle.ScopeUser: model.ScopeUser, bundle.ScopeProject: model.ScopeProject, bundle.ScopeSystem: model.ScopeManaged,
}

func (s *Set) newFile(r *bundle.File, earlier *model.File, opened *atomic.Bool) *model.File {
	seen := s.acquisition(r.Event)
	return &model.File{
		Store: s.storeOf(r), Name: r.Name(), Path: r.Path, Rel: r.Rel(), Digest: r.Digest.String(), Size: r.Size, Modified: r.Modified.UTC(),
		Sight: model.Sight{First: seen, Last: seen}, Earlier: earlier, Open: s.opener(r, opened),
	}
}

func (s *Set) storeOf(r *bundle.File) *model.Store {
	key := model.Store{Source: r.Source, Root: r.Root, Agent: r.Agent, Scope: scopes[r.Scope]}
	if known := s.stores[key]; known != nil {
		return known
	}
	store := new(key)
	store.Top, s.stores[key] = "~", store
	if source := s.sources[r.Source]; source.Type != bundle.HomeSource && len(source.HostPaths) > 0 {
		store.Top = strings.TrimSuffix(source.HostPaths[0], "/")
	}
	if store.Scope == model.ScopeProject {
		folder := store.Top
		if r.Root != "" && r.Root != "." {
			folder += "/" + bundle.UnescapePath(r.Root)
		}
		store.Project = cmp.Or(s.projects[[2]string{r.Source, r.Root}], folder)
	}
	return store
}

func (s *Set) opener(r *bundle.File, opened *atomic.Bool) func() (io.Reader, error) {
	return func() (io.Reader, error) {
		opened.Store(true)
		return s.c.Content(r)
	}
}

// Find implements model.Files.
func (s *Set) Find(source, path string) *model.File {
	if f := s.View.Resolve(source, path); f != nil {
		return s.Named(f.Name())
	}
	return nil
}

// Named implements model.Files.
func (s *Set) Named(name string) *model.File {
	if i, found := s.place(name); found {
		return s.Files[i]
	}
	return nil
}

func (s *Set) place(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Files, name, func(f *model.File, name string) int { return strings.Compare(f.Name, name) })
}

// MarkOpened counts a file as read, when a stored result rests on it.
func (s *Set) MarkOpened(name string) {
	if i, found := s.place(name); found {
		s.opened[i].Store(true)
	}
}

// Opened reports whether anything has read a version of f.
func (s *Set) Opened(f *model.File) bool {
	i, found := s.place(f.Name)
	return found && s.opened[i].Load()
}
