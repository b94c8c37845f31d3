package summarize

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/combine"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/examine"
	"github.com/locard-dfir/locard/analyze/internal/history"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
)

// Coverage lists what the analysis did not see. The host's gaps come before those of the sessions.
func Coverage(whole *combine.Case, files *evidence.Set, hostGaps []model.Gap) output.Coverage {
	c := output.Coverage{
		SessionsLeftOut: whole.LeftOut,
		MissingParents:  whole.Marks[examine.MissingParent],
		Retention:       retention(whole.Host),
		NotParsed:       notParsed(whole.Host, files),
		Gaps:            distinct(slices.Concat(hostGaps, whole.Gaps)),
		Unjudged:        append([]string{}, whole.Detected.Gaps...),
		NotCollected:    []bundle.Root{},
		Moved:           []bundle.Root{},
	}
	c.FilesNotRead = filesNotRead(c.Gaps)
	for _, file := range whole.Detected.Missing {
		c.Missing = append(c.Missing, file.Path)
	}
	c.Missing = distinct(c.Missing)
	for _, root := range files.View.Roots {
		if root.State == bundle.RootNotCollected {
			c.NotCollected = append(c.NotCollected, root)
		} else if root.Origin == "moved" && root.State == bundle.RootExamined {
			c.Moved = append(c.Moved, root)
		}
	}
	compareWithHistory(&c, whole)
	return c
}

// filesNotRead counts the files with a gap that costs more than a line or a row, and that nobody chose.
func filesNotRead(gaps []model.Gap) int {
	files := map[string]bool{}
	for _, gap := range gaps {
		onlyPart := gap.Cite.Line > 0 || gap.Cite.Row != ""
		if !onlyPart && gap.Kind != model.GapWithheld && gap.Kind != model.GapMissing {
			files[gap.Cite.Path] = true
		}
	}
	return len(files)
}

func compareWithHistory(c *output.Coverage, whole *combine.Case) {
	inHistory := map[output.SessionKey]bool{}
	for _, p := range whole.Host.History {
		session := history.SessionOf(p)
		if p.SessionID == "" || inHistory[session] {
			continue
		}
		inHistory[session] = true
		c.HistorySessions++
		if !p.TranscriptPresent {
			c.HistorySessionsGone++
		}
	}
	entryPoints := table[output.EntryPoint]{}
	for _, s := range whole.Sessions {
		if s.Recovered.Origin == model.FromPromptHistory {
			continue
		}
		if s.Causality == string(model.Ordered) {
			c.OrderedSessions++
		}
		name := cmp.Or(s.Entry, "not recorded")
		entry := entryPoints.row(s.Agent, name, output.EntryPoint{Agent: s.Agent, Name: name})
		entry.Sessions++
		if inHistory[s.Key()] {
			entry.InHistory++
		}
	}
	c.EntryPoints = entryPoints.sorted()
}

// distinct returns the first of each item, in a list that is never nil.
func distinct[T comparable](items []T) []T {
	list := []T{}
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			list = append(list, item)
		}
	}
	return list
}

// A table gathers rows by an agent and a name.
type table[T any] map[[2]string]*T

func (t table[T]) row(agent, name string, empty T) *T {
	key := [2]string{agent, name}
	if t[key] == nil {
		t[key] = new(empty)
	}
	return t[key]
}

func (t table[T]) sorted() []T {
	list := []T{}
	for _, key := range slices.SortedFunc(maps.Keys(t), func(x, y [2]string) int { return slices.Compare(x[:], y[:]) }) {
		list = append(list, *t[key])
	}
	return list
}

func retention(host *model.Host) []output.Retention {
	kinds := table[output.Retention]{}
	add := func(agent, kind string, isFileTime bool, times ...time.Time) {
		r := kinds.row(agent, kind, output.Retention{Agent: agent, Kind: kind})
		seen := output.Period{First: r.Oldest, Last: r.Newest}
		seen.Add(times...)
		r.Oldest, r.Newest = seen.First, seen.Last
		r.FileTimes = r.FileTimes || isFileTime
		r.Count++
	}
	for _, s := range host.Sessions {
		add(s.Agent, "transcripts", false, s.Start, s.End)
	}
	for _, p := range host.History {
		add(p.Agent, "prompt history", false, p.Time)
	}
	for _, job := range host.Jobs {
		add(job.Agent, "jobs", false, job.Created, job.Updated)
	}
	for _, s := range host.Snapshots {
		add(s.Agent, "shell snapshots", s.Time.Equal(s.File.Modified), s.Time)
	}
	for _, v := range host.FileVersions {
		add(v.Agent, "file versions", v.Time.IsZero(), cmp.Or(v.Time, v.File.Modified))
	}
	for _, p := range host.Pastes {
		add(p.Agent, "pastes", true, p.File.Modified)
	}
	return kinds.sorted()
}

// notParsed lists what nothing opened. File versions are listed elsewhere, and are opened only for a finding.
func notParsed(host *model.Host, files *evidence.Set) []output.Unparsed {
	listed := map[*model.File]bool{}
	for _, v := range host.FileVersions {
		listed[v.File] = true
	}
	folders := table[output.Unparsed]{}
	for _, f := range files.Files {
		if files.Opened(f) || listed[f] || f.Size == 0 {
			continue
		}
		name := f.Name
		if first, _, nested := strings.Cut(f.Rel, "/"); nested {
			name = path.Join(f.Source, f.Root, first) + "/"
		}
		folder := folders.row(f.Agent, name, output.Unparsed{Agent: f.Agent, Folder: name})
		folder.Files++
		folder.Bytes += f.Size
	}
	return folders.sorted()
}
