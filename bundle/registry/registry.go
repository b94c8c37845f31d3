// Package registry moves cases through any OCI registry, using only what the
// distribution specification guarantees.
//
// A case at the reference HOST/REPOSITORY:TAG keeps its later volumes at TAG.2,
// TAG.3 and so on, and the branch NAME at TAG--NAME. A registry is trusted with
// nothing: a pulled case is checked before it can be seen, and neither side's
// events or timestamp proofs are ever dropped.
package registry

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle/registry/internal/wire"
)

// Failures that a caller can put right. Damage, in the case or in the registry, wraps bundle.ErrDamaged.
var (
	ErrNotFound    = wire.ErrNotFound
	ErrPlainHTTP   = wire.ErrPlainHTTP
	ErrUntrusted   = wire.ErrUntrusted
	ErrCredentials = wire.ErrCredentials
	ErrIndexLimit  = wire.ErrIndexLimit
)

// Options says how to reach registries.
type Options struct {
	// Without a Username, Docker's credential files and helpers are used.
	Username, Password string
	// Authorities are trusted for a registry's certificate, besides the system's roots.
	Authorities []*x509.Certificate
	// PlainHTTP allows a registry that does not speak TLS.
	PlainHTTP bool
	// Stall is how long a connection may stand still; by default, 30 seconds.
	Stall time.Duration
	// Retries is how often a request that may yet work is tried again.
	Retries int
	// Recheck limits how many earlier events a push asks the registry about, to find what it has lost.
	// They are chosen at random, and one loss has all of them checked. With 0, all are checked every time.
	Recheck int
	// Retrying, if set, is told of each such failure, perhaps on many goroutines.
	Retrying func(cause error, wait time.Duration)
	// Progress, if set, is told of the bytes dealt with and of their total, one call at a time.
	Progress func(done, total int64)
}

// Client pushes and pulls cases. It is safe on many goroutines.
type Client struct {
	network  *wire.Network
	auth     authn.Authenticator
	recheck  int
	progress func(done, total int64)
}

// NewClient returns a client. It contacts nothing yet.
func NewClient(o Options) *Client {
	network := &wire.Network{PlainHTTP: o.PlainHTTP, Stall: cmp.Or(o.Stall, 30*time.Second), Retries: o.Retries, Retrying: o.Retrying}
	c := &Client{network: network.Trust(o.Authorities), recheck: o.Recheck, progress: o.Progress}
	if o.Username != "" {
		c.auth = &authn.Basic{Username: o.Username, Password: o.Password}
	}
	return c
}

// Transfer is what a push or a pull did.
type Transfer struct {
	// Reference is where the case is in the registry: for a branch, the branch's tag.
	Reference string `json:"reference"`
	// Head is the head of the case at its destination.
	Head   digest.Digest `json:"head"`
	Branch string        `json:"branch,omitempty"`
	// Events and Proofs count those that the destination lacked.
	Events int `json:"new_events"`
	Proofs int `json:"new_proofs"`
	// Blobs and Bytes count what crossed the network, apart from manifests.
	Blobs int   `json:"blobs"`
	Bytes int64 `json:"bytes"`
	// FirstEvent is the oldest event of the local copy. It is above 1 if the oldest volumes are not there.
	FirstEvent int `json:"first_event"`
	// Repaired counts, after a push, the manifests and blobs that the registry listed and had lost.
	Repaired int `json:"repaired,omitempty"`
	// Ahead counts, after a pull, the local events that the registry lacks.
	Ahead int `json:"ahead,omitempty"`
	// Sealed is set when a pull could check only the stored bytes of an encrypted case.
	Sealed bool `json:"sealed,omitempty"`
}

const branchSeparator = "--"

// The distribution specification's grammar. The library checks only the characters, and so passes a/../b.
var (
	validTag        = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
	validRepository = regexp.MustCompile(`^[a-z0-9]+(([./_]|__|-+)[a-z0-9]+)*$`)
)

// CheckReference returns an error unless text has the form HOST/REPOSITORY[:TAG].
func CheckReference(text string) error {
	_, err := parseReference(text, false)
	return err
}

func parseReference(text string, plainHTTP bool) (name.Reference, error) {
	if strings.Contains(text, "://") {
		return nil, errors.New("a reference has the form HOST/REPOSITORY:TAG, with no scheme before it")
	}
	// With the usual default, one forgotten word would send evidence to Docker Hub.
	options := []name.Option{name.WithDefaultRegistry("")}
	if plainHTTP {
		options = append(options, name.Insecure)
	}
	reference, err := name.ParseReference(text, options...)
	if tag, isTag := reference.(name.Tag); err != nil || isTag && !validTag.MatchString(tag.TagStr()) {
		return nil, fmt.Errorf("%q is not a reference: write HOST/REPOSITORY:TAG, with the repository in lower case", text)
	}
	if reference.Context().RegistryStr() == "" {
		return nil, fmt.Errorf("%q names no registry: write HOST/REPOSITORY:TAG", text)
	}
	if !validRepository.MatchString(reference.Context().RepositoryStr()) {
		return nil, fmt.Errorf("%q is not a reference: in a repository's name, each of . _ - and / must stand between letters or digits",
			text)
	}
	return reference, nil
}

func (c *Client) connect(ctx context.Context, text string, push bool) (*repository, name.Reference, error) {
	reference, err := parseReference(text, c.network.PlainHTTP)
	if err != nil {
		return nil, nil, err
	}
	connection, err := c.network.Open(ctx, reference.Context(), c.auth, push)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", text, err)
	}
	return &repository{connection, reference.Context()}, reference, nil
}

// Tags lists every tag of a repository, sorted: those of cases, of their volumes and branches, and any others.
func (c *Client) Tags(ctx context.Context, repository string) ([]string, error) {
	r, _, err := c.connect(ctx, repository, false)
	if err != nil {
		return nil, err
	}
	tags, err := r.Tags(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", repository, err)
	}
	return tags, nil
}

// State is what a reference holds, on the registry's word alone.
type State struct {
	Head digest.Digest
	// Indexes has the digest of each volume's case index. They change with the proofs as well as with the head.
	Indexes []digest.Digest
}

// State follows a reference's volumes without reading any evidence. One volume costs four requests.
func (c *Client) State(ctx context.Context, reference string) (State, error) {
	r, parsed, err := c.connect(ctx, reference, false)
	if err != nil {
		return State{}, err
	}
	volumes, err := r.volumes(ctx, parsed)
	if err != nil {
		return State{}, err
	}
	chain := chainOf(volumes)
	state := State{Head: chain[len(chain)-1].Digest}
	for _, v := range volumes {
		state.Indexes = append(state.Indexes, digest.FromBytes(v.index))
	}
	return state, nil
}

// meter adds up what concurrent transfers have done.
type meter struct {
	report func(done, total int64)

	mu          sync.Mutex
	done, total int64
	blobs       int
	bytes       int64
}

// advance counts bytes as dealt with, or takes them back.
func (m *meter) advance(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += bytes
	if m.report != nil && m.total > 0 {
		m.report(min(m.done, m.total), m.total)
	}
}

func (m *meter) moved(size int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.blobs++
	m.bytes += size
}

// gauge is one blob's share of a meter. The bytes written to it are counted.
type gauge struct {
	*meter
	mu    sync.Mutex // the HTTP client may still be reading an attempt that has failed
	count int64
}

func (g *gauge) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.count += int64(len(p))
	g.advance(int64(len(p)))
	return len(p), nil
}

func (g *gauge) set(count int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.advance(count - g.count)
	g.count = count
}
