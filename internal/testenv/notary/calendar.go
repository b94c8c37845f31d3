// Package notary runs stand-ins, on loopback, for the parties that vouch for
// time: OpenTimestamps calendars, a Bitcoin chain and an RFC 3161 authority.
// It shares no code with package anchor, so that each checks the other.
package notary

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Calendar is an OpenTimestamps calendar.
type Calendar struct {
	*httptest.Server

	mu        sync.Mutex
	submitted [][]byte
	waiting   [][]byte
	paths     map[string][]byte // from a commitment in hexadecimal to its block
	requests  int
}

// NewCalendar starts a calendar that lasts as long as the test.
func NewCalendar(t testing.TB) *Calendar {
	c := &Calendar{paths: map[string][]byte{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /digest", c.submit)
	routes.HandleFunc("GET /timestamp/{commitment}", func(w http.ResponseWriter, r *http.Request) {
		if path, ok := c.paths[r.PathValue("commitment")]; ok {
			_, _ = w.Write(path)
		} else {
			http.Error(w, "Pending confirmation in Bitcoin blockchain", http.StatusNotFound)
		}
	})
	c.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.requests++
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(c.Close)
	return c
}

func (c *Calendar) submit(w http.ResponseWriter, r *http.Request) {
	digest, err := io.ReadAll(r.Body)
	if err != nil || r.ContentLength != sha256.Size || r.Header.Get("Accept") != "application/vnd.opentimestamps.v1" {
		http.Error(w, "bad submission", http.StatusBadRequest)
		return
	}
	salt := []byte(rand.Text())
	c.submitted = append(c.submitted, digest)
	c.waiting = append(c.waiting, slices.Concat(salt, digest))
	_, _ = w.Write(slices.Concat([]byte("\xf1"), sized(salt), Pending(c.URL)))
}

// Confirm puts each digest that is waiting into a new block of chain, dated at.
func (c *Calendar) Confirm(chain *Chain, at time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, commitment := range c.waiting {
		height := chain.Mine(sha256.Sum256(commitment), at)
		c.paths[hex.EncodeToString(commitment)] = slices.Concat([]byte("\x08"), InBlock(height))
	}
	c.waiting = nil
}

// Submitted returns the digests that the calendar was sent.
func (c *Calendar) Submitted() [][]byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.submitted)
}

// Requests counts the requests that the calendar has had.
func (c *Calendar) Requests() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests
}

// ProofFile returns a .ots file over a SHA-256 digest, with a tree given in parts.
func ProofFile(digest [sha256.Size]byte, tree ...[]byte) []byte {
	start := []byte("\x00OpenTimestamps\x00\x00Proof\x00\xbf\x89\xe2\xe8\x84\xe8\x92\x94\x01\x08")
	return slices.Concat(start, digest[:], slices.Concat(tree...))
}

// Pending returns an attestation that names a calendar.
func Pending(url string) []byte {
	return slices.Concat([]byte("\x00\x83\xdf\xe3\x0d\x2e\xf9\x0c\x8e"), sized(sized([]byte(url))))
}

// InBlock returns an attestation that names a Bitcoin block.
func InBlock(height uint64) []byte {
	return slices.Concat([]byte("\x00\x05\x88\x96\x0d\x73\xd7\x19\x01"), sized(binary.AppendUvarint(nil, height)))
}

func sized(data []byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(data))), data...)
}
