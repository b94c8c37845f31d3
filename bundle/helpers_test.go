package bundle

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/locard-dfir/locard/internal/testenv"
)

func init() { testenv.ScaleProperties() }

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

// host is the content of a made-up home, by path.
type host map[string]string

var (
	testSources = []Source{{ID: "dev", Type: HomeSource, AnyHome: true}}
	testRoots   = []Root{{Source: "dev", Scope: ScopeUser, Origin: "catalog", State: RootExamined}}
)

// acquire records the host in a case, and returns the event, or nil if there was nothing to record.
func (h host) acquire(t testing.TB, path string, options AcquisitionOptions) *Event {
	t.Helper()
	a, err := BeginAcquisition(t.Context(), path, options)
	testenv.Check(t, err)
	defer func() { testenv.Check(t, a.Close()) }()
	for _, name := range slices.Sorted(maps.Keys(h)) {
		f := &File{Source: "dev", Path: name, Scope: ScopeUser, Type: Regular, Mode: "0644", Size: int64(len(h[name])), Modified: Time{time.Unix(1_700_000_000, 5)}}
		testenv.Check(t, a.Store(f, strings.NewReader(h[name]), func() bool { return false }))
	}
	for _, f := range a.Previous().Files {
		if _, isThere := h[f.Path]; !isThere && f.Change != Vanished {
			testenv.Check(t, a.Vanish(f))
		}
	}
	if !a.Changed(testRoots) {
		return nil
	}
	event, err := a.Commit(Receipt{Subject: "laptop"}, nil, testSources, testRoots)
	testenv.Check(t, err)
	return event
}

func newCasePath(t testing.TB) string { return filepath.Join(t.TempDir(), "case") }

// openChecked opens a case and checks all of it.
func openChecked(t testing.TB, path string, identities ...age.Identity) (*Case, Checked) {
	t.Helper()
	c, err := Open(path, identities...)
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, c.Close()) })
	checked, err := c.Check(t.Context(), nil)
	testenv.Check(t, err)
	return c, checked
}

func openIntact(t testing.TB, path string, identities ...age.Identity) (*Case, *View) {
	t.Helper()
	c, checked := openChecked(t, path, identities...)
	if len(c.Faults()) > 0 || len(checked.Unnamed)+len(checked.Others) > 0 {
		t.Fatalf("the case has the faults %v, and %+v", c.Faults(), checked)
	}
	view, err := c.View(0)
	testenv.Check(t, err)
	return c, view
}

func text(t testing.TB, f *File) string {
	t.Helper()
	reader, err := f.openChecked(t.Context())
	testenv.Check(t, err)
	var out bytes.Buffer
	_, err = io.Copy(&out, reader)
	testenv.Check(t, err)
	return out.String()
}

func changes(view *View) map[string]Change {
	all := map[string]Change{}
	for _, f := range view.Files {
		all[f.Path] = f.Change
	}
	return all
}

func sizeOnDisk(t testing.TB, path string) (size int64) {
	t.Helper()
	testenv.Check(t, filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			size += testenv.Must(entry.Info()).Size()
		}
		return err
	}))
	return size
}

func lowerVolumeSize(t testing.TB, events int) {
	before := eventsPerVolume
	eventsPerVolume = events
	t.Cleanup(func() { eventsPerVolume = before })
}
