package claude

import (
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// remainsOf makes a unit of what is left of each session whose transcript is gone: its lists of
// tasks and its backups of files. Each plan is a unit too, and stands for a session if no transcript names it.
func remainsOf(files []*model.File, transcripts []transcript.Unit) []transcript.Unit {
	present := map[[2]string]bool{}
	for _, unit := range transcripts {
		for _, f := range unit.Files {
			present[[2]string{f.Source, sessionOfPath(f)}] = true
		}
	}
	isLeft := func(f *model.File) bool {
		id := sessionOfRemains(f)
		return id != "" && !present[[2]string{f.Source, id}]
	}
	units := transcript.Grouped(files, isLeft, func(f *model.File) string { return f.Source + "/" + sessionOfRemains(f) }, readRemains)
	for i := range units {
		units[i].Shared = true
	}
	return transcript.Replaced(units)
}

// sessionOfRemains returns the session that a file's path names, or for a plan its own name, which a transcript gives as its slug.
func sessionOfRemains(f *model.File) string {
	folder, rest, _ := strings.Cut(f.Rel, "/")
	id, _, isInFolder := strings.Cut(rest, "/")
	switch {
	case f.Scope != model.ScopeUser:
	case folder == "file-history" && isInFolder, folder == "tasks" && isInFolder && path.Ext(rest) == ".json":
		return id
	case folder == "todos" && path.Ext(rest) == ".json", folder == "plans" && path.Ext(rest) == ".md":
		id, _, _ = strings.Cut(transcript.Stem(f), "-agent-")
		return id
	}
	return ""
}

// readRemains gives its events no time, since the files have only the system's, which a copy resets.
func readRemains(r *transcript.Reader, files []*model.File) {
	b := r.NewSession(files[0], model.Ordered)
	b.ID = sessionOfRemains(files[0])
	b.Recovered = model.Recovery{Origin: model.FromPlan, Certainty: model.Possible}
	for _, f := range files {
		e := model.Event{Cite: f.Cite()}
		switch folder, _, _ := strings.Cut(f.Rel, "/"); folder {
		case "file-history":
			e.Recovered = model.Recovery{Origin: model.FromFileVersion, Certainty: model.Possible}
			if len(b.Events) == 0 {
				b.Recovered = e.Recovered
			}
			b.Message(e, model.ActorClient, "The client kept this copy of a file that the session changed: "+f.Name)
		case "plans":
			text, err := f.Text()
			if err != nil {
				r.Gap(model.GapDamaged, f.Cite(), err)
			}
			b.Message(e, model.ActorAgent, text)
		default:
			if tasks := tasksIn(r.Document(f).Value); tasks != "" {
				b.Message(e, model.ActorAgent, tasks)
			}
		}
	}
	b.Finish()
}

// tasksIn writes a list of tasks, or one task, a line each.
func tasksIn(v *record.Value) string {
	tasks := []*record.Value{v}
	if v.IsArray() {
		tasks = slices.Collect(v.All())
	}
	var lines []string
	for _, task := range tasks {
		if title := task.Any("content", "subject").Str(); title != "" {
			lines = append(lines, strings.TrimSpace("["+task.Get("status").Str()+"] "+title+"\n"+task.Get("description").Str()))
		}
	}
	return strings.Join(lines, "\n")
}
