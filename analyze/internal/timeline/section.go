package timeline

import (
	"cmp"
	"fmt"

	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/analyze/output"
)

// A Section is the records of one transcript, in their recorded order. It is plain data.
type Section struct {
	Entries []Entry
	Pages   []Page // none, if the records themselves are not wanted
	// TextSize is about how many bytes the records' texts have before they are cut.
	TextSize int
}

// An Entry is what sorts and counts a record.
type Entry struct {
	Time  int64  // in microseconds; that of the record before, if it has none
	Key   uint64 // the same for repeats
	Flags Flags
}

// Flags say what kind of record an Entry stands for.
type Flags uint8

// Of the repeats of a record, the one with the lowest of the first three flags is kept.
const (
	copied Flags = 1 << iota
	lacksResult
	inEarlierVersion
	isCall
	isPrompt
	untimed

	drawbacks = copied | lacksResult | inEarlierVersion
)

func (f *Flags) set(flag Flags, when bool) {
	if when {
		*f |= flag
	}
}

// A Writer makes sections, and reuses its memory.
type Writer struct {
	// Index takes the records. With none, sections have only their entries.
	Index *index.Index

	page    pageWriter
	section Section
	err     error
}

// Session returns the section of one session.
func (w *Writer) Session(s *model.Session, describer *Describer) (Section, error) {
	now := s.Start
	for _, e := range s.Events {
		now = cmp.Or(e.Time, now)
		if !HasRecord(e) {
			continue
		}
		entry := Entry{Time: now.UnixMicro(), Key: KeyOf(s, e)}
		w.section.TextSize += textSize(e)
		entry.Flags.set(copied, e.Copy)
		entry.Flags.set(lacksResult, e.Call != nil && e.Call.Result == nil)
		entry.Flags.set(inEarlierVersion, s.Earlier)
		entry.Flags.set(isCall, e.Kind == model.KindCall)
		entry.Flags.set(isPrompt, e.Human())
		entry.Flags.set(untimed, e.Time.IsZero())
		w.add(entry, func() output.Record { return describer.Event(s, e) })
	}
	return w.finish()
}

// KeyOf returns the key of an event's record.
func KeyOf(s *model.Session, e *model.Event) uint64 {
	return transcript.Hash(s.Source, s.Agent) ^ e.Fingerprint
}

// History returns a section of prompts from a prompt history.
func (w *Writer) History(prompts []*model.HistoryPrompt, describer *Describer) (Section, error) {
	for _, p := range prompts {
		place := fmt.Sprint(p.Cite.Place(), p.Cite.Offset)
		entry := Entry{Time: p.Time.UnixMicro(), Key: transcript.Hash(place, p.Text), Flags: isPrompt}
		entry.Flags.set(untimed, p.Time.IsZero())
		w.add(entry, func() output.Record { return describer.historyPrompt(p) })
	}
	return w.finish()
}

func (w *Writer) add(entry Entry, describe func() output.Record) {
	w.section.Entries = append(w.section.Entries, entry)
	if w.Index == nil {
		return
	}
	w.page.record = describe()
	w.page.add(entry)
	if w.page.full() {
		w.endPage()
	}
}

func (w *Writer) endPage() {
	page, err := w.page.finish(w.Index)
	w.section.Pages = append(w.section.Pages, page)
	w.err = cmp.Or(w.err, err)
}

func (w *Writer) finish() (Section, error) {
	if w.page.records > 0 {
		w.endPage()
	}
	section, err := w.section, w.err
	w.section, w.err = Section{}, nil
	return section, err
}
