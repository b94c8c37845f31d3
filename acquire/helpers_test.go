package acquire_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
)

// tree maps a path to a file's text, or to "-> target" for a link.
type tree map[string]string

// in writes the tree into a folder, and returns the folder.
func (files tree) in(t testing.TB, folder string) string {
	t.Helper()
	for name, text := range files {
		file := filepath.Join(folder, name)
		testenv.Check(t, os.MkdirAll(filepath.Dir(file), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); !isLink {
			testenv.Check(t, os.WriteFile(file, []byte(text), 0o644))
		} else {
			testenv.Symlink(t, target, file)
		}
	}
	return folder
}

func (files tree) home(t testing.TB) string { return files.in(t, filepath.Join(t.TempDir(), "dev")) }

const session = ".claude/projects/-p/0a1b2c3d-0000-4000-8000-000000000001.jsonl"

func workedIn(folder string) string {
	return `{"type":"user","cwd":"` + strings.ReplaceAll(folder, `\`, `\\`) + `"}` + "\n"
}

// testCase is a case that a test acquires into.
type testCase struct {
	t      testing.TB
	path   string
	result *acquire.Result
	*bundle.View
}

func newCase(t testing.TB) *testCase {
	return &testCase{t: t, path: filepath.Join(t.TempDir(), "case")}
}

func (c *testCase) acquire(options acquire.Options) *testCase {
	c.t.Helper()
	var err error
	c.result, err = acquire.Run(c.t.Context(), c.path, options)
	testenv.Check(c.t, err)
	opened := testenv.Must(bundle.Open(c.path))
	c.t.Cleanup(func() { testenv.Check(c.t, opened.Close()) })
	if testenv.Must(opened.Check(c.t.Context(), nil)); len(opened.Faults()) > 0 {
		c.t.Fatal(opened.Faults())
	}
	c.View = testenv.Must(opened.View(0))
	return c
}

func (c *testCase) from(sources acquire.Sources) *testCase {
	c.t.Helper()
	return c.acquire(acquire.Options{Sources: sources})
}

func (c *testCase) homes(folders ...string) *testCase {
	c.t.Helper()
	return c.from(acquire.Sources{Homes: folders})
}

// wantFiles requires exactly these files. A name is followed by its state unless it is stored and present.
func (c *testCase) wantFiles(want ...string) {
	c.t.Helper()
	var got []string
	for _, f := range c.Files {
		switch {
		case f.Change == bundle.Vanished:
			got = append(got, f.Name()+" vanished")
		case f.Type != bundle.Regular:
			got = append(got, f.Name()+" "+string(f.Type))
		case f.Content != bundle.Stored:
			got = append(got, f.Name()+" "+string(f.Content))
		default:
			got = append(got, f.Name())
		}
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		c.t.Errorf("the case holds\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func (c *testCase) wantRoot(state bundle.RootState, place string) {
	c.t.Helper()
	if !slices.ContainsFunc(c.Roots, func(r bundle.Root) bool {
		return r.State == state && (r.HostPath == place || r.Source+"/"+r.Path == place)
	}) {
		c.t.Errorf("no root says that %s is %s: %+v", place, state, c.Roots)
	}
}

func (c *testCase) text(name string) string { return string(testenv.Must(fs.ReadFile(c.View, name))) }

// wantQuiet requires that the same run again records nothing.
func (c *testCase) wantQuiet(options acquire.Options) {
	c.t.Helper()
	before := c.Roots
	if c.acquire(options); c.result.Recorded {
		c.t.Errorf("a second run recorded %+v\nroots before: %+v\nroots after: %+v", c.result.Counts, before, c.Roots)
	}
}
