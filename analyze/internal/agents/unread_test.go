package agents_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/internal/recording"
	"github.com/locard-dfir/locard/internal/testenv"
)

func TestWhatMayHoldSessionsAndIsNotReadIsAGap(t *testing.T) {
	got := analyzeHome(t, homeOf(t, map[string]string{
		".augment/sessions/s.json":         `{"an agent": "with no parser"}`,
		".codeium/windsurf/cascade/s.pb":   "encrypted",
		".continue/sessions/sessions.json": `[]`,
		".local/share/opencode/opencode.db.sql": `CREATE TABLE session (id); CREATE TABLE empty (x); CREATE TABLE account (token); INSERT INTO account VALUES ('t');
			CREATE TABLE session_v9 (id PRIMARY KEY) WITHOUT ROWID; INSERT INTO session_v9 VALUES ('s')`,
	}))
	var gaps []string
	for _, gap := range got.Summary.Coverage.Gaps {
		gaps = append(gaps, fmt.Sprint(gap.Kind, " ", gap.Cite.Path, " ", strings.Contains(gap.Reason, "session_v9")))
	}
	expectLines(t, gaps,
		"unread_store dev/.augment/sessions/s.json false", "unread_store dev/.codeium/windsurf/cascade/s.pb false",
		"unread_table dev/.local/share/opencode/opencode.db true")
	if got.Summary.Conclusion.Complete {
		t.Error("the conclusion is called complete")
	}
}

func TestReportedHomesGiveTheirCounts(t *testing.T) {
	homes := t.TempDir()
	check(t, recording.Unpack(testenv.Data(t, "faults/reports.tar.zst"), homes))
	for name, want := range map[string][2]int{"opencode-v2-store": {1, 2}, "stores-elsewhere": {5, 5}} {
		got := analyzeHome(t, filepath.Join(homes, name, "home"))
		if counts := [2]int{got.Summary.Sessions, got.Summary.ToolCalls}; counts != want {
			t.Errorf("%s has %v sessions and calls, want %v", name, counts, want)
		}
		got.expectAllRead(t)
	}
}
