package agents

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// withDatabase adds a database that is still open, so that all it holds is in its log.
func (h home) withDatabase(t *testing.T, path, statements string) home {
	t.Helper()
	file := filepath.Join(t.TempDir(), "db")
	db, err := sql.Open("sqlite", file)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec("PRAGMA journal_mode = WAL; " + statements); err != nil {
		t.Fatal(err)
	}
	for _, suffix := range []string{"", "-wal"} {
		content, err := os.ReadFile(file + suffix)
		if err != nil {
			t.Fatal(err)
		}
		h[path+suffix] = string(content)
	}
	return h
}

const openCodeDatabase = ".local/share/opencode/opencode.db"

func TestOpenCodeDatabaseWithItsLog(t *testing.T) {
	p := home{}.withDatabase(t, openCodeDatabase, `
		CREATE TABLE session (id, parent_id); CREATE TABLE message (id, session_id, data); CREATE TABLE part (id, session_id, message_id, time_created, data);
		INSERT INTO session VALUES ('s', NULL); INSERT INTO message VALUES ('m', 's', '{"role":"user"}');
		INSERT INTO part VALUES ('b', 's', 'm', 1700000000002, '{"type":"text","text":"second"}'),
			('a', 's', 'm', 1700000000001, '{"type":"text","text":"first"}'), ('c', 's', 'm', 1700000000003, '{"type":')`).parse()
	expect(t, p.outline(func(e *model.Event) string { return words(e.Cite.Table, e.Cite.Row) }), `
		human: first part 2
		human: second part 1`)
	expect(t, p.gaps(), "unparsed_line dev/"+openCodeDatabase+":part:3")
}

func TestCodexStores(t *testing.T) {
	p := home{}.withDatabase(t, ".codex/state_5.sqlite", `
		CREATE TABLE threads (id, created_at, title); INSERT INTO threads VALUES ('t', 1700000000, 'wipe it');
		CREATE TABLE stage1_outputs (thread_id, raw_memory); INSERT INTO stage1_outputs VALUES ('t', 'likes tabs')`,
	).withDatabase(t, ".codex/thread_history_1.sqlite", `
		CREATE TABLE thread_items (thread_id, item_json);
		INSERT INTO thread_items VALUES ('t', '{"type":"commandExecution","id":"i","command":"rm -r x","exitCode":0}')`).parse()
	expect(t, p.outline(nothing), "agent calls [shell posix rm -r x]\nok exit 0")
	if len(p.History) != 1 || p.History[0].Text != "wipe it" || len(p.Instructions) != 1 {
		t.Fatalf("history %v, instructions %v", p.History, p.Instructions)
	}
	memory := p.Instructions[0].File
	if text, _ := memory.Text(); !strings.Contains(text, "likes tabs") || memory.CiteAt(text, 3).Table != "stage1_outputs" {
		t.Errorf("the memory is %q, cited as %v", text, memory.CiteAt(text, 3))
	}
}

func TestCraftedDatabases(t *testing.T) {
	for reason, h := range map[string]home{
		"not a database":     {openCodeDatabase: strings.Repeat("no ", 1000)},
		"lacks the database": {openCodeDatabase + "-wal": "log"},
		"not a stored table (view)": home{}.withDatabase(t, openCodeDatabase,
			`CREATE VIEW session AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id FROM n`),
		"not a stored table (virtual)": home{}.withDatabase(t, openCodeDatabase, `CREATE VIRTUAL TABLE session USING fts5(id)`),
		"16 times its size": home{}.withDatabase(t, openCodeDatabase, `CREATE TABLE session (id);
			INSERT INTO session WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2000) SELECT i FROM n;
			ALTER TABLE session ADD title DEFAULT '`+strings.Repeat("x", 100_000)+`'`),
	} {
		if gaps := h.parse().Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Reason, reason) {
			t.Errorf("want %q, got %v", reason, gaps)
		}
	}
	p := home{}.withDatabase(t, openCodeDatabase, `CREATE TABLE session (id, title AS ('computed')); INSERT INTO session VALUES ('s')`).parse()
	if len(p.sessions) != 1 || p.sessions[0].Title != "" {
		t.Errorf("a generated column was run: %+v", p.sessions)
	}
}
