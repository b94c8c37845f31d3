package registry

import (
	"bytes"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/testregistry"
)

func deniesReading(part string) testregistry.Habit {
	return testregistry.Refuses(http.StatusForbidden, "DENIED", func(r *http.Request) bool {
		return r.Method == http.MethodGet && strings.Contains(r.URL.Path, part)
	})
}

func TestTheHabitsOfHostedRegistries(t *testing.T) {
	for name, c := range map[string]struct {
		habits  []testregistry.Habit
		retries int
	}{
		"no range on a long chunk": {habits: []testregistry.Habit{testregistry.RefusesLongRanges}},
		"a range on every chunk":   {habits: []testregistry.Habit{testregistry.RequiresRanges}, retries: 1},
		"403 for a missing tag":    {habits: []testregistry.Habit{testregistry.ForbidsMissingManifests}},
		"403, and no list of tags": {habits: []testregistry.Habit{testregistry.ForbidsMissingManifests, deniesReading("/tags/list")}},
		"two events in a volume":   {habits: []testregistry.Habit{testregistry.LimitsReferences(2)}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.proxy.Adopt(c.habits...)
			f.client = NewClient(Options{PlainHTTP: true, Retries: c.retries})
			a := testenv.Must(bundle.BeginAcquisition(t.Context(), "host", bundle.AcquisitionOptions{}))
			long := make([]byte, 5<<20)
			rand.Read(long)
			file := &bundle.File{Source: "home", Path: "long", Type: bundle.Regular, Size: int64(len(long))}
			testenv.Check(t, a.Store(file, bytes.NewReader(long), func() bool { return false }))
			head := testenv.Must(a.Commit(bundle.Receipt{}, nil, []bundle.Source{{ID: "home"}}, nil))
			testenv.Check(t, a.Close())
			for range 3 {
				testenv.Must(f.push("host"))
				testenv.Must(f.pull("copy"))
				f.wantCase("copy", head.Digest, 0)
				head = f.acquire("host", bundle.AcquisitionOptions{VolumeEvents: 2})
			}
		})
	}
}

func TestATagThatCannotBeReadIsNotReplaced(t *testing.T) {
	f := newFixture(t)
	head := f.acquire("host")
	testenv.Must(f.push("host"))
	f.acquire("other")
	for _, habits := range [][]testregistry.Habit{
		{deniesReading("/manifests/main")},
		{deniesReading("/manifests/"), deniesReading("/tags/list")},
	} {
		f.proxy.Adopt(habits...)
		if _, err := f.push("other"); !errors.Is(err, ErrCredentials) {
			t.Errorf("the push gives %v", err)
		}
	}
	f.proxy.Adopt()
	testenv.Must(f.pull("copy"))
	f.wantCase("copy", head.Digest, 0)
}

func TestALimitOnTheIndexIsNamed(t *testing.T) {
	f := newFixture(t)
	f.proxy.Adopt(testregistry.LimitsReferences(1))
	f.acquire("host")
	f.acquire("host")
	if _, err := f.push("host"); !errors.Is(err, ErrIndexLimit) || !strings.Contains(err.Error(), "volume 1 has 2 events") {
		t.Errorf("the push gives %v", err)
	}
}

func TestPushRepairsWhatTheRegistryHasLost(t *testing.T) {
	f := newFixture(t)
	f.acquire("host")
	f.addProof("host", f.acquire("host"), "a proof")
	f.acquire("host", bundle.AcquisitionOptions{NewVolume: true})
	head := f.acquire("host")
	testenv.Must(f.push("host"))
	local := testenv.Must(bundle.Open("host"))
	defer local.Close()
	var all []digest.Digest
	for _, volume := range local.Volumes {
		for _, blob := range volume.Blobs()[1:] {
			all = append(all, blob.Digest)
		}
	}
	loseAndRepair := func(lost ...digest.Digest) {
		t.Helper()
		for _, blob := range lost {
			testenv.Check(t, os.Remove(f.registry.BlobFile(blob.String())))
		}
		if pushed, err := f.push("host"); err != nil || pushed.Repaired == 0 || pushed.Events != 0 {
			t.Fatalf("after the loss of %s the push gives %+v and %v", lost, pushed, err)
		}
		copied := t.TempDir() + "/copy"
		testenv.Must(f.pull(copied))
		f.wantCase(copied, head.Digest, 1)
	}
	for i, blob := range all {
		if testenv.Thorough() || i%4 == 0 {
			loseAndRepair(blob)
		}
	}
	f.client = NewClient(Options{PlainHTTP: true, Recheck: 1})
	loseAndRepair(all...)

	f.proxy.Requests()
	pushed := testenv.Must(f.push("host"))
	// Docker Hub counts each GET of a manifest as a pull.
	if requests := f.proxy.Requests(); pushed.Repaired != 0 || count(requests, "HEAD", "") != 7 || count(requests, "GET", "/manifests/") != 4 {
		t.Errorf("a push with nothing to do gives %+v, by %q", pushed, requests)
	}
}
