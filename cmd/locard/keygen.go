package main

import (
	"cmp"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
)

func newKeygenCommand() *cobra.Command {
	var name, passphraseFile string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "keygen FILE",
		Short: "Make a signing key",
		Long: `Make an Ed25519 key in OpenSSH's format, in FILE and FILE.pub. Standard output
gets the line that a verifier adds to allowed_signers.`,
		Example: "  locard keygen responder.key --name ana@example.org >> allowed_signers",
		Args:    operands(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			host, _ := os.Hostname()
			_, account := currentUser()
			name = cmp.Or(name, strings.ReplaceAll(account, " ", "_")+"@"+host)
			if strings.ContainsAny(name, " \t\r\n\",#") {
				return fmt.Errorf("--name %q must be one word, such as an email address", name)
			}
			var passphrase []byte
			if passphraseFile != "" {
				passphrase, err = readPassphrase(cmd, passphraseFile, args[0])
				if err != nil || len(passphrase) == 0 {
					return cmp.Or(err, fmt.Errorf("the first line of %s is empty", passphraseFile))
				}
			}
			public, err := writeKeyPair(args[0], name, passphrase)
			if err != nil {
				return err
			}
			line := name + " " + strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
			if asJSON {
				return printJSON(cmd, map[string]string{"file": args[0], "fingerprint": ssh.FingerprintSHA256(public), "allowed_signers": line})
			}
			tell(cmd, "Wrote %s and %s.pub (%s). The line for allowed_signers:", args[0], args[0], ssh.FingerprintSHA256(public))
			say(cmd, "%s", line)
			return nil
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the `NAME` by which verifiers know the key (default account@host)")
	cmd.Flags().StringVar(&passphraseFile, "passphrase-file", "", "protect the key with the passphrase in `FILE`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func writeKeyPair(file, comment string, passphrase []byte) (ssh.PublicKey, error) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	public, err := ssh.NewPublicKey(publicKey)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(privateKey, comment)
	if passphrase != nil {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(privateKey, comment, passphrase)
	}
	if err != nil {
		return nil, err
	}
	if err := writeNewFile(file, pem.EncodeToMemory(block), 0o600); err != nil {
		return nil, err
	}
	line := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))) + " " + comment + "\n"
	if err := writeNewFile(file+".pub", []byte(line), 0o644); err != nil {
		return nil, errors.Join(err, os.Remove(file))
	}
	return public, nil
}

// writeNewFile never replaces a file.
func writeNewFile(name string, data []byte, mode os.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
