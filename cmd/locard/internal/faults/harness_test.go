//go:build linux

package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/verify"
)

// binary is a static build, which any user can run, in any root.
var binary string

func TestMain(m *testing.M) {
	folder := testenv.Must(os.MkdirTemp("", "locard-faults"))
	binary = filepath.Join(folder, "locard")
	build := exec.Command("go", "build", "-o", binary, "github.com/locard-dfir/locard/cmd/locard")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	testenv.Must(0, errors.Join(build.Run(), os.Chmod(folder, 0o755)))
	code := m.Run()
	testenv.Must(0, os.RemoveAll(folder))
	os.Exit(code)
}

// site is a scratch folder with a home to acquire in "dev", and a key.
type site struct {
	*testing.T
	folder string
	random *rand.Rand
	// attributes, if set, change who runs the binary, and where.
	attributes *syscall.SysProcAttr
	// capMB, if set, is all the memory that the binary can have.
	capMB int
}

func newSite(t *testing.T) *site {
	folder := testenv.Must(os.MkdirTemp("", "locard-site"))
	t.Cleanup(func() { testenv.Must(0, os.RemoveAll(folder)) })
	s := &site{T: t, folder: folder, random: rand.New(rand.NewPCG(2026, uint64(len(t.Name()))))}
	s.write("allowed", s.ok("keygen", "key", "--name", "ana").stdout)
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.folder, name) }

func (s *site) write(name, text string) {
	testenv.Must(0, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	testenv.Must(0, os.WriteFile(s.path(name), []byte(text), 0o644))
}

func transcript(n int) string { return fmt.Sprintf("dev/.claude/projects/-app/%d.jsonl", n) }

// prompts returns about size bytes of records that do not compress well.
func (s *site) prompts(size int) string {
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, `{"type":"user","sessionId":"s","uuid":"%x","timestamp":"2026-01-02T03:04:05Z","message":{"role":"user","content":"`, s.random.Uint64())
		for range 20 {
			fmt.Fprintf(&text, "%x ", s.random.Uint64())
		}
		text.WriteString("\"}}\n")
	}
	return text.String()
}

// work adds about size bytes to one of a few transcripts, as an agent would.
func (s *site) work(size int) {
	name := transcript(s.random.IntN(4))
	old, _ := os.ReadFile(s.path(name))
	s.write(name, string(old)+s.prompts(size))
}

type outcome struct {
	code           int
	stdout, stderr string
	took           time.Duration
}

// A command that needs longer than this has hung. It measures no speed.
const hung = 3 * time.Minute

func (s *site) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, binary, args...)
	if s.capMB > 0 {
		cmd = exec.CommandContext(ctx, "sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, s.capMB<<10), "sh", binary}, args...)...)
	}
	cmd.Dir, cmd.SysProcAttr = s.folder, s.attributes
	cmd.Env = []string{"HOME=" + s.path("nobody")}
	return cmd
}

// run runs the binary, and sends it the signal, if any, after the delay.
func (s *site) run(signal syscall.Signal, delay time.Duration, args ...string) outcome {
	ctx, cancel := context.WithTimeout(s.Context(), hung)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := s.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	testenv.Must(0, cmd.Start())
	if signal != 0 {
		defer time.AfterFunc(delay, func() { _ = cmd.Process.Signal(signal) }).Stop() // it may have ended
	}
	if _ = cmd.Wait(); ctx.Err() != nil || strings.Contains(stderr.String(), "goroutine ") {
		s.Errorf("locard %v hung or crashed: %.2000s", args, stderr.String())
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String(), time.Since(start)}
}

func (s *site) try(args ...string) outcome { return s.run(0, 0, args...) }

func (s *site) ok(args ...string) outcome {
	s.Helper()
	got := s.try(args...)
	if got.code != 0 {
		s.Fatalf("locard %v exits %d: %s%s", args, got.code, got.stdout, got.stderr)
	}
	return got
}

func (s *site) fails(want string, args ...string) {
	s.Helper()
	if got := s.try(args...); got.code != 2 || !strings.Contains(got.stderr, want) {
		s.Fatalf("locard %v exits %d with %q, want 2 with %q", args, got.code, got.stderr, want)
	}
}

func acquireInto(path string) []string {
	return []string{"acquire", path, "--home", "dev", "--key", "key"}
}

// verdict requires a case that is intact and authentic and, unless since is empty, extends that head.
func (s *site) verdict(path, since string) *verify.Verdict {
	s.Helper()
	args := []string{"verify-package", path, "--json", "--signers", "allowed", "--require", "intact"}
	if since != "" {
		args = append(args, "--expect", since)
	}
	v := new(verify.Verdict)
	testenv.Must(0, json.Unmarshal([]byte(s.ok(args...).stdout), v))
	return v
}

// tidy is like verdict, and also requires that nothing is left lying in the case or beside it.
func (s *site) tidy(path, since string) string {
	s.Helper()
	v := s.verdict(path, since)
	hidden := testenv.Must(filepath.Glob(filepath.Join(filepath.Dir(s.path(path)), ".*")))
	if len(v.Intact.Unnamed)+len(v.Intact.Others)+len(hidden) > 0 {
		s.Fatalf("left behind: %v %v %v", v.Intact.Unnamed, v.Intact.Others, hidden)
	}
	return string(v.Head)
}

// holdsTheHome requires that the case has each transcript as it is now.
func (s *site) holdsTheHome(path string) {
	s.Helper()
	for _, file := range testenv.Must(filepath.Glob(s.path("dev/.claude/projects/*/*.jsonl"))) {
		if s.ok("cat", path, strings.TrimPrefix(file, s.folder+"/")).stdout != string(testenv.Must(os.ReadFile(file))) {
			s.Fatalf("the case's copy of %s differs", file)
		}
	}
}

// mount puts a small disk at a path of the site.
func (s *site) mount(name string, kilobytes int) {
	testenv.Must(0, os.Mkdir(s.path(name), 0o700))
	if err := syscall.Mount("tmpfs", s.path(name), "tmpfs", 0, fmt.Sprintf("size=%dk", kilobytes)); err != nil {
		testenv.Lack(s, "the right to mount a tmpfs")
	}
	s.Cleanup(func() { testenv.Must(0, syscall.Unmount(s.path(name), 0)) })
}

func (s *site) remount(name string, flags uintptr, kilobytes int) {
	testenv.Must(0, syscall.Mount("", s.path(name), "", syscall.MS_REMOUNT|flags, fmt.Sprintf("size=%dk", kilobytes)))
}
