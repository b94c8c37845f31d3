package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/anchor"
	"github.com/locard-dfir/locard/bundle/registry"
)

// registryFlags say how to reach a registry.
type registryFlags struct {
	options       registry.Options
	caFiles       []string
	passwordStdin bool
}

// register adds the flags that need nobody at the keyboard.
func (f *registryFlags) register(cmd *cobra.Command) {
	defer underHeading(cmd, registryAccess)()
	flags := cmd.Flags()
	flags.StringArrayVar(&f.caFiles, "ca-file", nil, "trust the certificates in `FILE` for the registry, besides the system's (repeatable)")
	flags.BoolVar(&f.options.PlainHTTP, "plain-http", false, "allow a registry that does not speak TLS")
	flags.IntVar(&f.options.Retries, "retries", 4, "try a failed request again up to `N` times")
	flags.DurationVar(&f.options.Stall, "timeout", 30*time.Second, "give up on a connection that has stood still for this `DURATION`")
}

func (f *registryFlags) registerWithLogin(cmd *cobra.Command) {
	defer underHeading(cmd, registryAccess)()
	f.register(cmd)
	cmd.Flags().StringVarP(&f.options.Username, "username", "u",
		"", "sign in as `NAME` (default: from Docker's credential files and helpers)")
	cmd.Flags().BoolVar(&f.passwordStdin, "password-stdin", false, "read that account's password or token from standard input")
}

// client returns a client that reports its retries. With a label it also shows a bar, until done is called.
func (f *registryFlags) client(cmd *cobra.Command, label string) (_ *registry.Client, done func(), err error) {
	options := f.options
	if options.Retries < 0 || options.Stall <= 0 {
		return nil, nil, errors.New("--retries cannot be negative, and --timeout must be more than 0")
	}
	if options.Password, err = f.password(cmd); err != nil {
		return nil, nil, err
	}
	for _, name := range f.caFiles {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, nil, fmt.Errorf("--ca-file: %w", err)
		}
		certificates, err := anchor.ParseRoots(data)
		if err != nil {
			return nil, nil, fmt.Errorf("--ca-file %s: %w", name, err)
		}
		options.Authorities = append(options.Authorities, certificates...)
	}
	options.Retrying = func(cause error, wait time.Duration) {
		tell(cmd, "trying again in %v: %v", wait.Round(100*time.Millisecond), cause)
	}
	bar := &transferBar{label: label, finish: func() {}}
	if label != "" {
		options.Progress = bar.show
	}
	return registry.NewClient(options), func() { bar.finish() }, nil
}

func (f *registryFlags) password(cmd *cobra.Command) (string, error) {
	if f.passwordStdin != (f.options.Username != "") {
		return "", errors.New("--username and --password-stdin go together")
	} else if !f.passwordStdin {
		return "", nil
	}
	const longestToken = 64 << 10
	raw, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), longestToken))
	if err != nil {
		return "", err
	}
	text, err := decodeText("standard input", raw)
	password := strings.TrimRight(string(text), "\n")
	if err == nil && password == "" {
		err = errors.New("--password-stdin: standard input holds no password")
	}
	return password, err
}

// transferBar starts its bar once the total is known.
type transferBar struct {
	label  string
	add    func(int64)
	finish func()
	shown  int64
}

func (b *transferBar) show(done, total int64) {
	if b.add == nil {
		b.add, b.finish = startProgress(b.label, total)
	}
	if done > b.shown { // a retry takes bytes back, and the bar then waits
		b.add(done - b.shown)
		b.shown = done
	}
}

// explainRegistryError adds the flag that would help, and the exit code of an alarm.
func explainRegistryError(err error) error {
	if conflict, ok := errors.AsType[*registry.Conflict](err); ok && conflict.Alarm {
		return exitError{exitEvidenceFails, err}
	}
	for cause, hint := range map[error]string{
		registry.ErrPlainHTTP:   "--plain-http allows that, and sends everything in the clear",
		registry.ErrUntrusted:   "name the authority that issued it with --ca-file",
		registry.ErrCredentials: "check the repository's name, and sign in with 'docker login', or --username and --password-stdin",
		registry.ErrIndexLimit: "give 'acquire' or 'schedule install' a --volume-events below that limit, such as 150 for GitLab.com's 200. " +
			"This volume cannot be split: carry it with 'locard export', and push the later ones (CASE.2) to a new tag",
	} {
		if errors.Is(err, cause) {
			return fmt.Errorf("%w\n%s", err, hint)
		}
	}
	return err
}

func describeTransfer(t *registry.Transfer) string {
	return fmt.Sprintf("%s and %s (%s, %s)",
		counted(t.Events, "new event"), counted(t.Proofs, "new proof"), counted(t.Blobs, "blob"), humanize.Bytes(uint64(t.Bytes)))
}
