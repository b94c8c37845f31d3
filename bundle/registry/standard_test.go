package registry

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/internal/testenv"
)

// scripted connects to a registry that answers as a test says, and allows one retry.
func scripted(t *testing.T, handler http.HandlerFunc) *repository {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.URL.Path != "/v2/" {
			handler(w, r)
		}
	}))
	t.Cleanup(server.Close)
	client := NewClient(Options{Username: "user", PlainHTTP: true, Retries: 1})
	r, _, err := client.connect(t.Context(), server.Listener.Addr().String()+"/cases", true)
	testenv.Check(t, err)
	return r
}

func TestRedirectsAreLimited(t *testing.T) {
	var requests atomic.Int32
	r := scripted(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) < 50 {
			http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
		}
	})
	_, err := r.Tagged(t.Context(), "main")
	if wantError(t, err, "redirected more than 10 times"); requests.Load() != 11 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestLongErrorPageKeepsItsStatus(t *testing.T) {
	var requests atomic.Int32
	r := scripted(t, func(w http.ResponseWriter, _ *http.Request) {
		status := http.StatusNotFound
		if requests.Add(1) == 1 {
			status = http.StatusServiceUnavailable
		}
		http.Error(w, strings.Repeat("<p>Sorry", 20_000), status)
	})
	if _, err := r.Tagged(t.Context(), "main"); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %.200v", err)
	}
}

func TestLostUploadStartsAgain(t *testing.T) {
	for _, test := range []struct {
		method   string
		status   int
		sessions int32
	}{
		{http.MethodPatch, http.StatusNotFound, 2},
		{http.MethodPatch, http.StatusRequestedRangeNotSatisfiable, 2},
		{http.MethodPut, http.StatusNotFound, 2},
		{http.MethodPost, http.StatusNotFound, 1}, // no such repository, which waiting does not mend
	} {
		var sessions atomic.Int32
		r := scripted(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				sessions.Add(1)
			}
			w.Header().Set("Location", "/storage/session")
			if r.Method == test.method && sessions.Load() == 1 {
				http.Error(w, "unknown to the registry", test.status)
				return
			}
			w.WriteHeader(map[string]int{http.MethodHead: 404, http.MethodPost: 202, http.MethodPatch: 202, http.MethodPut: 201}[r.Method])
		})
		_, err := r.Upload(t.Context(), layout.Describe("", []byte("blob")), func() io.Reader { return strings.NewReader("blob") })
		if sessions.Load() != test.sessions || (err == nil) != (test.sessions == 2) {
			t.Errorf("%+v: %d sessions, %v", test, sessions.Load(), err)
		}
	}
}

func TestLinksToMoreTags(t *testing.T) {
	list := func(link string) ([]string, error) {
		return scripted(t, func(w http.ResponseWriter, r *http.Request) {
			if !r.URL.Query().Has("last") {
				w.Header().Set("Link", link)
			}
			fmt.Fprintf(w, `{"tags":["t%s"]}`, r.URL.Query().Get("last"))
		}).Tags(t.Context())
	}
	for link, want := range map[string][]string{
		`<?last=1>;rel=next`:                           {"t", "t1"},
		`<?last=1>; title="a, b"; REL = "last Next"`:   {"t", "t1"},
		`<?last=0>; rel="prev", <?last=1>; rel="next"`: {"t", "t1"},
		`<?last=1>; rel="next-archive"`:                {"t"},
	} {
		if got, err := list(link); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %q, %v", link, got, err)
		}
	}
	_, err := list(`</page/2>; rel="next"`)
	wantError(t, err, "no query")
}
