package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/term"

	"github.com/locard-dfir/locard/bundle"
)

// keyFlags choose the key that signs an event.
type keyFlags struct{ key, passphraseFile string }

func (f *keyFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.key, "key", "",
		"sign with this OpenSSH private key `FILE`; a public key or a SHA256: fingerprint picks one in ssh-agent (default $LOCARD_KEY)")
	cmd.Flags().StringVar(&f.passphraseFile, "passphrase-file", "",
		"read the key's passphrase from `FILE` (default $LOCARD_PASSPHRASE, or ask)")
}

// signer returns nil if no key is configured: a throw-away key then signs.
func (f *keyFlags) signer(cmd *cobra.Command) (ssh.Signer, error) {
	name := cmp.Or(f.key, os.Getenv("LOCARD_KEY"))
	if name == "" && cmd.Flags().Changed("key") {
		return nil, errors.New("--key is empty")
	} else if name == "" {
		return nil, nil
	}
	signer, err := f.load(cmd, name)
	if err == nil {
		err = bundle.CheckSigner(signer.PublicKey())
	}
	if err != nil {
		return nil, fmt.Errorf("the key %s: %w", withoutPrivateKey(name), err)
	}
	return signer, nil
}

func (f *keyFlags) load(cmd *cobra.Command, name string) (ssh.Signer, error) {
	if strings.HasPrefix(name, "SHA256:") {
		return agentSigner(name)
	}
	text := []byte(name)
	if !strings.Contains(name, " AAAA") {
		var err error
		if text, err = readText(name); err != nil {
			return nil, errors.Unwrap(err)
		}
	}
	if public, _, _, _, err := ssh.ParseAuthorizedKey(text); err == nil {
		return agentSigner(ssh.FingerprintSHA256(public))
	}
	signer, err := ssh.ParsePrivateKey(text)
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	if !isLocked {
		return signer, wrapIf(err, "it is not an OpenSSH private or public key")
	}
	if locked.PublicKey != nil && f.passphraseFile == "" {
		if signer, err := agentSigner(ssh.FingerprintSHA256(locked.PublicKey)); err == nil {
			return signer, nil
		}
	}
	passphrase, err := readPassphrase(cmd, f.passphraseFile, name)
	if err != nil {
		return nil, err
	}
	signer, err = ssh.ParsePrivateKeyWithPassphrase(text, passphrase)
	return signer, wrapIf(err, "the passphrase does not open it")
}

func wrapIf(err error, what string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}

func readPassphrase(cmd *cobra.Command, file, keyName string) ([]byte, error) {
	if file != "" {
		text, err := readText(file)
		line, _, _ := bytes.Cut(text, []byte("\n"))
		return line, err
	}
	if passphrase, isSet := os.LookupEnv("LOCARD_PASSPHRASE"); isSet {
		return []byte(passphrase), nil
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, errors.New("it has a passphrase, and there is no terminal to ask on; add it to ssh-agent, or use --passphrase-file or LOCARD_PASSPHRASE")
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Passphrase for %s: ", keyName)
	defer fmt.Fprintln(cmd.ErrOrStderr())
	return term.ReadPassword(int(os.Stdin.Fd()))
}

// agentSigner leaves its connection open for the signature, until the program ends.
func agentSigner(fingerprint string) (ssh.Signer, error) {
	var connection io.ReadWriter
	var err error
	switch socket := os.Getenv("SSH_AUTH_SOCK"); {
	case runtime.GOOS == "windows" && (socket == "" || strings.HasPrefix(socket, `\\.\pipe\`)):
		connection, err = os.OpenFile(cmp.Or(socket, `\\.\pipe\openssh-ssh-agent`), os.O_RDWR, 0)
	case socket == "":
		err = errors.New("SSH_AUTH_SOCK is not set")
	default:
		connection, err = net.Dial("unix", socket)
	}
	if err != nil {
		return nil, fmt.Errorf("it is a public key, and ssh-agent cannot be asked for its private half: %w", err)
	}
	signers, err := agent.NewClient(connection).Signers()
	for _, signer := range signers {
		if ssh.FingerprintSHA256(signer.PublicKey()) == fingerprint {
			return signer, nil
		}
	}
	return nil, cmp.Or(wrapIf(err, "ssh-agent"), errors.New("ssh-agent does not hold it"))
}

// withoutPrivateKey hides a private key that was given where a name belongs.
func withoutPrivateKey(text string) string {
	if strings.Contains(text, "PRIVATE KEY") || strings.Contains(text, "AGE-SECRET-KEY-") {
		return "[REDACTED:private_key]"
	}
	return text
}
