// Package signature makes and checks SSHSIG signatures in one valid encoding.
// An event's digest covers its signature, so a second valid encoding would let
// anyone change a case's head without the key.
package signature

import (
	"bytes"
	"crypto/elliptic"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

var curves = map[string]elliptic.Curve{
	ssh.KeyAlgoECDSA256: elliptic.P256(), ssh.KeyAlgoECDSA384: elliptic.P384(), ssh.KeyAlgoECDSA521: elliptic.P521(),
	ssh.KeyAlgoSKECDSA256: elliptic.P256(),
}

// Sign returns the armoured signature of message.
func Sign(signer ssh.Signer, namespace string, message []byte) ([]byte, error) {
	signed, err := sshsig.Sign(bytes.NewReader(message), signer, sshsig.HashSHA512, namespace)
	if err != nil {
		return nil, err
	}
	armoured, err := encode(signer.PublicKey(), namespace, *signed.Signature)
	if err != nil {
		return nil, err
	}
	// An agent or a token can answer wrongly, and a bad signature would spoil the case for good.
	return armoured, Check(signer.PublicKey(), namespace, message, armoured)
}

// Check confirms that armoured is key's signature of message, in the one valid encoding.
func Check(key ssh.PublicKey, namespace string, message, armoured []byte) error {
	signed, err := sshsig.Unarmor(armoured)
	if err != nil {
		return err
	}
	if err := sshsig.Verify(bytes.NewReader(message), signed, touchOptional(key), sshsig.HashSHA512, namespace); err != nil {
		return err
	}
	canonical, err := encode(key, namespace, *signed.Signature)
	if err != nil {
		return err
	}
	if !bytes.Equal(armoured, canonical) {
		return errors.New("it is not in the one valid encoding")
	}
	return nil
}

// Usable returns an error if key cannot sign a case.
func Usable(key ssh.PublicKey) error {
	switch key.Type() {
	case ssh.KeyAlgoED25519, ssh.KeyAlgoSKED25519:
		return nil
	case ssh.KeyAlgoRSA:
		if bits := rsaKey(key).N.BitLen(); bits < 2048 {
			return fmt.Errorf("an RSA key of %d bits is too weak to sign; use 2048 or more", bits)
		}
		return nil
	}
	if curves[key.Type()] == nil {
		return fmt.Errorf("a key of type %s cannot sign; use a plain Ed25519, ECDSA or RSA key", key.Type())
	}
	return nil
}

// rsaKey parses the key again because an agent's keys are only wire bytes.
func rsaKey(key ssh.PublicKey) *rsa.PublicKey {
	var wire struct {
		Type string
		E, N *big.Int
	}
	if ssh.Unmarshal(key.Marshal(), &wire) != nil {
		return &rsa.PublicKey{N: new(big.Int)}
	}
	return &rsa.PublicKey{N: wire.N}
}

// encode rebuilds the armour from the numbers alone, so that nothing else survives.
func encode(key ssh.PublicKey, namespace string, raw ssh.Signature) ([]byte, error) {
	if err := Usable(key); err != nil {
		return nil, err
	}
	raw.Format = key.Type()
	if !strings.HasPrefix(key.Type(), "sk-") {
		raw.Rest = nil // only a security key signs its flags and counter
	}
	if key.Type() == ssh.KeyAlgoRSA {
		raw.Format = ssh.KeyAlgoRSASHA512
		raw.Blob = append(make([]byte, max(0, rsaKey(key).Size()-len(raw.Blob))), raw.Blob...)
	}
	if curve := curves[key.Type()]; curve != nil {
		var pair struct{ R, S *big.Int }
		if err := ssh.Unmarshal(raw.Blob, &pair); err != nil {
			return nil, err
		}
		// (r, s) and (r, n-s) are both valid; only the lower counts.
		if mirror := new(big.Int).Sub(curve.Params().N, pair.S); mirror.Cmp(pair.S) < 0 {
			pair.S = mirror
		}
		raw.Blob = ssh.Marshal(pair)
	}
	wire := append([]byte("SSHSIG"), ssh.Marshal(struct {
		Version                                  uint32
		Key, Namespace, Reserved, Hash, Contents string
	}{1, string(key.Marshal()), namespace, "", string(sshsig.HashSHA512), string(ssh.Marshal(raw))})...)
	out := []byte("-----BEGIN SSH SIGNATURE-----\n")
	// 70 columns, as ssh-keygen writes.
	for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, wire), 70) {
		out = append(append(out, line...), '\n')
	}
	return append(out, "-----END SSH SIGNATURE-----\n"...), nil
}
