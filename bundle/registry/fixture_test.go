package registry

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/testregistry"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

// fixture is a registry behind a proxy, and a folder for cases.
type fixture struct {
	*testing.T
	registry  *testregistry.Registry
	proxy     *testregistry.Proxy
	client    *Client
	reference string
}

func newFixture(t *testing.T) *fixture {
	// No test may read the credentials of whoever runs it.
	t.Chdir(t.TempDir())
	for _, variable := range []string{"HOME", "USERPROFILE", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "REGISTRY_AUTH_FILE"} {
		t.Setenv(variable, testenv.Must(filepath.Abs("no-home")))
	}
	f := &fixture{T: t, registry: testregistry.Start(t), client: NewClient(Options{PlainHTTP: true})}
	f.proxy = f.registry.Proxy(t)
	f.reference = f.proxy.Host + "/cases/laptop:main"
	return f
}

// acquire adds an acquisition of one new file to a case, and returns the event.
func (f *fixture) acquire(path string, options ...bundle.AcquisitionOptions) *bundle.Event {
	a := testenv.Must(bundle.BeginAcquisition(f.Context(), path, append(options, bundle.AcquisitionOptions{})[0]))
	defer a.Close()
	content := make([]byte, 40_000)
	rand.Read(content)
	file := &bundle.File{Source: "home", Path: ".claude/" + rand.Text(), Type: bundle.Regular, Size: int64(len(content))}
	testenv.Check(f.T, a.Store(file, bytes.NewReader(content), func() bool { return false }))
	return testenv.Must(a.Commit(bundle.Receipt{Subject: "laptop"}, nil, []bundle.Source{{ID: "home"}}, nil))
}

func (f *fixture) note(path, who string) *bundle.Event {
	w := testenv.Must(bundle.Append(f.Context(), path))
	defer w.Close()
	receipt := bundle.Receipt{Kind: bundle.EventCustody, Custody: &bundle.Custody{}, Operator: bundle.Operator{Name: who}, Started: time.Now()}
	return testenv.Must(w.Record(f.Context(), receipt, nil))
}

func (f *fixture) addProof(path string, event *bundle.Event, text string) {
	w := testenv.Must(bundle.Append(f.Context(), path))
	defer w.Close()
	testenv.Check(f.T, w.SetProofs(append(w.Proofs(), bundle.Proof{Event: event.Digest, Kind: bundle.OpenTimestamps, Data: []byte(text)})))
}

func (f *fixture) push(path string) (*Transfer, error) {
	c := testenv.Must(bundle.Open(path))
	defer c.Close()
	return f.client.Push(f.Context(), c, f.reference)
}

func (f *fixture) pull(path string) (*Transfer, error) {
	return f.client.Pull(f.Context(), f.reference, path)
}

// wantCase requires a whole case, with nothing left over, that has this head and so many proofs.
func (f *fixture) wantCase(path string, head digest.Digest, proofs int) {
	f.Helper()
	c := testenv.Must(bundle.Open(path))
	defer c.Close()
	checked := testenv.Must(c.Check(f.Context(), nil))
	if c.Head() != head || len(c.Proofs) != proofs || len(c.Faults())+len(checked.Unnamed)+len(checked.Others) > 0 {
		f.Fatalf("%s has the head %s, %d proofs, faults %v and %+v", path, c.Head(), len(c.Proofs), c.Faults(), checked)
	}
}

func (f *fixture) wantAbsent(path string) {
	f.Helper()
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		f.Fatalf("%s exists", path)
	}
}

// count returns how many of some requests are of a method, with a path that holds part.
func count(requests []string, method, part string) (n int) {
	for _, request := range requests {
		if strings.HasPrefix(request, method) && strings.Contains(request, part) {
			n++
		}
	}
	return n
}

func packOf(event *bundle.Event) string { return fmt.Sprint(event.Receipt.Layers[1].Digest) }
