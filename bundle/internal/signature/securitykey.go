package signature

import (
	"crypto/sha256"
	"errors"
	"slices"

	"golang.org/x/crypto/ssh"
)

// securityKey verifies a FIDO key's signature as ssh-keygen does. Package ssh
// has a login's rule, that the key was touched, which no scheduled run can meet.
type securityKey struct{ ssh.PublicKey }

func touchOptional(key ssh.PublicKey) ssh.PublicKey {
	if key.Type() == ssh.KeyAlgoSKED25519 || key.Type() == ssh.KeyAlgoSKECDSA256 {
		return securityKey{key}
	}
	return key
}

// Verify checks the plain signature inside, which is over the message of OpenSSH's PROTOCOL.u2f.
func (k securityKey) Verify(data []byte, signature *ssh.Signature) error {
	const flagsAndCounter = 5
	if signature.Format != k.Type() || len(signature.Rest) != flagsAndCounter {
		return errors.New("it is not a security key's signature")
	}
	// An agent's keys are only wire bytes.
	parsed, err := ssh.ParsePublicKey(k.Marshal())
	if err != nil {
		return err
	}
	plain, err := ssh.NewPublicKey(parsed.(ssh.CryptoPublicKey).CryptoPublicKey())
	if err != nil {
		return err
	}
	// The application is the key's last field.
	var field struct {
		Value []byte
		Rest  []byte `ssh:"rest"`
	}
	for field.Rest = parsed.Marshal(); len(field.Rest) > 0; {
		if err := ssh.Unmarshal(field.Rest, &field); err != nil {
			return err
		}
	}
	application := sha256.Sum256(field.Value)
	message := sha256.Sum256(data)
	return plain.Verify(slices.Concat(application[:], signature.Rest, message[:]), &ssh.Signature{Format: plain.Type(), Blob: signature.Blob})
}
