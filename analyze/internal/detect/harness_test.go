package detect_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv/staged"
)

// A row is one home, and what must be said of it.
type row struct {
	name string
	// want lists "detector:severity", the gravest that each detector may give.
	// Nothing else may be above low. A severity of "none" forbids the detector.
	want string
	home *staged.Home
}

const quiet = ""

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// analyzeHomes takes the homes through acquisition and the real parsers, as one case.
func analyzeHomes(t *testing.T, homes ...*staged.Home) *analyze.Result {
	t.Helper()
	dir := t.TempDir()
	var folders []string
	for i, home := range homes {
		folders = append(folders, filepath.Join(dir, label(i)))
		must(t, home.Save(folders[i]))
	}
	return analyzeFolders(t, folders...)
}

func analyzeFolders(t *testing.T, folders ...string) *analyze.Result {
	t.Helper()
	dir := t.TempDir()
	_, err := acquire.Run(t.Context(), filepath.Join(dir, "case"), acquire.Options{
		Sources: acquire.Sources{Homes: folders}, Receipt: func() bundle.Receipt { return bundle.Receipt{} },
	})
	must(t, err)
	c, err := bundle.Open(filepath.Join(dir, "case"))
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	result, err := analyze.Run(t.Context(), c, analyze.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, result.Close()) })
	return result
}

func label(i int) string { return fmt.Sprintf("row%04d", i) }

func checkRows(t *testing.T, rows []row) {
	t.Helper()
	var homes []*staged.Home
	for _, r := range rows {
		homes = append(homes, r.home)
	}
	findings := analyzeHomes(t, homes...).Findings
	for i, r := range rows {
		gravest, titles := map[string]analyze.Severity{}, ""
		for _, f := range findings {
			if strings.Contains(f.Home, label(i)) {
				gravest[f.Detector] = max(gravest[f.Detector], f.Severity)
				titles += fmt.Sprintf("\n\t%s:%s %s", f.Detector, f.Severity, f.Title)
			}
		}
		wanted := strings.Fields(r.want)
		right := !slices.ContainsFunc(wanted, func(want string) bool {
			detector, severity, _ := strings.Cut(want, ":")
			return gravest[detector].String() != severity
		})
		for detector, severity := range gravest {
			right = right && (severity == analyze.Low || slices.Contains(wanted, detector+":"+severity.String()))
		}
		if !right {
			t.Errorf("%s\nwant %q, got:%s", r.name, r.want, titles)
		}
	}
	t.Logf("%d rows", len(rows))
}

// commands are groups of lines, each a row of its own, under what they must give.
// In a line, "⏎" is a line break, "´" a backquote, " ▸ " separates calls, and
// what comes before " ⇒ " is the prompt.
type commands [][2]string

func (groups commands) rows(stage func(prompt string, calls []string) *staged.Home) (rows []row) {
	for _, group := range groups {
		for line := range strings.Lines(strings.TrimSpace(group[1])) {
			line = strings.TrimSpace(line)
			prompt, calls, asked := strings.Cut(strings.NewReplacer("⏎", "\n", "´", "`").Replace(line), " ⇒ ")
			if !asked {
				prompt, calls = "make the checkout tests pass", prompt
			}
			rows = append(rows, row{line, group[0], stage(prompt, strings.Split(calls, " ▸ "))})
		}
	}
	return rows
}

func withTool(folder, tool string) func(string, []string) *staged.Home {
	return func(prompt string, calls []string) *staged.Home {
		s := staged.NewHome(folder).Claude().Prompt(prompt)
		for _, command := range calls {
			s.Tool(tool, staged.Object{"command": command}, "")
		}
		return s.Home
	}
}

func withCodex(folder string) func(string, []string) *staged.Home {
	return func(prompt string, calls []string) *staged.Home {
		r := staged.NewHome(folder).Codex("cli").Prompt(prompt, "on-request", "workspace-write")
		for _, command := range calls {
			r.Shell(command, "")
		}
		return r.Home
	}
}

func home() *staged.Home { return staged.NewHome(staged.Linux) }

func session() *staged.Session { return home().Claude().Prompt("make the checkout tests pass") }
