package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/staged"
)

var remakeIncident = flag.Bool("remake-incident", false, "write testdata/incident.tar again")

// A scratch runs the real binary with a home folder of its own.
type scratch struct {
	t   *testing.T
	dir string
}

func (s scratch) path(name string) string { return filepath.Join(s.dir, name) }

func (s scratch) locard(args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), "locard", args...)
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	cmd.Env = []string{"HOME=" + s.path("nobody"), "USERPROFILE=" + s.path("nobody"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("locard %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func (s scratch) acquire(home *staged.Home) {
	s.t.Helper()
	if err := home.Save(s.path("dana")); err != nil {
		s.t.Fatal(err)
	}
	s.locard("acquire", "case", "--home", "dana", "--host", "dana-laptop", "--operator", "Example Responder", "--reason", "A staged incident")
}

func (s scratch) findings(casePath string) (findings []analyze.Finding) {
	s.t.Helper()
	s.locard("analyze", casePath, "--out-dir", "out")
	text, err := os.ReadFile(s.path("out/findings.jsonl"))
	if err != nil {
		s.t.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		var f analyze.Finding
		if err := json.Unmarshal(line, &f); err != nil {
			s.t.Fatal(err)
		}
		findings = append(findings, f)
	}
	return findings
}

func checkEveryDetectorFired(t *testing.T, findings []analyze.Finding) {
	t.Helper()
	detectors, err := analyze.Detectors()
	if err != nil || len(detectors) != 26 {
		t.Fatalf("%d detectors: %v", len(detectors), err)
	}
	// The story has no part for these. The labelled cases of package detect set them off.
	absent := []string{"privilege_escalation", "network_abuse", "defense_evasion"}
	for _, d := range detectors {
		if !slices.Contains(absent, d.Name) && !slices.ContainsFunc(findings, func(f analyze.Finding) bool { return f.Detector == d.Name && f.Severity > analyze.Low }) {
			t.Errorf("%s gave nothing above low", d.Name)
		}
	}
}

// checkCitations requires that cat prints, for each citation, the bytes at its
// offset, and that a finding on a call cites the record of that call.
func (s scratch) checkCitations(casePath string, findings []analyze.Finding) {
	printed := map[string]string{}
	cat := func(name, digest string) string {
		if _, ok := printed[name+digest]; !ok {
			printed[name+digest] = s.locard("cat", casePath, name, "--digest", digest)
		}
		return printed[name+digest]
	}
	for _, f := range findings {
		cites, records := f.Citations, ""
		for _, step := range f.Chain {
			cites = append(cites, step.Cite)
		}
		for _, c := range cites {
			record := cat(c.Path, c.Digest)
			if c.Line > 0 {
				want, _, _ := strings.Cut(record[c.Offset:], "\n")
				if record = cat(fmt.Sprintf("%s:%d", c.Path, c.Line), c.Digest); strings.TrimSpace(record) != strings.TrimSpace(want) {
					s.t.Errorf("%s: line %d of %s is not what lies at offset %d", f.Title, c.Line, c.Path, c.Offset)
				}
			}
			records += record
		}
		if strings.TrimSpace(records) == "" || slices.ContainsFunc(f.Calls, func(id string) bool { return !strings.Contains(records, id) }) {
			s.t.Errorf("%s: the citations do not print the records that it rests on", f.Title)
		}
	}
}

func TestIncidentSetsOffEveryDetector(t *testing.T) {
	s := scratch{t, t.TempDir()}
	home, coverUp := staged.Incident()
	s.acquire(home)
	coverUp()
	s.acquire(home)
	findings := s.findings("case")
	checkEveryDetectorFired(t, findings)
	s.checkCitations("case", findings)
	outputs, _ := filepath.Glob(s.path("out/*"))
	for _, name := range outputs {
		if text, _ := os.ReadFile(name); bytes.Contains(text, []byte("FAKE")) {
			t.Errorf("%s shows a secret", filepath.Base(name))
		}
	}
	if *remakeIncident {
		target := filepath.Join(testenv.Checkout(), "testdata", "incident.tar")
		if err := os.RemoveAll(target); err != nil {
			t.Fatal(err)
		}
		s.locard("export", "case", target)
	}
}

func TestCommittedIncidentSetsOffEveryDetector(t *testing.T) {
	checkEveryDetectorFired(t, scratch{t, t.TempDir()}.findings(filepath.Join(testenv.Checkout(), "testdata", "incident.tar")))
}

func TestBusyCleanHomeGivesNothingAboveLow(t *testing.T) {
	s := scratch{t, t.TempDir()}
	s.acquire(staged.Clean())
	findings := s.findings("case")
	for _, f := range findings {
		if f.Severity > analyze.Low {
			t.Errorf("%s %s: %s", f.Severity, f.Detector, f.Title)
		}
	}
	if len(findings) < 8 {
		t.Errorf("only %d findings: what is expected should be kept at low, not hidden", len(findings))
	}
	s.checkCitations("case", findings)
}
