package reread

import (
	"cmp"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A Place says what a line or a row of a file is a record of. Its strings are not masked.
type Place struct {
	Time      time.Time
	SessionID string
	Actor     string // "user", "agent", "client", or "tool" for what a call returned
	Cwd       string
	// Masker knows the secrets of the session, and may be nil.
	Masker *safetext.Masker
}

// Places are those of one version of one file.
type Places struct {
	bySpot map[spot]Place
	// rest is what holds for a line that is no event, in a file that has only one session.
	rest Place
}

// A spot is a line, or a table and a row.
type spot struct {
	line       int
	table, row string
}

func spotOf(cite model.Citation) spot { return spot{cite.Line, cite.Table, cite.Row} }

// At returns what is known of the record that a citation names.
func (p *Places) At(cite model.Citation) Place {
	if place, found := p.bySpot[spotOf(cite)]; found {
		return place
	}
	return p.rest
}

// Places reads one version of the file whose newest version is given.
func (r *Reader) Places(newest, version *model.File) *Places {
	places := &Places{bySpot: map[spot]Place{}}
	sessions := 0
	r.sessionsIn(newest, version, func(s *model.Session) {
		ofSession := Place{SessionID: strings.Clone(s.ID), Cwd: strings.Clone(s.Cwd), Masker: r.describer(s).Masker}
		cited := false
		eachCitation(s, newest, func(e *model.Event, cite model.Citation) {
			cited = true
			if _, known := places.bySpot[spotOf(cite)]; !known {
				place := ofSession
				place.Time, place.Actor = e.Time, actorOf(e)
				places.bySpot[spotOf(cite)] = place
			}
		})
		if cited || s.Cite.Path == newest.Name {
			sessions++
			places.rest = ofSession
		}
	})
	// In a database, what lies outside the events may be of any session, or of none.
	if sessions != 1 || !areLines(places) {
		places.rest = Place{}
	}
	if r.whole.unitOfFile[keyOfFile(newest)] == nil {
		r.addHistory(places, version)
		places.rest.Masker = r.companionMasker(newest)
	}
	return places
}

// areLines reports whether the places are lines, and not rows.
func areLines(places *Places) bool {
	for at := range places.bySpot {
		return at.table == ""
	}
	return true
}

func actorOf(e *model.Event) string {
	if e.Kind == model.KindResult {
		return "tool"
	}
	return string(e.Actor)
}

func (r *Reader) addHistory(places *Places, version *model.File) {
	alone := *version
	alone.Earlier = nil
	host := &model.Host{Files: r, Acquisitions: r.Acquisitions}
	agents.ReadHost(host, []*model.File{&alone}, nil)
	for _, prompt := range host.History {
		places.bySpot[spotOf(prompt.Cite)] = Place{Time: prompt.Time, SessionID: prompt.SessionID, Actor: string(model.ActorUser), Cwd: prompt.Project}
	}
}

// sessionsIn parses a version of a file with the others that its parser needs.
func (r *Reader) sessionsIn(newest, version *model.File, emit func(*model.Session)) {
	unit := r.whole.unitOfFile[keyOfFile(newest)]
	if unit == nil {
		return
	}
	if version == newest {
		r.parse(unit, unit.Files, emit)
		return
	}
	for _, f := range unit.Files {
		for ; f != nil; f = f.Earlier {
			if keyOfFile(f) == keyOfFile(version) {
				r.parse(unit, []*model.File{f}, func(s *model.Session) {
					s.Earlier = true
					emit(s)
				})
			}
		}
	}
}

// eachCitation visits each place in a file, or in the database that it is the log of, where an event is recorded.
func eachCitation(s *model.Session, file *model.File, visit func(*model.Event, model.Citation)) {
	inFile := func(cite model.Citation) bool {
		return cite.Path == file.Name || cite.Table != "" && strings.TrimSuffix(cite.Path, "-wal") == strings.TrimSuffix(file.Name, "-wal")
	}
	for _, e := range s.Events {
		if inFile(e.Cite) {
			visit(e, e.Cite)
		}
		for _, cite := range e.Repeats {
			if inFile(cite) {
				visit(e, cite)
			}
		}
	}
}

// RecordsAt returns the records that a line or a row holds, whole, and what masks their session's secrets.
func (r *Reader) RecordsAt(newest, version *model.File, cite model.Citation) (records []output.Record, masker *safetext.Masker) {
	r.sessionsIn(newest, version, func(s *model.Session) {
		var describer *timeline.Describer
		var last *model.Event
		eachCitation(s, newest, func(e *model.Event, at model.Citation) {
			if spotOf(at) != spotOf(cite) || e.Kind == model.KindLink {
				return
			}
			if !timeline.HasRecord(e) {
				e = e.Call.Event // a result is shown with its call
			}
			if describer == nil {
				describer = r.describer(s)
			}
			if e != last {
				records = append(records, describer.Event(s, e))
			}
			last = e
			masker = cmp.Or(masker, describer.Masker)
		})
	})
	return records, cmp.Or(masker, r.companionMasker(newest))
}

// SessionsCited parses the versions of the files that some citations name, and each unit only once.
func (r *Reader) SessionsCited(cites []model.Citation, emit func(*model.Session)) {
	wanted := map[[2]string]bool{}
	for _, cite := range cites {
		wanted[[2]string{cite.Path, cite.Digest}] = true
	}
	done := map[*transcript.Unit]bool{}
	for _, newest := range r.Files {
		unit := r.whole.unitOfFile[keyOfFile(newest)]
		for version := newest; version != nil && r.Err() == nil; version = version.Earlier {
			// A hit's path is masked.
			isCited := wanted[[2]string{version.Name, version.Digest}] || wanted[[2]string{safetext.Mask(version.Name), version.Digest}]
			if isCited && (version != newest || !done[unit]) {
				done[unit] = done[unit] || version == newest
				r.sessionsIn(newest, version, emit)
			}
		}
	}
}
