package disclose

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
	"github.com/locard-dfir/locard/internal/safetext"
)

// plan is the versions of files that an extract holds, and how each is cut. In doubt it leaves out.
type plan struct {
	ctx      context.Context
	original *bundle.Case
	*uses
	analysis *analyze.Result

	parts []*part
	// vanished holds the records that say that a disclosed file is gone.
	vanished    []*bundle.File
	inseparable []string
}

func newPlan(ctx context.Context, original *bundle.Case, analysis *analyze.Result, c *chosen) (*plan, error) {
	view, err := original.View(0)
	if err != nil {
		return nil, err
	}
	p := &plan{ctx: ctx, original: original, analysis: analysis}
	if p.uses, err = findUses(view, original.Events[len(original.Events)-1].Sequence, analysis, c); err != nil {
		return nil, err
	}
	p.addWhatItRestsOn()
	for _, f := range view.Files {
		if err := errors.Join(ctx.Err(), p.addFile(f)); err != nil {
			return nil, fmt.Errorf("%s: %w", safetext.Mask(f.Name()), err)
		}
	}
	switch {
	case len(p.parts) > 0:
		return p, nil
	case len(p.inseparable) > 0:
		return nil, fmt.Errorf("what was chosen is in %s, and cannot be cut from the rest of it", safetext.Mask(p.inseparable[0]))
	}
	return nil, errors.New("the case holds no session or file of what was chosen")
}

// addWhatItRestsOn asks for the files that the incidents cite, and those that the sessions left behind.
func (p *plan) addWhatItRestsOn() {
	for _, finding := range p.chosen.findings {
		for _, cite := range finding.Citations {
			p.addEvidence(cite)
		}
		for _, step := range finding.Chain {
			p.addEvidence(step.Cite)
		}
	}
	for _, artifact := range p.analysis.Artifacts {
		if p.own[artifact.SessionID] {
			p.addEvidence(artifact.Cite)
		}
	}
}

var (
	uuidPattern = regexp.MustCompile(`[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`)
	longWord    = regexp.MustCompile(`[^/.]{8,}`)
)

// namedFor reports whether a path has one of these ids in it. Agents name a session's side files so.
func namedFor(name string, ids map[string]bool) bool {
	words := slices.Concat(uuidPattern.FindAllString(name, -1), longWord.FindAllString(name, -1))
	return slices.ContainsFunc(words, func(word string) bool { return ids[word] })
}

func (p *plan) addFile(newest *bundle.File) error {
	file := p.byName[newest.Name()]
	if file == nil {
		file = new(use)
	}
	known := newest.LastStored()
	if known == nil || known.Kind == catalog.Credentials || isCompanion(known.Path) {
		return nil
	}
	isOwn := !file.isShared && !isCommon(known) &&
		(file.hasRecords || namedFor(known.Rel(), p.own) && !namedFor(known.Rel(), p.foreign) || p.isOfChosenProject(known))
	events := slices.Collect(maps.Keys(file.cited))
	switch {
	case isOwn && !p.isDatabase(known):
		events = append(events, p.lastOfEachVersion(newest)...)
	case isOwn || known.Kind == "history" && p.isHomeOfChosen(known):
		events = append(events, p.lastOfEachVersion(newest)[0])
	}
	slices.Sort(events)
	first := len(p.parts)
	for _, event := range slices.Compact(events) {
		if err := p.addVersion(newest, event, file.cited[event], isOwn); err != nil {
			return err
		}
	}
	if len(p.parts) > first && newest.Change == bundle.Vanished {
		p.vanished = append(p.vanished, newest)
	}
	return nil
}

func isCompanion(name string) bool {
	return strings.HasSuffix(name, logSuffix) || strings.HasSuffix(name, "-shm") || strings.HasSuffix(name, "-journal")
}

// isCommon reports whether an agent keeps all its sessions or projects in a file, whatever this copy holds.
func isCommon(f *bundle.File) bool {
	return f.Kind == "history" && f.Scope != bundle.ScopeProject || listsProjects(f)
}

func listsProjects(f *bundle.File) bool {
	name, _, isBackup := strings.Cut(f.Rel(), ".backup")
	return f.Scope == bundle.ScopeUser && catalog.Load().Everywhere.ProjectLists.Match(name) || isBackup && strings.HasSuffix(name, ".claude.json")
}

func (p *plan) isHomeOfChosen(f *bundle.File) bool {
	for key := range p.chosen.sessions {
		if key.Home == f.Source && key.Agent == f.Agent {
			return true
		}
	}
	return false
}

func (p *plan) isOfChosenProject(f *bundle.File) bool {
	if f.Scope != bundle.ScopeProject || len(p.chosen.projects) == 0 {
		return false
	}
	folder := path.Dir(f.Path)
	if f.Root != "" {
		folder = f.Root
	}
	for _, root := range p.view.Roots {
		if root.Source == f.Source && root.Scope == bundle.ScopeProject && root.Path != "" &&
			root.Contains(folder) && p.chosen.inProject(root.HostPath) {
			return true
		}
	}
	return false
}

// lastOfEachVersion returns, newest first, the last event of each content that no later one holds in full.
func (p *plan) lastOfEachVersion(newest *bundle.File) (events []int) {
	until, isHeldLater := p.head, false
	for f := newest; f != nil; f = f.Earlier {
		if f.Content == bundle.Stored && f.Change != bundle.Vanished && !isHeldLater {
			events = append(events, until)
		}
		until = f.Event - 1
		isHeldLater = keepsContent(f)
	}
	if events == nil { // only its vanishing is in this copy
		return []int{0}
	}
	return events
}

func (p *plan) addVersion(newest *bundle.File, event int, cited *places, isOwn bool) error {
	next := partAt(p.view, newest.Name(), event)
	if next == nil {
		return nil
	}
	if cited == nil {
		cited = new(places)
	}
	isWanted, err := p.chooseCut(next, cited, isOwn)
	if errors.Is(err, errInseparable) {
		if !slices.Contains(p.inseparable, newest.Name()) {
			p.inseparable = append(p.inseparable, newest.Name())
		}
		return nil
	} else if err != nil || !isWanted {
		return err
	}
	// Two events may show the same version, each with its own places.
	if n := len(p.parts); n > 0 && p.parts[n-1].file == next.file && p.parts[n-1].event == next.event {
		p.parts[n-1].cut = joined(p.parts[n-1].cut, next.cut)
		return nil
	}
	p.parts = append(p.parts, next)
	return nil
}

var errInseparable = errors.New("it cannot be cut")

// chooseCut sets what is kept of a version, and reports false if that is nothing.
func (p *plan) chooseCut(next *part, cited *places, isOwn bool) (isWanted bool, err error) {
	f := next.file
	if p.isDatabase(f) { // even one session's own database has free pages
		next.cut.Rows, err = p.chooseRows(next, cited, isOwn)
		return len(next.cut.Rows) > 0, err
	}
	file := p.byName[f.Name()]
	isWhole := isOwn || !isCommon(f) && (file == nil || !file.isShared)
	isJSONLines := strings.HasSuffix(strings.TrimSuffix(f.Path, ".zst"), ".jsonl")
	if isWhole && !isJSONLines {
		return true, nil
	}
	text, err := p.readText(f)
	if err != nil {
		return false, err
	}
	switch {
	case isWhole:
		next.cut.Lines = withoutOthersTitles(text)
		return next.cut.Lines == nil || len(next.cut.Lines) > 0, nil
	case isJSONLines:
		next.cut.Lines = p.ownLines(text, cited.lines)
	case listsProjects(f) && strings.HasSuffix(f.Path, ".toml"):
		next.cut.Lines = withoutOtherProjects(text, p.isChosenFolder)
	case listsProjects(f):
		next.cut.Members = steeringMembers(text, p.isChosenFolder, cited.lines)
	case len(cited.lines) > 0 && !strings.HasSuffix(f.Path, ".json"):
		next.cut.Lines = rangesOf(cited.lines)
	}
	if next.cut.IsWhole() && (len(cited.lines) > 0 || file != nil && file.hasRecords) {
		return false, errInseparable
	}
	return !next.cut.IsWhole(), nil
}

// isChosenFolder reports whether a folder is a chosen project, or where a chosen session worked.
func (p *plan) isChosenFolder(folder string) bool {
	for _, s := range p.chosen.sessions {
		if s.Cwd == folder {
			return true
		}
	}
	return p.chosen.inProject(folder)
}

// describe starts the statement. The files are added as they are written.
func (p *plan) describe(masked bool) *bundle.Disclosure {
	d := &bundle.Disclosure{
		Original:  bundle.Original{CaseID: p.original.Events[0].Receipt.CaseID, Head: p.original.Head(), FirstEvent: p.original.FirstEvent()},
		Incidents: p.chosen.incidents, Projects: p.chosen.projects, Masked: masked,
	}
	for _, key := range slices.SortedFunc(maps.Keys(p.chosen.sessions), compareKeys) {
		d.Sessions = append(d.Sessions, bundle.DisclosedSession{Home: key.Home, Agent: key.Agent, ID: key.ID})
	}
	names := map[string]bool{}
	for _, part := range p.parts {
		names[part.file.Name()] = true
		d.Events = append(d.Events, part.event)
	}
	for _, gone := range p.vanished {
		d.Events = append(d.Events, gone.Event)
	}
	slices.Sort(d.Events)
	d.Events = slices.Compact(d.Events)
	d.LeftOut = bundle.LeftOut{
		Files: len(p.view.Files) - len(names), Sessions: len(sessionsOf(p.analysis)) - len(d.Sessions), Inseparable: len(p.inseparable),
	}
	return d
}

// places returns the sources and roots that the disclosed files lie in, and no others.
func (p *plan) places() (sources []bundle.Source, roots []bundle.Root) {
	holdsPart := func(root bundle.Root) bool {
		return slices.ContainsFunc(p.parts, func(part *part) bool { return part.file.Source == root.Source && root.Contains(part.file.Path) })
	}
	for _, source := range p.view.Sources {
		if holdsPart(bundle.Root{Source: source.ID}) {
			sources = append(sources, source)
			roots = append(roots, leftOutRoot(source.ID))
		}
	}
	for _, root := range p.view.Roots {
		if root.State == bundle.RootExamined && root.Origin != "archive" && holdsPart(root) {
			root.Via, root.Detail = "", ""
			roots = append(roots, root)
		}
	}
	return sources, roots
}

// leftOutRoot makes every report on an extract say that it is not the whole source.
func leftOutRoot(source string) bundle.Root {
	return bundle.Root{
		Source: source, Origin: "disclosure", State: bundle.RootNotCollected,
		Detail: "this case is an extract, and all that was not chosen is left out",
	}
}
