package serve

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
)

// A guard lets in only the browser that was first given the printed address.
//
// Any program on the machine can reach a loopback port, and any web page can make a browser
// ask it. So each request must name this very host, come from no other origin, and carry the
// cookie that the one-time token was exchanged for. A browser sends a cookie to every port of
// a host, which is why the pages lie under a path that no other server knows.
type guard struct {
	hosts               []string
	path, token, cookie string
	tokenUsed           atomic.Bool
}

const cookieName = "locard"

func newGuard(address *net.TCPAddr) *guard {
	_, port, _ := net.SplitHostPort(address.String()) // which a TCP address always has
	return &guard{
		hosts: []string{address.String(), net.JoinHostPort("localhost", port)},
		path:  "/" + rand.Text()[:10] + "/", token: rand.Text(), cookie: rand.Text(),
	}
}

func (g *guard) url() string { return "http://" + g.hosts[0] + g.path + "?token=" + g.token }

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (g *guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Content-Security-Policy", "frame-ancestors 'none'") // the page states the rest of its policy
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		if refusal := g.refuse(w, r); refusal != "" {
			http.Error(w, refusal, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// refuse returns why a request may not pass, or "".
func (g *guard) refuse(w http.ResponseWriter, r *http.Request) string {
	if !slices.Contains(g.hosts, r.Host) {
		return "This server answers only at the address that 'locard serve' printed."
	}
	origin := r.Header.Get("Origin")
	site := r.Header.Get("Sec-Fetch-Site")
	if origin != "" && origin != "http://"+r.Host || site != "" && site != "none" && site != "same-origin" {
		return "This server answers no other page than its own."
	}
	if slices.ContainsFunc(r.CookiesNamed(cookieName), func(c *http.Cookie) bool { return same(c.Value, g.cookie) }) {
		return ""
	}
	isEntry := r.Method == http.MethodGet && r.URL.Path == g.path && same(r.URL.Query().Get("token"), g.token)
	if !isEntry {
		return "Open the whole address that 'locard serve' printed."
	}
	if g.tokenUsed.Swap(true) {
		return "This address works once, and has been used. Start 'locard serve' again for a new one."
	}
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: g.cookie, Path: g.path, HttpOnly: true, SameSite: http.SameSiteStrictMode})
	return ""
}
