package main

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/ssh"
)

// A case that a release wrote must open, whole, in every later one. The cases in
// testdata/format-N are never made again: if this fails, the reader is wrong.
func TestGoldenCases(t *testing.T) {
	identity, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize)), "")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, withScripts(scriptParams("testdata/golden"), map[string]string{"identity": string(pem.EncodeToMemory(identity))}))
}
