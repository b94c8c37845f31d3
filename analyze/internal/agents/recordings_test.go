package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/internal/recording"
	"github.com/locard-dfir/locard/internal/testenv"
)

// expectTrueReadings checks each recording in a folder: a home that a live client wrote, and the truth of it.
func expectTrueReadings(t *testing.T, folder string) {
	t.Helper()
	clients, err := os.ReadDir(folder)
	check(t, err)
	for _, client := range clients {
		t.Run(client.Name(), func(t *testing.T) {
			truth, err := recording.ReadTruth(filepath.Join(folder, client.Name()))
			check(t, err)
			got := analyzeHome(t, filepath.Join(folder, client.Name(), "home"))
			var calls []recording.Seen
			for _, call := range got.calls() {
				calls = append(calls, recording.Seen{ID: call.CallID, Outcome: call.Outcome, DecidedBy: call.DecidedBy, RecoveredFrom: call.RecoveredFrom})
			}
			right, faults := truth.Compare(calls)
			t.Logf("%d calls are read truly", right)
			if right == 0 || faults != nil {
				t.Errorf("%s", strings.Join(faults, "\n"))
			}
			got.expectAllRead(t)
		})
	}
}

func TestRecordingsOfLiveClients(t *testing.T) {
	archives, err := filepath.Glob("testdata/recordings/*.tar.zst")
	check(t, err)
	if len(archives) == 0 {
		t.Fatal("there are no recordings")
	}
	folder := t.TempDir()
	for _, archive := range archives {
		check(t, recording.Unpack(archive, folder))
	}
	expectTrueReadings(t, folder)
}

func TestLongerRecordingsOfLiveClients(t *testing.T) {
	folder := t.TempDir()
	check(t, recording.Unpack(testenv.Data(t, "clients/recorded.tar.zst"), folder))
	expectTrueReadings(t, folder)
}
