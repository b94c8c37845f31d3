package signature

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/internal/testenv"
)

var message = []byte("a receipt")

func signers() []ssh.Signer {
	var all []ssh.Signer
	for _, key := range []any{
		ed25519.NewKeyFromSeed(make([]byte, 32)), testenv.Must(rsa.GenerateKey(rand.Reader, 2048)),
		testenv.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), testenv.Must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader)),
	} {
		all = append(all, testenv.Must(ssh.NewSignerFromKey(key)))
	}
	return all
}

// token is a security key in software, made of a plain key.
type token struct {
	plain ssh.Signer
	flags byte
}

func (k token) PublicKey() ssh.PublicKey {
	plain := k.plain.PublicKey()
	text := func(s string) []byte { return ssh.Marshal(struct{ S string }{s}) }
	numbers := plain.Marshal()[len(text(plain.Type())):]
	return testenv.Must(ssh.ParsePublicKey(slices.Concat(text("sk-"+plain.Type()+"@openssh.com"), numbers, text("ssh:"))))
}

func (k token) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	application, sum, rest := sha256.Sum256([]byte("ssh:")), sha256.Sum256(data), []byte{k.flags, 0, 0, 0, 7}
	signed := testenv.Must(k.plain.Sign(random, slices.Concat(application[:], rest, sum[:])))
	return &ssh.Signature{Format: k.PublicKey().Type(), Blob: signed.Blob, Rest: rest}, nil
}

// tokens returns security keys of both kinds, touched and not.
func tokens() []ssh.Signer {
	plain := signers()
	return []ssh.Signer{token{plain[0], 1}, token{plain[0], 0}, token{plain[2], 1}, token{plain[2], 0}}
}

func armour(wire []byte) []byte {
	out := []byte("-----BEGIN SSH SIGNATURE-----\n")
	for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, wire), 70) {
		out = append(append(out, line...), '\n')
	}
	return append(out, "-----END SSH SIGNATURE-----\n"...)
}

func TestOpenSSHAcceptsEveryKindOfKey(t *testing.T) {
	keygen, file := testenv.Program(t, "ssh-keygen"), filepath.Join(t.TempDir(), "sig")
	for _, signer := range append(signers(), tokens()...) {
		if err := os.WriteFile(file, testenv.Must(Sign(signer, "ns", message)), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(keygen, "-Y", "check-novalidate", "-n", "ns", "-s", file)
		cmd.Stdin = bytes.NewReader(message)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", signer.PublicKey().Type(), err, out)
		}
	}
}

// Each of these is the same valid signature, which anyone could write without the key.
func TestASignatureHasOneEncoding(t *testing.T) {
	for _, signer := range signers() {
		key, good := signer.PublicKey(), testenv.Must(Sign(signer, "ns", message))
		parsed := testenv.Must(sshsig.Unarmor(good))
		if err := Check(key, "ns", message, armour(parsed.Marshal())); err != nil {
			t.Fatalf("the test's own armour fails: %v", err)
		}
		variants := map[string][]byte{
			"64 columns":     sshsig.Armor(parsed),
			"CRLF":           bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n")),
			"text after":     append(slices.Clone(good), '\n'),
			"reserved field": armour(bytes.Replace(parsed.Marshal(), []byte("ns\x00\x00\x00\x00"), []byte("ns\x00\x00\x00\x01x"), 1)),
		}
		parsed.Signature.Rest = []byte("x")
		variants["bytes after the numbers"] = armour(parsed.Marshal())
		if parsed.Signature.Rest = nil; curves[key.Type()] != nil {
			var pair struct{ R, S *big.Int }
			if err := ssh.Unmarshal(parsed.Signature.Blob, &pair); err != nil {
				t.Fatal(err)
			}
			pair.S.Sub(curves[key.Type()].Params().N, pair.S)
			parsed.Signature.Blob = ssh.Marshal(pair)
			variants["high S"] = armour(parsed.Marshal())
		}
		for name, variant := range variants {
			if err := Check(key, "ns", message, variant); err == nil || !strings.Contains(err.Error(), "one valid encoding") {
				t.Errorf("%s, %s: got %v", key.Type(), name, err)
			}
		}
		if Check(key, "other", message, good) == nil || Check(key, "ns", []byte("another"), good) == nil {
			t.Errorf("%s: the signature passes for another namespace or message", key.Type())
		}
	}
}

func TestASecurityKeySignsItsFlagsAndCounter(t *testing.T) {
	for _, signer := range tokens() {
		key, good := signer.PublicKey(), testenv.Must(Sign(signer, "ns", message))
		parsed := testenv.Must(sshsig.Unarmor(good))
		rest := parsed.Signature.Rest
		for _, changed := range [][]byte{{rest[0] ^ 1, 0, 0, 0, 7}, {rest[0], 0, 0, 0, 8}, {rest[0], 0, 0, 0, 7, 0}, nil, rest} {
			parsed.Signature.Rest = changed
			if err := Check(key, "ns", message, armour(parsed.Marshal())); (err == nil) != bytes.Equal(changed, rest) {
				t.Errorf("%s with %x for %x: got %v", key.Type(), changed, rest, err)
			}
		}
		if Check(key, "ns", []byte("another"), good) == nil {
			t.Errorf("%s: the signature passes for another message", key.Type())
		}
	}
}

func TestWeakKeysDoNotSign(t *testing.T) {
	if _, err := Sign(testenv.Must(ssh.NewSignerFromKey(testenv.Must(rsa.GenerateKey(rand.Reader, 1024)))), "ns", message); err == nil {
		t.Error("a 1024-bit RSA key signed")
	}
}
