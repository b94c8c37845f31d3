package agents_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze"
)

// recoveredIn lists the calls and prompts that were recovered, with their origins.
func recoveredIn(got analysis) (lines []string) {
	for _, rec := range got.records {
		if rec.RecoveredFrom != "" {
			lines = append(lines, fmt.Sprintf("%s %s: %s", rec.RecoveredFrom, rec.Kind, rec.Input))
		}
	}
	return lines
}

func expectLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\n\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func homeOf(t *testing.T, files map[string]string) string {
	t.Helper()
	home := filepath.Join(t.TempDir(), "dev")
	for path, content := range files {
		write(t, filepath.Join(home, path), content)
	}
	return home
}

const goneSession = "00000000-0000-4000-8000-00000000000a"

func TestTranscriptsInTheTrashAreRecovered(t *testing.T) {
	got := analyzeHome(t, homeOf(t, map[string]string{
		".local/share/Trash/files/-home-dev-app/" + goneSession + ".jsonl": `{"type":"assistant","uuid":"a","timestamp":"2026-01-02T03:00:00Z","sessionId":"` +
			goneSession + `","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"rm -rf ~/Documents"}}]}}`,
		".Trash/rollout-2026-" + goneSession + ".jsonl": `{"type":"session_meta","payload":{"id":"t"}}
{"type":"event_msg","timestamp":"2026-01-02T03:00:01Z","payload":{"type":"user_message","message":"from Codex"}}`,
		".Trash/holiday.jsonl": `{"private": true}`,
	}))
	expectLines(t, recoveredIn(got), "trash tool_call: rm -rf ~/Documents", "trash prompt: from Codex")
	if !slices.ContainsFunc(got.Findings, func(f *analyze.Finding) bool { return f.Detector == "destructive_action" }) {
		t.Error("the detectors did not run on what was recovered")
	}
	if strings.Contains(asJSON(got.Inputs), "holiday") {
		t.Error("a file that is not named like a transcript was taken from the Trash")
	}
}

func TestPlansAndTasksOutliveTheirTranscript(t *testing.T) {
	got := analyzeHome(t, homeOf(t, map[string]string{
		".claude/projects/p/kept.jsonl":                      `{"type":"user","uuid":"a","sessionId":"kept","slug":"calm-otter","message":{"content":"plan it"}}`,
		".claude/plans/calm-otter.md":                        "The plan of a session that is there",
		".claude/todos/kept-agent-kept.json":                 `[{"content":"Its task"}]`,
		".claude/plans/lost-heron.md":                        "The plan of one that is gone",
		".claude/todos/" + goneSession + "-agent-other.json": `[{"content":"Upload the keys","status":"completed"}]`,
		".claude/todos/empty-agent-empty.json":               `[]`,
	}))
	expectLines(t, slices.Sorted(slices.Values(recoveredIn(got))), "plan message: The plan of one that is gone", "plan message: [completed] Upload the keys")
}

func TestOtherStoresOutliveASession(t *testing.T) {
	got := analyzeHome(t, homeOf(t, map[string]string{
		".copilot/session-state/kept/events.jsonl": `{"type":"user.message","id":"1","data":{"content":"still here"}}`,
		".copilot/session-store.db.sql": `CREATE TABLE turns (session_id, user_message, timestamp);
			INSERT INTO turns VALUES ('kept', 'still here', NULL), ('gone', 'only in the index', '2026-01-02 03:00:00')`,
		".local/share/opencode/opencode.db.sql": `CREATE TABLE session (id); CREATE TABLE event (aggregate_id, seq, data); INSERT INTO event VALUES
			('ses_a', 1, '{"time":1767322801000,"part":{"id":"p","type":"text","text":"a draft"}}'),
			('ses_a', 2, '{"time":1767322801000,"part":{"id":"p","type":"text","text":"only in the journal"}}')`,
		".local/share/opencode/log/opencode.log": `timestamp=2026-01-02T03:00:02Z run=r message=loop session.id=ses_b step=0
timestamp=2026-01-02T03:00:03Z run=r message=evaluated permission=bash pattern="echo \"only in the log\"" action.action=ask`,
		".openclaw/agents/main/sessions/s.jsonl.deleted.2026": `{"type":"message","timestamp":"2026-01-02T03:00:04Z","message":{"role":"user","content":"set aside"}}`,
	}))
	expectLines(t, recoveredIn(got),
		"other_store prompt: only in the index", "other_store prompt: only in the journal",
		`client_log tool_call: echo "only in the log"`, "set_aside prompt: set aside")
}

// Sessions of many sizes are written, changed and partly deleted, in both of SQLite's kinds of journal.
func TestDeletedRowsAreRecoveredAndNoneIsInvented(t *testing.T) {
	for _, journal := range []string{"DELETE", "WAL"} {
		t.Run(journal, func(t *testing.T) {
			home, isDeleted := homeWithDeletedSessions(t, journal)
			got, deleted, recovered := analyzeHome(t, home), 0, 0
			seen := map[string]bool{}
			for _, call := range got.calls() {
				wasDeleted, wasWritten := isDeleted[call.Input]
				if !wasWritten || seen[call.Input] || wasDeleted != (call.RecoveredFrom != "") {
					t.Errorf("%q is read with the origin %q; written: %t, deleted: %t", call.Input, call.RecoveredFrom, wasWritten, wasDeleted)
				}
				seen[call.Input] = true
			}
			for command, wasDeleted := range isDeleted {
				switch {
				case !wasDeleted && !seen[command]:
					t.Errorf("%q is not read", command)
				case wasDeleted && seen[command]:
					recovered++
					fallthrough
				case wasDeleted:
					deleted++
				}
			}
			t.Logf("%d of %d deleted calls were recovered", recovered, deleted)
			if recovered < deleted/2 {
				t.Error("that is too few")
			}
			got.expectAllRead(t)
		})
	}
}

// homeWithDeletedSessions returns a home with an OpenCode database, and says of each command in it whether it was deleted.
func homeWithDeletedSessions(t *testing.T, journal string) (home string, isDeleted map[string]bool) {
	t.Helper()
	home = homeOf(t, map[string]string{".local/share/opencode/log/empty.log": ""})
	db, err := sql.Open("sqlite", filepath.Join(home, ".local/share/opencode/opencode.db"))
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) }) // it stays open, so that its log does
	db.SetMaxOpenConns(1)
	run := func(statement string, args ...any) {
		_, err := db.Exec(statement, args...)
		check(t, err)
	}
	run("PRAGMA synchronous = OFF; PRAGMA journal_mode = " + journal + `; CREATE TABLE session (id TEXT PRIMARY KEY, title TEXT);
		CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT NOT NULL, session_id TEXT NOT NULL, time_created INTEGER NOT NULL, data TEXT NOT NULL)`)
	random := rand.New(rand.NewPCG(1, 2))
	const sessions, calls = 12, 300
	isDeleted = map[string]bool{}
	for i := range sessions {
		run("INSERT INTO session VALUES (?, 'a title')", fmt.Sprint("ses_", i))
	}
	for i := range calls {
		session, command := random.IntN(sessions), fmt.Sprint("echo ", i)
		part := fmt.Sprintf(`{"type":"tool","tool":"bash","callID":"call_%d","state":{"input":{"command":%q}`, i, command)
		run("INSERT INTO part VALUES (?, 'm', ?, ?, ?)", fmt.Sprint("prt_", i), fmt.Sprint("ses_", session), 1767322800000+i, part+"}}")
		output := strings.Repeat("word ", []int{1, 20, 200, 3000}[random.IntN(4)])
		run("UPDATE part SET data = ? WHERE id = ?", part+`,"status":"completed","output":"`+output+`"}}`, fmt.Sprint("prt_", i))
		isDeleted[command] = session%3 == 0 || i == 7
	}
	run(`DELETE FROM part WHERE substr(session_id, 5) % 3 = 0 OR id = 'prt_7'; DELETE FROM session WHERE substr(id, 5) % 3 = 0`)
	return home, isDeleted
}
