package main

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle"
)

// identityFlags name the keys that open an encrypted case.
type identityFlags struct{ files []string }

func (f *identityFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.files, "identity", nil, "open an encrypted case with the age or SSH private key in `FILE` (repeatable)")
}

func (f *identityFlags) identities(cmd *cobra.Command) (all []age.Identity, err error) {
	for _, name := range f.files {
		identities, err := readIdentities(cmd, name)
		if err != nil {
			return nil, fmt.Errorf("--identity %s: %w", withoutPrivateKey(name), err)
		}
		all = append(all, identities...)
	}
	return all, nil
}

// open opens a case with the identities.
func (f *identityFlags) open(cmd *cobra.Command, path string) (*bundle.Case, error) {
	identities, err := f.identities(cmd)
	if err != nil {
		return nil, err
	}
	return bundle.Open(path, identities...)
}

func readIdentities(cmd *cobra.Command, name string) ([]age.Identity, error) {
	text, err := readText(name)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if !bytes.Contains(text, []byte("PRIVATE KEY-----")) {
		return age.ParseIdentities(bytes.NewReader(text))
	}
	identity, err := agessh.ParseIdentity(text)
	if locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err); isLocked && locked.PublicKey != nil {
		// Ask now, so that a wrong passphrase is not mistaken for damage to the case.
		passphrase, err := readPassphrase(cmd, "", name)
		if err != nil {
			return nil, err
		}
		key, err := ssh.ParseRawPrivateKeyWithPassphrase(text, passphrase)
		if err != nil {
			return nil, fmt.Errorf("the passphrase does not open it: %w", err)
		}
		plain, err := ssh.MarshalPrivateKey(key, "")
		if err != nil {
			return nil, err
		}
		identity, err = agessh.ParseIdentity(pem.EncodeToMemory(plain))
		return []age.Identity{identity}, err
	}
	return []age.Identity{identity}, err
}

// readRecipients returns the public keys that --encrypt-to gives, as text or in files.
func readRecipients(values []string) (keys []string, err error) {
	for _, value := range values {
		lines := []string{value}
		if !strings.Contains(value, " AAAA") &&
			(!strings.HasPrefix(value, "age1") || strings.Contains(value, ".")) && withoutPrivateKey(value) == value {
			if lines, err = readLines(value); err != nil {
				return nil, fmt.Errorf("--encrypt-to: %w", err)
			}
		}
		if len(lines) == 0 {
			return nil, fmt.Errorf("--encrypt-to %s: it holds no public key", value)
		}
		if err := bundle.CheckRecipients(lines); err != nil {
			return nil, fmt.Errorf("--encrypt-to %s: %w", withoutPrivateKey(value), err)
		}
		keys = append(keys, lines...)
	}
	return keys, nil
}

// warnIfUnencrypted is called once by each command through which a case leaves the host.
func warnIfUnencrypted(cmd *cobra.Command, c *bundle.Case) {
	if !c.Encrypted() {
		warnUnencrypted(cmd)
	}
}

func warnUnencrypted(cmd *cobra.Command) {
	tell(cmd, "warning: this case is not encrypted. Whoever can read it can read its transcripts, with any secrets in them. 'acquire --encrypt-to' starts an encrypted case.")
}
