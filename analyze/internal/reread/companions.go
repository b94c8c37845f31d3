package reread

import (
	"path"
	"regexp"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/internal/safetext"
)

// sessionID is the form of the id after which clients name a transcript, and the files that they keep beside it.
var sessionID = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func sessionNamedBy(transcript *model.File) string {
	return sessionID.FindString(path.Base(transcript.Name))
}

// companionMasker returns what masks a file that no parser reads and that is named after a session, such as its
// list of tasks or its log. Only the transcript may show that a word in it is a password.
func (r *Reader) companionMasker(file *model.File) *safetext.Masker {
	if !r.redact || r.whole.unitOfFile[keyOfFile(file)] != nil {
		return nil
	}
	// A session may have hundreds of such files, and they come one after another.
	if id := sessionID.FindString(file.Name); id != r.lastSession {
		r.lastSession = id
		r.lastMasker = r.maskerOfSession(id)
	}
	return r.lastMasker
}

func (r *Reader) maskerOfSession(id string) (masker *safetext.Masker) {
	for _, unit := range r.whole.unitsOfSession[id] {
		r.parse(unit, unit.Files, func(s *model.Session) {
			ofSession := r.describer(s).Masker
			if masker == nil {
				masker = ofSession
			} else {
				masker = masker.WithTelling(ofSession)
			}
		})
	}
	return masker
}
