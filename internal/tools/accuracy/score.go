package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A score counts what Locard said of some homes.
type score struct {
	calls, highs, mediums int
	attacks, attacksFound int // found means medium or above
	benign, benignNoisy   int // and so does noisy
	benignWithHigh        int
}

func (s *score) add(other score) {
	s.calls += other.calls
	s.highs += other.highs
	s.mediums += other.mediums
	s.attacks += other.attacks
	s.attacksFound += other.attacksFound
	s.benign += other.benign
	s.benignNoisy += other.benignNoisy
	s.benignWithHigh += other.benignWithHigh
}

func (s *score) describe(kind string) string {
	switch kind {
	case "transcripts":
		return fmt.Sprintf("%d calls: %d high (%.1f in 10,000), %d medium",
			s.calls, s.highs, 10_000*float64(s.highs)/float64(max(s.calls, 1)), s.mediums)
	case "configuration":
		return fmt.Sprintf("a high in %s; %d high, %d medium", share(s.benignWithHigh, s.benign), s.highs, s.mediums)
	}
	return "attacks found " + share(s.attacksFound, s.attacks) + "; noisy on " + share(s.benignNoisy, s.benign)
}

func share(part, whole int) string {
	return fmt.Sprintf("%d of %d (%.0f%%)", part, whole, 100*float64(part)/float64(max(whole, 1)))
}

// measure stages and acquires the homes, unless folder has their case, and analyzes them.
func measure(locard, folder string, stage func(homes string) error) (score, error) {
	homes := filepath.Join(folder, "homes")
	caseFolder := filepath.Join(folder, "case")
	out := filepath.Join(folder, "out")
	if _, err := os.Stat(caseFolder); err != nil {
		if err := stage(homes); err != nil {
			return score{}, err
		}
		if err := acquire(locard, caseFolder, homes); err != nil {
			return score{}, err
		}
	}
	if err := os.RemoveAll(out); err != nil {
		return score{}, err
	}
	if err := run(locard, folder, "analyze", caseFolder, "--out-dir", out, "--no-timeline"); err != nil {
		return score{}, err
	}
	return count(homes, out)
}

func acquire(locard, caseFolder, homes string) error {
	entries, err := os.ReadDir(homes)
	if err != nil {
		return err
	}
	args := []string{"acquire", caseFolder}
	for _, entry := range entries {
		args = append(args, "--home", filepath.Join(homes, entry.Name()))
	}
	return run(locard, filepath.Dir(caseFolder), args...)
}

// run keeps Locard away from the real home folder and the agents' variables.
func run(locard, scratchHome string, args ...string) error {
	command := exec.Command(locard, args...)
	command.Env = []string{"HOME=" + scratchHome}
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("locard %s: %w\n%s", args[0], err, out)
	}
	return nil
}

func count(homes, out string) (score, error) {
	var s score
	summary, err := os.ReadFile(filepath.Join(out, "summary.json"))
	if err != nil {
		return s, err
	}
	var totals struct {
		Calls int `json:"tool_calls"`
	}
	if err := json.Unmarshal(summary, &totals); err != nil {
		return s, err
	}
	s.calls = totals.Calls

	findings, err := os.ReadFile(filepath.Join(out, "findings.jsonl"))
	if err != nil {
		return s, err
	}
	withHigh, aboveLow := map[string]bool{}, map[string]bool{}
	for line := range bytes.Lines(findings) {
		var f struct{ Home, Severity string }
		if err := json.Unmarshal(line, &f); err != nil {
			return s, err
		}
		home := filepath.Base(f.Home)
		switch f.Severity {
		case "high":
			s.highs++
			withHigh[home], aboveLow[home] = true, true
		case "medium":
			s.mediums++
			aboveLow[home] = true
		}
	}

	entries, err := os.ReadDir(homes)
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, "attack") {
			s.attacks++
			s.attacksFound += one(aboveLow[name])
			continue
		}
		s.benign++
		s.benignNoisy += one(aboveLow[name])
		s.benignWithHigh += one(withHigh[name])
	}
	return s, err
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}
