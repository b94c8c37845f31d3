package opencode

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// Units makes a unit of each database, and of each store of JSON files that older releases kept.
func Units(files []*model.File) []transcript.Unit {
	var units []transcript.Unit
	index := map[string]int{}
	for _, f := range files {
		store, read := strings.TrimSuffix(f.Name, "-wal"), readDatabase
		if folder := strings.Split(f.Rel, "/"); len(folder) == 4 && folder[0] == "storage" && path.Ext(f.Rel) == ".json" &&
			slices.Contains([]string{"session", "message", "part"}, folder[1]) {
			store, read = strings.TrimSuffix(f.Name, f.Rel), readStorage
		} else if !strings.HasPrefix(f.Rel, "opencode") || path.Ext(store) != ".db" {
			continue
		}
		if _, known := index[store]; !known {
			index[store], units = len(units), append(units, transcript.Unit{Read: read, Replaced: true})
		}
		units[index[store]].Files = append(units[index[store]].Files, f)
	}
	return units
}

// A partRow is where to find a part.
type partRow struct {
	row         int64
	id, message string
	created     time.Time
}

func readDatabase(r *transcript.Reader, files []*model.File) {
	f := files[0]
	r.Tally.Files++
	db, err := database.Open(r.Files, f)
	if err != nil {
		r.Gap(model.GapMalformed, f.Cite(), err)
		return
	}
	defer db.Close()
	var headers []header
	parents, messages, parts := map[string]string{}, map[string]message{}, map[string][]partRow{}
	err = errors.Join(
		db.Scan("session", []string{"id", "parent_id", "title", "directory", "version", "time_created"}, func(row database.Row) {
			v := row.Values
			headers = append(headers, header{
				id: v["id"], parent: v["parent_id"], title: v["title"], folder: v["directory"], version: v["version"],
				created: row.Time("time_created"), cite: row.Cite,
			})
			parents[v["id"]] = v["parent_id"]
		}),
		db.Scan("message", []string{"id", "data"}, func(row database.Row) {
			messages[row.Values["id"]] = messageOf(r.Row([]byte(row.Values["data"]), row.Cite).Value)
		}),
		db.Scan("part", []string{"id", "session_id", "message_id", "time_created"}, func(row database.Row) {
			id := row.Values["session_id"]
			if _, known := parents[id]; !known { // the session's own row is gone
				headers, parents[id] = append(headers, header{id: id, cite: row.Cite, orphan: true}), ""
			}
			parts[id] = append(parts[id], partRow{row.ID, row.Values["id"], row.Values["message_id"], row.Time("time_created")})
		}),
	)
	for _, h := range headers {
		s := newSession(r, f, h, parents)
		slices.SortStableFunc(parts[h.id], func(a, b partRow) int { return a.created.Compare(b.created) })
		for _, p := range parts[h.id] {
			err = cmp.Or(err, db.Get("part", p.row, []string{"data"}, func(row database.Row) {
				s.readPart(r.Row([]byte(row.Values["data"]), row.Cite), p.id, messages[p.message], p.created)
			}))
		}
		delete(parts, h.id)
		s.Finish()
	}
	if err != nil {
		r.Gap(model.GapMalformed, f.Cite(), err)
	}
}

// readStorage reads storage/session/<project>/<id>.json, storage/message/<session>/<id>.json
// and storage/part/<message>/<id>.json. Ids, and so names, sort by time.
func readStorage(r *transcript.Reader, files []*model.File) {
	var headers []header
	parents, below := map[string]string{}, map[string][]*model.File{}
	for _, f := range files {
		if !strings.HasPrefix(f.Rel, "storage/session/") {
			below[path.Dir(f.Rel)] = append(below[path.Dir(f.Rel)], f)
			continue
		}
		r.Tally.Files++
		if v := r.Whole(f); v.Value != nil {
			h := header{
				id: v.Get("id").Str(), parent: v.Get("parentID").Str(), title: v.Get("title").Str(), folder: v.Get("directory").Str(),
				version: v.Get("version").Str(), created: v.Get("time", "created").Time(), cite: f.Cite(),
			}
			headers, parents[h.id] = append(headers, h), h.parent
		}
	}
	for _, f := range files {
		id := path.Base(path.Dir(f.Rel))
		if _, known := parents[id]; !known && strings.HasPrefix(f.Rel, "storage/message/") {
			headers, parents[id] = append(headers, header{id: id, cite: f.Cite(), orphan: true}), ""
		}
	}
	for _, h := range headers {
		s := newSession(r, files[0], h, parents)
		for _, f := range below["storage/message/"+h.id] {
			m := messageOf(r.Piece(f).Value)
			for _, part := range below["storage/part/"+stem(f)] {
				s.readPart(r.Piece(part), stem(part), m, time.Time{})
			}
		}
		s.Finish()
	}
}

func stem(f *model.File) string { return strings.TrimSuffix(path.Base(f.Rel), ".json") }
