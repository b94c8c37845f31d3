package testregistry

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
)

// Fault is a way of mishandling one request.
type Fault int

// The faults. Those that spoil a reply do so after the registry has acted on the request.
const (
	None       Fault = iota
	Drop             // close the connection halfway through the reply
	Stall            // send half of the reply, and then nothing
	Throttle         // answer 429
	Fail             // answer 500
	WrongBytes       // change one byte of the reply
	Endless          // send a reply that never ends
)

// Proxy stands before a plain registry, logs its requests and injects faults.
type Proxy struct {
	Host string

	registry http.Handler
	mu       sync.Mutex
	habits   []Habit
	choose   func(*http.Request) Fault
	requests []string
}

// Proxy starts a proxy that lasts as long as the test.
func (r *Registry) Proxy(t testing.TB) *Proxy {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.Host})
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	p := &Proxy{registry: forward}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	p.Host = server.Listener.Addr().String()
	return p
}

// Inject has choose pick the fault for each request, one request at a time. Nil ends the faults.
func (p *Proxy) Inject(choose func(*http.Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.choose = choose
}

// Requests returns the method and path of each request since the last call.
func (p *Proxy) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	fault, registry := None, p.registry
	p.mu.Lock()
	p.requests = append(p.requests, r.Method+" "+r.URL.Path)
	if p.choose != nil {
		fault = p.choose(r)
	}
	for _, habit := range p.habits {
		registry = habit(registry)
	}
	p.mu.Unlock()

	switch fault {
	case None:
		registry.ServeHTTP(w, r)
	case Throttle:
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Retry-After", "0")
		http.Error(w, "slow down", http.StatusTooManyRequests)
	case Fail:
		_, _ = io.Copy(io.Discard, r.Body)
		http.Error(w, "broken", http.StatusInternalServerError)
	case Endless:
		// The reply to HEAD has no body, so writing to it never fails.
		for err := error(nil); err == nil && r.Method != http.MethodHead; {
			_, err = w.Write(make([]byte, 32<<10))
		}
	default:
		p.spoil(w, r, fault)
	}
}

func (p *Proxy) spoil(w http.ResponseWriter, r *http.Request, fault Fault) {
	reply := httptest.NewRecorder()
	p.registry.ServeHTTP(reply, r)
	body := reply.Body.Bytes()
	if fault != WrongBytes {
		body = body[:len(body)/2]
	} else if len(body) > 0 {
		body[len(body)/2] ^= 1
	}
	if len(body) > 0 || fault == WrongBytes {
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(body)
		_ = http.NewResponseController(w).Flush()
	}
	if fault == Stall {
		_, _ = io.Copy(io.Discard, r.Body) // until then the server cannot see the client leave
		<-r.Context().Done()
	}
	if fault != WrongBytes {
		panic(http.ErrAbortHandler)
	}
}
