package transcript

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A Unit is the files that one worker reads together: as a rule, a transcript
// and those of its subagents.
type Unit struct {
	Agent string
	Files []*model.File
	// Read parses files and calls r.Emit with each session. It is called with
	// Files, and again with each earlier version of one of them alone.
	Read func(r *Reader, files []*model.File)
	// Replaced says that the client rewrites these files in the ordinary course of things.
	Replaced bool
	// Shared says that the files are also among those that are read for the host.
	Shared bool
	// Answer tells Read, through Reader.Ask, about the agent's files outside the unit.
	// Read must learn of them in no other way, since a stored result is used again
	// for as long as its files and its answers stay the same.
	Answer func(question string) string
}

// Is reports whether a file's path below its store matches a pattern, which may hold *, ** and {a,b}.
func Is(f *model.File, pattern string) bool { return doublestar.MatchUnvalidated(pattern, f.Rel) }

// Stem returns a file's name up to its first dot.
func Stem(f *model.File) string {
	stem, _, _ := strings.Cut(path.Base(f.Rel), ".")
	return stem
}

// Logs makes a unit of each file that matches pattern. The client only ever adds to such a file.
func Logs(files []*model.File, pattern string, read func(*Reader, *model.File)) (units []Unit) {
	readOne := func(r *Reader, files []*model.File) {
		r.Tally.Files++
		read(r, files[0])
	}
	for _, f := range files {
		if Is(f, pattern) {
			units = append(units, Unit{Files: []*model.File{f}, Read: readOne})
		}
	}
	return units
}

// Documents is Logs for files that the client rewrites.
func Documents(files []*model.File, pattern string, read func(*Reader, *model.File)) []Unit {
	return Replaced(Logs(files, pattern, read))
}

// Databases makes a unit of each database that matches pattern, with its write-ahead log.
func Databases(files []*model.File, pattern string, read func(*Reader, *model.File)) []Unit {
	chosen := func(f *model.File) bool { return Is(f, pattern+"{,"+database.LogSuffix+"}") }
	name := func(f *model.File) string { return strings.TrimSuffix(f.Name, database.LogSuffix) }
	return Replaced(Grouped(files, chosen, name, func(r *Reader, files []*model.File) { read(r, files[0]) }))
}

// Replaced marks units as ones whose files the client rewrites.
func Replaced(units []Unit) []Unit {
	for i := range units {
		units[i].Replaced = true
	}
	return units
}

// Grouped makes a unit of the chosen files that have the same key.
func Grouped(files []*model.File, chosen func(*model.File) bool, key func(*model.File) string, read func(*Reader, []*model.File)) (units []Unit) {
	index := map[string]int{}
	for _, f := range files {
		if !chosen(f) {
			continue
		}
		k := key(f)
		if _, seen := index[k]; !seen {
			index[k] = len(units)
			units = append(units, Unit{Read: read})
		}
		units[index[k]].Files = append(units[index[k]].Files, f)
	}
	return units
}

// Folder returns the name of the folder that a file is in.
func Folder(f *model.File) string { return path.Base(path.Dir(f.Rel)) }
