package disclose

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
)

const logSuffix = "-wal"

// use is what an analysis read from one file.
type use struct {
	// isShared is set if a session that was not chosen has records in it.
	isShared bool
	// hasRecords is set if a chosen session has.
	hasRecords bool
	// cited holds the places that must be disclosed, by the original's last event at which their version was there.
	cited map[int]*places
}

// places are lines of a file, or rows of a database.
type places struct {
	lines map[int]bool
	rows  map[string]map[int64]bool
}

// uses is what an analysis read, by the files' true names.
type uses struct {
	view   *bundle.View
	head   int
	chosen *chosen
	byName map[string]*use
	// own and foreign are the ids of the sessions and subagents that were chosen, and that were not.
	own, foreign map[string]bool
	resolved     map[bundle.Citation]citedVersion
}

type citedVersion struct {
	name  string
	event int
}

func findUses(view *bundle.View, head int, analysis *analyze.Result, c *chosen) (*uses, error) {
	u := &uses{
		view: view, head: head, chosen: c, byName: map[string]*use{},
		own: map[string]bool{}, foreign: map[string]bool{}, resolved: map[bundle.Citation]citedVersion{},
	}
	for _, s := range sessionsOf(analysis) {
		if err := u.addRecord(s.Cite, c.sessions[s.Key()] != nil, s.ID); err != nil {
			return nil, err
		}
	}
	for record, err := range analysis.Timeline() {
		if err == nil {
			err = u.addTimeline(record)
		}
		if err != nil {
			return nil, err
		}
	}
	for id := range u.own {
		delete(u.foreign, id)
	}
	return u, nil
}

func (u *uses) addTimeline(record *analyze.Record) error {
	home, _, _ := strings.Cut(record.Source, "/")
	isChosen := u.chosen.sessions[output.SessionKey{Home: home, Agent: record.Agent, ID: record.SessionID}] != nil ||
		record.FromHistory && u.chosen.inProject(record.Project)
	cite := analyze.Citation{Path: record.Source, Digest: record.Digest, Line: record.Line}
	if at := strings.LastIndexByte(record.Row, ':'); at >= 0 {
		cite.Table, cite.Row = record.Row[:at], record.Row[at+1:]
	}
	if err := u.addRecord(cite, isChosen, record.SessionID, record.AgentID); err != nil || record.ResultLine == 0 {
		return err
	}
	cite.Line = record.ResultLine
	return u.addRecord(cite, isChosen)
}

func (u *uses) addRecord(cite analyze.Citation, isChosen bool, ids ...string) error {
	for _, id := range ids {
		if id != "" && isChosen && !u.own[id] {
			u.own[strings.Clone(id)] = true
		} else if id != "" && !isChosen && !u.foreign[id] {
			u.foreign[strings.Clone(id)] = true
		}
	}
	if cite.Path == "" {
		return nil
	}
	version, err := u.resolve(cite)
	if err != nil {
		return err
	}
	file := u.of(version.name)
	if !isChosen {
		file.isShared = true
		return nil
	}
	file.hasRecords = true
	file.add(version.event, cite)
	return nil
}

// addEvidence asks for a file that something chosen rests on, unless it is another session's.
func (u *uses) addEvidence(cite analyze.Citation) {
	version, err := u.resolve(cite)
	if err != nil {
		return // a finding may cite what is absent, or was withheld
	}
	// Of a shared file, only the records of chosen sessions are taken.
	if file := u.of(version.name); !file.isShared {
		file.add(version.event, cite)
	}
}

func (u *uses) of(name string) *use {
	if u.byName[name] == nil {
		u.byName[name] = &use{cited: map[int]*places{}}
	}
	return u.byName[name]
}

func (file *use) add(event int, cite analyze.Citation) {
	at := file.cited[event]
	if at == nil {
		at = &places{lines: map[int]bool{}, rows: map[string]map[int64]bool{}}
		file.cited[event] = at
	}
	if row, err := strconv.ParseInt(cite.Row, 10, 64); err == nil {
		if at.rows[cite.Table] == nil {
			at.rows[strings.Clone(cite.Table)] = map[int64]bool{}
		}
		at.rows[cite.Table][row] = true
	} else if cite.Line > 0 {
		at.lines[cite.Line] = true
	}
}

// resolve finds the version that a citation means. A log stands for its database.
func (u *uses) resolve(cite analyze.Citation) (citedVersion, error) {
	key := bundle.Citation{Name: cite.Path, Version: cite.Digest}
	if known, isKnown := u.resolved[key]; isKnown {
		return known, nil
	}
	f, err := u.view.Cited(key)
	if err != nil {
		return citedVersion{}, err
	}
	if f.Content != bundle.Stored {
		return citedVersion{}, fmt.Errorf("the case does not hold the content of %s", cite.Path)
	}
	for f.Change == bundle.Vanished && f.Earlier != nil {
		f = f.Earlier
	}
	version := citedVersion{f.Name(), u.lastEventOf(f)}
	if database, isLog := strings.CutSuffix(version.name, logSuffix); isLog && u.view.File(database) != nil {
		version.name = database
	}
	u.resolved[bundle.Citation{Name: strings.Clone(key.Name), Version: strings.Clone(key.Version)}] = version
	return version, nil
}

// lastEventOf returns the last event at which the file still started with this version.
func (u *uses) lastEventOf(version *bundle.File) int {
	last := u.head
	for f := u.view.File(version.Name()); f != version && f != nil; f = f.Earlier {
		if !keepsContent(f) {
			last = f.Event - 1
		}
	}
	return last
}

// keepsContent reports whether a version holds all of the one before it, with the same lines.
func keepsContent(f *bundle.File) bool {
	switch f.Change {
	case bundle.Appended:
		return strings.HasSuffix(f.Path, ".jsonl")
	case bundle.MetadataOnly, bundle.Unchanged:
		return f.Content == bundle.Stored
	}
	return false
}

// at returns the record that a file had at an event, or nil.
func at(newest *bundle.File, event int) *bundle.File {
	for newest != nil && newest.Event > event {
		newest = newest.Earlier
	}
	return newest
}

// storedAt returns the version that a file had at an event, or nil if it had no stored content then.
func storedAt(newest *bundle.File, event int) *bundle.File {
	if f := at(newest, event); f != nil && f.Content == bundle.Stored && f.Change != bundle.Vanished {
		return f
	}
	return nil
}
