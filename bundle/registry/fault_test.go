package registry

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/testregistry"
)

// failing spoils every request whose path holds part.
func failing(part string, fault testregistry.Fault) func(*http.Request) testregistry.Fault {
	return func(r *http.Request) testregistry.Fault {
		if strings.Contains(r.URL.Path, part) {
			return fault
		}
		return testregistry.None
	}
}

func TestEachKindOfRequestIsRetried(t *testing.T) {
	for name, fault := range map[string]testregistry.Fault{
		"drop": testregistry.Drop, "stall": testregistry.Stall, "429": testregistry.Throttle, "500": testregistry.Fail,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.client = NewClient(Options{PlainHTTP: true, Retries: 8, Stall: 400 * time.Millisecond})
			head := f.acquire("host")
			for _, transfer := range []func() (*Transfer, error){
				func() (*Transfer, error) { return f.push("host") },
				func() (*Transfer, error) { return f.pull("copy") },
			} {
				spoiled := map[string]bool{}
				f.proxy.Inject(func(r *http.Request) testregistry.Fault {
					kind := r.Method + strings.Join(strings.Split(r.URL.Path+"///", "/")[:5], "/")
					if spoiled[kind] {
						return testregistry.None
					}
					spoiled[kind] = true
					return fault
				})
				testenv.Must(transfer())
			}
			f.wantCase("copy", head.Digest, 0)
		})
	}
}

func TestFailedPullShowsNothingAndResumes(t *testing.T) {
	f := newFixture(t)
	first, second := f.acquire("host"), f.acquire("host")
	testenv.Must(f.push("host"))
	for fault, isDamage := range map[testregistry.Fault]bool{
		testregistry.Drop: false, testregistry.Fail: false, testregistry.WrongBytes: true, testregistry.Endless: true,
	} {
		for _, blob := range []string{packOf(second), string(first.Digest)} {
			f.proxy.Inject(failing(blob, fault))
			testenv.Check(t, os.RemoveAll(".copy.pull"))
			if _, err := f.pull("copy"); err == nil || errors.Is(err, bundle.ErrDamaged) != isDamage {
				t.Fatalf("fault %d on %s: %v", fault, blob, err)
			}
			f.wantAbsent("copy")
		}
	}

	// With one blob stalled, all the others arrive before the pull gives up.
	f.client = NewClient(Options{PlainHTTP: true, Stall: 2 * time.Second})
	f.proxy.Inject(failing(packOf(second), testregistry.Stall))
	_, err := f.pull("copy")
	wantError(t, err, "timeout")
	testenv.Check(t, os.WriteFile(blobFile(filepath.Join(".copy.pull", "case"), first.Receipt.Layers[0].Digest), []byte("rot"), 0o600))
	f.proxy.Inject(nil)
	if pulled := testenv.Must(f.pull("copy")); pulled.Blobs != 2 {
		t.Errorf("resuming should fetch the stalled blob and the rotten one: %+v", pulled)
	}
	f.wantCase("copy", second.Digest, 0)
	f.wantAbsent(".copy.pull")

	third := f.acquire("host")
	testenv.Must(f.push("host"))
	testenv.Check(t, os.Remove(f.registry.BlobFile(packOf(third))))
	_, err = f.pull("copy")
	wantError(t, err, packOf(third)+" is missing")
	f.wantCase("copy", second.Digest, 0)
}

func TestWrongBytesAreFetchedAgain(t *testing.T) {
	f := newFixture(t)
	head := f.acquire("host")
	testenv.Must(f.push("host"))
	f.client = NewClient(Options{PlainHTTP: true, Retries: 1, Retrying: func(error, time.Duration) { f.proxy.Inject(nil) }})
	for folder, spoiled := range map[string]string{"pack": packOf(head), "manifest": string(head.Digest), "index": "/manifests/main"} {
		f.proxy.Inject(failing(spoiled, testregistry.WrongBytes))
		testenv.Must(f.pull(folder))
		f.wantCase(folder, head.Digest, 0)
	}
}

func TestFailedPushLeavesTheOldHead(t *testing.T) {
	f := newFixture(t)
	first := f.acquire("host")
	testenv.Must(f.push("host"))
	head := f.acquire("host")
	f.proxy.Inject(failing(string(head.Digest), testregistry.Fail))
	_, err := f.push("host")
	wantError(t, err, "500")
	testenv.Must(f.pull("copy"))
	f.wantCase("copy", first.Digest, 0)
	f.proxy.Inject(nil)
	if pushed := testenv.Must(f.push("host")); pushed.Events != 1 || pushed.Blobs != 0 {
		t.Errorf("the second try: %+v", pushed)
	}

	pack := blobFile("host", digest.Digest(packOf(f.acquire("host"))))
	testenv.Check(t, os.WriteFile(pack, make([]byte, testenv.Must(os.Stat(pack)).Size()), 0o600))
	if _, err := f.push("host"); !errors.Is(err, bundle.ErrDamaged) {
		t.Errorf("pushing a damaged case: %v", err)
	}
}

func TestBrokenChainIsRefusedBeforeItsPacksAreFetched(t *testing.T) {
	f := newFixture(t)
	first, _, third := f.acquire("host"), f.acquire("host"), f.acquire("host")
	testenv.Must(f.push("host"))
	r, _, err := f.client.connect(t.Context(), f.reference, true)
	testenv.Check(t, err)
	testenv.Check(t, r.PutIndex(t.Context(), "main", layout.Index(manifestsOf([]*bundle.Event{first, third}))))
	f.proxy.Requests()
	_, err = f.pull("copy")
	if wantError(t, err, "the chain is broken"); count(f.proxy.Requests(), "GET", packOf(first)) > 0 {
		t.Error("a pack was fetched")
	}
	f.wantAbsent("copy")
	f.wantAbsent(".copy.pull")
}

func TestTagThatMovesDuringAPush(t *testing.T) {
	f := newFixture(t)
	first := f.acquire("host")
	testenv.Must(f.push("host"))
	testenv.Must(f.pull("copy"))
	f.addProof("copy", first, "pushed meanwhile")
	head := f.acquire("host")
	copied := testenv.Must(bundle.Open("copy"))
	defer copied.Close()
	f.proxy.Inject(func(r *http.Request) testregistry.Fault {
		if strings.HasSuffix(r.URL.Path, packOf(head)) {
			testenv.Must(f.client.Push(t.Context(), copied, f.registry.Host+"/cases/laptop:main"))
		}
		return testregistry.None
	})
	testenv.Must(f.push("host"))
	f.proxy.Inject(nil)
	testenv.Must(f.pull("fresh"))
	f.wantCase("fresh", head.Digest, 1)
}
