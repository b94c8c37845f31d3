// Package claude parses what Claude Code keeps.
package claude

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// Units groups the agent's transcripts by session. Where a project's folder has
// subagent files whose names do not give their session, the whole folder is one unit.
func Units(all []*model.File) []transcript.Unit {
	files := slices.DeleteFunc(slices.Clone(all), func(f *model.File) bool { return !isTranscript(f) })
	unsorted := map[string]bool{}
	for _, f := range files {
		if sessionOfPath(f) == "" {
			unsorted[projectFolder(f)] = true
		}
	}
	var units []transcript.Unit
	for _, group := range groupBy(files, func(f *model.File) string {
		if folder := projectFolder(f); unsorted[folder] {
			return folder
		}
		return projectFolder(f) + "/" + sessionOfPath(f)
	}) {
		units = append(units, transcript.Unit{Files: group, Read: readSessions})
	}
	return append(units, remainsOf(all, units)...)
}

func readSessions(r *transcript.Reader, files []*model.File) {
	for _, group := range groupBy(files, func(f *model.File) string {
		id := sessionOfPath(f)
		if id == "" {
			r.Peek(f, func(v *record.Value) bool {
				id = v.Get("sessionId").Str()
				return id == ""
			})
		}
		return cmp.Or(id, f.Name)
	}) {
		// The main transcript goes first.
		if main := slices.IndexFunc(group, func(f *model.File) bool { return !isSubagent(f) }); main > 0 {
			group = slices.Concat(group[main:main+1], group[:main], group[main+1:])
		}
		readSession(r, group)
	}
}

// groupBy gathers files by key, in the order in which the keys first come.
func groupBy(files []*model.File, key func(*model.File) string) [][]*model.File {
	var groups [][]*model.File
	index := map[string]int{}
	for _, f := range files {
		k := key(f)
		i, seen := index[k]
		if !seen {
			i = len(groups)
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}

func isTranscript(f *model.File) bool {
	return f.Scope == model.ScopeUser && strings.HasPrefix(f.Rel, "projects/") && isTranscriptName(f.Rel)
}

func isTranscriptName(name string) bool {
	return strings.HasSuffix(name, ".jsonl") && path.Base(name) != "journal.jsonl"
}

func isSubagent(f *model.File) bool { return strings.HasPrefix(path.Base(f.Rel), "agent-") }

func stem(name string) string { return strings.TrimSuffix(path.Base(name), ".jsonl") }

// projectFolder returns the name in the case of a transcript's projects/<project>.
func projectFolder(f *model.File) string {
	project, _, _ := strings.Cut(strings.TrimPrefix(f.Rel, "projects/"), "/")
	return strings.TrimSuffix(f.Name, f.Rel) + "projects/" + project
}

// sessionOfPath returns the session that a transcript's path names, or "".
func sessionOfPath(f *model.File) string {
	switch parts := strings.SplitN(f.Rel, "/", 4); {
	case len(parts) == 4:
		return parts[2]
	case isSubagent(f):
		return ""
	}
	return stem(f.Rel)
}
