package opencode

import (
	"maps"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var headerColumns = []string{"id", "parent_id", "title", "directory", "version", "permission", "time_created"}

// OpenCode 2 has session_v2 and session_message in place of the first three.
var tables = []transcript.Table{
	{Name: "session", Columns: headerColumns, Session: "id", Parent: "parent_id"},
	{Name: "message", Columns: []string{"id", "session_id", "data"}, Session: "session_id"},
	{Name: "part", Columns: []string{"id", "session_id", "message_id", "time_created", "data"}, Session: "session_id", Order: "time_created"},
	{Name: "session_v2", Columns: headerColumns, Session: "id", Parent: "parent_id"},
	{Name: "session_message", Columns: []string{"id", "session_id", "type", "seq", "data"}, Session: "session_id", Order: "seq"},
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
	for id, logged := range log.sessions {
		stored[id] = stored[id] || store.Has(id)
		store.Depend(id, logged.summary()...)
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
	messages, positions := map[string]message{}, map[string]int{}
	for row := range rows.In("message") {
		messages[row.Values["id"]] = messageOf(r.Column(row, "data").Value)
	}
	for row := range rows.In("part") {
		id := row.Values["message_id"]
		positions[id]++
		rec := r.Column(row, "data")
		s.readPart(s.event(rec, row.Values["id"], messages[id], positions[id]), rec.Value, messages[id], row.Time("time_created"))
	}
	for row := range rows.In("session_message") {
		// An upgrade copies the older tables' messages into this one.
		if id := row.Values["id"]; positions[id] == 0 {
			s.readMessage(r.Column(row, "data"), id, row.Values["type"])
		}
	}
	s.recoverFromEvents(rows)
	s.Finish()
}

// recoverFromEvents reads a session whose own rows are gone from the client's
// journal, which has every version of each message and part.
func (s *session) recoverFromEvents(rows *transcript.Rows) {
	messages, newest := map[string]message{}, map[string]int64{}
	for row := range rows.In("event") {
		s.Recovered = model.Recovery{Origin: model.FromOtherStore, Certainty: model.Certain}
		rec := s.reader.Column(row, "data")
		info := rec.Get("info")
		switch id := info.Get("id").Str(); {
		case id == rows.ID:
			s.Cite = row.Cite
			s.describe(headerOf(info))
		case id != "":
			messages[id] = messageOf(info)
		case rec.Get("part") != nil:
			newest[rec.Get("part", "id").Str()] = row.ID
		}
	}
	positions := map[string]int{}
	for _, id := range slices.Sorted(maps.Keys(newest)) { // IDs sort by time
		row, _ := rows.Get("event", newest[id])
		rec := s.reader.Column(row, "data")
		part := rec.Get("part")
		owner := part.Get("messageID").Str()
		positions[owner]++
		s.readPart(s.event(rec, id, messages[owner], positions[owner]), part, messages[owner], part.Get("state", "time", "start").Time())
	}
}
