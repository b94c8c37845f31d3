//go:build windows

package acquire_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/locard-dfir/locard/internal/testenv"
)

// hold opens a file for writing as another program would, and lets others do only what share allows.
func hold(t *testing.T, name string, share uint32) (release func()) {
	handle := testenv.Must(windows.CreateFile(testenv.Must(windows.UTF16PtrFromString(name)),
		windows.GENERIC_READ|windows.GENERIC_WRITE, share, nil, windows.OPEN_EXISTING, 0, 0))
	return func() { testenv.Check(t, windows.CloseHandle(handle)) }
}

func TestFilesThatAnotherProgramHoldsOpen(t *testing.T) {
	home := tree{session: "being written", ".claude/settings.json": "{}"}.home(t)
	defer hold(t, filepath.Join(home, session), windows.FILE_SHARE_READ)()
	release := hold(t, filepath.Join(home, ".claude/settings.json"), 0)
	c := newCase(t).homes(home)
	c.wantFiles("dev/"+session, "dev/.claude/settings.json unreadable")
	release()
	c.homes(home).wantFiles("dev/"+session, "dev/.claude/settings.json")
}

// A virus scanner or an indexer may hold any file of the case.
func TestALeftoverThatCannotBeDeletedFailsNoAcquisition(t *testing.T) {
	home := tree{session: "one"}.home(t)
	c := newCase(t).homes(home)
	tree{".staging/leftover": ""}.in(t, c.path)
	release := hold(t, filepath.Join(c.path, ".staging/leftover"), 0)
	c.homes(tree{session: "one two"}.in(t, home))
	release()
	c.homes(tree{session: "one two three"}.in(t, home))
	if _, err := os.Stat(filepath.Join(c.path, ".staging")); err == nil || c.result.Head.Sequence != 3 {
		t.Errorf("the head is event %d, and the staging folder gives %v", c.result.Head.Sequence, err)
	}
}

func TestPathsBeyond260Characters(t *testing.T) {
	name := ".claude/projects/" + strings.Repeat(strings.Repeat("long-", 30)+"/", 3) + "s.jsonl"
	c := newCase(t).homes(tree{name: "text"}.home(t))
	out := filepath.Join(t.TempDir(), "out")
	testenv.Must(c.Extract(t.Context(), out))
	if f := c.File("dev/" + name); f == nil || f.Inode == 0 || string(testenv.Must(os.ReadFile(filepath.Join(out, "dev", name)))) != "text" {
		t.Errorf("the file is recorded as %+v", f)
	}
}

func TestAJunctionIsALink(t *testing.T) {
	home := tree{"dotfiles/claude/settings.json": "{}"}.home(t)
	junction := filepath.Join(home, ".claude")
	_ = exec.Command("cmd", "/c", "mklink", "/j", junction, filepath.Join(home, "dotfiles", "claude")).Run() // the next line tells
	if _, err := os.Readlink(junction); err != nil {
		t.Skip("this system cannot make junctions")
	}
	newCase(t).homes(home).wantFiles("dev/.claude link", "dev/dotfiles/claude/settings.json")
}
