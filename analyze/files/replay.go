package files

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/internal/safetext"
)

// A replayed file is one whose steps are being taken in order.
type replayed struct {
	*File
	content
	view view
	// sessions are those that changed it, and untimed says that one of them has no times.
	sessions map[string]bool
	untimed  bool
	// settled says that the first record after Options.At has been seen.
	settled bool
}

type replayer struct {
	Options
	target target
	files  map[key]*replayed
	// known masks the secrets of all sessions, and may be nil.
	known *safetext.Masker
}

func replay(ctx context.Context, found *gathered, options Options) ([]*File, error) {
	r := &replayer{Options: options, target: found.target, files: map[key]*replayed{}}
	r.known = r.known.WithTelling(found.secrets...)
	for _, s := range found.steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, f := range r.filesOf(s) {
			if r.At.IsZero() || !s.order.After(r.At) {
				r.take(f, s)
			} else {
				f.lookBackFrom(s)
			}
		}
	}
	files := []*File{}
	for _, f := range r.files {
		if f.Changes != nil || f.isKnown() {
			files = append(files, f.finish())
		}
	}
	slices.SortFunc(files, func(a, b *File) int { return cmp.Or(strings.Compare(a.Home, b.Home), strings.Compare(a.Path, b.Path)) })
	return files, nil
}

// filesOf returns the file that a step names, and those known so far that it may reach.
func (r *replayer) filesOf(s *step) (files []*replayed) {
	own := s.place.key()
	if s.reachesBelow {
		for key, f := range r.files {
			if key != own && !f.gone && s.place.covers(key) {
				files = append(files, f)
			}
		}
	}
	root, matches := r.target.rootIn(s.place)
	if !matches || s.unnamed {
		return files
	}
	if r.files[own] == nil {
		file := &File{Home: s.place.source, place: s.place, root: root}
		r.files[own] = &replayed{File: file, view: view{redact: !r.NoRedact, blames: r.Blame}, sessions: map[string]bool{}}
		r.files[own].view.learn(r.known)
	}
	return append(files, r.files[own])
}

func (r *replayer) take(f *replayed, s *step) {
	if s.unnamed && (!f.whole || f.doubts != nil || s.effect == never) {
		return
	}
	f.view.learn(s.masker)
	if s.found != nil {
		f.find(s, *s.found)
	} else if s.shown != nil && s.shown.isAll {
		f.find(s, s.shown.text)
	} else if s.shown != nil {
		f.findPiece(s, s.shown.text)
	}
	before := f.content
	switch {
	case s.effect == never, s.Kind == Read, s.Kind == Backup, s.Kind == Stored:
	case s.effect == perhaps, s.Kind == Command:
		f.doubt(s, "may have changed it")
		if s.Kind != Delete { // it may be there again
			f.gone = false
			f.deleted = time.Time{}
		}
	default:
		r.change(f, s)
	}
	change := f.view.describe(s)
	f.Changes = append(f.Changes, change)
	author := len(f.Changes)
	if s.Kind == Move {
		author = 0
	}
	if diff := f.view.show(f.text, author, before.gone); f.whole && (before.whole || s.Kind == Write) && diff != "" {
		change.Diff = diff
	} else {
		change.Diff = f.view.ownDiff(s.action)
	}
}

// change makes a step's change.
func (r *replayer) change(f *replayed, s *step) {
	switch {
	case s.left != nil && s.Kind == Write:
		f.set(*s.left)
	case s.left != nil:
		f.see(*s.left, s.place.onWindows())
	case s.Kind == Write:
		f.write(s)
	case s.Kind == Edit:
		f.edit(s)
	case s.Kind == Move:
		f.content = content{}
		if source := r.files[s.from.key()]; source != nil && !source.gone {
			f.content = source.content
			f.view.learn(source.view.maskers...)
		}
	case s.Kind == Delete:
		f.gone = true
		f.deleted = s.order
	}
	if s.Kind != Delete && f.doubts == nil {
		f.asOf = s.Time
	}
	if s.effect == probably {
		f.doubt(s, "has no recorded result, and is taken to have happened")
	}
	f.sessions[s.SessionID] = true
	f.untimed = f.untimed || s.Time.IsZero()
}

// find takes a copy of all of the file, and lists a change if that is not what the records led to.
func (f *replayed) find(s *step, text string) {
	before := f.content
	if s.isBytes {
		f.set(text)
	} else {
		f.see(text, s.place.onWindows())
	}
	f.asOf = s.Time
	diff := f.view.show(f.text, 0, before.gone)
	if before.whole && !before.gone && before.text != f.text {
		f.Changes = append(f.Changes, &Change{Kind: Unrecorded, Time: s.Time, Diff: diff, Cite: s.Cite})
	}
	clear(f.sessions)
	f.untimed = false
}

func (f *replayed) findPiece(s *step, piece string) {
	if f.gone {
		f.content = content{}
	}
	if !f.whole {
		f.addPiece(withLF(piece))
		f.asOf = s.Time
		f.view.show(f.text, 0, false)
	} else if !f.has(piece) {
		f.doubt(s, "showed lines that the earlier records do not give")
	}
}

// lookBackFrom uses the first record after the moment that was asked for. A copy
// that differs shows that the file changed at some time before it, and maybe before that moment.
func (f *replayed) lookBackFrom(s *step) {
	if f.settled || s.effect == never || s.Kind == Read && s.found == nil && (s.shown == nil || !s.shown.isAll) {
		return
	}
	f.settled = true
	later := s.found
	if s.Kind == Read && later == nil {
		later = &s.shown.text
	}
	switch {
	case later == nil, f.gone:
	case !f.whole:
		f.view.learn(s.masker)
		f.find(s, *later)
		f.doubt(s, "is the first record that holds all of it, and is later than the time asked for")
	case withLF(*later) != withLF(f.text):
		f.doubt(s, "found other content, and no record says when that was written")
	}
}

func (f *replayed) finish() *File {
	if f.untimed && len(f.sessions) > 1 && f.isKnown() {
		f.doubts = append(f.doubts, "a session with no times changed it, so the order of the changes is not certain")
	}
	f.State = f.state()

	for i, note := range f.Notes {
		f.Notes[i] = f.view.mask(note)
	}
	f.Path = f.view.mask(f.place.asSpelt())
	f.Home = f.view.mask(f.Home)
	f.rebuilt = f.bytes()
	f.Lines = f.view.lines(f.Changes)
	if f.Changes == nil {
		f.Changes = []*Change{}
	}
	return f.File
}
