package outbox

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/locard-dfir/locard/internal/testenv"
)

func TestAnAlertStartsOnALineOfItsOwn(t *testing.T) {
	name := filepath.Join(t.TempDir(), "alerts")
	testenv.Check(t, Append(name, []byte("1\ncut")))
	testenv.Check(t, Append(name, []byte("2\n")))
	testenv.Check(t, Append(name, []byte("3\n")))
	if got := string(testenv.Must(os.ReadFile(name))); got != "1\ncut\n2\n3\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestEachAlertWaitsUntilItIsTaken(t *testing.T) {
	var mu sync.Mutex
	var answers []int
	taken := ""
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body := testenv.Must(io.ReadAll(r.Body))
		if len(answers) > 0 {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(answers[0])
			answers = answers[1:]
		} else if r.Header.Get("Authorization") == "Bearer secret" {
			taken += string(body)
		}
	}))
	defer server.Close()
	hook := testenv.Must(ParseWebhook([]string{server.URL + "/secret", "Authorization: Bearer secret"}))
	hook.firstWait = 0
	queue := Queue(filepath.Join(t.TempDir(), "unsent"))
	testenv.Check(t, queue.Add([]byte("a\nb\nc\n")))
	for _, step := range []struct {
		answers       []int
		taken, failed string
	}{
		{[]int{503, 503, 503, 503}, "", "503 Service Unavailable; 3 of the alerts wait"},
		{[]int{302}, "", "302"},
		{[]int{429, 500, 413}, "b\nc\n", "413 Request Entity Too Large; 1 of the alerts wait"},
		{nil, "b\nc\na\n", ""},
		{nil, "b\nc\na\n", ""},
	} {
		answers = step.answers
		_, err := queue.Send(t.Context(), hook)
		if taken != step.taken || (err == nil) != (step.failed == "") || err != nil && !strings.Contains(err.Error(), step.failed) {
			t.Errorf("after %v it has taken %q, and the error is %v", step.answers, taken, err)
		}
	}
	server.Close()
	testenv.Check(t, queue.Add([]byte("d\n")))
	if _, err := queue.Send(t.Context(), hook); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("with nobody listening the error is %v", err)
	}
}
