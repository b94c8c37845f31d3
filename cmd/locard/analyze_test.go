package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/bundle"
)

func TestAnalyzeADamagedCase(t *testing.T) {
	work := t.TempDir()
	locard := func(want int, args ...string) string {
		t.Helper()
		cmd := exec.Command("locard", args...)
		cmd.Dir, cmd.Env = work, []string{"HOME=" + work, "USERPROFILE=" + work, "TMP=" + work, "PATH=" + os.Getenv("PATH")}
		out, err := cmd.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != want {
			t.Fatalf("locard %v: %v, want exit code %d\n%s", args, err, want, out)
		}
		return string(out)
	}
	projects := filepath.Join(work, "dev", ".claude", "projects", "p")
	for _, id := range []string{"good", "lost"} {
		record := `{"type":"user","uuid":"` + id + `","sessionId":"` + id + `","message":{"content":"hello"}}`
		if err := errors.Join(os.MkdirAll(projects, 0o700), os.WriteFile(filepath.Join(projects, id+".jsonl"), []byte(record), 0o600)); err != nil {
			t.Fatal(err)
		}
		locard(0, "acquire", "case", "--home", "dev")
	}
	c, err := bundle.Open(filepath.Join(work, "case"))
	if err != nil {
		t.Fatal(err)
	}
	layers := c.Events[1].Receipt.Layers
	pack := filepath.Join(work, "case", "blobs", "sha256", layers[len(layers)-1].Digest.Encoded())
	if err := errors.Join(c.Close(), os.Chmod(pack, 0o600), os.Remove(pack)); err != nil {
		t.Fatal(err)
	}

	locard(exitEvidenceFails, "analyze", "case", "--out-dir", "out")
	if _, err := os.Stat(filepath.Join(work, "out")); err == nil {
		t.Error("reports were written on a case that is not intact")
	}
	if out := locard(0, "analyze", "case", "--out-dir", "out", "--allow-damaged"); !strings.Contains(out, "DAMAGED CASE") {
		t.Errorf("the summary is not marked:\n%s", out)
	}
	timeline, _ := os.ReadFile(filepath.Join(work, "out", "timeline.jsonl"))
	markdown, _ := os.ReadFile(filepath.Join(work, "out", "report.md"))
	if text := string(timeline); strings.Count(text, "\n") != 1 || !strings.Contains(text, "good") || !strings.Contains(string(markdown), "lost.jsonl") {
		t.Errorf("want the good session alone, and the other named; got\n%s\n%s", timeline, markdown)
	}
	locard(exitConditionMiss, "analyze", "case", "--out-dir", "out", "--allow-damaged", "--require", "intact")
}
