//go:build linux

package faults

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/locard-dfir/locard/internal/testenv"
)

func TestAnAnalysisThatIsKilledLeavesNoIndexThatLies(t *testing.T) {
	s := newSite(t)
	for range 8 {
		s.work(100 << 10)
	}
	s.ok(acquireInto("case")...)
	whole := s.ok("analyze", "case", "--out-dir", "out").took
	for round := range testenv.Scaled(2, 12) {
		s.work(100 << 10)
		s.ok(acquireInto("case")...)
		s.run(syscall.SIGKILL, time.Duration(s.random.Int64N(int64(whole))), "analyze", "case", "--out-dir", "out")
		s.ok("analyze", "case", "--out-dir", "out")
		afresh := fmt.Sprint("afresh-", round)
		s.ok("analyze", "case", "--out-dir", afresh)
		for _, name := range []string{"/timeline.jsonl", "/findings.jsonl", "/summary.json", "/report.html"} {
			if !bytes.Equal(testenv.Must(os.ReadFile(s.path("out"+name))), testenv.Must(os.ReadFile(s.path(afresh+name)))) {
				t.Fatalf("round %d: %s differs after a kill", round, name)
			}
		}
		testenv.Check(t, os.RemoveAll(s.path(afresh)))
	}
}
