// Package wire moves manifests and blobs to and from one repository of an OCI
// registry. It knows nothing of cases. It adds to go-containerregistry what
// evidence needs: no silent fall back to plain HTTP, a deadline and a size limit
// on every reply, and retries that also cover a reply that breaks off or is wrong.
package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	ggcr "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
)

// Jobs is how many transfers are worth running at once.
const Jobs = 4

// ErrNotFound means that the registry has no such tag, manifest or blob.
var ErrNotFound = errors.New("not found in the registry")

// Repository is a signed-in connection to one repository. It is safe on many goroutines.
type Repository struct {
	*Network
	name   name.Repository
	client *http.Client
	puller *remote.Puller
	pusher *remote.Pusher
	// hasRead is set once the registry has served this account a manifest.
	hasRead atomic.Bool
}

// Open signs in to a repository, for pushing too if push is set. With no
// authenticator, Docker's credential files and helpers are asked.
func (n *Network) Open(ctx context.Context, repository name.Repository, auth authn.Authenticator, push bool) (*Repository, error) {
	var err error
	if auth == nil {
		if auth, err = authn.Resolve(ctx, authn.DefaultKeychain, repository); err != nil {
			return nil, fmt.Errorf("reading Docker's credentials: %w", err)
		}
	}
	scope := repository.Scope(transport.PullScope)
	if push {
		scope = repository.Scope(transport.PushScope)
	}
	var signedIn http.RoundTripper
	err = n.retry(ctx, 0, func(ctx context.Context) (err error) {
		signedIn, err = transport.NewWithContext(ctx, repository.Registry, auth, transport.NewUserAgent(n, "locard"), []string{scope})
		return err
	})
	if err != nil {
		return nil, err
	}
	r := &Repository{Network: n, name: repository, client: &http.Client{Transport: signedIn}}
	options := []remote.Option{remote.WithTransport(signedIn), remote.WithJobs(Jobs), remote.WithRetryBackoff(remote.Backoff{Steps: 1})}
	if r.puller, err = remote.NewPuller(options...); err != nil {
		return nil, err
	}
	r.pusher, err = remote.NewPusher(options...)
	return r, err
}

// Manifest returns a manifest, checked against its digest.
func (r *Repository) Manifest(ctx context.Context, d digest.Digest) ([]byte, error) {
	return r.manifest(ctx, r.name.Digest(d.String()))
}

func (r *Repository) manifest(ctx context.Context, reference name.Reference) (data []byte, err error) {
	err = r.retry(ctx, 0, func(ctx context.Context) error {
		got, err := r.puller.Get(ctx, reference)
		if err == nil {
			data = got.Manifest
			r.hasRead.Store(true)
		}
		return err
	})
	return data, err
}

// Fetch has receive read a blob. The reader fails before its end unless the bytes
// have the stated size and digest; receive is then called again, to start afresh.
func (r *Repository) Fetch(ctx context.Context, blob v1.Descriptor, receive func(io.Reader) error) error {
	return r.retry(ctx, blob.Size, func(ctx context.Context) error {
		layer, err := r.puller.Layer(ctx, r.name.Digest(blob.Digest.String()))
		if err != nil {
			return err
		}
		body, err := layer.Compressed()
		if err != nil {
			return err
		}
		defer body.Close()
		return receive(&sizedReader{body, blob.Size})
	})
}

// sizedReader fails unless it yields exactly a number of bytes.
type sizedReader struct {
	io.Reader
	left int64
}

func (r *sizedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.left -= int64(n)
	if r.left < 0 || r.left > 0 && err == io.EOF {
		return 0, fmt.Errorf("%w: the blob is not of its stated size", ErrWrongBytes)
	}
	return n, explainMismatch(err)
}

// Upload sends a blob unless the repository has it, and reports whether it did.
// It calls open for each attempt at sending.
func (r *Repository) Upload(ctx context.Context, blob v1.Descriptor, open func() io.Reader) (sent bool, err error) {
	source := &upload{blob: blob, open: open}
	layer, err := partial.CompressedToLayer(source)
	if err != nil {
		return false, err
	}
	err = r.retry(ctx, blob.Size, func(ctx context.Context) error { return r.pusher.Upload(ctx, r.name, layer) })
	return source.opened, err
}

type upload struct {
	blob   v1.Descriptor
	open   func() io.Reader
	opened bool
}

func (u *upload) Digest() (ggcr.Hash, error)          { return ggcr.NewHash(u.blob.Digest.String()) }
func (u *upload) Size() (int64, error)                { return u.blob.Size, nil }
func (u *upload) MediaType() (types.MediaType, error) { return types.MediaType(u.blob.MediaType), nil }
func (u *upload) Compressed() (io.ReadCloser, error) {
	u.opened = true
	return io.NopCloser(u.open()), nil
}

// PutManifest stores an image manifest under its digest. Its blobs must be there.
func (r *Repository) PutManifest(ctx context.Context, data []byte) error {
	return r.put(ctx, r.name.Digest(digest.FromBytes(data).String()), document{data, types.OCIManifestSchema1})
}

// PutIndex stores an image index under a tag. Its manifests must be there.
func (r *Repository) PutIndex(ctx context.Context, tag string, data []byte) error {
	err := r.put(ctx, r.name.Tag(tag), document{data, types.OCIImageIndex})
	status := statusOf(err)
	isRefusal := status >= http.StatusBadRequest && status < http.StatusInternalServerError && status != http.StatusTooManyRequests
	if status == http.StatusRequestEntityTooLarge || isRefusal && tooMany.MatchString(wordsOf(err)) {
		return fmt.Errorf("%w: %s", ErrIndexLimit, err.Error())
	}
	return err
}

// ErrIndexLimit means that the registry will not take an index with so many manifests.
var ErrIndexLimit = errors.New("the registry limits the events of a volume")

// No error code is standard for that, so the refusal is known by its words.
var tooMany = regexp.MustCompile(`(?i)limit|too (many|large|big|long)|exceed|maximum|more than|at most`)

// wordsOf returns what the registry said, without the URL, in which a repository's name could be any word.
func wordsOf(err error) string {
	refusal, _ := errors.AsType[*transport.Error](err)
	if refusal.Request == nil {
		return refusal.Error()
	}
	return strings.ReplaceAll(refusal.Error(), refusal.Request.URL.Path, "")
}

func (r *Repository) put(ctx context.Context, reference name.Reference, d document) error {
	return r.retry(ctx, int64(len(d.data)), func(ctx context.Context) error { return r.pusher.Put(ctx, reference, d) })
}

// document is sent as it is, and alone: the library would visit all that an index names.
type document struct {
	data      []byte
	mediaType types.MediaType
}

func (d document) RawManifest() ([]byte, error)        { return d.data, nil }
func (d document) MediaType() (types.MediaType, error) { return d.mediaType, nil }
