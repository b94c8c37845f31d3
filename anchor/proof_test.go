package anchor

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/anchor/internal/ots"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/notary"
)

var someDigest = sha256.Sum256([]byte("an event"))

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func vector(t *testing.T, name string) []byte {
	return testenv.Must(os.ReadFile(testenv.Data(t, "vectors/"+name)))
}

func TestReferenceVectors(t *testing.T) {
	var vectors map[string]struct {
		Invalid      bool
		Hash, Digest string
		Attestations []map[string]any
	}
	if err := json.Unmarshal(vector(t, "expected.json"), &vectors); err != nil || len(vectors) == 0 {
		t.Fatal(err)
	}
	for name, want := range vectors {
		t.Run(name, func(t *testing.T) {
			data := vector(t, name)
			proof, err := ParseProof(data)
			if (err != nil) != want.Invalid {
				t.Fatalf("error %v; invalid is %v", err, want.Invalid)
			}
			if want.Invalid {
				return
			}
			if !bytes.Equal(proof.Bytes(), data) {
				t.Error("it is written back differently")
			}
			if !bytes.Equal(testenv.Must(proof.Merge(proof)).Bytes(), data) {
				t.Error("merging orders it differently from the reference client")
			}
			if _, ok := proof.Digest(); ok != (want.Hash == "sha256") || hex.EncodeToString(proof.file.Digest) != want.Digest {
				t.Errorf("digest %x", proof.file.Digest)
			}
			var got, wanted []string
			for _, leaf := range proof.leaves() {
				got = append(got, fmt.Sprint(describe(leaf)))
			}
			for _, attestation := range want.Attestations {
				wanted = append(wanted, fmt.Sprint(attestation))
			}
			slices.Sort(got)
			if slices.Sort(wanted); !slices.Equal(got, wanted) {
				t.Errorf("attestations\n got %v\nwant %v", got, wanted)
			}
		})
	}
}

func describe(leaf ots.Leaf) map[string]any {
	if height, ok := leaf.Height(); ok {
		return map[string]any{"kind": "bitcoin", "height": float64(height), "merkle_root": displayHash(leaf.Message)}
	}
	if calendar, ok := leaf.Calendar(); ok {
		return map[string]any{"kind": "pending", "calendar": calendar, "commitment": hex.EncodeToString(leaf.Message)}
	}
	return map[string]any{"kind": "other", "tag": hex.EncodeToString([]byte(leaf.Tag))}
}

func TestRealBlock(t *testing.T) {
	file := vector(t, "headers.txt")
	headers := testenv.Must(ReadHeaders("headers.txt", bytes.NewReader(file)))
	check := func(name string) (*Attestation, error) {
		return testenv.Must(ParseProof(vector(t, name))).Check(t.Context(), headers)
	}
	got, err := check("hello-world.txt.ots")
	if err != nil || got.Time.Unix() != 1432827678 || got.Caveat != "" || got.Trusted != "the file headers.txt" ||
		!strings.Contains(got.Witness, "000000000000000003e892881a8cdcdc117c06d444057c98b6f04a9ee75a2319") {
		t.Errorf("hello-world: %+v, %v", got, err)
	}
	if got, err := check("bad-stamp.txt.ots"); got != nil || !errors.Is(err, ErrFalse) {
		t.Errorf("bad-stamp: %+v, %v", got, err)
	}
	if got, err := check("incomplete.txt.ots"); got != nil || !errors.Is(err, ErrPending) {
		t.Errorf("incomplete: %+v, %v", got, err)
	}
	if got, err := check("empty.ots"); got != nil || err == nil || errors.Is(err, ErrFalse) {
		t.Errorf("a block that the file lacks: %+v, %v", got, err)
	}
	backdated := bytes.Replace(file, []byte("1e376755"), []byte("1e376745"), 1)
	_, err = ReadHeaders("headers.txt", bytes.NewReader(backdated))
	wantError(t, err, "line 1: the header lacks the proof of work")
}

func TestBadProofsFailForTheirOwnReason(t *testing.T) {
	leaf := string(notary.InBlock(1))
	for reason, tree := range map[string]string{
		"cut short":                 "\x08",
		"bytes follow its end":      leaf + "x",
		"not a known operation":     "\x42" + leaf,
		"argument is empty":         "\xf0\x00" + leaf,
		"is padded":                 "\xf0\x81\x00x" + leaf,
		"argument of 4097 bytes":    "\xf0\x81\x20",
		"message of 8192 bytes":     strings.Repeat("\xf3", 8) + leaf,
		"deeper than the limit":     strings.Repeat("\x08", 256) + leaf,
		"limit of 512 attestations": strings.Repeat("\xff"+leaf, 512) + leaf,
		"limit of 65536 steps":      strings.Repeat("\xff"+strings.Repeat("\xf2", 200)+leaf, 400) + leaf,
		"attestation of 8193 bytes": "\x0012345678\x81\x40",
		"URL of 1001 bytes":         string(notary.Pending(strings.Repeat("a", 1001))),
		"forbidden character":       string(notary.Pending("https://a@b/?c")),
		"in an attestation, 1":      leaf[:9] + "\x02\x01\x01",
	} {
		_, err := ParseProof(notary.ProofFile(someDigest, []byte(tree)))
		wantError(t, err, reason)
	}
	if _, err := ParseProof(notary.ProofFile(someDigest, []byte(strings.Repeat("\x08", 255)+leaf))); err != nil {
		t.Errorf("the deepest proof that the reference client reads: %v", err)
	}
}

func TestMerge(t *testing.T) {
	a := testenv.Must(ParseProof(notary.ProofFile(someDigest, []byte{ots.SHA256}, notary.InBlock(300))))
	b := testenv.Must(ParseProof(notary.ProofFile(someDigest, []byte{ots.SHA256, 0xff}, notary.Pending("https://c"), notary.InBlock(200))))
	merged := testenv.Must(a.Merge(b))
	if !slices.Equal(merged.Heights(), []uint64{200, 300}) || !slices.Equal(merged.Calendars(), []string{"https://c"}) {
		t.Errorf("merged %v, %v", merged.Heights(), merged.Calendars())
	}
	if !bytes.Equal(merged.Bytes(), testenv.Must(b.Merge(a)).Bytes()) {
		t.Error("the order of merging matters")
	}
	_, err := a.Merge(testenv.Must(ParseProof(notary.ProofFile([32]byte{}, notary.InBlock(1)))))
	wantError(t, err, "different digests")
}

func FuzzProof(f *testing.F) {
	f.Add(notary.ProofFile(someDigest, notary.InBlock(358391)))
	f.Add(notary.ProofFile(someDigest, []byte("\xff\xf0\x02ab\x03\xf3\x67"), notary.Pending("https://c"),
		[]byte("\xf1\x01c\xf2\x02\xff\x0012345678\x01p"), notary.InBlock(7)))
	f.Fuzz(func(t *testing.T, data []byte) {
		proof, err := ParseProof(data)
		if err != nil {
			return
		}
		if !bytes.Equal(proof.Bytes(), data) {
			t.Fatal("it is written back differently")
		}
		merged, err := proof.Merge(proof)
		if err != nil || !slices.Equal(merged.Heights(), proof.Heights()) || !slices.Equal(merged.Calendars(), proof.Calendars()) {
			t.Fatalf("merging it with itself changed it: %v", err)
		}
	})
}
