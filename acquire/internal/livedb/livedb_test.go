package livedb

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/internal/testenv"
)

func TestATransactionThatNeverEndsMakesTheCopyUnstable(t *testing.T) {
	defer func(before time.Duration) { patience = before }(patience)
	patience = 0
	folder := t.TempDir()
	dir := testenv.Must(hostfs.OnDisk(folder))
	defer dir.Close()
	testenv.Check(t, os.WriteFile(filepath.Join(folder, "a.db"), databaseMagic, 0o600))
	for journal, want := range map[string]bool{string(journalMagic): true, "\x00\x00\x00\x00\x00\x00\x00\x00": false} {
		testenv.Check(t, os.WriteFile(filepath.Join(folder, "a.db-journal"), []byte(journal), 0o600))
		copied := testenv.Must(Copy(t.Context(), dir, "a.db", folder))
		if got := copied.Details("a.db", nil).Unstable; got != want {
			t.Errorf("with the journal %q, unstable is %v", journal, got)
		}
		copied.Close()
	}
}
