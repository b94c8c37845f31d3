package notary

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/digitorus/timestamp"
)

// Authority is an RFC 3161 timestamp authority under a root of its own.
type Authority struct {
	*httptest.Server
	Root, Certificate *x509.Certificate
	Key               *ecdsa.PrivateKey

	clock atomic.Pointer[time.Time]
}

// NewAuthority starts an authority that lasts as long as the test. Its
// certificate is valid for twenty years around now, unless a change alters that.
func NewAuthority(t testing.TB, changes ...func(*x509.Certificate)) *Authority {
	purposes, err := asn1.Marshal([]asn1.ObjectIdentifier{{1, 3, 6, 1, 5, 5, 7, 3, 8}})
	if err != nil {
		t.Fatal(err)
	}
	from, until := time.Now().AddDate(-10, 0, 0), time.Now().AddDate(10, 0, 0)
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test Time Authority"}, NotBefore: from, NotAfter: until,
		KeyUsage:        x509.KeyUsageDigitalSignature,
		ExtraExtensions: []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 5, 29, 37}, Critical: true, Value: purposes}},
	}
	for _, change := range changes {
		change(leaf)
	}
	root, rootKey := issue(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test Time Root"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil, nil)
	a := &Authority{Root: root}
	a.Certificate, a.Key = issue(t, leaf, root, rootKey)
	a.Server = httptest.NewServer(http.HandlerFunc(a.serve))
	t.Cleanup(a.Close)
	return a
}

// issue makes a certificate, which signs itself if it has no issuer.
func issue(t testing.TB, template, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	if issuer == nil {
		issuer, issuerKey = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), issuerKey)
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return certificate, key
}

// PEM returns a certificate as --tsa-roots reads it.
func PEM(certificate *x509.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})
}

// SetClock fixes the time of the tokens that follow.
func (a *Authority) SetClock(now time.Time) { a.clock.Store(&now) }

// Answer returns the response to a request.
func (a *Authority) Answer(query *timestamp.Request) ([]byte, error) {
	stamp := timestamp.Timestamp{
		HashAlgorithm: query.HashAlgorithm, HashedMessage: query.HashedMessage, Nonce: query.Nonce,
		AddTSACertificate: query.Certificates, Policy: asn1.ObjectIdentifier{1, 2, 3, 4}, Time: time.Now(),
	}
	if fixed := a.clock.Load(); fixed != nil {
		stamp.Time = *fixed
	}
	return stamp.CreateResponseWithOpts(a.Certificate, a.Key, crypto.SHA256)
}

func (a *Authority) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	query, err := timestamp.ParseRequest(body)
	if err != nil || r.Header.Get("Content-Type") != "application/timestamp-query" {
		http.Error(w, "bad request", http.StatusBadRequest)
		return
	}
	response, err := a.Answer(query)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = w.Write(response)
}
