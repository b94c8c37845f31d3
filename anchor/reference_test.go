package anchor

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/notary"
)

// referenceReader prints the proof as the reference library writes it, and then
// the time that each block gives. Its arguments are heights and headers.
const referenceReader = `
import sys
from bitcoin.core import CBlockHeader
from opentimestamps.core import notary, serialize, timestamp

headers = dict(zip(sys.argv[1::2], sys.argv[2::2]))
try:
    proof = timestamp.DetachedTimestampFile.deserialize(serialize.StreamDeserializationContext(sys.stdin.buffer))
except serialize.DeserializationError:
    print("refused")
    sys.exit()
out = serialize.BytesSerializationContext()
proof.serialize(out)
print(out.getbytes().hex(), *sorted(
    claim.verify_against_blockheader(message, CBlockHeader.deserialize(bytes.fromhex(headers[str(claim.height)])))
    for message, claim in proof.timestamp.all_attestations() if isinstance(claim, notary.BitcoinBlockHeaderAttestation)))
`

func askReference(t *testing.T, proof []byte, headers string) string {
	t.Helper()
	// Debian's package is for the system's Python, which need not be the first on PATH.
	python := testenv.Program(t, "/usr/bin/python3")
	if exec.Command(python, "-I", "-c", "import opentimestamps").Run() != nil {
		testenv.Lack(t, "the Python library opentimestamps")
	}
	cmd := exec.Command(python, append([]string{"-I", "-c", referenceReader}, strings.Fields(headers)...)...)
	cmd.Stdin = bytes.NewReader(proof)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestReferenceLibraryChecksOurProofs(t *testing.T) {
	chain, first, second := notary.NewChain(t), notary.NewCalendar(t), notary.NewCalendar(t)
	both := []string{first.URL, second.URL}
	pending, _ := Stamp(t.Context(), someDigest, both)
	repeating := replying(t, slices.Concat([]byte("\xff\x08"), notary.Pending(first.URL), []byte("\x08"), notary.Pending(second.URL)))
	repeated, _ := Stamp(t.Context(), someDigest, []string{repeating})
	for _, proof := range []*Proof{pending, repeated} {
		if got := askReference(t, proof.Bytes(), ""); got != hex.EncodeToString(proof.Bytes()) {
			t.Errorf("%x is read as %s", proof.Bytes(), got)
		}
	}
	first.Confirm(chain, blockTime)
	second.Confirm(chain, blockTime)
	complete, _ := pending.Upgrade(t.Context(), both)
	want := fmt.Sprintf("%x %d %[2]d", complete.Bytes(), blockTime.Unix())
	if got := askReference(t, complete.Bytes(), chain.HeadersFile()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLimitsAreThoseOfTheReferenceLibrary(t *testing.T) {
	end := notary.Pending("https://calendar.example")
	file := func(tree string) []byte { return notary.ProofFile(someDigest, []byte(tree), end) }
	for name, data := range map[string][]byte{
		"deepest":               file(strings.Repeat("\x08", 255)),
		"too deep":              file(strings.Repeat("\x08", 256)),
		"longest message":       file(strings.Repeat("\xf3", 7)),
		"too long a message":    file("\xf0\x01x" + strings.Repeat("\xf3", 7)),
		"longest URL":           notary.ProofFile(someDigest, notary.Pending(strings.Repeat("a", 1000))),
		"too long a URL":        notary.ProofFile(someDigest, notary.Pending(strings.Repeat("a", 1001))),
		"Keccak as a file hash": bytes.Replace(file(""), []byte("\x94\x01\x08"), []byte("\x94\x01\x67"), 1),
		"Litecoin":              file("\xff\x00\x06\x86\x9a\x0d\x73\xd7\x1b\x45\x01\x01"),
		"malformed Litecoin":    file("\xff\x00\x06\x86\x9a\x0d\x73\xd7\x1b\x45\x02\x01\x01"),
	} {
		_, err := ParseProof(data)
		if got := askReference(t, data, ""); (got == "refused") != (err != nil) {
			t.Errorf("%s: the library says %.20s, and Locard %v", name, got, err)
		}
	}
}
