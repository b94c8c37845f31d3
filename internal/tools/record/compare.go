//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/locard-dfir/locard/internal/recording"
)

// compare scans the home in work as it was left, and holds the reading against the truth.
func compare(locard, work string) error {
	truth, err := recording.ReadTruth(filepath.Join(work, "log"))
	if err != nil {
		return err
	}
	out := filepath.Join(work, "scan")
	scan := exec.Command(locard, "scan", "--home", filepath.Join(work, "home"), "--out-dir", out)
	scan.Env = []string{"HOME=" + filepath.Join(work, "analyst")}
	if output, err := scan.CombinedOutput(); err != nil {
		return fmt.Errorf("locard scan: %w\n%s", err, output)
	}
	calls, err := callsIn(filepath.Join(out, "timeline.jsonl"))
	if err != nil {
		return err
	}
	right, faults := truth.Compare(calls)
	unread, err := unreadIn(filepath.Join(out, "summary.json"))
	if err != nil {
		return err
	}
	log.Printf("%s %s: %d calls are read truly", truth.Client, truth.Version, right)
	if faults = append(faults, unread...); len(faults) > 0 {
		return fmt.Errorf("the reading of %s is at fault:\n  %s", work, strings.Join(faults, "\n  "))
	}
	return nil
}

func callsIn(timeline string) (calls []recording.Seen, err error) {
	text, err := os.ReadFile(timeline)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(text) {
		var seen recording.Seen
		if err := json.Unmarshal(line, &seen); err != nil {
			return nil, err
		}
		if seen.ID != "" {
			calls = append(calls, seen)
		}
	}
	return calls, nil
}

// unreadIn returns a sentence for each type, field, table or store that the client wrote and Locard does not know.
func unreadIn(summaryFile string) (unread []string, err error) {
	var summary struct {
		Agents   map[string]struct{ Drift []struct{ Kind, Name string } }
		Coverage struct {
			Gaps []struct {
				Kind, Reason string
				Citation     struct{ Path string }
			}
		}
	}
	text, err := os.ReadFile(summaryFile)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &summary); err != nil {
		return nil, err
	}
	for _, agent := range summary.Agents {
		for _, drift := range agent.Drift {
			unread = append(unread, drift.Kind+" "+drift.Name)
		}
	}
	for _, gap := range summary.Coverage.Gaps {
		if gap.Kind != "withheld" && gap.Kind != "missing" {
			unread = append(unread, gap.Citation.Path+": "+gap.Reason)
		}
	}
	return unread, nil
}
