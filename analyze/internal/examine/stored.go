package examine

import (
	"slices"
	"strconv"

	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/walk"
	"github.com/locard-dfir/locard/internal/safetext"
)

// signature holds all that a parser can learn of one version of a file. It leaves
// out when a file that is still there was last seen, which every acquisition changes.
func signature(f *model.File) string {
	if f == nil {
		return ""
	}
	numbers := []int64{f.Size, f.Modified.UnixNano(), int64(f.Sight.First.Event), f.Sight.First.Time.UnixNano()}
	if gone := f.Sight.Gone; gone != nil {
		numbers = append(numbers, int64(f.Sight.Last.Event), f.Sight.Last.Time.UnixNano(), int64(gone.Event), gone.Time.UnixNano())
	}
	text := make([]byte, 0, 512)
	for _, field := range []string{f.Name, f.Rel, f.Digest, f.Top, f.Root, f.Project, f.Agent, string(f.Scope)} {
		text = strconv.AppendInt(text, int64(len(field)), 10)
		text = append(text, ':')
		text = append(text, field...)
	}
	for _, number := range numbers {
		text = append(text, ' ')
		text = strconv.AppendInt(text, number, 36)
	}
	return string(text)
}

func (w *worker) wholeKey() index.Key {
	parts := []string{"reading", w.settings, w.task.unit.Agent, strconv.FormatBool(w.task.earlier != nil)}
	for _, f := range w.task.files() {
		parts = append(parts, signature(f))
	}
	return w.Index.Key(parts...)
}

// partKey lets a session of the current database outlast the changes to the others.
// The records of an earlier version name that version, so there it is part of the key.
func (w *worker) partKey(digest partDigest) index.Key {
	f := w.task.unit.Files[0]
	return w.Index.Key("part", w.settings, w.task.unit.Agent, f.Name, f.Top, f.Project, signature(w.task.earlier), string(digest[:]))
}

// recall returns the stored reading of the task's files, with each part that is its own, or else nil.
func (w *worker) recall() *reading {
	whole := w.load(w.wholeKey())
	if whole == nil {
		return nil
	}
	if len(whole.Parts) > 0 {
		w.fail(w.task.turn.awaitPrevious(w.ctx))
	}
	for _, digest := range whole.Parts {
		if !w.task.turn.claim(digest) {
			continue
		}
		w.parts[digest] = w.recallPart(digest)
		if w.parts[digest] == nil {
			return nil
		}
	}
	for _, name := range whole.Opened {
		w.Files.MarkOpened(name)
	}
	return whole
}

func (w *worker) recallPart(digest partDigest) *reading {
	part := w.load(w.partKey(digest))
	if part == nil || w.task.earlier != nil {
		return part
	}
	// The same rows now lie in a newer version of the file, which is the one to cite.
	newer := map[fileDigest]string{}
	for _, cited := range part.Digests {
		if f := w.Files.Named(cited.Name); f != nil && f.Digest != cited.Digest {
			newer[cited] = f.Digest
		}
	}
	if len(newer) > 0 {
		walk.Values(part, func(cite *model.Citation) {
			if digest, found := newer[fileDigest{cite.Path, cite.Digest}]; found {
				cite.Digest = digest
			}
		})
	}
	return part
}

func (w *worker) load(key index.Key) *reading {
	stored := new(reading)
	if !w.StoreResults || !w.Index.Load(key, stored) {
		return nil
	}
	for _, asked := range stored.Lookups {
		if w.answer(asked) != asked.Answer {
			return nil
		}
	}
	for _, s := range stored.Sessions {
		for _, page := range s.Timeline.Pages {
			w.Index.Keep(page.Key)
			if w.NeedRecords && !w.Index.Has(page.Key) {
				return nil
			}
		}
	}
	return stored
}

func (w *worker) store(key index.Key, r *reading) {
	if !w.StoreResults || w.failure != nil || w.ctx.Err() != nil {
		return
	}
	// A file that could not be read this time may be readable the next.
	if slices.ContainsFunc(r.Tally.Gaps, func(gap model.Gap) bool { return gap.Kind == model.GapDamaged }) {
		return
	}
	if w.Index.Lasts() && r.holdsSecret() {
		return
	}
	w.fail(w.Index.Save(key, r))
}

// holdsSecret looks at the names and paths, which must stay as they are to be matched
// with those of other sessions. A reading with a secret in one is made anew on each run.
func (r *reading) holdsSecret() (found bool) {
	check := func(text string) string {
		found = found || safetext.Mask(text) != text
		return text
	}
	walk.Strings(&r.Tally, check)
	walk.Strings(&r.Lookups, check)
	walk.Strings(&r.Opened, check)
	walk.Strings(&r.Digests, check)
	for _, s := range r.Sessions {
		walk.Strings(&s.Summary, check)
		walk.Strings(&s.Names, check)
		for _, mark := range s.Marks {
			for _, use := range mark.Uses {
				check(use.Name)
			}
		}
	}
	return found
}
