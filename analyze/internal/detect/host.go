package detect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

// A host is a case's configuration and artifacts while they are examined.
type host struct {
	*Engine
	*model.Host
	detector      *Detector // the one that is running
	firstOnHost   int       // the index in hits at which those of the sessions end
	sessionsIn    map[scope]Since
	bench         *bench
	sessionsBelow map[string][]*model.SessionSummary // each folder; made when first needed
	hitsByFile    map[string][]*hit                  // on the host, by the files that they cite; made when first needed
	snapshots     map[string]*readSnapshot           // by digest
}

const stillHasIt = "The newest acquisition still has it."

const day = 24 * time.Hour

// An artifact is where a hit on the host was seen.
type artifact struct {
	agent, source string
	cite          model.Citation
	time          time.Time
}

// report adds a hit on an artifact. The detector gives its severity, words and key.
func (h *host) report(at artifact, found *hit) {
	found.Detector, found.Techniques, found.wide = h.detector.Name, h.detector.Techniques, true
	found.Agent, found.Home, found.Time = at.agent, at.source, at.time
	found.Citations = append([]model.Citation{at.cite}, found.Citations...)
	found.occurrences = append(found.occurrences, Occurrence{Record: place(at.cite), Severity: found.Severity, Time: at.time, Citations: slices.Clip(found.Citations)})
	found.identify()
	h.hits = append(h.hits, found)
}

// reportDeclared adds a hit on a piece of configuration, and says since when it
// was there. Its key need only be unique within its file.
func (h *host) reportDeclared(d *model.Declared, found *hit) {
	found.key = d.Cite.Path + "\x00" + found.key
	present := d.Sight.Present()
	if len(h.Acquisitions) > 0 { // a folder that is checked has no past
		found.Since = h.since(d)
		found.Detail = sentences(found.Detail, sinceSentence(found.Since))
	}
	persists := func(u Urgent) bool { return u.Kind == output.Persistence }
	if !present || found.Severity < High {
		found.ActNow = slices.DeleteFunc(found.ActNow, persists)
	} else if !slices.ContainsFunc(found.ActNow, persists) {
		found.ActNow = append(found.ActNow, urgent(output.Persistence, found.Title, stillHasIt)...)
	}
	if found.Group != "" {
		found.Group += strconv.FormatBool(present)
	}
	if !d.Modified.IsZero() {
		found.TimeIs = output.FileModified
	} else if found.Since != nil {
		found.TimeIs = output.FirstAcquired
	}
	h.report(artifact{d.Agent, d.Source, d.Cite, cmp.Or(d.Modified, d.Sight.First.Time)}, found)
}

// since counts every session of the agent and project up to the removal: the
// file's own time shows only when it last changed, and can be set at will.
func (h *host) since(d *model.Declared) *Since {
	key := scope{d.Agent, d.Source, d.Project, d.Scope, cmp.Or(d.Sight.Gone, &model.Acquisition{}).Event}
	since, ok := h.sessionsIn[key]
	if !ok {
		since = h.sessionsUnder(d)
		h.sessionsIn[key] = since
	}
	since.Sight, since.Present = d.Sight, d.Sight.Present()
	return &since
}

// A scope is all that decides which sessions a piece of configuration applies to.
type scope struct {
	agent, source, project string
	kind                   model.Scope
	gone                   int
}

func (h *host) sessionsUnder(d *model.Declared) Since {
	const listed = 10
	since := Since{Sessions: []string{}}
	var newest []*model.SessionSummary
	for _, s := range h.sessionsOf(d.Project) {
		if !h.reaches(d, s.Source) || d.Agent != "shared" && s.Agent != d.Agent || d.Sight.Gone != nil && s.Start.After(d.Sight.Gone.Time) {
			continue
		}
		since.SessionCount++
		i, _ := slices.BinarySearchFunc(newest, s, func(a, b *model.SessionSummary) int { return cmp.Or(b.End.Compare(a.End), cmp.Compare(a.ID, b.ID)) })
		if i < listed {
			newest = slices.Insert(newest[:min(len(newest), listed-1)], i, s)
		}
	}
	for _, s := range newest {
		since.Sessions = append(since.Sessions, s.ID)
	}
	return since
}

// reaches reports whether configuration can bear on the sessions of a source.
// What lies in one user's home does not reach another's.
func (e *Engine) reaches(d *model.Declared, source string) bool {
	return d.Source == source || d.Scope == model.ScopeManaged || !e.homes[d.Source]
}

// homesOf returns the sources that hold a user's own configuration.
func homesOf(host *model.Host) map[string]bool {
	homes := map[string]bool{}
	for _, f := range host.SettingsFiles {
		homes[f.Source] = homes[f.Source] || f.Scope == model.ScopeUser
	}
	return homes
}

// sessionsOf returns the sessions that ran in a project, or all of them for "".
func (h *host) sessionsOf(project string) []*model.SessionSummary {
	if project == "" {
		return h.Sessions
	}
	if h.sessionsBelow == nil {
		h.sessionsBelow = map[string][]*model.SessionSummary{}
		for _, s := range h.Sessions {
			for _, folder := range foldersAbove(s.Cwd) {
				h.sessionsBelow[folder] = append(h.sessionsBelow[folder], s)
			}
		}
	}
	return h.sessionsBelow[folderKey(project)]
}

// folderKey is the same for all the ways to write a folder.
func folderKey(dir string) string { return strings.ToLower(portable(dir)) }

// foldersAbove returns the keys of dir and of the folders that hold it.
func foldersAbove(dir string) []string {
	const longest = 4096
	if dir == "" || len(dir) > longest {
		return nil
	}
	folders := []string{folderKey(dir)}
	for last := folders[0]; strings.Contains(last, "/") && last != "/"; folders = append(folders, last) {
		last = path.Dir(last)
	}
	return folders
}

// hitsOn returns the hits on the host that cite a file. Call it only once every detector has seen the host.
func (h *host) hitsOn(file string) []*hit {
	if h.hitsByFile == nil {
		h.hitsByFile = map[string][]*hit{}
		for _, found := range h.hits[h.firstOnHost:] {
			for _, cite := range found.Citations {
				h.hitsByFile[cite.Path] = append(h.hitsByFile[cite.Path], found)
			}
		}
	}
	return h.hitsByFile[file]
}

// portable writes a host's path with "~" for whichever home folder holds it.
func portable(p string) string { return facts.Resolve(facts.HomeOf(p), "", p) }

func sinceSentence(s *Since) string {
	text := fmt.Sprintf("First seen in acquisition %d, and the newest still has it.", s.First.Event)
	if s.Gone != nil {
		text = fmt.Sprintf("First seen in acquisition %d, and removed between acquisitions %d and %d.", s.First.Event, s.Last.Event, s.Gone.Event)
	}
	return fmt.Sprintf("%s It could have applied to %s in the case.", text, english.Plural(s.SessionCount, "session", ""))
}

// text reads a file, and notes the gap if it cannot.
func (h *host) text(f *model.File) (string, bool) {
	text, err := f.Text()
	if err != nil {
		h.gaps[fmt.Sprintf("%s was not examined by %s: %v.", f.Name, h.detector.Name, err)] = true
	}
	return text, err == nil
}

// where names the place of a piece of configuration in words.
func where(d *model.Declared) string {
	if d.Plugin != nil {
		return "the plugin " + d.Plugin.Name
	}
	return strings.TrimPrefix(d.Cite.Path, d.Source+"/")
}

// reportPrompt adds a hit on a prompt that only the history recalls.
func (h *host) reportPrompt(p *model.HistoryPrompt, found *hit) {
	found.SessionID = p.SessionID
	h.report(artifact{p.Agent, p.Source, p.Cite, p.Time}, found)
}

// textsOf returns a prompt and what was pasted into it.
func textsOf(p *model.HistoryPrompt) []string {
	texts := []string{p.Text}
	for _, pasted := range p.Pasted {
		texts = append(texts, pasted.Text)
	}
	return texts
}
