package reread

import (
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// WithCopies reads every version of a unit, with the copies of files that clients keep beside their calls.
// It gives visit each session and the backups that it names, and returns what it could not read.
func (r *Reader) WithCopies(unit *transcript.Unit, visit func(*model.Session, []transcript.Backup)) (gaps []model.Gap) {
	read := func(files ...*model.File) {
		r.parser.KeepsCopies = true
		r.parse(unit, files, func(s *model.Session) {
			visit(s, r.parser.Backups)
			r.parser.Backups = nil
		})
		gaps = append(gaps, r.parser.Gaps...)
		if !r.parser.KeepsCopies { // the parser failed, and was made anew
			gaps = append(gaps, model.Gap{Kind: model.GapMalformed, Agent: unit.Agent, Reason: "its parser failed", Cite: files[0].Cite()})
		}
	}
	read(unit.Files...)
	for _, f := range unit.Files {
		for earlier := f.Earlier; earlier != nil; earlier = earlier.Earlier {
			read(earlier)
		}
	}
	return gaps
}
