package fleet_test

import (
	"bytes"
	"crypto/ed25519"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/internal/testenv/staged"
	"github.com/locard-dfir/locard/report"
	"github.com/locard-dfir/locard/verify"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A fixture is a working folder, with the cases in "cases".
type fixture struct {
	*testing.T
	signer ssh.Signer
}

func newFixture(t *testing.T) *fixture {
	t.Chdir(t.TempDir())
	for _, variable := range []string{"HOME", "USERPROFILE", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "REGISTRY_AUTH_FILE"} {
		t.Setenv(variable, must(filepath.Abs("no-home")))
	}
	return &fixture{t, must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))}
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(what string, got []string, want ...string) {
	f.Helper()
	if !slices.Equal(got, want) {
		f.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (f *fixture) refused(err error, text string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		f.Errorf("got error %v, want one with %q", err, text)
	}
}

func each[T any](items []T, describe func(T) string) (texts []string) {
	for _, item := range items {
		texts = append(texts, describe(item))
	}
	return texts
}

func plainHome() *staged.Home {
	return staged.NewHome(staged.Linux).Claude().Prompt("Fix the test.").Work(1).Home
}

// acquire always adds an event to the case.
func (f *fixture) acquire(name string, home *staged.Home, storage ...bundle.AcquisitionOptions) {
	f.Helper()
	folder := filepath.Join("homes", name, "dana")
	f.check(home.Save(folder))
	options := acquire.Options{Sources: acquire.Sources{Homes: []string{folder}}, Signer: f.signer}
	options.Receipt = func() bundle.Receipt { return bundle.Receipt{} }
	options.Storage = append(storage, bundle.AcquisitionOptions{ReadAll: true})[0]
	must(acquire.Run(f.Context(), filepath.Join("cases", name), options))
}

func (f *fixture) hosts(names ...string) {
	for _, name := range names {
		f.acquire(name, plainHome())
	}
}

// copy makes one folder the same as another, as a restored backup would.
func (f *fixture) copy(from, to string) {
	f.check(os.RemoveAll(to))
	f.check(os.CopyFS(to, os.DirFS(from)))
}

func (f *fixture) branch(folder string) {
	w := must(bundle.Append(f.Context(), folder))
	must(w.Record(f.Context(), bundle.Receipt{Kind: bundle.EventCustody, Branch: "ana", Custody: &bundle.Custody{Note: "read"}}, f.signer))
	f.check(w.Close())
}

// lastLayer returns the digest of a blob that only a full check reads.
func (f *fixture) lastLayer(folder string) string {
	c := must(bundle.Open(folder))
	defer c.Close()
	layers := c.Events[0].Receipt.Layers
	return layers[len(layers)-1].Digest.Encoded()
}

func (f *fixture) spoil(file string) {
	data := must(os.ReadFile(file))
	data[len(data)/2] ^= 1
	f.check(os.Chmod(file, 0o600))
	f.check(os.WriteFile(file, data, 0o600))
}

func (f *fixture) damage(folder string) {
	f.spoil(filepath.Join(folder, "blobs", "sha256", f.lastLayer(folder)))
}

// rewrite replaces text in a case with some of the same length, and then each digest that this changes.
func (f *fixture) rewrite(folder, old, replacement string) {
	for _, file := range append(must(filepath.Glob(folder+"/blobs/sha256/*")), folder+"/index.json") {
		if text, _ := os.ReadFile(file); bytes.Contains(text, []byte(old)) {
			text = bytes.ReplaceAll(text, []byte(old), []byte(replacement))
			f.check(os.Remove(file))
			if name := filepath.Base(file); name != "index.json" {
				file = filepath.Join(filepath.Dir(file), digest.FromBytes(text).Encoded())
				f.rewrite(folder, name, filepath.Base(file))
			}
			f.check(os.WriteFile(file, text, 0o600))
		}
	}
}

func (f *fixture) requireSigner() fleet.Options {
	signers := must(verify.ParseSigners("signers", append([]byte("hosts "), ssh.MarshalAuthorizedKey(f.signer.PublicKey())...)))
	return fleet.Options{Verify: verify.Options{Signers: signers}, Settings: fleet.Settings{Require: []string{"authentic"}}}
}

func (f *fixture) try(out string, options fleet.Options, sources ...string) (*fleet.Report, error) {
	if options.Renderer == nil {
		options.Renderer = report.Fleet{}
	}
	if sources == nil {
		sources = []string{"cases"}
	}
	return fleet.Run(f.Context(), sources, out, options)
}

func (f *fixture) run(out string, options fleet.Options, sources ...string) *fleet.Report {
	f.Helper()
	r, err := f.try(out, options, sources...)
	f.check(err)
	return r
}

// merge writes into "merged".
func (f *fixture) merge(shards ...string) (*fleet.Report, error) {
	return fleet.Merge(f.Context(), shards, "merged", fleet.MergeOptions{Renderer: report.Fleet{}})
}

func (f *fixture) sameReports(a, b string) {
	f.Helper()
	for _, name := range []string{fleet.JSONName, fleet.HTMLName} {
		if !bytes.Equal(must(os.ReadFile(filepath.Join(a, name))), must(os.ReadFile(filepath.Join(b, name)))) {
			f.Errorf("%s differs between %s and %s", name, a, b)
		}
	}
}

func outcomes(r *fleet.Report) []string {
	return each(r.Cases, func(c *fleet.Case) string { return filepath.Base(c.Name) + " " + string(c.Outcome) })
}

func alarms(r *fleet.Report) []string {
	return each(r.Alarms, func(a fleet.Alarm) string { return a.Kind + " " + strings.Join(a.Cases, " ") })
}

func ranking(r *fleet.Report) []string {
	return each(r.Hosts, func(h *fleet.Host) string { return filepath.Base(h.Name) })
}
