package agents

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A home is the files of /home/dev by path. Its one project is repo.
type home map[string]string

type files map[string]*model.File

func (all files) Named(name string) *model.File { return all[name] }

func (all files) Find(_, path string) *model.File {
	return all["dev/"+strings.TrimPrefix(strings.TrimPrefix(path, "/home/dev/"), "~/")]
}

var stores = map[string]string{
	".claude": "claude", ".claude.json": "claude", ".codex": "codex", ".gemini": "gemini", ".copilot": "copilot", ".github": "copilot",
	".local/share/opencode": "opencode", ".config/opencode": "opencode", ".cursor": "cursor", ".continue": "continue",
}

func fileAt(path, content string) *model.File {
	f := &model.File{
		Store: &model.Store{Source: "dev", Top: "~", Agent: "shared", Scope: model.ScopeUser}, Name: "dev/" + path, Path: path, Rel: path,
		Size: int64(len(content)), Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))),
		Open: func() (io.Reader, error) { return strings.NewReader(content), nil },
	}
	if rel, inProject := strings.CutPrefix(path, "repo/"); inProject {
		f.Rel, f.Root, f.Project, f.Scope = rel, "repo", "~/repo", model.ScopeProject
	}
	for store, agent := range stores {
		if rel, inStore := strings.CutPrefix(f.Rel, store+"/"); inStore || f.Rel == store {
			if f.Agent = agent; f.Project == "" {
				f.Rel = rel
			}
			break
		}
	}
	return f
}

type parsed struct {
	*model.Host
	transcript.Tally
	sessions []*model.Session
}

func (h home) parse() parsed {
	all, list := files{}, []*model.File{}
	for _, path := range slices.Sorted(maps.Keys(h)) {
		f := fileAt(path, h[path])
		all[f.Name], list = f, append(list, f)
	}
	p, units := parsed{Host: &model.Host{Files: all}}, Units(list)
	r := transcript.Reader{Files: all, Emit: func(s *model.Session) { p.sessions = append(p.sessions, s) }}
	r.Gaps = ReadHost(p.Host, list, units)
	for _, unit := range units {
		r.Agent = unit.Agent
		r.Ask = unit.Answer
		unit.Read(&r, unit.Files)
	}
	p.Tally = r.Tally
	return p
}

// outline writes each event on a line: what it is, then whatever else a test looks at.
func (p parsed) outline(more func(*model.Event) string) (lines []string) {
	for _, s := range p.sessions {
		for _, e := range s.Events {
			lines = append(lines, strings.TrimSpace(describe(e)+" "+more(e)))
		}
	}
	return lines
}

func nothing(*model.Event) string { return "" }

func describe(e *model.Event) string {
	switch e.Kind {
	case model.KindPrompt:
		return fmt.Sprintf("%s: %.40s", e.Origin, e.Text)
	case model.KindMessage:
		return "said: " + e.Text
	case model.KindCall:
		text := string(e.Actor) + " calls"
		for _, a := range e.Call.Actions {
			text += fmt.Sprintf(" [%s]", words(a.Kind, a.Dialect, a.Script, strings.Join(a.Argv, " "), a.Path, a.Text, a.URL, a.Server, a.Tool))
		}
		return text
	case model.KindResult:
		if e.Call.ExitCode != nil {
			return words(e.Call.Outcome, e.Call.Denial, "exit", *e.Call.ExitCode)
		}
		return words(e.Call.Outcome, e.Call.Denial)
	case model.KindModeChange:
		return fmt.Sprint("mode ", e.Mode)
	case model.KindHookRun:
		return words("hook", e.Hook.Event, e.Hook.Command, when(e.Hook.Failed, "failed"), when(e.Hook.Stopped, "stopped"), e.Hook.Context)
	case model.KindWithdrawal:
		return words(e.Withdrawal.Kind, strings.Join(e.Withdrawal.IDs, " "))
	}
	return string(e.Kind)
}

func words(parts ...any) string { return strings.Join(strings.Fields(fmt.Sprintln(parts...)), " ") }

func when(set bool, word string) string {
	if set {
		return word
	}
	return ""
}

// expect compares lines with a text that has one on each line.
func expect(t *testing.T, got []string, want string) {
	t.Helper()
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(want)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	if !slices.Equal(got, lines) {
		t.Errorf("got:\n%s\n\nwant:\n%s", strings.Join(got, "\n"), strings.Join(lines, "\n"))
	}
}

func TestResultsWithoutAnIDStayApart(t *testing.T) {
	line := `{"type":"response_item","payload":{"type":"function_call_output","output":"same"}}` + "\n"
	events := (home{".codex/sessions/rollout-a.jsonl": line + line}).parse().sessions[0].Events
	if len(events) != 2 || events[0].Call.ID == "" || events[0].Call.ID == events[1].Call.ID {
		t.Errorf("two results gave %d events, the first with the ID %q", len(events), events[0].Call.ID)
	}
}

// FuzzFiles gives any bytes to every parser. No input may panic, or break what the model promises.
func FuzzFiles(f *testing.F) {
	var paths []string
	for _, h := range []home{claudeChain, claudeHooks, codexHome, geminiHome, copilotHome, openCodeStorage, claudeSetUp, otherSetUp} {
		for _, path := range slices.Sorted(maps.Keys(h)) {
			f.Add(uint8(len(paths)), h[path])
			paths = append(paths, path)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		for _, s := range (home{paths[int(which)%len(paths)]: content}).parse().sessions {
			for i, e := range s.Events {
				switch {
				case e.Index != i, e.Parent != nil && (e.Parent.Index >= i || s.Events[e.Parent.Index] != e.Parent):
					t.Fatalf("event %d is out of order", i)
				case (e.Kind == model.KindCall || e.Kind == model.KindResult) && (e.Call == nil || e.Call.Event == nil || e.Call.ID == ""):
					t.Fatalf("event %d has no whole call", i)
				}
			}
		}
	})
}

func TestCallsThatShareAnIDStayApart(t *testing.T) {
	call := func(uuid, command string) string {
		return fmt.Sprintf(`{"type":"assistant","uuid":%q,"message":{"content":[`+
			`{"type":"tool_use","id":"call_0","name":"Bash","input":{"command":%q}}]}}`+"\n", uuid, command)
	}
	p := home{
		".claude/projects/p/one.jsonl":     call("a", "ls") + call("b", "ls") + call("c", "pwd"),
		".claude/projects/p/resumed.jsonl": call("a", "ls") + call("d", "ls"),
	}.parse()
	keys := map[string]bool{}
	for _, s := range p.sessions {
		for _, e := range s.Events {
			keys[e.Call.Key] = true
		}
	}
	if len(keys) != 4 {
		t.Errorf("four calls, one of them repeated, have the keys %v", keys)
	}
}

func TestAppleDoubleFilesAreNoRecords(t *testing.T) {
	attributes := "\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X"
	p := home{
		".claude/projects/p/._one.jsonl":    attributes,
		".copilot/hooks/._one.json":         attributes,
		".claude/projects/p/._hidden.jsonl": `{"type":"user","uuid":"a","message":{"content":"still read"}}`,
	}.parse()
	expect(t, p.outline(nothing), "human: still read")
	if len(p.Gaps) > 0 {
		t.Errorf("gaps: %v", p.Gaps)
	}
}
