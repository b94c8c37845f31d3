package opencode

import (
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A storedSession is one in the store of JSON files.
type storedSession struct {
	header
	file   *model.File
	orphan bool // only its messages are left
}

// readStorage reads storage/session/<project>/<id>.json, storage/message/<session>/<id>.json
// and storage/part/<message>/<id>.json. Ids, and so names, sort by time.
func readStorage(r *transcript.Reader, files []*model.File) {
	sessions, parents := storedSessions(r, files)
	below := map[string][]*model.File{}
	for _, f := range files {
		below[path.Dir(f.Rel)] = append(below[path.Dir(f.Rel)], f)
	}
	for _, stored := range sessions {
		s := &session{Builder: r.NewSession(stored.file, model.Ordered), reader: r, header: stored.header}
		s.ID = stored.id
		for range transcript.MaxSpawnDepth {
			s.ID = cmp.Or(parents[s.ID], s.ID)
		}
		if stored.parent != "" {
			s.Delegate(stored.id, "")
		}
		if !stored.orphan {
			s.describe(stored.header)
		}
		for _, f := range below["storage/message/"+stored.id] {
			m := messageOf(r.Piece(f).Value)
			for i, part := range below["storage/part/"+transcript.Stem(f)] {
				rec := r.Piece(part)
				s.readPart(s.event(rec, transcript.Stem(part), m, i+1), rec.Value, m, time.Time{})
			}
		}
		s.Finish()
	}
}

func storedSessions(r *transcript.Reader, files []*model.File) (sessions []storedSession, parents map[string]string) {
	parents = map[string]string{}
	for _, f := range files {
		if !strings.HasPrefix(f.Rel, "storage/session/") {
			continue
		}
		r.Tally.Files++
		if rec := r.Whole(f); rec.Value != nil {
			h := headerOf(rec.Value)
			sessions = append(sessions, storedSession{header: h, file: f})
			parents[h.id] = h.parent
		}
	}
	for _, f := range files {
		id := path.Base(path.Dir(f.Rel))
		if _, known := parents[id]; !known && strings.HasPrefix(f.Rel, "storage/message/") {
			sessions = append(sessions, storedSession{header: header{id: id}, file: f, orphan: true})
			parents[id] = ""
		}
	}
	return sessions, parents
}
