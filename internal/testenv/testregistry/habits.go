package testregistry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
)

// Habit makes a registry behave as a hosted one is reported to.
type Habit func(registry http.Handler) http.Handler

// Adopt gives the proxy these habits in place of any others.
func (p *Proxy) Adopt(habits ...Habit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.habits = habits
}

// Refuses answers the requests that match with a status and an error code.
func Refuses(status int, code string, matches func(*http.Request) bool) Habit {
	return func(registry http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if matches(r) {
				_, _ = io.Copy(io.Discard, r.Body)
				refuse(w, status, code)
			} else {
				registry.ServeHTTP(w, r)
			}
		})
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"errors":[{"code":%q,"message":"refused"}]}`, code)
}

// RefusesLongRanges is GitHub's habit: a chunk that states its range may have at most 4 MiB.
var RefusesLongRanges = Refuses(http.StatusRequestedRangeNotSatisfiable, "BLOB_UPLOAD_INVALID", func(r *http.Request) bool {
	return r.Method == http.MethodPatch && r.Header.Get("Content-Range") != "" && r.ContentLength > 4<<20
})

// RequiresRanges is the letter of the specification.
var RequiresRanges = Refuses(http.StatusRequestedRangeNotSatisfiable, "BLOB_UPLOAD_INVALID", func(r *http.Request) bool {
	return r.Method == http.MethodPatch && r.Header.Get("Content-Range") != fmt.Sprintf("0-%d", r.ContentLength-1)
})

// LimitsReferences is GitLab's habit: an index may name only so many manifests.
func LimitsReferences(most int) Habit {
	return Refuses(http.StatusBadRequest, "MANIFEST_REFERENCE_LIMIT", func(r *http.Request) bool {
		if r.Method != http.MethodPut || !strings.Contains(r.URL.Path, "/manifests/") {
			return false
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var index struct{ Manifests []any }
		return json.Unmarshal(body, &index) == nil && len(index.Manifests) > most
	})
}

// ForbidsMissingManifests is Artifactory's habit: 403 where 404 is due.
func ForbidsMissingManifests(registry http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		registry.ServeHTTP(reply, r)
		if reply.Code == http.StatusNotFound && strings.Contains(r.URL.Path, "/manifests/") {
			refuse(w, http.StatusForbidden, "UNAUTHORIZED")
			return
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	})
}
