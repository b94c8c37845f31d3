package anchor

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"io"
	"math/big"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/digitorus/timestamp"

	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/notary"
)

func tokenFrom(authority *notary.Authority, withCertificate bool) []byte {
	return testenv.Must(authority.Answer(&timestamp.Request{
		HashAlgorithm: crypto.SHA256, HashedMessage: someDigest[:], Certificates: withCertificate,
	}))
}

func checkToken(data []byte, roots ...*x509.Certificate) (*Attestation, error) {
	token, err := ParseToken(data)
	if err != nil {
		return nil, err
	}
	return token.Check(someDigest, roots)
}

func TestToken(t *testing.T) {
	authority := notary.NewAuthority(t)
	authority.SetClock(blockTime)
	token := testenv.Must(RequestToken(t.Context(), someDigest, authority.URL))
	got, err := checkToken(token.Bytes(), authority.Root)
	if err != nil || !got.Time.Equal(blockTime) || !strings.Contains(got.Witness, "Test Time Authority") || !strings.Contains(got.Trusted, "Test Time Root") {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err = token.Check([32]byte{}, []*x509.Certificate{authority.Root})
	wantError(t, err, "another digest")
	_, err = checkToken(token.Bytes(), notary.NewAuthority(t).Root)
	wantError(t, err, "not vouched for")
	_, err = checkToken(token.Bytes())
	wantError(t, err, "not vouched for")
}

func TestCertificateMustSuitTheToken(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*x509.Certificate)
		reason string
	}{
		"no purpose":   {func(c *x509.Certificate) { c.ExtraExtensions = nil }, "not reserved"},
		"not critical": {func(c *x509.Certificate) { c.ExtraExtensions[0].Critical = false }, "not reserved"},
		"a web server's": {func(c *x509.Certificate) {
			c.ExtraExtensions, c.ExtKeyUsage = nil, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
		}, "not reserved"},
		"not for signing": {func(c *x509.Certificate) { c.KeyUsage = x509.KeyUsageKeyAgreement }, "not reserved"},
		"not yet valid":   {func(c *x509.Certificate) { c.NotBefore = blockTime.Add(time.Hour) }, "not yet valid"},
	} {
		t.Run(name, func(t *testing.T) {
			authority := notary.NewAuthority(t, test.change)
			authority.SetClock(blockTime)
			_, err := checkToken(tokenFrom(authority, true), authority.Root)
			if wantError(t, err, test.reason); !errors.Is(err, ErrFalse) {
				t.Error("the error is not ErrFalse")
			}
		})
	}
}

// Some bytes of a token are outside its signature. Changing any byte must either
// fail or leave what is attested as it was.
func TestEditedToken(t *testing.T) {
	authority := notary.NewAuthority(t)
	for _, withCertificate := range []bool{true, false} {
		roots := []*x509.Certificate{authority.Root}
		data := tokenFrom(authority, withCertificate)
		if !withCertificate {
			_, err := checkToken(data, roots...)
			wantError(t, err, "neither in the token nor among the roots")
			roots = append(roots, authority.Certificate)
		}
		want := testenv.Must(checkToken(data, roots...))
		for i := range data {
			edited := bytes.Clone(data)
			edited[i] ^= 1
			if got, err := checkToken(edited, roots...); err == nil && *got != *want {
				t.Errorf("changing byte %d gave %+v", i, got)
			}
		}
	}
}

func TestAnswerMustBeToThisRequest(t *testing.T) {
	authority := notary.NewAuthority(t)
	for reason, change := range map[string]func(*timestamp.Request){
		"nonce":                func(q *timestamp.Request) { q.Nonce = big.NewInt(1) },
		"replay":               func(q *timestamp.Request) { q.Nonce = nil },
		"another digest":       func(q *timestamp.Request) { q.HashedMessage[0]++ },
		"neither in the token": func(q *timestamp.Request) { q.Certificates = false },
	} {
		_, err := RequestToken(t.Context(), someDigest, serve(t, func(w http.ResponseWriter, r *http.Request) {
			query := testenv.Must(timestamp.ParseRequest(testenv.Must(io.ReadAll(r.Body))))
			change(query)
			_, _ = w.Write(testenv.Must(authority.Answer(query)))
		}))
		wantError(t, err, reason)
	}
	refusal := testenv.Must(timestamp.CreateErrorResponse(timestamp.Rejection, timestamp.BadAlgorithm))
	_, err := RequestToken(t.Context(), someDigest, replying(t, refusal))
	wantError(t, err, "rejected")
}

func TestOpenSSLBothWays(t *testing.T) {
	program := testenv.Program(t, "openssl")
	authority := notary.NewAuthority(t)
	t.Chdir(t.TempDir())
	write := func(name string, data []byte) {
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Error(err)
		}
	}
	openssl := func(args string) {
		if out, err := exec.Command(program, strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Errorf("openssl %s: %v\n%s", args, err, out)
		}
	}
	write("root.pem", notary.PEM(authority.Root))
	write("tsa.pem", notary.PEM(authority.Certificate))
	write("tsa.key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: testenv.Must(x509.MarshalPKCS8PrivateKey(authority.Key))}))
	write("serial", []byte("01\n"))
	issuer := serve(t, func(w http.ResponseWriter, r *http.Request) {
		write("query", testenv.Must(io.ReadAll(r.Body)))
		openssl("ts -reply -config tsa.cnf -section tsa -queryfile query -signer tsa.pem -inkey tsa.key -out reply")
		_, _ = w.Write(testenv.Must(os.ReadFile("reply")))
	})
	const config = "[tsa]\nserial=serial\ndefault_policy=1.2.3\ndigests=sha256\naccuracy=secs:3\nclock_precision_digits=3\n"

	for _, certificateHash := range []string{"sha1", "sha256", "sha512"} {
		write("tsa.cnf", []byte(config+"signer_digest=sha256\ntsa_name=yes\ness_cert_id_alg="+certificateHash+"\n"))
		testenv.Must(RequestToken(t.Context(), someDigest, issuer))
		openssl("ts -reply -in reply -token_out -out bare")
		for _, name := range []string{"reply", "bare"} {
			data := testenv.Must(os.ReadFile(name))
			if got, err := checkToken(data, authority.Root); err != nil || got.Margin != 3*time.Second {
				t.Fatalf("%s with %s: %+v, %v", name, certificateHash, got, err)
			}
			write("stored", testenv.Must(ParseToken(data)).Bytes())
			openssl("ts -verify -in stored -CAfile root.pem -digest " + hex.EncodeToString(someDigest[:]))
		}
	}
	write("tsa.cnf", []byte(config+"signer_digest=sha1\n"))
	_, err := RequestToken(t.Context(), someDigest, issuer)
	wantError(t, err, "SHA-1")
}

func TestParseRoots(t *testing.T) {
	root := notary.NewAuthority(t).Root
	text := string(notary.PEM(root))
	for _, file := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "Our root:\n" + text, string(root.Raw)} {
		if roots, err := ParseRoots([]byte(file)); err != nil || !roots[0].Equal(root) {
			t.Errorf("%q: %v", file, err)
		}
	}
	_, err := ParseRoots([]byte("nothing"))
	wantError(t, err, "no certificate")
}

func FuzzToken(f *testing.F) {
	authority, stranger := notary.NewAuthority(f), notary.NewAuthority(f)
	f.Add(tokenFrom(authority, true))
	f.Add(tokenFrom(authority, false))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := checkToken(data, stranger.Root); err == nil {
			t.Fatal("a token passed under a root that signed nothing")
		}
	})
}
