//go:build linux

package acquire_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
)

func TestTheSourceIsLeftExactlyAsItWas(t *testing.T) {
	home := tree{session: workedIn("/home/dev/app"), ".claude/settings.json": "{}", "app/CLAUDE.md": "x", ".claude/bad\xff%name\n": "odd"}.home(t)
	testenv.Check(t, syscall.Mkfifo(filepath.Join(home, ".claude/pipe"), 0o600))
	var paths []string
	testenv.Check(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error { paths = append(paths, path); return err }))
	before := map[string]syscall.Stat_t{}
	for _, path := range paths {
		// An access time this old is updated by any read, even under relatime.
		testenv.Check(t, os.Chtimes(path, time.Unix(1e9, 0), time.Unix(1.5e9, 7)))
		before[path] = *testenv.Must(os.Lstat(path)).Sys().(*syscall.Stat_t)
	}
	c := newCase(t).homes(home)
	c.wantFiles("dev/"+session, "dev/.claude/settings.json", "dev/app/CLAUDE.md", "dev/.claude/bad%FF%25name%0A", "dev/.claude/pipe special")
	for _, path := range paths {
		if after := *testenv.Must(os.Lstat(path)).Sys().(*syscall.Stat_t); after != before[path] {
			t.Errorf("%s changed from %+v to %+v", path, before[path], after)
		}
	}
	stat := before[filepath.Join(home, "app/CLAUDE.md")]
	if f := c.File("dev/app/CLAUDE.md"); f.Inode != stat.Ino || !f.Modified.Equal(time.Unix(1.5e9, 7)) || !f.Changed.Equal(time.Unix(stat.Ctim.Unix())) || f.Links != 1 {
		t.Errorf("recorded %+v for %+v", f, stat)
	}
	testenv.Check(t, os.Chmod(filepath.Join(home, "app/CLAUDE.md"), fs.ModeSetuid|0o700))
	if f := c.homes(home).File("dev/app/CLAUDE.md"); f.Change != bundle.MetadataOnly || f.Mode != "04700" {
		t.Errorf("after chmod: %+v", f)
	}
	testenv.Check(t, filepath.WalkDir(c.path, func(path string, entry fs.DirEntry, err error) error {
		if mode := testenv.Must(entry.Info()).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, mode)
		}
		return err
	}))
}
