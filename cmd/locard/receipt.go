package main

import (
	"cmp"
	"net/url"
	"os"
	"os/user"
	"runtime"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// receiptFlags are what a person adds to the receipt of any event.
type receiptFlags struct {
	keyFlags
	operator, caseNumber, reason string
}

func (f *receiptFlags) register(cmd *cobra.Command) {
	defer underHeading(cmd, signingFlags)()
	f.keyFlags.register(cmd)
	cmd.Flags().StringVar(&f.operator, "operator", "", "your `NAME`, for the receipt (default: the account's)")
	cmd.Flags().StringVar(&f.caseNumber, "case-number", "", "your `REFERENCE` for the matter, for the receipt")
	cmd.Flags().StringVar(&f.reason, "reason", "", "`TEXT` that says why, for the receipt")
}

// receipt states who is running which program where.
func (f *receiptFlags) receipt() bundle.Receipt {
	host, _ := os.Hostname()
	name, account := currentUser()
	return bundle.Receipt{
		Operator:  bundle.Operator{Name: cmp.Or(f.operator, name, account), Account: account},
		Collector: bundle.Collector{Host: host, OS: runtime.GOOS + "/" + runtime.GOARCH},
		Tool:      bundle.Tool{Version: version, Commit: buildCommit(), Digest: ownDigest()},
		Command:   commandLine(), CaseNumber: f.caseNumber, Reason: f.reason,
	}
}

func currentUser() (name, account string) {
	if current, err := user.Current(); err == nil {
		return current.Name, current.Username
	}
	return "", cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"))
}

// ownDigest returns "" if the program cannot read itself.
func ownDigest() digest.Digest {
	path, _ := os.Executable()
	program, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer program.Close()
	sum, _ := digest.SHA256.FromReader(program)
	return sum
}

// commandLine returns the arguments without secrets. A receipt is readable even in an encrypted case.
func commandLine() []string {
	words := []string{"locard"}
	for _, word := range os.Args[1:] {
		flag, value := "", word
		if name, rest, hasValue := strings.Cut(word, "="); hasValue && strings.HasPrefix(word, "--") {
			flag, value = name+"=", rest
		}
		// A webhook's path is often its password.
		isWebhook := flag == "--webhook=" || words[len(words)-1] == "--webhook"
		if address, err := url.Parse(value); err == nil && address.Host != "" && (address.User != nil || address.RawQuery != "" || isWebhook) {
			address.User, address.RawQuery = nil, ""
			if isWebhook {
				address.Path, address.RawPath = "", ""
			}
			value = address.String()
		}
		words = append(words, flag+safetext.Mask(withoutPrivateKey(value)))
	}
	return words
}
