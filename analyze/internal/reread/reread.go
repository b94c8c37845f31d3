// Package reread parses a little of a case again, for what an analysis does not keep:
// the whole texts of a session, and which record a line or a row of a file is.
package reread

import (
	"cmp"
	"context"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A Case knows which parser reads each file. It is safe on many goroutines.
type Case struct {
	Files *evidence.Set

	unitOfFile map[fileKey]*transcript.Unit
	unitsNamed map[uint64][]*transcript.Unit
	// unitsOfSession has the transcripts that are named after a session's id.
	unitsOfSession map[string][]*transcript.Unit
}

// A fileKey names a version of a file. A unit may have a copy of the file, under another role.
type fileKey struct {
	name       string
	firstEvent int
}

func keyOfFile(f *model.File) fileKey { return fileKey{f.Name, f.Sight.First.Event} }

// New sorts the files of a case by their parsers.
func New(files *evidence.Set) *Case {
	c := &Case{Files: files, unitOfFile: map[fileKey]*transcript.Unit{}, unitsNamed: map[uint64][]*transcript.Unit{}}
	c.unitsOfSession = map[string][]*transcript.Unit{}
	units := agents.Units(files.Files)
	for i := range units {
		unit := &units[i]
		c.unitsNamed[UnitHash(*unit)] = append(c.unitsNamed[UnitHash(*unit)], unit)
		if id := sessionNamedBy(unit.Files[0]); id != "" {
			c.unitsOfSession[id] = append(c.unitsOfSession[id], unit)
		}
		for _, f := range unit.Files {
			c.unitOfFile[keyOfFile(f)] = unit
		}
	}
	return c
}

// UnitHash names a unit without giving its path.
func UnitHash(unit transcript.Unit) uint64 { return transcript.Hash(unit.Files[0].Name) }

// A Reader serves one goroutine, and reuses its memory. It is the case's files as a parser or a database sees them.
type Reader struct {
	*evidence.Set
	// Known masks the secrets of other sessions, and may be nil.
	Known *safetext.Masker

	whole   *Case
	ctx     context.Context
	redact  bool
	parser  transcript.Reader
	failure error // of this machine, and not of the evidence

	// lastMasker is that of lastSession, the one whose companion file was last asked about.
	lastSession string
	lastMasker  *safetext.Masker
}

// NewReader returns a reader that masks secrets if redact is set.
func (c *Case) NewReader(ctx context.Context, redact bool) *Reader {
	return &Reader{Set: c.Files, whole: c, ctx: ctx, redact: redact}
}

// Fail implements database.Supervisor.
func (r *Reader) Fail(err error) { r.failure = cmp.Or(r.failure, err) }

// Err implements database.Supervisor. It returns what should end the caller's work.
func (r *Reader) Err() error { return cmp.Or(r.failure, r.ctx.Err()) }

// parse reads some versions of a unit's files. What is wrong with them was for the analysis to report.
func (r *Reader) parse(unit *transcript.Unit, files []*model.File, emit func(*model.Session)) {
	defer func() {
		if recover() != nil {
			r.parser = transcript.Reader{Key: r.parser.Key}
		}
	}()
	r.parser.Agent = unit.Agent
	r.parser.Files = r
	r.parser.Ask = unit.Answer
	r.parser.Emit = emit
	r.parser.Tally = transcript.Tally{}
	unit.Read(&r.parser, files)
}

func (r *Reader) describer(s *model.Session) *timeline.Describer {
	describer := &timeline.Describer{Redact: r.redact, Whole: true}
	if r.redact {
		describer.Masker = r.Known
		if own := detect.MaskerOf(s); own != nil {
			describer.Masker = own.WithTelling(r.Known)
		}
	}
	return describer
}
