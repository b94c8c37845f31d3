// Package anchor makes and checks proofs that a SHA-256 digest existed by some
// time. It knows two kinds: an OpenTimestamps [Proof], which leads to a Bitcoin
// block, and an RFC 3161 [Token], which a timestamp authority signs.
//
// Neither kind means anything alone. A proof is checked against a [Headers]
// source and a token against root certificates, and the caller must get those
// from somewhere other than where the proof came from.
//
// Only [Stamp], [Proof.Upgrade], [RequestToken] and the sources made by
// [Esplora] and [BitcoinRPC] use the network, each request under a deadline and
// a bound on the reply.
package anchor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// Attestation is a checked statement that a digest existed by Time.
type Attestation struct {
	Time time.Time
	// Margin is how far Time may be from the true time, either way.
	Margin time.Duration
	// Witness is the block or the authority that gave the time.
	Witness string
	// Trusted is whose word was taken for the witness.
	Trusted string
	// Caveat, if any, says why the witness is weaker than is usual for its kind.
	Caveat string
}

// ErrFalse marks a proof that was checked and does not hold. Any other error
// from a check means only that the check could not be made.
var ErrFalse = errors.New("the proof does not hold")

const requestTimeout = 20 * time.Second

// A redirect is not followed: it would lead past the list of allowed calendars.
var httpClient = &http.Client{
	Timeout:       requestTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// statusError is a reply other than 200.
type statusError struct {
	code int
	body []byte
}

func (e statusError) Error() string {
	return fmt.Sprintf("it answered %d %s", e.code, http.StatusText(e.code))
}

// refusesAll reports whether the server would give any other request the same answer, for now.
func (e statusError) refusesAll() bool {
	return e.code == http.StatusTooManyRequests || e.code == http.StatusUnauthorized || e.code == http.StatusForbidden
}

func isNotFound(err error) bool {
	status, ok := errors.AsType[statusError](err)
	return ok && status.code == http.StatusNotFound
}

// request is a POST if it has a body, and otherwise a GET.
type request struct {
	url                 *url.URL
	accept, contentType string
	body                []byte
	replyLimit          int64
}

func (r request) send(ctx context.Context) ([]byte, error) {
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, r.url.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "locard")
	req.Header.Set("Accept", r.accept)
	if r.contentType != "" {
		req.Header.Set("Content-Type", r.contentType)
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		// The caller names the server; the wrapper would repeat the whole URL.
		return nil, errors.Unwrap(err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, r.replyLimit+1))
	switch {
	case resp.StatusCode != http.StatusOK:
		return nil, statusError{resp.StatusCode, reply}
	case err != nil:
		return nil, err
	case int64(len(reply)) > r.replyLimit:
		return nil, fmt.Errorf("its reply passes the limit of %d bytes", r.replyLimit)
	}
	return reply, nil
}

// ParseServer reads the URL of a calendar, an authority or a header source.
// Its error does not quote the text, which may hold a password.
func ParseServer(address string) (*url.URL, error) {
	server, err := url.Parse(address)
	if err != nil || server.Host == "" || server.Scheme != "http" && server.Scheme != "https" {
		return nil, errors.New("expected a URL that starts with https:// or http://")
	}
	return server, nil
}

// serverName is a server's URL without the parts that may hold credentials.
func serverName(server *url.URL) string {
	return (&url.URL{Scheme: server.Scheme, Host: server.Host, Path: server.Path}).String()
}
