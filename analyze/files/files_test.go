package files_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/analyze/files"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/recording"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/staged"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func caseOf(t *testing.T, home string, projects ...string) *bundle.Case {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "case")
	sources := acquire.Sources{Homes: []string{home}, Projects: projects}
	options := acquire.Options{Sources: sources, Receipt: func() bundle.Receipt { return bundle.Receipt{} }}
	_, err := acquire.Run(t.Context(), folder, options)
	check(t, err)
	c, err := bundle.Open(folder)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

// restore returns what was done with each file, and the content of those that were written, by their names.
func restore(t *testing.T, c *bundle.Case, path string, at time.Time) ([]files.Restored, map[string]string) {
	t.Helper()
	history, err := files.Follow(t.Context(), c, path, files.Options{At: at, Blame: true})
	check(t, err)
	folder := t.TempDir()
	results, err := history.Restore(folder, at.IsZero())
	check(t, err)
	written := map[string]string{}
	for _, r := range results {
		if r.As != "" {
			content, err := os.ReadFile(filepath.Join(folder, r.As))
			check(t, err)
			written[r.As] = string(content)
		}
	}
	return results, written
}

func expectTrueFiles(t *testing.T, archives ...string) {
	t.Helper()
	folder := t.TempDir()
	for _, archive := range archives {
		check(t, recording.Unpack(archive, folder))
	}
	homes, err := filepath.Glob(filepath.Join(folder, "*", "home"))
	check(t, err)
	if len(homes) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, home := range homes {
		t.Run(filepath.Base(filepath.Dir(home)), func(t *testing.T) {
			results, written := restore(t, caseOf(t, home, filepath.Join(home, "app")), "/home/dev/app", time.Time{})
			if !slices.ContainsFunc(results, func(r files.Restored) bool { return r.As == "notes.txt" && r.Status == files.Exact }) {
				t.Errorf("notes.txt was not rebuilt exactly: %+v", results)
			}
			for _, r := range results {
				truth, err := os.ReadFile(filepath.Join(home, "app", r.As))
				if got := written[r.As]; r.Status == files.Exact && got != string(truth) || r.Status == files.Partial && !strings.Contains(string(truth), got) {
					t.Errorf("%s is %s as %q, and is truly %q (%v)", r.As, r.Status, got, truth, err)
				}
			}
		})
	}
}

func TestLiveClientsFilesAreRebuilt(t *testing.T) {
	archives, err := filepath.Glob("../internal/agents/testdata/recordings/*.tar.zst")
	check(t, err)
	expectTrueFiles(t, archives...)
}

func TestLongerRecordingsFilesAreRebuilt(t *testing.T) {
	expectTrueFiles(t, testenv.Data(t, "clients/recorded.tar.zst"))
}

type object = map[string]any

// A call is one of Claude Code's.
type call struct {
	tool          string
	input, beside object
	output        string
	failed        bool
}

func write(text string) call {
	return call{tool: "Write", input: object{"file_path": "f", "content": text}}
}
func shell(script string) call { return call{tool: "Bash", input: object{"command": script}} }

func edit(old, replacement string) call {
	return call{tool: "Edit", input: object{"file_path": "f", "old_string": old, "new_string": replacement}}
}

func read(text string) call {
	return call{tool: "Read", input: object{"file_path": "f"}, beside: object{"file": object{"content": text, "totalLines": strings.Count(text, "\n") + 1}}}
}

func failing(c call) call {
	c.failed = true
	return c
}

// minute is when the call with this number ends.
func minute(n int) time.Time { return time.Date(2026, 3, 1, 12, n, 0, 0, time.UTC) }

func caseWith(t *testing.T, cwd string, calls ...call) *bundle.Case {
	t.Helper()
	var lines []byte
	add := func(at time.Time, role string, beside object, content any) {
		line, err := json.Marshal(object{
			"type": role, "sessionId": "s", "uuid": fmt.Sprint(len(lines)), "cwd": cwd, "timestamp": at,
			"message": object{"role": role, "content": content}, "toolUseResult": beside,
		})
		check(t, err)
		lines = append(append(lines, line...), '\n')
	}
	add(minute(0), "user", nil, "Do the work")
	for i, c := range calls {
		id := fmt.Sprint("toolu_", i+1)
		add(minute(i+1), "assistant", nil, []any{object{"type": "tool_use", "id": id, "name": c.tool, "input": c.input}})
		add(minute(i+1), "user", c.beside, []any{object{"type": "tool_result", "tool_use_id": id, "content": c.output, "is_error": c.failed}})
	}
	home := t.TempDir()
	folder := filepath.Join(home, ".claude", "projects", "app")
	check(t, os.MkdirAll(folder, 0o700))
	check(t, os.WriteFile(filepath.Join(folder, "s.jsonl"), lines, 0o600))
	return caseOf(t, home)
}

func TestWhatIsSaidOfARebuiltFile(t *testing.T) {
	someLines := call{tool: "Read", input: object{"file_path": "f", "offset": 7}, output: "     7→g\n     8→h\n\n<system-reminder>"}
	for _, test := range []struct {
		name    string
		calls   []call
		at      int
		status  files.Status
		content string
	}{
		{"an edit of a read file", []call{read("a\nb\n"), edit("b", "c")}, 0, files.Exact, "a\nc\n"},
		{"a failed edit", []call{write("a\n"), failing(edit("a", "b"))}, 0, files.Exact, "a\n"},
		{"an edit that does not fit", []call{write("a\n"), edit("x", "y")}, 0, files.PossiblyChanged, "a\n"},
		{"an edit that fits twice", []call{write("a a\n"), edit("a", "b")}, 0, files.PossiblyChanged, "a a\n"},
		{"an edit alone", []call{edit("a", "b")}, 0, files.Partial, "b\n"},
		{"some lines", []call{someLines, edit("h", "i")}, 0, files.Partial, "g\ni\n"},
		{"CRLF", []call{write("a\r\nb\r\n"), read("a\nb\n"), edit("a\nb", "a\nc")}, 0, files.Exact, "a\r\nc\r\n"},
		{"sed", []call{write("a\n"), shell("sed -i s/a/b/ f")}, 0, files.PossiblyChanged, "a\n"},
		{"git", []call{write("a\n"), shell("git stash")}, 0, files.PossiblyChanged, "a\n"},
		{"git that only looks", []call{write("a\n"), shell("git diff f")}, 0, files.Exact, "a\n"},
		{"a read ends the doubt", []call{write("a\n"), shell("git stash"), read("b\n")}, 0, files.Exact, "b\n"},
		{"a here-document", []call{shell("cd /tmp && cd /home/dev/app && cat > f <<'E'\n$a\nE\n"), shell("echo 'b  c' d >> f")}, 0, files.Exact, "$a\nb  c d\n"},
		{"a here-document with a variable", []call{write("a\n"), shell("cat > f <<E\n$HOME\nE\n")}, 0, files.PossiblyChanged, "a\n"},
		{"a write in a branch", []call{write("a\n"), shell("test -e x && echo b > f; true")}, 0, files.PossiblyChanged, "a\n"},
		{"a failed command", []call{write("a\n"), failing(shell("echo b > f"))}, 0, files.PossiblyChanged, "a\n"},
		{"another machine", []call{write("a\n"), shell("ssh web 'echo b > /home/dev/app/f'")}, 0, files.Exact, "a\n"},
		{"a deleted folder", []call{write("a\n"), shell("rm -rf ~/app")}, 0, files.Exact, "a\n"},
		{"after its deletion", []call{write("a\n"), shell("rm -rf ~/app")}, 2, files.Exact, ""},
		{"a deletion in a branch", []call{write("a\n"), shell("test -e x || rm f"), shell("echo b >> f")}, 0, files.PossiblyChanged, "a\nb\n"},
		{"an earlier time", []call{write("a\n"), edit("a", "b")}, 1, files.Exact, "a\n"},
		{"a time before a surprise", []call{write("a\n"), read("b\n")}, 1, files.PossiblyChanged, "a\n"},
		{"a time before the first copy", []call{shell("ls"), read("b\n")}, 1, files.PossiblyChanged, "b\n"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var at time.Time
			if test.at > 0 {
				at = minute(test.at)
			}
			results, written := restore(t, caseWith(t, "/home/dev/app", test.calls...), "~/app/f", at)
			if len(results) != 1 || results[0].Status != test.status || written["f"] != test.content {
				t.Errorf("got %q and %+v, want %q and %s", written, results, test.content, test.status)
			}
		})
	}
}

func TestAMovedFileKeepsItsContent(t *testing.T) {
	_, written := restore(t, caseWith(t, "/home/dev/app", write("a\n"), shell("mv f g")), "app", minute(2))
	if len(written) != 1 || written["g"] != "a\n" {
		t.Errorf("got %q", written)
	}
}

func TestWindowsPathsIgnoreCaseAndHaveUnknownLineEnds(t *testing.T) {
	results, written := restore(t, caseWith(t, `C:\Users\Dev\App`, read("a\n")), `c:\users\dev\app\F`, time.Time{})
	if len(results) != 1 || results[0].Status != files.Partial || results[0].Path != `C:\Users\Dev\App\f` || written["f"] != "a\n" {
		t.Errorf("got %q and %+v", written, results)
	}
}

func TestHostilePathsStayInTheFolder(t *testing.T) {
	var calls []call
	for _, path := range []string{"../../../../x", "/etc/x", "a", "a/b", "CON", "..", "y\x00\n"} {
		calls = append(calls, call{tool: "Write", input: object{"file_path": path, "content": "text"}})
	}
	for _, cwd := range []string{"/home/dev/app", ""} {
		results, written := restore(t, caseWith(t, cwd, calls...), "/", time.Time{})
		for _, r := range results {
			if !filepath.IsLocal(r.As) || written[r.As] != "text" {
				t.Errorf("%q was written as %q", r.Path, r.As)
			}
		}
	}
}

func TestBlameAndChangesThatNoRecordGives(t *testing.T) {
	const key = "AKIA" + "Q3MADEUP7XK2ZT4N"
	c := caseWith(t, "/home/dev/app", write("a\nb\n"), read("a\nb\nby hand\n"), edit("b\n", "id = "+key+"\nc\n"))
	history, err := files.Follow(t.Context(), c, "f", files.Options{Blame: true})
	check(t, err)
	var got []string
	for _, change := range history.Files[0].Changes {
		got = append(got, string(change.Kind))
	}
	for _, line := range history.Files[0].Lines {
		got = append(got, line.Text[:1]+":"+line.CallID)
	}
	if want := "write unrecorded read edit a:toolu_1 i:toolu_3 c:toolu_3 b:"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if shown, _ := json.Marshal(history); strings.Contains(string(shown), key) {
		t.Errorf("the history shows the key: %s", shown)
	}
	if _, written := restore(t, c, "f", time.Time{}); !strings.Contains(written["f"], key) {
		t.Errorf("the rebuilt file lacks its key: %q", written)
	}
}

func TestAHistoryMasksWhatAnotherSessionShowsToBeASecret(t *testing.T) {
	const password = "Vt8m2Rx5Fake9036q"
	home := staged.NewHome(staged.Linux)
	home.Claude().Prompt("note it").Bash("echo "+password+" > notes.txt", "")
	home.Claude().Prompt("set up").Bash("cat .env", "DB_PASSWORD="+password)
	folder := t.TempDir()
	check(t, home.Save(folder))
	c := caseOf(t, folder)
	for _, noRedact := range []bool{false, true} {
		history, err := files.Follow(t.Context(), c, "notes.txt", files.Options{NoRedact: noRedact})
		check(t, err)
		if shown, _ := json.Marshal(history); strings.Contains(string(shown), password) != noRedact {
			t.Errorf("with NoRedact %t, the history is %s", noRedact, shown)
		}
	}
}
