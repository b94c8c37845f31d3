package analyze

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/bundle"
)

// Coverage is what the analysis did not see.
type Coverage struct {
	SessionsLeftOut int `json:"sessions_left_out"` // by the options
	OrderedSessions int `json:"ordered_sessions"`  // whose records show order and no cause
	MissingParents  int `json:"missing_parents"`
	// HistorySessions are those that a prompt history names, and HistorySessionsGone those of them with no transcript.
	HistorySessions     int          `json:"history_sessions"`
	HistorySessionsGone int          `json:"history_sessions_gone"`
	EntryPoints         []EntryPoint `json:"entry_points"`
	Retention           []Retention  `json:"retention"`

	// FilesNotRead counts the files with a gap that costs more than a line, and that nobody chose.
	FilesNotRead int        `json:"files_not_read"`
	Gaps         []Gap      `json:"gaps"`
	NotParsed    []Unparsed `json:"collected_not_parsed"`
	// NotCollected and Moved are places that acquisition reported.
	NotCollected []bundle.Root `json:"not_collected"`
	Moved        []bundle.Root `json:"moved_stores"`
	// Missing are the files that findings name and the case lacks, as `acquire --include` takes them.
	Missing []string `json:"missing_files"`
	// Unjudged says what the detectors could not decide.
	Unjudged []string `json:"unjudged"`
}

// An EntryPoint counts the sessions that were started one way, and those of them that the prompt history names.
type EntryPoint struct {
	Agent     string `json:"agent"`
	Name      string `json:"name"`
	Sessions  int    `json:"sessions"`
	InHistory int    `json:"in_history"`
}

// Retention is how far back one kind of artifact goes.
type Retention struct {
	Agent  string    `json:"agent"`
	Kind   string    `json:"kind"`
	Count  int       `json:"count"`
	Oldest time.Time `json:"oldest,omitzero"`
	Newest time.Time `json:"newest,omitzero"`
	// FileTimes says that some times are the file system's, which a copy resets.
	FileTimes bool `json:"from_file_times"`
}

// Unparsed counts the files in one of an agent's folders that nothing read.
type Unparsed struct {
	Agent  string `json:"agent"`
	Folder string `json:"folder"`
	Files  int    `json:"files"`
	Bytes  int64  `json:"bytes"`
}

func (a *analysis) coverage(detected *detect.Result) Coverage {
	c := Coverage{
		SessionsLeftOut: a.totals.leftOut, MissingParents: a.totals.counts[markMissingParent],
		Retention: a.retention(), NotParsed: a.notParsed(), Gaps: distinct(a.totals.gaps), Unjudged: append([]string{}, detected.Gaps...),
		NotCollected: []bundle.Root{}, Moved: []bundle.Root{},
	}
	var notRead []string
	for _, gap := range c.Gaps {
		if gap.Cite.Line == 0 && gap.Cite.Table == "" && gap.Kind != model.GapWithheld && gap.Kind != model.GapMissing {
			notRead = append(notRead, gap.Cite.Path)
		}
	}
	c.FilesNotRead = len(distinct(notRead))
	for _, file := range detected.Missing {
		c.Missing = append(c.Missing, file.Path)
	}
	c.Missing = distinct(c.Missing)
	for _, root := range a.files.View.Roots {
		if root.State == bundle.RootNotCollected {
			c.NotCollected = append(c.NotCollected, root)
		} else if root.Origin == "moved" && root.State == bundle.RootExamined {
			c.Moved = append(c.Moved, root)
		}
	}
	recalled := map[sessionKey]bool{}
	for _, p := range a.host.History {
		if key := (sessionKey{p.Source, p.Agent, p.SessionID}); p.SessionID != "" && !recalled[key] {
			recalled[key] = true
			c.HistorySessions++
			c.HistorySessionsGone += one(!p.TranscriptPresent)
		}
	}
	entries := table[EntryPoint]{}
	for key, s := range a.totals.sessions {
		c.OrderedSessions += one(s.Causality == string(model.Ordered))
		name := cmp.Or(s.Entry, "not recorded")
		entry := entries.row(s.Agent, name, EntryPoint{Agent: s.Agent, Name: name})
		entry.Sessions, entry.InHistory = entry.Sessions+1, entry.InHistory+one(recalled[key])
	}
	c.EntryPoints = entries.sorted()
	return c
}

// distinct returns the first of each item, in a list that is never nil.
func distinct[T comparable](items []T) []T {
	list, seen := []T{}, map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item], list = true, append(list, item)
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

func (a *analysis) retention() []Retention {
	kinds := table[Retention]{}
	add := func(agent, kind string, fileTime bool, times ...time.Time) {
		r := kinds.row(agent, kind, Retention{Agent: agent, Kind: kind})
		seen := span{r.Oldest, r.Newest}
		seen.add(times...)
		r.Count, r.Oldest, r.Newest, r.FileTimes = r.Count+1, seen.first, seen.last, r.FileTimes || fileTime
	}
	for _, s := range a.host.Sessions {
		add(s.Agent, "transcripts", false, s.Start, s.End)
	}
	for _, p := range a.host.History {
		add(p.Agent, "prompt history", false, p.Time)
	}
	for _, job := range a.host.Jobs {
		add(job.Agent, "jobs", false, job.Created, job.Updated)
	}
	for _, s := range a.host.Snapshots {
		add(s.Agent, "shell snapshots", s.Time.Equal(s.File.Modified), s.Time)
	}
	for _, v := range a.host.FileVersions {
		add(v.Agent, "file versions", v.Time.IsZero(), cmp.Or(v.Time, v.File.Modified))
	}
	for _, p := range a.host.Pastes {
		add(p.Agent, "pastes", true, p.File.Modified)
	}
	return kinds.sorted()
}

// notParsed lists what nothing opened. File versions are listed elsewhere, and are opened only for a finding.
func (a *analysis) notParsed() []Unparsed {
	folders, listed := table[Unparsed]{}, map[*model.File]bool{}
	for _, v := range a.host.FileVersions {
		listed[v.File] = true
	}
	for _, f := range a.files.Files {
		if a.files.Opened(f) || listed[f] || f.Size == 0 {
			continue
		}
		name := f.Name
		if first, _, nested := strings.Cut(f.Rel, "/"); nested {
			name = path.Join(f.Source, f.Root, first) + "/"
		}
		folder := folders.row(f.Agent, name, Unparsed{Agent: f.Agent, Folder: name})
		folder.Files, folder.Bytes = folder.Files+1, folder.Bytes+f.Size
	}
	return folders.sorted()
}
