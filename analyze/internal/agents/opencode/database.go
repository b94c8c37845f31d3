package opencode

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var headerColumns = []string{"id", "parent_id", "title", "directory", "version", "permission", "time_created"}

// OpenCode 2 has session_v2 and session_message in place of the first three.
var tables = []transcript.Table{
	{Name: "session", Columns: headerColumns, Session: "id", Parent: "parent_id", Key: "id"},
	{Name: "message", Columns: []string{"id", "session_id", "data"}, Session: "session_id", Key: "id"},
	{Name: "part", Columns: []string{"id", "session_id", "message_id", "time_created", "data"}, Session: "session_id", Order: "time_created", Key: "id"},
	{Name: "session_v2", Columns: headerColumns, Session: "id", Parent: "parent_id", Key: "id"},
	{Name: "session_message", Columns: []string{"id", "session_id", "type", "seq", "data"}, Session: "session_id", Order: "seq", Key: "id"},
}

var otherTables = []string{
	"project*", "workspace", "worktree", "permission", "todo", "kv", "account_state", "event_sequence",
	"session_context_epoch", "session_input", "session_inbox", "session_pending", "instruction_*", "kilo_board*",
}

func readDatabases(r *transcript.Reader, files []*model.File) {
	logs := slices.DeleteFunc(slices.Clone(files), func(f *model.File) bool { return !isLog(f) })
	if len(logs) == len(files) && !files[0].Sight.Present() {
		return // without the database of its time, every session in it would seem deleted
	}
	log := readLogs(r, logs)
	stored, opened, allRead := map[string]bool{}, map[string]bool{}, true
	for _, f := range files {
		if name := strings.TrimSuffix(f.Name, database.LogSuffix); !isLog(f) && !opened[name] {
			opened[name] = true
			allRead = readDatabase(r, f, log, stored) && allRead
		}
	}
	if allRead {
		log.recoverSessions(r, func(id string) bool { return stored[id] })
	}
}

// readDatabase adds to stored the log's sessions that f holds. It reports whether f could be opened.
func readDatabase(r *transcript.Reader, f *model.File, log *clientLog, stored map[string]bool) bool {
	r.Tally.Files++
	store := r.OpenStore(f)
	if store == nil {
		return false
	}
	defer store.Finish(otherTables...)
	store.Index(tables...)
	store.Index(transcript.Table{
		Name: "event", Columns: []string{"aggregate_id", "seq", "data"}, Session: "aggregate_id", Order: "seq",
		Wanted: func(id string) bool { return strings.HasPrefix(id, "ses") && !store.Has(id) },
	})
	store.IndexDeleted()
	for id, logged := range log.sessions {
		stored[id] = stored[id] || store.Recalls(id)
		store.Depend(id, logged.summary(!store.Has(id))...)
	}
	store.EachSession(func(rows *transcript.Rows) { readRows(r, rows, log.sessions[rows.ID]) })
	return true
}

func readRows(r *transcript.Reader, rows *transcript.Rows, logged *loggedSession) {
	row, described := rows.First("session_v2")
	if !described {
		row, described = rows.First("session")
	}
	s := &session{Builder: rows.NewSession(row.Cite), reader: r, logged: logged, header: header{id: rows.ID}}
	if v := row.Values; described {
		s.describe(header{
			id: rows.ID, parent: rows.Parent, title: v["title"], folder: v["directory"], version: v["version"],
			permission: v["permission"], created: row.Time("time_created"),
		})
	}
	s.messages = map[string]message{}
	s.positions = map[string]int{}
	s.partsRead = map[string]bool{}
	newestParts := s.readJournal(rows)
	for row := range rows.In("message") {
		s.messages[row.Values["id"]] = messageOf(r.Column(row, "data").Value)
	}
	for row := range rows.In("part") {
		rec := r.Column(row, "data")
		s.readStoredPart(rec, rec.Value, row.Values["id"], row.Values["message_id"], row.Time("time_created"))
	}
	for row := range rows.In("session_message") {
		// An upgrade copies the older tables' messages into this one.
		if id := row.Values["id"]; s.positions[id] == 0 {
			s.readMessage(r.Column(row, "data"), id, row.Values["type"])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(newestParts)) { // IDs sort by time
		if row, found := rows.Get("event", newestParts[id]); found && !s.partsRead[id] {
			rec := r.Column(row, "data")
			s.readStoredPart(rec, rec.Get("part"), id, rec.Get("part", "messageID").Str(), rec.Get("time").Time())
		}
	}
	if s.Recovered.Origin != "" {
		s.recoverLoggedCalls()
		s.SortByTime()
	}
	s.Finish()
}

func (s *session) readStoredPart(rec transcript.Record, part *record.Value, id, messageID string, written time.Time) {
	m, known := s.messages[messageID]
	if !known {
		m.user = part.Get("time") == nil // the client times only the model's text
	}
	s.positions[messageID]++
	s.partsRead[id] = true
	s.readPart(s.event(rec, id, m, s.positions[messageID]), part, m, written)
}

// readJournal is for a session whose own rows are gone. The client's journal has every version of
// its header, messages and parts. It reads the first two, and returns the row of each part's newest.
func (s *session) readJournal(rows *transcript.Rows) map[string]int64 {
	newest := map[string]int64{}
	for row := range rows.In("event") {
		s.Recovered = cmp.Or(s.Recovered, model.Recovery{Origin: model.FromOtherStore, Certainty: model.Certain})
		rec := s.reader.Column(row, "data")
		info := rec.Get("info")
		switch id := info.Get("id").Str(); {
		case id == rows.ID:
			s.Cite = row.Cite
			s.describe(headerOf(info))
		case id != "":
			s.messages[id] = messageOf(info)
		case rec.Get("part") != nil:
			newest[rec.Get("part", "id").Str()] = row.ID
		}
	}
	return newest
}
