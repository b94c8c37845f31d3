package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/anchor"
	"github.com/locard-dfir/locard/report"
	"github.com/locard-dfir/locard/verify"
)

// trustedFiles are the files that a verdict rests on, each with the digest of the very bytes that were used.
type trustedFiles []report.TrustedInput

func (t *trustedFiles) read(role, name string) ([]byte, error) {
	data, err := os.ReadFile(name)
	*t = append(*t, report.TrustedInput{Role: role, Name: name, Digest: digest.FromBytes(data).String()})
	return data, err
}

// timeSourceFlags name what timestamp proofs are checked against.
type timeSourceFlags struct {
	headersFile, rpc, cookieFile, esplora string
	rootFiles                             []string
}

func (f *timeSourceFlags) register(cmd *cobra.Command) {
	defer underHeading(cmd, timeFlags)()
	flags := cmd.Flags()
	flags.StringVar(&f.headersFile, "bitcoin-headers", "", "check OpenTimestamps proofs against the block headers in `FILE`")
	flags.StringVar(&f.rpc, "bitcoin-rpc", "", "check OpenTimestamps proofs against the Bitcoin node at this `URL`")
	flags.StringVar(&f.cookieFile, "bitcoin-cookie", "", "sign in to that node with its cookie `FILE`, which holds USER:PASSWORD")
	flags.StringVar(&f.esplora, "esplora", "", "check OpenTimestamps proofs against the Esplora API at this `URL`")
	flags.StringArrayVar(&f.rootFiles, "tsa-roots", nil, "check RFC 3161 tokens against the root certificates in `FILE` (repeatable)")
	cmd.MarkFlagsMutuallyExclusive("bitcoin-headers", "bitcoin-rpc", "esplora")
}

func (f *timeSourceFlags) apply(cmd *cobra.Command, options *verify.Options, trusted *trustedFiles) (err error) {
	for _, name := range f.rootFiles {
		data, err := trusted.read("Timestamp roots", name)
		if err != nil {
			return fmt.Errorf("--tsa-roots: %w", err)
		}
		roots, err := anchor.ParseRoots(data)
		if err != nil {
			return fmt.Errorf("--tsa-roots %s: %w", name, err)
		}
		options.TimestampRoots = append(options.TimestampRoots, roots...)
	}
	switch flags := cmd.Flags(); {
	case flags.Changed("bitcoin-rpc"):
		options.Headers, err = f.node()
		return wrapIf(err, "--bitcoin-rpc")
	case flags.Changed("bitcoin-cookie"):
		return errors.New("--bitcoin-cookie needs --bitcoin-rpc")
	case flags.Changed("esplora"):
		options.Headers, err = anchor.Esplora(f.esplora)
		return wrapIf(err, "--esplora")
	case flags.Changed("bitcoin-headers"):
		data, err := trusted.read("Bitcoin block headers", f.headersFile)
		if err == nil {
			data, err = decodeText(f.headersFile, data)
		}
		if err == nil {
			options.Headers, err = anchor.ReadHeaders(f.headersFile, bytes.NewReader(data))
		}
		return wrapIf(err, "--bitcoin-headers")
	}
	return nil
}

func (f *timeSourceFlags) node() (*anchor.Headers, error) {
	server, err := anchor.ParseServer(f.rpc)
	if err != nil {
		return nil, err
	}
	if f.cookieFile != "" {
		cookie, err := readText(f.cookieFile)
		if err != nil {
			return nil, err
		}
		user, password, _ := strings.Cut(strings.TrimSpace(string(cookie)), ":")
		server.User = url.UserPassword(user, password)
	}
	return anchor.BitcoinRPC(server.String())
}
