// Package codex parses what OpenAI Codex keeps.
package codex

import (
	"cmp"
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// maxSpawnDepth bounds the climb from a spawned thread to its session, which a cycle would make endless.
const maxSpawnDepth = 64

// threads finds a rollout by its source and its thread's id.
type threads map[[2]string]*model.File

// Units makes a unit of each rollout, and of the database that holds a copy of their items.
func Units(files []*model.File) []transcript.Unit {
	var units []transcript.Unit
	all := threads{}
	for _, f := range files {
		if isRollout(f) {
			all[[2]string{f.Source, threadOfPath(f)}] = f
			units = append(units, transcript.Unit{Files: []*model.File{f}, Read: all.read})
		} else if name := path.Base(f.Rel); strings.HasPrefix(name, "thread_history_") && path.Ext(name) == ".sqlite" {
			units = append(units, transcript.Unit{Files: []*model.File{f}, Read: all.readHistoryStore, Replaced: true})
		}
	}
	return units
}

func isRollout(f *model.File) bool {
	folder, _, _ := strings.Cut(f.Rel, "/")
	return (folder == "sessions" || folder == "archived_sessions") && strings.HasPrefix(path.Base(f.Rel), "rollout-") &&
		strings.HasSuffix(strings.TrimSuffix(f.Rel, ".zst"), ".jsonl")
}

// threadOfPath reads rollout-<time>-<thread id>[_<rollout id>].jsonl.
func threadOfPath(f *model.File) string {
	name, _, _ := strings.Cut(path.Base(f.Rel), ".")
	name, _, _ = strings.Cut(name, "_")
	return name[max(0, len(name)-len("00000000-0000-0000-0000-000000000000")):]
}

func (all threads) read(r *transcript.Reader, files []*model.File) {
	f := files[0]
	r.Tally.Files++
	t := rollout{Builder: r.NewSession(f, model.Ordered), reader: r, threads: all, endings: map[string]ending{}}
	t.read(f)
}

// root returns the session that spawned the thread with this header, or "" if none did.
func (all threads) root(source string, header *record.Value) (id string) {
	var r transcript.Reader // the caller's is in the middle of a file
	for range maxSpawnDepth {
		spawn := header.Get("source", "subagent", "thread_spawn")
		parent := spawn.Get("parent_thread_id").Str()
		depth, _ := spawn.Get("depth").Int()
		f := all[[2]string{source, parent}]
		if id, header = cmp.Or(parent, id), nil; f == nil || depth == 1 {
			break
		}
		r.Peek(f, func(v *record.Value) bool {
			header = v.Get("payload")
			return false
		})
	}
	return id
}
