package wire

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
)

// ErrForbiddenTag means that a tag is either free or hidden from this account, and nothing yet shows which.
var ErrForbiddenTag = errors.New("the tag cannot be read")

// Tagged returns the manifest that a tag names.
//
// Some registries answer 403 for a tag that does not exist. Such a tag counts as not found if the
// list of tags lacks it or, where there is no list, if this account has been seen to read manifests.
func (r *Repository) Tagged(ctx context.Context, tag string) ([]byte, error) {
	data, err := r.manifest(ctx, r.name.Tag(tag))
	if statusOf(err) != http.StatusForbidden {
		return data, err
	}
	tags, listErr := r.Tags(ctx)
	switch {
	case slices.Contains(tags, tag):
		return nil, err
	case listErr == nil, r.hasRead.Load():
		return nil, ErrNotFound
	}
	return nil, fmt.Errorf("%w: %w", ErrForbiddenTag, err)
}

// statusOf returns the HTTP status with which a registry refused, or 0.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return refusal.StatusCode
	}
	return 0
}

// HasManifest asks whether the repository holds a manifest. Registries do not count that as a pull.
func (r *Repository) HasManifest(ctx context.Context, d digest.Digest) (bool, error) {
	return r.has(ctx, "manifests/"+d.String())
}

// HasBlob asks whether the repository holds a blob.
func (r *Repository) HasBlob(ctx context.Context, d digest.Digest) (bool, error) {
	return r.has(ctx, "blobs/"+d.String())
}

func (r *Repository) has(ctx context.Context, path string) (has bool, err error) {
	err = r.retry(ctx, 0, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodHead, r.address(path, ""), nil)
		if err != nil {
			return err
		}
		request.Header.Set("Accept", v1.MediaTypeImageManifest)
		response, err := r.client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		has = response.StatusCode == http.StatusOK
		return transport.CheckError(response, http.StatusOK, http.StatusNotFound, http.StatusForbidden)
	})
	return has, err
}

// address returns the URL of a path below the repository.
func (r *Repository) address(path, query string) string {
	address := url.URL{Scheme: r.name.Scheme(), Host: r.name.RegistryStr(), RawQuery: query}
	address.Path = "/v2/" + r.name.RepositoryStr() + "/" + path
	return address.String()
}
