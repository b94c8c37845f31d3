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

// The questions that a unit may ask about the other rollouts of its home. A thread's id follows each.
const (
	// parentQuestion is answered with the thread that started that one, or "".
	parentQuestion = "parent of "
	// rolloutQuestion is answered with "yes" if the case has that thread's rollout.
	rolloutQuestion = "rollout of "
)

// Units makes a unit of each rollout, and of the database that holds a copy of their items.
func Units(files []*model.File) []transcript.Unit {
	units := transcript.Logs(files, "{sessions,archived_sessions}/**/rollout-*.jsonl{,.zst}", readRollout)
	homes := map[string]threads{}
	for _, unit := range units {
		f := unit.Files[0]
		if homes[f.Source] == nil {
			homes[f.Source] = threads{}
		}
		homes[f.Source][threadOfPath(f)] = f
	}
	units = append(units, transcript.Databases(files, "**/thread_history_*.sqlite", readHistoryStore)...)
	for i, unit := range units {
		units[i].Answer = homes[unit.Files[0].Source].answer
	}
	return units
}

// threads are the rollouts of one home, by their threads' ids.
type threads map[string]*model.File

func (all threads) answer(question string) string {
	if id, asked := strings.CutPrefix(question, rolloutQuestion); asked && all[id] != nil {
		return "yes"
	}
	parent := ""
	if id, asked := strings.CutPrefix(question, parentQuestion); asked && all[id] != nil {
		new(transcript.Reader).Peek(all[id], func(v *record.Value) bool {
			parent = parentOf(v.Get("payload"))
			return false
		})
	}
	return parent
}

// threadOfPath reads rollout-<time>-<thread id>[_<rollout id>].jsonl.
func threadOfPath(f *model.File) string {
	name, _, _ := strings.Cut(path.Base(f.Rel), ".")
	name, _, _ = strings.Cut(name, "_")
	return name[max(0, len(name)-len("00000000-0000-0000-0000-000000000000")):]
}

// parentOf returns the thread that started the one with this header, or "" if none did.
func parentOf(header *record.Value) string {
	subagent := header.Get("source").Any("subagent")
	if subagent == nil {
		return ""
	}
	return cmp.Or(subagent.Get("thread_spawn", "parent_thread_id").Str(), header.Get("parent_thread_id").Str())
}

// sessionOf returns the session that the thread with this header is part of.
func sessionOf(r *transcript.Reader, header *record.Value) string {
	id := parentOf(header)
	if id == "" {
		return header.Get("id").Str()
	}
	if depth, _ := header.Get("source", "subagent", "thread_spawn", "depth").Int(); depth == 1 {
		return id
	}
	for range transcript.MaxSpawnDepth {
		parent := r.Ask(parentQuestion + id)
		if parent == "" {
			break
		}
		id = parent
	}
	return id
}
