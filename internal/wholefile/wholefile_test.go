package wholefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/locard-dfir/locard/internal/testenv"
)

func requireOnly(t *testing.T, name, content string) {
	t.Helper()
	if entries := testenv.Must(os.ReadDir(filepath.Dir(name))); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	if got := string(testenv.Must(os.ReadFile(name))); got != content {
		t.Errorf("the file holds %q, want %q", got, content)
	}
}

func TestAFailedWriteKeepsTheOldContent(t *testing.T) {
	name := filepath.Join(t.TempDir(), "report")
	testenv.Check(t, WriteBytes(name, 0o600, []byte("old")))
	failure := errors.New("the source broke off")
	err := Write(name, 0o600, func(w io.Writer) error {
		testenv.Must(w.Write(make([]byte, 1<<20)))
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got the error %v", err)
	}
	requireOnly(t, name, "old")
	testenv.Check(t, WriteBytes(name, 0o600, []byte("new")))
	requireOnly(t, name, "new")
}

func TestNoFileOfASetIsRenamedIfOneFails(t *testing.T) {
	name := filepath.Join(t.TempDir(), "report")
	testenv.Check(t, WriteBytes(name, 0o600, []byte("old")))
	first := testenv.Must(Create(name, 0o600))
	second := testenv.Must(Create(name+".2", 0o600))
	second.Discard()
	if Commit(first, second) == nil {
		t.Error("a discarded file was committed")
	}
	first.Discard()
	requireOnly(t, name, "old")
}

func TestLeftoversAreRemoved(t *testing.T) {
	name := filepath.Join(t.TempDir(), "report")
	testenv.Check(t, WriteBytes(name, 0o600, []byte("old")))
	testenv.Check(t, testenv.Must(Create(name, 0o600)).partial.Close())
	RemoveLeftovers(name)
	requireOnly(t, name, "old")
}
