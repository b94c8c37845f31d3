package notary

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	firstHeight = 800_000
	// The target of Bitcoin's regression-test network, which every other hash meets.
	easyTarget = 0x207fffff
)

// Chain is a chain of block headers, served as Esplora and as a node's RPC.
type Chain struct {
	Esplora string // a URL
	RPC     string // a URL that holds the node's password

	mu      sync.Mutex
	headers [][]byte
}

// NewChain starts an empty chain whose servers last as long as the test.
func NewChain(t testing.TB) *Chain {
	c := &Chain{}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/block-height/{key}", c.serveEsplora)
	routes.HandleFunc("GET /api/block/{key}/header", c.serveEsplora)
	routes.HandleFunc("POST /{$}", c.serveRPC)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	c.Esplora = server.URL + "/api"
	c.RPC = strings.Replace(server.URL, "//", "//auditor:node-password@", 1)
	return c
}

// Mine adds a block and returns its height.
func (c *Chain) Mine(merkleRoot [sha256.Size]byte, at time.Time) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	header := make([]byte, 80)
	if len(c.headers) > 0 {
		copy(header[4:], blockHash(c.headers[len(c.headers)-1]))
	}
	copy(header[36:], merkleRoot[:])
	binary.LittleEndian.PutUint32(header[68:], uint32(at.Unix()))
	binary.LittleEndian.PutUint32(header[72:], easyTarget)
	for blockHash(header)[31] >= 0x7f {
		header[76]++
	}
	c.headers = append(c.headers, header)
	return uint64(firstHeight + len(c.headers) - 1)
}

// HeadersFile returns every block, as --bitcoin-headers reads them.
func (c *Chain) HeadersFile() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var file strings.Builder
	for i, header := range c.headers {
		fmt.Fprintf(&file, "%d %x\n", firstHeight+i, header)
	}
	return file.String()
}

func blockHash(header []byte) []byte {
	once := sha256.Sum256(header)
	twice := sha256.Sum256(once[:])
	return twice[:]
}

// lookUp gives a block's id for its height, and its header for its id.
func (c *Chain) lookUp(key string) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, header := range c.headers {
		hash := blockHash(header)
		slices.Reverse(hash)
		switch id := hex.EncodeToString(hash); key {
		case fmt.Sprint(firstHeight + i):
			return id, true
		case id:
			return hex.EncodeToString(header), true
		}
	}
	return "", false
}

func (c *Chain) serveEsplora(w http.ResponseWriter, r *http.Request) {
	if answer, ok := c.lookUp(r.PathValue("key")); ok {
		fmt.Fprint(w, answer)
	} else {
		http.Error(w, "Block not found", http.StatusNotFound)
	}
}

func (c *Chain) serveRPC(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); password != "node-password" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	var call struct{ Params []json.RawMessage }
	if json.NewDecoder(r.Body).Decode(&call) != nil || len(call.Params) == 0 {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if answer, ok := c.lookUp(strings.Trim(string(call.Params[0]), `"`)); ok {
		fmt.Fprintf(w, `{"result":%q,"error":null}`, answer)
	} else {
		w.WriteHeader(http.StatusInternalServerError)
		fmt.Fprint(w, `{"result":null,"error":{"code":-8,"message":"Block height out of range"}}`)
	}
}
