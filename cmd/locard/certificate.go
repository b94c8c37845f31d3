package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/wholefile"
	"github.com/locard-dfir/locard/report"
	"github.com/locard-dfir/locard/verify"
)

// checkCertificateName keeps a slip of the hand from overwriting a case or a key.
func checkCertificateName(name string) error {
	if name == "" || strings.EqualFold(filepath.Ext(name), ".pdf") {
		return fmt.Errorf("--certificate %q: the certificate is an HTML file, which a browser prints to PDF", name)
	}
	existing, err := os.Open(name)
	if err != nil {
		return nil // writing reports a path that is of no use
	}
	defer existing.Close()
	start := make([]byte, 1024)
	if n, _ := io.ReadFull(existing, start); n > 0 && !bytes.Contains(start, []byte("<title>Certificate")) {
		return fmt.Errorf("--certificate %s: the file exists, and is not an earlier certificate", name)
	}
	return nil
}

func writeCertificate(name string, c *bundle.Case, v *verify.Verdict, trusted trustedFiles) error {
	host, _ := os.Hostname()
	how := report.Verification{
		Time: time.Now(), Version: version, Program: ownDigest().String(), Host: host,
		Command: repeatCommand(v), Inputs: trusted,
	}
	err := wholefile.Write(name, 0o600, func(w io.Writer) error { return report.Certificate(w, v, v.Chain(c), how) })
	return wrapIf(err, "--certificate")
}

// repeatCommand returns this call as someone else would repeat it: without the certificate, and tied to this head.
func repeatCommand(v *verify.Verdict) string {
	words := commandLine()
	for i := slices.Index(words, "--certificate"); i >= 0; i = slices.Index(words, "--certificate") {
		words = slices.Delete(words, i, min(i+2, len(words)))
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "--json" || strings.HasPrefix(word, "--certificate=") })
	if v.Expected == nil && v.Head != "" {
		words = append(words, "--expect", v.Head.String())
	}
	for i, word := range words {
		if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil && !syntax.IsKeyword(word) {
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}
