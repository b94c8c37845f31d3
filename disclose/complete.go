package disclose

import (
	"bytes"
	"slices"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
)

// findMissingRecords analyzes the original, and requires each record of a chosen session to be in the extract.
// A record that the original gained after the extract was made is not required.
func (c *comparison) findMissingRecords() error {
	if len(c.differences) > 0 {
		return nil
	}
	analysis, err := analyze.Run(c.ctx, c.original, analyze.Options{})
	if err != nil {
		return err
	}
	defer analysis.Close()
	now, err := c.original.View(0)
	if err != nil {
		return err
	}
	asked := &chosen{sessions: map[output.SessionKey]*analyze.Session{}, projects: c.statement.Projects}
	for _, s := range sessionsOf(analysis) {
		if asked.inProject(s.Cwd) || slices.Contains(c.statement.Sessions, bundle.DisclosedSession{Home: s.Home, Agent: s.Agent, ID: s.ID}) {
			asked.sessions[s.Key()] = s
		}
	}
	u, err := findUses(now, c.original.Events[len(c.original.Events)-1].Sequence, analysis, asked)
	if err != nil {
		return err
	}
	for _, f := range c.from.Files {
		if file := u.byName[f.Name()]; file != nil && file.hasRecords {
			if err := c.requireRecords(now, f.Name(), file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *comparison) requireRecords(now *bundle.View, name string, file *use) error {
	for event, cited := range file.cited {
		version := partAt(now, name, event)
		made := partAt(c.from, name, min(event, c.head))
		if version == nil || made == nil {
			continue
		}
		lastLine, err := c.lastLineThen(version, made)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(c.cuts[name], func(p *part) bool { return p.file == made.file && p.log == made.log })
		switch {
		case lastLine == 0:
		case i < 0 && !cited.hasAnyUpTo(lastLine):
		case i < 0:
			c.differ("it lacks %s as of the original's event %d, which holds records of a chosen session", name, made.event)
		case !cited.areKeptBy(c.cuts[name][i].cut, lastLine):
			c.differ("it lacks some of the records that a chosen session has in %s", name)
		}
	}
	return nil
}

// lastLineThen says how much of a version the original had when the extract was made: all of it,
// its first lines, or with 0 nothing that can be told.
func (c *comparison) lastLineThen(version, made *part) (int, error) {
	if version.file == made.file && version.log == made.log {
		return everyLine, nil
	}
	for f := version.file; f != made.file; f = f.Earlier {
		if !keepsContent(f) {
			return 0, nil
		}
	}
	if version.log != made.log {
		return 0, nil
	}
	if version.file.Digest == made.file.Digest {
		return everyLine, nil
	}
	text, err := readStored(c.original, made.file)
	return bytes.Count(text, []byte("\n")), err
}

const everyLine = 1 << 40

func (cited *places) hasAnyUpTo(lastLine int) bool {
	for line := range cited.lines {
		if line <= lastLine {
			return true
		}
	}
	return lastLine == everyLine
}

func (cited *places) areKeptBy(cut bundle.DisclosedFile, lastLine int) bool {
	if cut.IsWhole() {
		return true
	}
	for line := range cited.lines {
		_, isKept := slices.BinarySearchFunc(cut.Lines, line, func(span [2]int, line int) int { return max(span[0]-line, 0) + min(span[1]-line, 0) })
		if line <= lastLine && !isKept {
			return false
		}
	}
	for name, ids := range cited.rows {
		for id := range ids {
			if _, isKept := slices.BinarySearch(cut.Rows[name], id); !isKept {
				return false
			}
		}
	}
	return true
}
