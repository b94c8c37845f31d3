package agents_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/recording"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/internal/testenv"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// caseOf acquires a home, with each project in its folders "app" and "projects".
func caseOf(t testing.TB, home string) *bundle.Case {
	t.Helper()
	sources := acquire.Sources{Homes: []string{home}}
	for _, pattern := range []string{"app", "projects/*"} {
		projects, err := filepath.Glob(filepath.Join(home, pattern))
		check(t, err)
		sources.Projects = append(sources.Projects, projects...)
	}
	folder := filepath.Join(t.TempDir(), "case")
	_, err := acquire.Run(t.Context(), folder, acquire.Options{Sources: sources, Receipt: func() bundle.Receipt { return bundle.Receipt{} }})
	check(t, err)
	c, err := bundle.Open(folder)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

// An analysis is a result with all its records.
type analysis struct {
	*analyze.Result
	records []analyze.Record
}

func analyzeHome(t *testing.T, home string) analysis {
	t.Helper()
	result, err := analyze.Run(t.Context(), caseOf(t, home), analyze.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, result.Close()) })
	got := analysis{Result: result}
	for rec, err := range result.Timeline() {
		check(t, err)
		got.records = append(got.records, *rec)
	}
	return got
}

func (a analysis) calls() []analyze.Record {
	return slices.DeleteFunc(slices.Clone(a.records), func(rec analyze.Record) bool { return rec.Kind != "tool_call" })
}

// expectAllRead fails the test at any gap or drift.
func (a analysis) expectAllRead(t *testing.T) {
	t.Helper()
	for _, gap := range a.Summary.Coverage.Gaps {
		if gap.Kind != model.GapWithheld {
			t.Errorf("gap: %+v", gap)
		}
	}
	for agent, summary := range a.Summary.Agents {
		if len(summary.Drift) > 0 {
			t.Errorf("drift in %s: %v", agent, summary.Drift)
		}
	}
}

func TestPublicRecordsGiveTheirCountsAndCommands(t *testing.T) {
	var truth struct {
		Homes map[string]struct {
			Agents map[string]struct {
				Sessions  int
				ToolCalls int `json:"tool_calls"`
				Commands  []string
			}
		}
	}
	text, err := os.ReadFile(testenv.Data(t, "agents/truth.json"))
	check(t, err)
	check(t, json.Unmarshal(text, &truth))
	homes := t.TempDir()
	check(t, recording.Unpack(testenv.Data(t, "agents/homes.tar.zst"), homes))
	// The count that came with the records takes a line in the middle of a pasted document for a typed command.
	const pasted = "python myscript.py"
	for name, home := range truth.Homes {
		got := analyzeHome(t, filepath.Join(homes, name))
		for agent, want := range home.Agents {
			if counted := got.Summary.Agents[agent]; counted == nil || counted.Sessions != want.Sessions || counted.ToolCalls != want.ToolCalls {
				t.Errorf("%s: counted %+v, want %d sessions and %d calls", name, counted, want.Sessions, want.ToolCalls)
			}
			for _, command := range want.Commands {
				isIt := func(call analyze.Record) bool {
					return call.Input == safetext.Mask(command) && call.Outcome != "denied"
				}
				if slices.ContainsFunc(got.calls(), isIt) == (command == pasted) {
					t.Errorf("%s is wrong about the command %q", name, command)
				}
			}
		}
	}
}

// FuzzHomes puts any bytes in place of one file of a home, for every agent. No input
// may panic, or break what the model promises.
func FuzzHomes(f *testing.F) {
	var sets []*evidence.Set
	var places []int
	homes := theftHomes(f)
	for _, name := range slices.Sorted(maps.Keys(homes)) {
		set, err := evidence.Open(caseOf(f, homes[name]))
		check(f, err)
		for i, file := range set.Files {
			content, err := file.Bytes()
			check(f, err)
			f.Add(uint8(len(sets)), content)
			sets = append(sets, set)
			places = append(places, i)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		set := sets[int(which)%len(sets)]
		file := set.Files[places[int(which)%len(sets)]]
		original := *file
		defer func() { *file = original }()
		file.Size = int64(len(content))
		file.Open = func() (io.Reader, error) { return bytes.NewReader(content), nil }

		host, units := &model.Host{Files: set}, agents.Units(set.Files)
		agents.ReadHost(host, set.Files, units)
		for _, unit := range units {
			r := transcript.Reader{Agent: unit.Agent, Files: set, Ask: unit.Answer}
			r.Emit = func(s *model.Session) {
				agents.InferDecisions(host, s)
				expectWellFormed(t, s)
			}
			unit.Read(&r, unit.Files)
		}
	})
}

func expectWellFormed(t *testing.T, s *model.Session) {
	t.Helper()
	for i, e := range s.Events {
		isOfCall := e.Kind == model.KindCall || e.Kind == model.KindResult
		switch {
		case e.Index != i, e.Parent != nil && e.Parent.Index >= i:
			t.Fatalf("event %d is out of order", i)
		case isOfCall && (e.Call == nil || e.Call.Event == nil || e.Call.ID == "" || e.Call.Outcome == ""):
			t.Fatalf("event %d has no whole call", i)
		case e.Cite.Path == "":
			t.Fatalf("event %d cites nothing", i)
		}
	}
}
