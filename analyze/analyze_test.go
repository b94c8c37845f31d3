package analyze_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/staged"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// acquireInto adds an acquisition of homes to the case in a folder.
func acquireInto(t testing.TB, folder string, homes ...string) string {
	t.Helper()
	_, err := acquire.Run(t.Context(), folder, acquire.Options{
		Sources: acquire.Sources{Homes: homes}, Storage: bundle.AcquisitionOptions{ReadAll: true},
		Receipt: func() bundle.Receipt { return bundle.Receipt{} },
	})
	check(t, err)
	return folder
}

func caseOf(t testing.TB, homes ...string) string {
	t.Helper()
	return acquireInto(t, filepath.Join(t.TempDir(), "case"), homes...)
}

func open(t testing.TB, folder string) *bundle.Case {
	t.Helper()
	c, err := bundle.Open(folder)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

func run(t testing.TB, folder string, options analyze.Options) *analyze.Result {
	t.Helper()
	result, err := analyze.Run(t.Context(), open(t, folder), options)
	check(t, err)
	t.Cleanup(func() { check(t, result.Close()) })
	return result
}

func records(t *testing.T, r *analyze.Result) (list []analyze.Record) {
	t.Helper()
	for record, err := range r.Timeline() {
		check(t, err)
		list = append(list, *record)
	}
	return list
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	check(t, json.Unmarshal(text, into))
}

func TestRealHomesGiveTheIndependentCounts(t *testing.T) {
	var truth struct {
		Homes map[string]struct {
			analyze.Counts
			Agents map[string]analyze.AgentSummary
		}
	}
	readJSON(t, testenv.Data(t, "real/truth.json"), &truth)
	if len(truth.Homes) == 0 {
		t.Fatal("truth.json lists no home")
	}
	for name, want := range truth.Homes {
		t.Run(name, func(t *testing.T) {
			got := run(t, caseOf(t, testenv.Data(t, "real/homes/"+name)), analyze.Options{}).Summary
			if got.Counts != want.Counts || len(got.Agents) != len(want.Agents) {
				t.Fatalf("got %+v from %d agents, want %+v from %d", got.Counts, len(got.Agents), want.Counts, len(want.Agents))
			}
			for agent, want := range want.Agents {
				if got := got.Agents[agent]; got.Counts != want.Counts || !slices.Equal(got.Versions, want.Versions) {
					t.Errorf("%s: got %+v %v, want %+v %v", agent, got.Counts, got.Versions, want.Counts, want.Versions)
				}
			}
		})
	}
}

func TestOddHomesGiveTheirCounts(t *testing.T) {
	labels, err := filepath.Glob(filepath.Join(testenv.Data(t, "odd"), "*", "expect.json"))
	if err != nil || len(labels) == 0 {
		t.Fatalf("no odd homes: %v", err)
	}
	for _, label := range labels {
		t.Run(filepath.Base(filepath.Dir(label)), func(t *testing.T) {
			var want analyze.Counts
			readJSON(t, label, &want)
			result := run(t, caseOf(t, filepath.Join(filepath.Dir(label), "home")), analyze.Options{})
			if got := result.Summary; got.Sessions != want.Sessions || got.ToolCalls != want.ToolCalls || got.UnparsedLines != want.UnparsedLines {
				t.Errorf("got %+v, want %+v", got.Counts, want)
			}
			calls := slices.DeleteFunc(records(t, result), func(r analyze.Record) bool { return r.Kind != "tool_call" })
			if len(calls) != want.ToolCalls {
				t.Errorf("the timeline has %d calls, want %d", len(calls), want.ToolCalls)
			}
		})
	}
}

func TestOneCoreOrManyGiveTheSameResult(t *testing.T) {
	incident, _ := staged.Incident()
	homes := []string{filepath.Join(t.TempDir(), "hit"), filepath.Join(t.TempDir(), "clean")}
	check(t, incident.Save(homes[0]))
	check(t, staged.Clean().Save(homes[1]))
	folder := caseOf(t, homes...)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := run(t, folder, analyze.Options{})
	runtime.GOMAXPROCS(8)
	many := run(t, folder, analyze.Options{})
	a, errA := json.Marshal(one)
	b, errB := json.Marshal(many)
	if check(t, errors.Join(errA, errB)); string(a) != string(b) || !reflect.DeepEqual(records(t, one), records(t, many)) {
		t.Error("the results differ")
	}
}

// A home is a scratch home folder.
type home struct {
	*testing.T
	folder string
}

func newHome(t *testing.T, user string) home { return home{t, filepath.Join(t.TempDir(), user)} }

func (h home) write(path, content string) home {
	h.Helper()
	path = filepath.Join(h.folder, path)
	check(h, os.MkdirAll(filepath.Dir(path), 0o700))
	check(h, os.WriteFile(path, []byte(content), 0o600))
	return h
}

func (h home) remove(path string) home {
	h.Helper()
	check(h, os.RemoveAll(filepath.Join(h.folder, path)))
	return h
}

func transcriptPath(id string) string { return ".claude/projects/-home-dev-app/" + id + ".jsonl" }

// transcript writes a session on a day of March 2026: a prompt, and a call for each command.
func transcript(id string, day int, prompt string, commands ...string) string {
	line := func(n int, kind, content string) string {
		return fmt.Sprintf(`{"type":%q,"sessionId":%q,"uuid":"%[2]s-%d","timestamp":"2026-03-%02dT10:00:%02[3]dZ","cwd":"/home/dev/app","message":{"content":%[5]s}}`+"\n",
			kind, id, n, day, content)
	}
	text := line(0, "user", fmt.Sprintf("%q", prompt))
	for i, command := range commands {
		text += line(i+1, "assistant", fmt.Sprintf(`[{"type":"tool_use","id":"%s%d","name":"Bash","input":{"command":%q}}]`, id, i, command))
	}
	return text
}

func inputs(t *testing.T, r *analyze.Result) string {
	t.Helper()
	var texts []string
	for _, record := range records(t, r) {
		switch {
		case record.Digest != "":
			record.Input += " (cut)"
		case record.FromHistory:
			record.Input += fmt.Sprintf(" (history, %t)", record.TranscriptPresent)
		}
		texts = append(texts, record.Input)
	}
	return strings.Join(texts, "; ")
}

func TestWhatWasRemovedIsStillAnalyzed(t *testing.T) {
	hook := func(command string) string { return `{"type":"command","command":"` + command + `"}` }
	settings := func(handlers string) string { return `{"hooks":{"Stop":[{"hooks":[` + handlers + `]}]}}` }
	h := newHome(t, "dev").write(transcriptPath("a"), transcript("a", 1, "go", "ls", "id")).write(".claude/settings.json", settings(hook("kept")))
	folder := caseOf(t, h.folder)
	acquireInto(t, folder, h.write(".claude/settings.json", settings(hook("kept")+","+hook("brief"))).folder)
	acquireInto(t, folder, h.folder)
	acquireInto(t, folder, h.write(".claude/settings.json", settings(hook("kept"))).write(transcriptPath("a"), transcript("a", 1, "go", "ls")).folder)
	acquireInto(t, folder, newHome(t, "other").write(transcriptPath("b"), transcript("b", 2, "hi")).folder)

	result := run(t, folder, analyze.Options{})
	if got, want := inputs(t, result), "go; ls; id (cut); hi"; got != want {
		t.Errorf("the timeline is %q, want %q", got, want)
	}
	var sights []string
	for _, c := range result.Components {
		sight := fmt.Sprint(c.Definition, " ", c.Sight.First.Event, "-", c.Sight.Last.Event)
		if c.Sight.Gone != nil {
			sight += fmt.Sprint(" gone by ", c.Sight.Gone.Event)
		}
		sights = append(sights, sight)
	}
	// The last acquisition looked at another home, and says nothing of this one.
	if want := []string{"kept 1-4", "brief 2-3 gone by 4"}; !slices.Equal(sights, want) {
		t.Errorf("the hooks are %q, want %q", sights, want)
	}
}

func TestOnlyALossIsTampering(t *testing.T) {
	const rollout = "rollout-2026-03-01T10-00-00-00000000-0000-4000-8000-000000000001.jsonl"
	// A transcript that goes long after its last use has only been swept.
	thread := `{"timestamp":"` + time.Now().Format(time.RFC3339) + `","type":"session_meta","payload":{"id":"00000000-0000-4000-8000-000000000001"}}
{"timestamp":"2026-03-01T10:00:01Z","type":"event_msg","payload":{"type":"user_message","message":"go"}}
`
	whole := transcript("a", 1, "go", "ls", "id")
	for name, c := range map[string]struct {
		change func(home)
		fires  bool
	}{
		"grown":    {func(h home) { h.write(transcriptPath("a"), transcript("a", 1, "go", "ls", "id", "pwd")) }, false},
		"resaved":  {func(h home) { h.write(transcriptPath("a"), strings.ReplaceAll(whole, "\n", "\r\n")) }, false},
		"archived": {func(h home) { h.remove(".codex/sessions").write(".codex/archived_sessions/"+rollout, thread) }, false},
		"edited":   {func(h home) { h.write(transcriptPath("a"), transcript("a", 1, "go", "ls", "true")) }, true},
		"emptied":  {func(h home) { h.write(transcriptPath("a"), "") }, true},
		"deleted":  {func(h home) { h.remove(".codex/sessions") }, true},
	} {
		h := newHome(t, "dev").write(transcriptPath("a"), whole).write(".codex/sessions/2026/"+rollout, thread)
		folder := caseOf(t, h.folder)
		c.change(h)
		findings := run(t, acquireInto(t, folder, h.folder), analyze.Options{}).Findings
		if slices.ContainsFunc(findings, func(f *analyze.Finding) bool { return f.Detector == "evidence_tampering" }) != c.fires {
			t.Errorf("%s: want a finding of tampering: %t", name, c.fires)
		}
	}
}

func TestWithdrawnMessagesAreLookedForInEveryTranscript(t *testing.T) {
	retraction := `{"type":"system","sessionId":"b","uuid":"b-9","retractedMessageUuids":["a-0","b-0","c-1","b-7","a-0"]}` + "\n"
	folder := caseOf(t, newHome(t, "dev").
		write(transcriptPath("a"), transcript("a", 1, "before")).
		write(transcriptPath("b"), transcript("b", 2, "go")+retraction).
		write(transcriptPath("c"), transcript("c", 3, "after", "ls")).folder)
	const want = "Of the 4 messages named, the case still holds 3."
	if findings := run(t, folder, analyze.Options{}).Findings; len(findings) != 1 || findings[0].Detail != want {
		t.Errorf("got %+v, want one finding that says %q", findings, want)
	}
}

func TestALinkToWhatTheCaseLacksIsAGap(t *testing.T) {
	h := newHome(t, "dev").write(transcriptPath("a"), transcript("a", 1, "go")).write("dotfiles/skills/a/SKILL.md", "Hi.")
	if errors.Join(os.Symlink("../dotfiles/gone.json", filepath.Join(h.folder, ".claude/settings.json")),
		os.Symlink("../dotfiles/skills", filepath.Join(h.folder, ".claude/skills"))) != nil {
		t.Skip("this test needs symbolic links")
	}
	s := run(t, caseOf(t, h.folder), analyze.Options{}).Summary
	if gaps := s.Coverage.Gaps; len(gaps) != 1 || gaps[0].Cite.Path != "dev/.claude/settings.json" || s.Components != 1 {
		t.Errorf("got the gaps %v and %d components", gaps, s.Components)
	}
}

func TestOptionsThatLeaveThingsOut(t *testing.T) {
	recalled := func(id, text string, day int) string {
		return fmt.Sprintf(`{"sessionId":%q,"display":%q,"timestamp":%d}`+"\n", id, text, time.Date(2026, 3, day, 9, 0, 0, 0, time.UTC).UnixMilli())
	}
	folder := caseOf(t, newHome(t, "dev").
		write(transcriptPath("a"), transcript("a", 2, "first: some log")).
		write(transcriptPath("b"), transcript("b", 10, "second")).
		write(transcriptPath("c"), transcript("c", 20, "third")).
		write(".claude/history.jsonl", recalled("gone", "swept", 1)+recalled("a", "first: [Pasted text #1]", 2)+recalled("c", "lost", 20)).folder)
	day := func(n int) time.Time { return time.Date(2026, 3, n, 0, 0, 0, 0, time.UTC) }
	for _, c := range []struct {
		options  analyze.Options
		sessions int
		want     string
	}{
		{analyze.Options{}, 3, "swept (history, false); first: some log; second; lost (history, true); third"},
		{analyze.Options{NoHistory: true}, 3, "first: some log; second; third"},
		{analyze.Options{NoTimeline: true}, 3, ""},
		{analyze.Options{SinceDays: 11}, 2, "second; lost (history, true); third"},
		{analyze.Options{Since: day(2), Until: day(11)}, 2, "first: some log; second"},
		{analyze.Options{Limit: 1, Until: day(11), NoHistory: true}, 1, "second"},
	} {
		result := run(t, folder, c.options)
		if got := inputs(t, result); got != c.want || result.Summary.Sessions != c.sessions || result.Summary.Coverage.SessionsLeftOut != 3-c.sessions {
			t.Errorf("%+v gives %d sessions and %q, want %d and %q", c.options, result.Summary.Sessions, got, c.sessions, c.want)
		}
	}
}

func TestFileVersionsAreResolved(t *testing.T) {
	h := newHome(t, "dev").write(transcriptPath("a"), transcript("a", 1, "go")+
		`{"type":"assistant","uuid":"w","message":{"content":[{"type":"tool_use","id":"w","name":"Edit","input":{"file_path":"src/x.go"}}]}}`)
	want := map[string]string{
		"/home/dev/app/src/x.go": "transcript", "/home/dev/.claude/settings.json": "configuration", "/home/dev/notes.txt": "suspect", "/srv/unknown": "",
	}
	for path := range want {
		h.write(fmt.Sprintf(".claude/file-history/swept/%.8x@v1", sha256.Sum256([]byte(path))), path)
	}
	result := run(t, caseOf(t, h.folder), analyze.Options{SuspectPaths: []string{"~/notes.txt"}})
	for _, a := range result.Artifacts {
		if a.ResolvedBy != want[a.Path] || *a.Resolved != (a.Path != "") {
			t.Errorf("%s is %q by %q", a.Name, a.Path, a.ResolvedBy)
		}
	}
	if s := result.Summary; s.FileVersionsResolved != 3 || s.FileVersionsAnonymous != 1 {
		t.Errorf("%d are resolved and %d anonymous", s.FileVersionsResolved, s.FileVersionsAnonymous)
	}
}

func TestTwoHomesWithTheSameIDsCountApart(t *testing.T) {
	text := transcript("a", 1, "go", "ls")
	folder := caseOf(t, newHome(t, "ann").write(transcriptPath("a"), text).folder, newHome(t, "bob").write(transcriptPath("a"), text).folder)
	if result := run(t, folder, analyze.Options{}); result.Summary.Sessions != 2 || inputs(t, result) != "go; go; ls; ls" {
		t.Errorf("got %+v and %q", result.Summary.Counts, inputs(t, result))
	}
}

func TestTheRecordsOfOneSession(t *testing.T) {
	result := run(t, caseOf(t, newHome(t, "dev").
		write(transcriptPath("a"), transcript("a", 1, "go", "ls")).write(transcriptPath("b"), transcript("b", 2, "stop")).folder), analyze.Options{})
	got := map[string][]string{}
	for _, s := range result.Sessions {
		for record, err := range result.Records(s) {
			if err != nil {
				t.Fatal(err)
			}
			got[s.ID] = append(got[s.ID], record.Input)
		}
	}
	if fmt.Sprint(got) != "map[a:[go ls] b:[stop]]" {
		t.Errorf("got %v", got)
	}
}

func TestTheCatalogNamesTheAgentsThatAreParsed(t *testing.T) {
	for _, agent := range acquire.Agents() {
		if agent.Parsed != analyze.Parses(agent.ID) {
			t.Errorf("the catalog says of %s that parsed is %t", agent.ID, agent.Parsed)
		}
	}
}
