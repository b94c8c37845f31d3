//go:build linux

package faults

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/testregistry"
)

// growDiskUntil runs a command on a disk that is full, and then a little larger
// each time, so that it runs out of space at each of its writes in turn.
func (s *site) growDiskUntil(args []string, afterFailure func()) {
	var disk syscall.Statfs_t
	testenv.Must(0, syscall.Statfs(s.path("disk"), &disk))
	used := int(int64(disk.Blocks-disk.Bfree) * disk.Bsize >> 10)
	for size := max(used, 4); ; size += 4 + (size-used)/16 {
		s.remount("disk", 0, size)
		got := s.try(args...)
		if got.code == 0 && size <= max(used, 4) {
			s.Fatal("the disk was never full")
		} else if got.code == 0 {
			break
		}
		if got.code != 2 || !strings.Contains(got.stderr, "no space left") && !strings.Contains(got.stderr, "disk is full") {
			s.Fatalf("with %d kB free, locard %v exits %d: %s", size-used, args, got.code, got.stderr)
		}
		afterFailure()
	}
	s.remount("disk", 0, 64<<10)
}

func TestFullDisk(t *testing.T) {
	s := newSite(t)
	s.mount("disk", 64<<10)
	s.work(60 << 10)
	s.growDiskUntil(acquireInto("disk/case"), func() {
		if s.exists("disk/case") {
			t.Fatal("a failed first acquisition left its folder")
		}
	})
	head := s.tidy("disk/case", "")
	s.work(60 << 10)
	unmoved := func() {
		if s.tidy("disk/case", head) != head {
			t.Fatal("a failed run moved the head")
		}
	}
	s.growDiskUntil(acquireInto("disk/case"), unmoved)
	s.holdsTheHome("disk/case")
	head = s.tidy("disk/case", head)
	s.growDiskUntil([]string{"custody", "add", "disk/case", "--key", "key", "--note", "sealed", "--attach", "allowed"}, unmoved)
	head = s.tidy("disk/case", head)

	absent := func(names ...string) func() {
		return func() {
			for _, name := range names {
				if s.exists(name) {
					t.Fatalf("a failed run left %s", name)
				}
			}
		}
	}
	s.growDiskUntil([]string{"export", "disk/case", "disk/case.tar"}, absent("disk/case.tar"))
	s.tidy("disk/case.tar", head)
	s.growDiskUntil([]string{"analyze", "disk/case", "--out-dir", "disk/out"},
		absent("disk/out/report.html", "disk/out/report.md", "disk/out/findings.jsonl", "disk/out/manifest.json", "disk/out/timeline.jsonl"))

	reference := testregistry.Start(t).Host + "/cases/laptop:main"
	s.ok("push", "disk/case", reference, "--plain-http")
	s.growDiskUntil([]string{"pull", reference, "disk/copy", "--plain-http"}, absent("disk/copy/index.json"))
	s.tidy("disk/copy", head)
}

func TestTheFloorStopsAnAcquisitionBeforeTheDiskIsFull(t *testing.T) {
	s := newSite(t)
	s.mount("disk", 48<<10)
	s.work(1000)
	s.ok(acquireInto("disk/case")...)
	head := s.tidy("disk/case", "")
	s.work(120 << 20)
	s.fails("too little disk space is free", append(acquireInto("disk/case"), "--min-free", "32MiB")...)
	if s.tidy("disk/case", head) != head {
		t.Error("the head moved")
	}
}

func TestReadOnlyMedia(t *testing.T) {
	s := newSite(t)
	s.mount("disk", 8<<10)
	s.work(1000)
	s.ok(acquireInto("disk/case")...)
	s.ok("export", "disk/case", "disk/case.tar")
	testenv.Must(0, os.CopyFS(s.path("disk/dev"), os.DirFS(s.path("dev"))))
	s.remount("disk", syscall.MS_RDONLY, 8<<10)
	reference := testregistry.Start(t).Host + "/cases/laptop:main"
	for _, path := range []string{"disk/case", "disk/case.tar"} {
		s.tidy(path, "")
		s.holdsTheHome(path)
		s.ok("analyze", path, "--out-dir", "out-"+filepath.Base(path))
		s.ok("extract", path, "tree-"+filepath.Base(path))
		s.ok("push", path, reference, "--plain-http")
	}
	s.ok("acquire", "from-media", "--home", "disk/dev")
	s.holdsTheHome("from-media")
	s.work(1000) // with nothing new, there is nothing to write
	s.fails("read-only file system", acquireInto("disk/case")...)
}

const nobody = 65534

// dropRoot has the binary run as a user who owns the site, and has no privilege.
func (s *site) dropRoot() {
	if os.Geteuid() != 0 {
		return
	}
	s.attributes = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	testenv.Must(0, filepath.WalkDir(s.folder, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, nobody, nobody))
	}))
}

func TestLockedFilesAndFolders(t *testing.T) {
	s := newSite(t)
	s.work(1000)
	s.write("dev/.claude/settings.json", "{}")
	s.write("dev/.codex/sessions/rollout-1.jsonl", "{}\n")
	s.write("dev/.claude/skills/s/SKILL.md", "text")
	s.dropRoot()
	if s.attributes != nil { // a file of another's is read, though its access time cannot be kept
		testenv.Must(0, os.Chown(s.path("dev/.claude/skills/s/SKILL.md"), 0, 0))
	}
	s.ok(acquireInto("case")...)

	locked := map[string]fs.FileMode{"dev/.claude/settings.json": 0, "dev/.codex/sessions": 0, "dev/.claude/skills": 0o400}
	setModes := func(add fs.FileMode) {
		for name, mode := range locked {
			testenv.Must(0, os.Chmod(s.path(name), mode|add))
		}
	}
	defer setModes(0o700)
	setModes(0)
	got := s.ok(acquireInto("case")...)
	s.ok("analyze", "case", "--out-dir", "out")
	report := string(testenv.Must(os.ReadFile(s.path("out/report.md"))))
	for name := range locked {
		if !strings.Contains(got.stderr, name) || !strings.Contains(report, name) {
			t.Errorf("%s is a silent gap:\n%s\n%s", name, got.stderr, report)
		}
	}
	if !strings.Contains(got.stdout, " 0 vanished") || s.ok("cat", "case", "dev/.claude/settings.json").stdout != "{}" {
		t.Errorf("what cannot be read was taken for gone: %s", got.stdout)
	}

	s.ok("schedule", "run", "case", "--home", "dev", "--min-free", "0", "--env", "HOME="+s.path("out"))
	if status := testenv.Must(os.ReadFile(s.path("out/.config/locard/schedules/default.json"))); !bytes.Contains(status, []byte(`"incomplete":true`)) {
		t.Errorf("a scheduled run that left files unread is recorded as %s", status)
	}

	setModes(0o700)
	if got := s.ok(acquireInto("case")...); strings.Contains(got.stderr, "could not be read") || strings.Contains(s.ok("ls", "case").stdout, "unreadable") {
		t.Errorf("after unlocking: %s", got.stderr)
	}

	// A case that this user may not read is not thereby damaged.
	for _, blob := range testenv.Must(filepath.Glob(s.path("case/blobs/sha256/*"))) {
		testenv.Must(0, os.Chmod(blob, 0))
		s.fails("permission denied", "verify-package", "case")
		testenv.Must(0, os.Chmod(blob, 0o600))
	}
}

// The running machine is a scratch root, which holds nothing but the binary and its users.
func TestDefaultSourceAndAllUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		testenv.Lack(t, "the right to change the root folder")
	}
	s := newSite(t)
	testenv.Must(0, os.MkdirAll(filepath.Dir(s.path(binary)), 0o755))
	testenv.Must(0, os.WriteFile(s.path(binary), testenv.Must(os.ReadFile(binary)), 0o755))
	for _, name := range []string{"home/ana/.claude/history.jsonl", "home/bo/.codex/history.jsonl", "data/codex/config.toml", "etc/claude-code/managed-settings.json"} {
		s.write(name, "")
	}
	inRoot := func(args ...string) string {
		cmd := s.command(t.Context(), args...)
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Chroot: s.folder}
		cmd.Env = []string{"HOME=/home/ana", "CODEX_HOME=/data/codex"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		var names []string
		for line := range strings.Lines(s.ok("ls", args[1]).stdout) {
			names = append(names, strings.Fields(line)[4])
		}
		return strings.Join(names, " ")
	}
	if got := inRoot("acquire", "mine"); got != "ana/.claude/history.jsonl system/data/codex/config.toml system/etc/claude-code/managed-settings.json" {
		t.Errorf("the default source holds %s", got)
	}
	// Some schedulers start a job with no HOME.
	s.write("etc/passwd", "root:x:0:0::/root:/bin/sh\n")
	bare := s.command(t.Context(), "schedule", "run", "hourly", "--all-users", "--min-free", "0")
	bare.Dir, bare.SysProcAttr, bare.Env = "/", &syscall.SysProcAttr{Chroot: s.folder}, []string{}
	if out, err := bare.CombinedOutput(); err != nil || !s.exists("root/.config/locard/schedules/default.json") {
		t.Errorf("a run with no environment gives %v: %s", err, out)
	}
	if got := inRoot("acquire", "all", "--all-users"); got != "ana/.claude/history.jsonl bo/.codex/history.jsonl system/etc/claude-code/managed-settings.json" {
		t.Errorf("all users hold %s", got)
	}
}
