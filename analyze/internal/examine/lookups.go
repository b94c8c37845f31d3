package examine

import (
	"fmt"
	"slices"

	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

// A lookup is a question that a parser or a detector put to the rest of the case, and a hash of its answer.
type lookup struct {
	Kind         lookupKind
	Source, Name string
	Answer       index.Key
}

type lookupKind uint8

const (
	fileByPath lookupKind = iota
	fileByName
	unitQuestion
	sessionPrompts
	// citedSessionPrompts also covers the digest of the history, which changes with every prompt that is typed.
	citedSessionPrompts
)

// note records a lookup in the reading in hand.
func (w *worker) note(kind lookupKind, source, name string) {
	asked := lookup{Kind: kind, Source: source, Name: name}
	if !w.StoreResults || w.current.asked[asked] {
		return
	}
	if w.current.asked == nil {
		w.current.asked = map[lookup]bool{}
	}
	w.current.asked[asked] = true
	asked.Answer = w.answer(asked)
	w.current.Lookups = append(w.current.Lookups, asked)
}

// answer hashes what a lookup gives in this run.
func (w *worker) answer(asked lookup) index.Key {
	var parts []string
	switch asked.Kind {
	case fileByPath:
		parts = signatures(w.find(asked.Source, asked.Name))
	case fileByName:
		parts = signatures(w.named(asked.Name))
	case unitQuestion:
		parts = []string{w.unitAnswer(asked.Name)}
	case sessionPrompts, citedSessionPrompts:
		session := output.SessionKey{Home: asked.Source, Agent: w.task.unit.Agent, ID: asked.Name}
		for _, prompt := range w.Prompts.OfSession(session) {
			parts = append(parts, prompt.Text)
			if asked.Kind == citedSessionPrompts {
				parts = append(parts, fmt.Sprint(prompt.Project, prompt.Time, prompt.Pasted, prompt.Cite))
			}
		}
	}
	return w.Index.Key(parts...)
}

func signatures(f *model.File) (versions []string) {
	for ; f != nil; f = f.Earlier {
		versions = append(versions, signature(f))
	}
	return versions
}

func (w *worker) ask(question string) string {
	w.note(unitQuestion, "", question)
	return w.unitAnswer(question)
}

func (w *worker) unitAnswer(question string) string {
	if w.task.unit.Answer == nil {
		return ""
	}
	return w.task.unit.Answer(question)
}

func (w *worker) find(source, path string) *model.File { return w.used(w.Files.Find(source, path)) }

// named shows an earlier version its unit's other files as they then were. A database
// needs its log so, and the reading then outlasts all later changes to both.
func (w *worker) named(name string) *model.File {
	f := w.Files.Named(name)
	inUnit := func(member *model.File) bool { return member.Name == name }
	if earlier := w.task.earlier; earlier != nil && slices.ContainsFunc(w.task.unit.Files, inUnit) {
		f = f.At(earlier.Sight.Last.Event)
	}
	return w.used(f)
}

// used counts a file that was looked up as read, since the result rests on it.
func (w *worker) used(f *model.File) *model.File {
	if f != nil {
		w.Files.MarkOpened(f.Name)
	}
	return f
}

// trackedFiles are the case's files as parsers and detectors see them.
type trackedFiles struct{ worker *worker }

// Find implements model.Files.
func (t trackedFiles) Find(source, path string) *model.File {
	t.worker.note(fileByPath, source, path)
	return t.worker.find(source, path)
}

// Named implements model.Files.
func (t trackedFiles) Named(name string) *model.File {
	t.worker.note(fileByName, "", name)
	return t.worker.named(name)
}

// Fail implements database.Supervisor.
func (t trackedFiles) Fail(err error) { t.worker.fail(err) }

// Err implements database.Supervisor.
func (t trackedFiles) Err() error {
	t.worker.fail(t.worker.ctx.Err())
	return t.worker.failure
}
