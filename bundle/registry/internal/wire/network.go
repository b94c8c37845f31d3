package wire

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/locard-dfir/locard/cas"
)

const (
	firstWait   = 250 * time.Millisecond
	longestWait = time.Minute
	// An attempt gets four times the stall limit, and time for its bytes at this rate.
	slowestBytesPerSecond = 4 << 10
	maxRedirects          = 10
	// The library forgets the status of a refusal whose body passes 64 KiB.
	maxRefusal = 32 << 10
)

// Failures that the caller can put right, or must tell from others.
var (
	ErrPlainHTTP   = errors.New("the registry does not speak TLS")
	ErrUntrusted   = errors.New("the registry's certificate is not trusted")
	ErrCredentials = errors.New("the registry refused access")
	ErrWrongBytes  = errors.New("the registry sent wrong bytes")
)

// Network is the connection pool and the patience with which registries are reached.
type Network struct {
	PlainHTTP bool
	Stall     time.Duration
	Retries   int
	// Retrying, if set, is told of each failure that will be tried again.
	Retrying func(cause error, wait time.Duration)

	pool       *http.Transport
	notBefore  atomic.Int64 // in Unix nanoseconds, from the latest Retry-After
	wantsRange atomic.Bool
}

// Trust completes a Network. Registries may have a certificate from the system's roots, or from these.
func (n *Network) Trust(authorities []*x509.Certificate) *Network {
	n.pool = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         n.dial,
		MaxIdleConnsPerHost: 4 * Jobs,
		IdleConnTimeout:     n.Stall / 2,
	}
	if len(authorities) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		for _, authority := range authorities {
			roots.AddCert(authority)
		}
		n.pool.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return n
}

func (n *Network) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: n.Stall}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn, n.Stall}, nil
}

// impatientConn fails once nothing has moved, in either direction, for a while.
type impatientConn struct {
	net.Conn
	stall time.Duration
}

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall)) // fails only once closed, as the read then will
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(p)
}

type replyLimitKey struct{}

var errTLSOnly = errors.New("plain HTTP was not allowed")

// RoundTrip is under every request: to the registry, its token service and its storage.
func (n *Network) RoundTrip(request *http.Request) (*http.Response, error) {
	// The library would send passwords and evidence in the clear to any private address.
	if request.URL.Scheme != "https" && !n.PlainHTTP {
		return nil, errTLSOnly
	}
	// The library's own rule for redirects takes the place of Go's, and has no limit.
	for hops, cause := 1, request.Response; cause != nil; hops, cause = hops+1, cause.Request.Response {
		if hops > maxRedirects {
			return nil, fmt.Errorf("the registry redirected more than %d times", maxRedirects)
		}
	}
	// Docker and skopeo send a blob as one PATCH with no range, and so does the library. Some registries
	// refuse a long chunk that has a range, and the specification lets one refuse a chunk that has none.
	isChunk := request.Method == http.MethodPatch && request.ContentLength > 0
	statesRange := isChunk && n.wantsRange.Load()
	if statesRange {
		request = request.Clone(request.Context())
		request.Header.Set("Content-Range", fmt.Sprintf("0-%d", request.ContentLength-1))
	}
	response, err := n.pool.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if isChunk && response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		n.wantsRange.Store(!statesRange)
	}
	after := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		n.notBefore.Store(time.Now().Add(time.Duration(seconds) * time.Second).UnixNano())
	} else if date, err := http.ParseTime(after); err == nil {
		n.notBefore.Store(date.UnixNano())
	}
	if response.StatusCode >= http.StatusBadRequest {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(response.Body, maxRefusal), response.Body}
	}
	limit, _ := request.Context().Value(replyLimitKey{}).(int64)
	response.Body = http.MaxBytesReader(nil, response.Body, max(limit, cas.MaxDocument))
	// Nothing else can show that a manifest fetched by tag was spoiled on the way.
	stated := digest.Digest(response.Header.Get("Docker-Content-Digest"))
	if request.Method == http.MethodGet && response.StatusCode == http.StatusOK && cas.ValidDigest(stated) &&
		strings.HasPrefix(response.Header.Get("Content-Type"), v1.MediaTypeImageIndex) {
		response.Body = &checkedBody{response.Body, stated.Verifier()}
	}
	return response, nil
}

// checkedBody fails at its end unless it had the digest that came with it.
type checkedBody struct {
	io.ReadCloser
	verifier digest.Verifier
}

func (b *checkedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	_, _ = b.verifier.Write(p[:n])
	if errors.Is(err, io.EOF) && !b.verifier.Verified() {
		err = fmt.Errorf("%w: the index does not have the digest that the registry states", ErrWrongBytes)
	}
	return n, err
}

// retry makes attempts at moving size bytes until one works or trying again cannot help.
func (n *Network) retry(ctx context.Context, size int64, attempt func(context.Context) error) error {
	ctx = context.WithValue(ctx, replyLimitKey{}, size)
	allowed := 4*n.Stall + time.Duration(min(size/slowestBytesPerSecond, 1<<30))*time.Second
	for failures, backoff := 0, firstWait; ; failures, backoff = failures+1, min(2*backoff, longestWait) {
		limited, cancel := context.WithTimeout(ctx, allowed)
		err := attempt(limited)
		cancel()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		temporary, err := classify(explainMismatch(err))
		if !temporary || failures >= n.Retries {
			return err
		}
		// The random part keeps a fleet that failed together from returning together.
		wait := max(backoff+rand.N(backoff/2), min(time.Until(time.Unix(0, n.notBefore.Load())), longestWait))
		if n.Retrying != nil {
			n.Retrying(err, wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// explainMismatch recognizes the library's digest errors, which have no exported type.
func explainMismatch(err error) error {
	if err != nil && !errors.Is(err, ErrWrongBytes) &&
		(strings.Contains(err.Error(), "error verifying s") || strings.Contains(err.Error(), "does not match requested digest")) {
		return fmt.Errorf("%w: %w", ErrWrongBytes, err)
	}
	return err
}

// classify says whether another attempt might work, and names the causes that have a remedy.
func classify(err error) (temporary bool, named error) {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		switch code := refusal.StatusCode; {
		case code == http.StatusUnauthorized || code == http.StatusForbidden:
			return false, fmt.Errorf("%w: %w", ErrCredentials, refusal)
		case (code == http.StatusNotFound || code == http.StatusRequestedRangeNotSatisfiable) && continuesUpload(refusal.Request):
			return true, refusal // the registry has lost the upload, or its place in it
		case code == http.StatusNotFound && (refusal.Request == nil || refusal.Request.Method == http.MethodGet):
			return false, ErrNotFound
		default:
			isServersFault := code >= 500 && code != http.StatusNotImplemented
			return isServersFault || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests, refusal
		}
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return false, fmt.Errorf("%w: %w", ErrUntrusted, untrusted.Err)
	}
	if tooLong, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return false, fmt.Errorf("%w: its reply passes the limit of %d bytes", ErrWrongBytes, tooLong.Limit)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return true, failure
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, ErrWrongBytes) || strings.Contains(err.Error(), "server closed idle connection") {
		return true, err
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return false, ErrPlainHTTP
	}
	return false, err
}

// continuesUpload cannot go by the path, since a registry chooses where an upload goes.
func continuesUpload(r *http.Request) bool {
	return r != nil && (r.Method == http.MethodPatch || r.Method == http.MethodPut && r.URL.Query().Has("digest"))
}
