package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
)

func TestOnlyNewBlobsMove(t *testing.T) {
	f := newFixture(t)
	for range 10 {
		f.acquire("host")
	}
	if pushed, pulled := testenv.Must(f.push("host")), testenv.Must(f.pull("copy")); pushed.Events != 10 || *pushed != *pulled {
		t.Fatalf("pushed %+v, pulled %+v", pushed, pulled)
	}

	head := f.acquire("host")
	f.proxy.Requests()
	pushed := testenv.Must(f.push("host"))
	if requests := f.proxy.Requests(); pushed.Events != 1 || pushed.Blobs != 4 || count(requests, "PATCH", "") != 4 || len(requests) > 24+10*5 {
		t.Errorf("pushed %+v with %q", pushed, requests)
	}
	pulled := testenv.Must(f.pull("copy"))
	if requests := f.proxy.Requests(); *pulled != *pushed || count(requests, "GET", "/blobs/") != 4 || len(requests) > 10 {
		t.Errorf("pulled %+v with %q", pulled, requests)
	}
	f.wantCase("copy", head.Digest, 0)
	f.wantAbsent(".copy.pull")

	testenv.Must(f.push("host"))
	testenv.Must(f.pull("copy"))
	if requests := f.proxy.Requests(); count(requests, "P", "") > 0 || count(requests, "GET", "/blobs/") > 0 {
		t.Errorf("with nothing new: %q", requests)
	}
	if state := testenv.Must(f.client.State(t.Context(), f.reference)); state.Head != head.Digest || len(f.proxy.Requests()) != 4 {
		t.Errorf("state %+v", state)
	}
}

func TestNoHeadIsReplaced(t *testing.T) {
	f := newFixture(t)
	first := f.acquire("host")
	testenv.Check(t, os.CopyFS("rolled-back", os.DirFS("host")))
	f.note("host", "responder")
	head := f.acquire("host")
	testenv.Must(f.push("host"))

	_, err := f.push("rolled-back")
	wantError(t, err, "is ahead of this case")
	forged := f.acquire("rolled-back")
	_, pushErr := f.push("rolled-back")
	_, pullErr := f.pull("rolled-back")
	for _, err := range []error{pushErr, pullErr} {
		if conflict, ok := errors.AsType[*Conflict](err); !ok || !conflict.Alarm || conflict.Shared.Digest != first.Digest {
			t.Fatalf("got %v", err)
		}
		wantError(t, err, "part after event 1")
	}
	f.wantCase("rolled-back", forged.Digest, 0)
	f.wantAbsent(".rolled-back.pull")

	f.acquire("stranger")
	_, err = f.push("stranger")
	wantError(t, err, "shares no event")
	if got := testenv.Must(f.client.State(t.Context(), f.reference)).Head; got != head.Digest {
		t.Errorf("the registry's head is %s", got)
	}

	ahead := f.acquire("host")
	if pulled := testenv.Must(f.pull("host")); pulled.Ahead != 1 || pulled.Head != ahead.Digest {
		t.Errorf("pulled %+v", pulled)
	}
}

func TestBranchNeverBlocksTheHost(t *testing.T) {
	f := newFixture(t)
	first := f.acquire("host")
	testenv.Must(f.push("host"))
	testenv.Must(f.pull("analyst"))
	noted := f.note("analyst", "Ana Lyst")
	f.addProof("host", first, "made after the analyst pulled")
	testenv.Must(f.push("host"))
	if pushed := testenv.Must(f.push("analyst")); pushed.Reference != f.reference+"--ana-lyst" || pushed.Blobs != 2 {
		t.Fatalf("pushed %+v", pushed)
	}
	_, err := f.client.Pull(t.Context(), f.reference+"--ana-lyst", "host")
	wantError(t, err, "would stop them")

	f.acquire("host")
	testenv.Must(f.push("host"))
	_, err = f.pull("analyst")
	if conflict, ok := errors.AsType[*Conflict](err); !ok || conflict.Alarm {
		t.Errorf("a branch is no alarm: %v", err)
	}

	f.reference += "--ana-lyst"
	testenv.Must(f.pull("auditor"))
	f.wantCase("auditor", noted.Digest, 1)
	f.note("auditor", "Auditor")
	if pushed := testenv.Must(f.push("auditor")); pushed.Reference != f.reference || pushed.Events != 1 {
		t.Errorf("pushed %+v", pushed)
	}
}

func TestProofsAreMergedBothWays(t *testing.T) {
	f := newFixture(t)
	first := f.acquire("host")
	testenv.Must(f.push("host"))
	testenv.Must(f.pull("copy"))
	f.addProof("copy", first, "the copy's")
	f.addProof("host", first, "the host's")
	testenv.Must(f.push("copy"))
	head := f.acquire("host")
	if pushed := testenv.Must(f.push("host")); pushed.Proofs != 1 {
		t.Errorf("pushed %+v", pushed)
	}
	f.addProof("copy", first, "never pushed")
	testenv.Must(f.pull("copy"))
	testenv.Must(f.pull("host"))
	f.wantCase("copy", head.Digest, 3)
	f.wantCase("host", head.Digest, 2)
}

func TestVolumes(t *testing.T) {
	f := newFixture(t)
	f.acquire("host")
	testenv.Must(f.push("host"))
	testenv.Must(f.pull("copy"))
	testenv.Check(t, os.CopyFS("stale", os.DirFS("host")))
	f.addProof("host", f.acquire("host"), "in volume 1")
	f.acquire("host", bundle.AcquisitionOptions{NewVolume: true})
	head := f.acquire("host", bundle.AcquisitionOptions{NewVolume: true})
	if pushed := testenv.Must(f.push("host")); pushed.Events != 3 || testenv.Must(f.client.State(t.Context(), f.reference)).Head != head.Digest {
		t.Fatalf("pushed %+v", pushed)
	}
	if tags := testenv.Must(f.client.Tags(t.Context(), f.reference)); !slices.Equal(tags, []string{"main", "main.2", "main.3"}) {
		t.Errorf("tags %q", tags)
	}
	testenv.Must(f.pull("copy"))
	f.wantCase("copy", head.Digest, 1)
	testenv.Must(f.client.Pull(t.Context(), f.reference+".2", "later.2"))
	f.wantCase("later.3", head.Digest, 0)
	_, err := f.push("stale")
	wantError(t, err, "is ahead")

	noted := f.note("copy", "ana")
	testenv.Must(f.client.Pull(t.Context(), testenv.Must(f.push("copy")).Reference, "branch"))
	f.wantCase("branch", noted.Digest, 1)

	f.reference += "-gap"
	testenv.Must(f.push("stale"))
	testenv.Must(f.push("host.3"))
	_, err = f.pull("gap")
	wantError(t, err, "volume 2 is missing")
}

func TestTagsThatOnlyLookLikeCases(t *testing.T) {
	f := newFixture(t)
	head := f.acquire("host")
	f.acquire("other")
	main := f.reference
	f.reference = main + ".2"
	testenv.Must(f.push("other"))
	f.reference = main
	testenv.Must(f.push("host"))
	testenv.Must(f.pull("copy"))
	f.wantCase("copy", head.Digest, 0)

	f.reference = main + "-image"
	for _, other := range []remote.Taggable{testenv.Must(random.Image(10, 1)), testenv.Must(random.Index(10, 1, 1))} {
		testenv.Check(t, remote.Push(testenv.Must(name.ParseReference(f.reference)), other))
		_, pushErr := f.push("host")
		if _, pullErr := f.pull("image"); !errors.Is(pushErr, ErrNotACase) || !errors.Is(pullErr, ErrNotACase) {
			t.Errorf("got %v and %v", pushErr, pullErr)
		}
	}
}

func TestReferences(t *testing.T) {
	for text, reason := range map[string]string{
		"evidence:laptop":           "names no registry",
		"team/evidence":             "names no registry",
		"https://registry.test/a:b": "no scheme",
		"registry.test/Cases:a":     "lower case",
		"registry.test/cases:-a":    "not a reference",
		"registry.test/a/../b:c":    "between letters or digits",
		"registry.test/a//b":        "between letters or digits",
		"registry.test/cases/":      "between letters or digits",
	} {
		wantError(t, CheckReference(text), reason)
	}
	testenv.Check(t, CheckReference("localhost:5000/cases"))
	testenv.Check(t, CheckReference("registry.test/a__b/c--d.e_f:G"))
}

func TestTagsArePaged(t *testing.T) {
	pages := 3
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("last"))
		if page+1 != pages {
			w.Header().Set("Link", fmt.Sprintf(`<%s?last=%d>; rel="next"`, r.URL.Path, (page+1)%10))
		}
		fmt.Fprintf(w, `{"tags":["t%d"]}`, page)
	}))
	defer server.Close()
	options := Options{Username: "user", Password: "password"}
	options.Authorities = append(options.Authorities, server.Certificate())
	client, repository := NewClient(options), strings.TrimPrefix(server.URL, "https://")+"/cases"
	if tags := testenv.Must(client.Tags(t.Context(), repository)); !slices.Equal(tags, []string{"t0", "t1", "t2"}) {
		t.Errorf("tags %q", tags)
	}
	pages = 0
	_, err := client.Tags(t.Context(), repository)
	wantError(t, err, "loops")
}

func TestTagsArePagedWithoutLinks(t *testing.T) {
	var all []string
	for i := range 2000 {
		all = append(all, fmt.Sprintf("t%04d", i))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := slices.Index(all, r.URL.Query().Get("last")) + 1
		_ = json.NewEncoder(w).Encode(map[string]any{"tags": all[start:min(start+1000, len(all))]})
	}))
	defer server.Close()
	client := NewClient(Options{Username: "user", PlainHTTP: true})
	if tags := testenv.Must(client.Tags(t.Context(), server.Listener.Addr().String()+"/cases")); !slices.Equal(tags, all) {
		t.Errorf("got %d tags", len(tags))
	}
}
