package agents

import (
	"cmp"
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// trash is the catalog's entry for the system's Trash, from which only what is named like a transcript is collected.
const trash = "trash"

// firstLineMarks tell apart the agents that name a transcript by its session's UUID. Any other is taken for Claude Code's.
var firstLineMarks = []struct{ mark, agent, folder string }{
	{`{"type":"session_start"`, "droid", "sessions/trash/"},
	{`{"type":"session",`, "pi", "sessions/trash/"},
	{`"kind":"Prompt"`, "kiro", "sessions/cli/"},
	{`{"role":"user"`, "cursor", "projects/trash/agent-transcripts/"},
	{`"parts":[`, "qwen", "projects/trash/chats/"},
}

// asBeforeDeletion returns a file in the Trash as its agent's parser would have met it, or nil if it is no transcript.
func asBeforeDeletion(f *model.File) *model.File {
	agent, rel := placeBeforeDeletion(f)
	if agent == "" {
		return nil
	}
	store, restored := *f.Store, *f
	store.Agent = agent
	restored.Store = &store
	restored.Rel = rel
	return &restored
}

func placeBeforeDeletion(f *model.File) (agent, rel string) {
	name := path.Base(f.Rel)
	session, below, isSubagent := strings.Cut(f.Rel, "/subagents/")
	switch {
	case strings.HasPrefix(name, "rollout-"):
		return "codex", "sessions/" + name
	case strings.HasPrefix(name, "session-"):
		return "gemini", "tmp/trash/chats/" + name
	case strings.HasPrefix(name, "opencode.db"):
		return "opencode", name
	case name == "events.jsonl":
		return "copilot", "session-state/" + transcript.Folder(f) + "/" + name
	case path.Ext(name) != ".jsonl":
		return "", ""
	case isSubagent:
		return "claude", "projects/trash/" + path.Base(session) + "/subagents/" + below
	}
	line, _, _ := strings.Cut(startOf(f, 4<<10), "\n")
	for _, sign := range firstLineMarks {
		if at := strings.Index(line, sign.mark); at == 0 || at > 0 && sign.mark[0] != '{' {
			return sign.agent, sign.folder + name
		}
	}
	return "claude", "projects/trash/" + name
}

// fromTrash makes a unit mark all that it reads as recovered.
func fromTrash(unit transcript.Unit) transcript.Unit {
	read, found := unit.Read, model.Recovery{Origin: model.FromTrash, Certainty: model.Certain}
	unit.Replaced = true // emptying the Trash is no sign of anything more
	unit.Read = func(r *transcript.Reader, files []*model.File) {
		r.Recovered = found
		defer func() { r.Recovered = model.Recovery{} }()
		// An earlier version comes as the case has it.
		if files[0].Agent == trash {
			files = []*model.File{cmp.Or(asBeforeDeletion(files[0]), unit.Files[0])}
		}
		read(r, files)
	}
	return unit
}
