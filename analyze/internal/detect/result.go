package detect

import (
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A Result is all that detection says of a case. Every list is in a stable order.
type Result struct {
	// Findings are by severity, then time. Suppressed ones come last and weigh nothing.
	Findings []*Finding
	Counts   Counts
	Leads    []Lead
	Hosts    []Touched // contacted by tool calls, loopback apart
	Files    []Touched // written or deleted by tool calls, on the host
	// Missing are the files that findings name and the case lacks, as the host
	// spelt them or starting with "~/".
	Missing []MissingFile
	// Gaps say, one sentence each, what could not be judged.
	Gaps []string
}

// Counts say how much was examined. A repeated record counts once.
type Counts struct {
	ResultsScanned     int `json:"results_scanned"`
	ResultsWithMarkers int `json:"results_with_markers"`
	HookRuns           int `json:"hook_runs"`
	HookRunsDeclared   int `json:"hook_runs_declared"`
	HookRunsUnmatched  int `json:"hook_runs_unmatchable"` // callbacks, and runs recorded without a command
	CommandsUnparsed   int `json:"commands_unparsed"`     // matched as text instead
	CommandsOverLimit  int `json:"commands_over_limit"`
	Suppressed         int `json:"suppressed_findings"`
}

// A Lead is instruction-like text in a session whose records show no cause, so
// that no chain can be drawn from it.
type Lead struct {
	Agent       string         `json:"agent"`
	SessionID   string         `json:"session_id"`
	Time        time.Time      `json:"timestamp,omitzero"`
	Tool        string         `json:"tool,omitempty"`
	Markers     []string       `json:"markers"`
	Text        string         `json:"text"`
	Fingerprint string         `json:"fingerprint"`
	Cite        model.Citation `json:"citation"`
}

// Touched is a host or a file, and the calls that reached it.
type Touched struct {
	Name     string         `json:"name"`
	Calls    int            `json:"calls"`
	First    time.Time      `json:"first,omitzero"`
	Last     time.Time      `json:"last,omitzero"`
	Sessions []string       `json:"sessions"`
	Cite     model.Citation `json:"citation"` // of the first call
}

// A MissingFile is a path to give to `acquire --include`.
type MissingFile struct {
	Source string `json:"source"`
	Path   string `json:"path"`
}
