// Package testregistry runs the CNCF registry on loopback for a test, and a
// proxy that makes it misbehave.
package testregistry

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/locard-dfir/locard/internal/testenv"
)

// The account that a secure registry knows.
const (
	Username = "responder"
	Password = "open sesame"
)

// Registry is a running docker-registry.
type Registry struct {
	Host   string // 127.0.0.1:PORT
	CAFile string // the certificate to trust, for a secure registry

	folder string
}

// Start runs a registry that speaks plain HTTP and asks for no password, until the test ends.
func Start(t testing.TB) *Registry {
	r := &Registry{folder: t.TempDir()}
	r.run(t, "")
	return r
}

// StartSecure runs a registry that speaks TLS and asks for a password, until the test ends.
func StartSecure(t testing.TB) *Registry {
	r := &Registry{folder: t.TempDir()}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testenv.Check(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test Registry"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	testenv.Check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	testenv.Check(t, err)
	hash, err := bcrypt.GenerateFromPassword([]byte(Password), bcrypt.MinCost)
	testenv.Check(t, err)
	r.CAFile = r.write(t, "ca.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	r.run(t, fmt.Sprintf("  tls: {certificate: %q, key: %q}\nauth: {htpasswd: {realm: test, path: %q}}\n",
		r.CAFile,
		r.write(t, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
		r.write(t, "htpasswd", fmt.Appendf(nil, "%s:%s\n", Username, hash))))
	return r
}

// BlobFile returns where the registry stores a blob or a manifest, for a test that damages it.
func (r *Registry) BlobFile(digest string) string {
	hex := strings.TrimPrefix(digest, "sha256:")
	return filepath.Join(r.folder, "docker", "registry", "v2", "blobs", "sha256", hex[:2], hex, "data")
}

var listening = regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)`)

func (r *Registry) run(t testing.TB, moreConfig string) {
	config := fmt.Sprintf("version: 0.1\nlog: {level: info, accesslog: {disabled: true}}\n"+
		"storage: {filesystem: {rootdirectory: %q}}\nhttp:\n  addr: 127.0.0.1:0\n  secret: test\n", r.folder)
	cmd := exec.Command(testenv.Program(t, "docker-registry"), "serve", r.write(t, "config.yml", []byte(config+moreConfig)))
	cmd.Env = []string{}
	log, err := cmd.StderrPipe()
	testenv.Check(t, err)
	testenv.Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			r.Host = match[1]
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
		fmt.Fprintln(&said, lines.Text())
	}
	t.Fatalf("docker-registry did not start:\n%s", &said)
}

func (r *Registry) write(t testing.TB, name string, content []byte) string {
	path := filepath.Join(r.folder, name)
	testenv.Check(t, os.WriteFile(path, content, 0o600))
	return path
}
