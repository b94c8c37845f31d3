package verify

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/anchor"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv/notary"
)

// timedCase is a case of three acquisitions, with witnesses to stamp it.
type timedCase struct {
	*testing.T
	path   string
	key    ssh.Signer
	events []*bundle.Event
	chain  *notary.Chain
	made   time.Time
}

func newTimedCase(t *testing.T) *timedCase {
	c := &timedCase{T: t, path: filepath.Join(t.TempDir(), "case"), chain: notary.NewChain(t)}
	_, private, err := ed25519.GenerateKey(nil)
	c.ok(err)
	c.key, err = ssh.NewSignerFromKey(private)
	c.ok(err)
	for range 3 {
		a, err := bundle.BeginAcquisition(t.Context(), c.path, bundle.AcquisitionOptions{})
		c.ok(err)
		c.ok(a.Store(&bundle.File{Source: "home", Path: rand.Text(), Type: bundle.Regular, Size: 1}, strings.NewReader("x"), func() bool { return false }))
		event, err := a.Commit(bundle.Receipt{}, c.key, []bundle.Source{{ID: "home"}}, nil)
		c.ok(err)
		c.ok(a.Close())
		c.events = append(c.events, event)
	}
	c.made = time.Now().UTC()
	c.chain.Mine([32]byte{}, c.made)
	return c
}

func (c *timedCase) ok(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *timedCase) sum(event int) [32]byte { return sha256.Sum256(c.events[event-1].Manifest) }

func (c *timedCase) add(event int, kind bundle.ProofKind, data []byte) {
	w, err := bundle.Append(c.Context(), c.path)
	c.ok(err)
	defer w.Close()
	c.ok(w.SetProofs(append(w.Proofs(), bundle.Proof{Event: c.events[event-1].Digest, Kind: kind, Data: data})))
}

func (c *timedCase) mine(event int, at time.Time) {
	c.add(event, bundle.OpenTimestamps, notary.ProofFile(c.sum(event), notary.InBlock(c.chain.Mine(c.sum(event), at))))
}

func (c *timedCase) withHeaders() Options {
	headers, err := anchor.ReadHeaders("headers.txt", strings.NewReader(c.chain.HeadersFile()))
	c.ok(err)
	return Options{Headers: headers}
}

func (c *timedCase) verdict(options Options) *Verdict {
	opened, err := bundle.Open(c.path)
	c.ok(err)
	defer opened.Close()
	v, err := Check(c.Context(), opened, options)
	c.ok(err)
	return v
}

func (c *timedCase) want(got Claim, status Status, reason string) {
	c.Helper()
	if got.Status != status || !strings.Contains(got.Reason, reason) {
		c.Errorf("got %+v, want %s with %q", got, status, reason)
	}
}

func TestProofsThatShowNothing(t *testing.T) {
	for _, test := range []struct {
		status Status
		reason string
		proof  func(*timedCase) []byte
	}{
		{No, "is pending", func(c *timedCase) []byte { return notary.ProofFile(c.sum(3), notary.Pending("https://calendar.test")) }},
		{No, "Merkle root", func(c *timedCase) []byte {
			return notary.ProofFile(c.sum(3), notary.InBlock(c.chain.Mine(c.sum(2), c.made)))
		}},
		{No, "another digest", func(c *timedCase) []byte {
			return notary.ProofFile(c.sum(2), notary.InBlock(c.chain.Mine(c.sum(2), c.made)))
		}},
		{No, "not a valid", func(*timedCase) []byte { return []byte("junk") }},
		{NotChecked, "does not have that block", func(c *timedCase) []byte { return notary.ProofFile(c.sum(3), notary.InBlock(5)) }},
	} {
		t.Run(test.reason, func(t *testing.T) {
			c := newTimedCase(t)
			c.add(3, bundle.OpenTimestamps, test.proof(c))
			v := c.verdict(c.withHeaders())
			c.want(v.Anchored.Claim, test.status, test.reason)
			c.want(v.Intact.Claim, Yes, "")

			// Anyone can add such a proof, so it must not undo one that holds.
			c.mine(2, c.made.Add(time.Hour))
			c.want(c.verdict(c.withHeaders()).Anchored.Claim, Yes, "no checked proof covers event 3")
		})
	}
}

func TestAnchorCoversEarlierEvents(t *testing.T) {
	c := newTimedCase(t)
	c.want(c.verdict(c.withHeaders()).Anchored.Claim, No, "no timestamp proof")
	c.mine(1, c.made.Add(9*time.Hour))
	c.mine(2, c.made.Add(time.Hour))
	c.want(c.verdict(Options{}).Anchored.Claim, NotChecked, "no source of block headers")
	a := c.verdict(c.withHeaders()).Anchored
	c.want(a.Claim, Yes, "events 1 to 2 existed by "+c.made.Add(time.Hour).Format(time.RFC3339))
	c.want(a.Claim, Yes, "trusting the file headers.txt")
	if a.Through != 2 || a.Earliest(1).Event != 2 || a.Earliest(3) != nil || a.Postdated != nil {
		t.Errorf("got %+v", a)
	}

	c.ok(os.Remove(filepath.Join(c.path, "blobs", "sha256", c.events[0].Digest.Encoded())))
	c.want(c.verdict(c.withHeaders()).Anchored.Claim, NotChecked, "not intact")
}

func TestTokenNeedsItsRoot(t *testing.T) {
	c, authority := newTimedCase(t), notary.NewAuthority(t)
	token, err := anchor.RequestToken(t.Context(), c.sum(3), authority.URL)
	c.ok(err)
	c.add(3, bundle.RFC3161, token.Bytes())
	c.want(c.verdict(c.withHeaders()).Anchored.Claim, NotChecked, "no root certificate")
	c.want(c.verdict(Options{TimestampRoots: []*x509.Certificate{notary.NewAuthority(t).Root}}).Anchored.Claim, No, "not vouched for")
	c.want(c.verdict(Options{TimestampRoots: []*x509.Certificate{authority.Root}}).Anchored.Claim, Yes, "Test Time Root")
}

func TestReceiptDatedAfterItsAnchor(t *testing.T) {
	c := newTimedCase(t)
	c.mine(3, c.made.Add(-time.Hour)) // within a block time's margin
	c.mine(2, c.made.Add(-3*time.Hour))
	v := c.verdict(c.withHeaders())
	if !slices.Equal(v.Anchored.Postdated, []int{1, 2}) || !strings.Contains(strings.Join(v.Notes, "\n"), "after its own anchor") {
		t.Errorf("postdated %v; notes %q", v.Anchored.Postdated, v.Notes)
	}
}

func TestExpiredKeyCountsOnlyWhereAnchoredInTime(t *testing.T) {
	c := newTimedCase(t)
	expiry := c.made.Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(expiry) + 20*time.Millisecond)
	signers, err := ParseSigners("signers", fmt.Appendf(nil, `host valid-before="%sZ" %s`, expiry.Format("20060102150405"), ssh.MarshalAuthorizedKey(c.key.PublicKey())))
	c.ok(err)
	authentic := func(options Options) Claim {
		options.Signers = signers
		return c.verdict(options).Authentic.Claim
	}
	// A block's own time may be two hours behind.
	inTime := expiry.Add(-2 * time.Hour)
	c.mine(2, inTime)
	c.mine(3, inTime.Add(time.Second))
	c.want(authentic(c.withHeaders()), No, "event 3: the key of host expired")
	c.mine(3, inTime)
	c.want(authentic(c.withHeaders()), Yes, "host")
	c.want(authentic(Options{}), No, "events 1 to 3: the key of host expired")
}

func TestReportsAreComparedWithOneAnalysis(t *testing.T) {
	c := newTimedCase(t)
	compare := func(findings, summary string) Claim {
		folder := fstest.MapFS{"findings.jsonl": {Data: []byte(findings)}, "notes.txt": {}, ".locard-index": {}, ".locard-index-wal": {}}
		if summary != "" {
			folder["summary.json"] = &fstest.MapFile{Data: []byte(summary)}
		}
		return c.verdict(Options{Reports: folder}).Reports.Claim
	}
	c.want(compare("a", "a"), No, "records no analysis")
	w, err := bundle.Append(t.Context(), c.path)
	c.ok(err)
	for _, text := range []string{"a", "b"} {
		_, err = w.Record(t.Context(), bundle.Receipt{Kind: bundle.EventAnalysis, Analysis: &bundle.Analysis{Head: w.Events()[0].Digest}}, c.key,
			bundle.Attachment{Name: "findings.jsonl", Content: bytes.NewBufferString(text)},
			bundle.Attachment{Name: "summary.json", Content: bytes.NewBufferString(text)})
		c.ok(err)
	}
	c.ok(w.Close())
	c.want(compare("a", "a"), Yes, "event 4 records; also there, and not recorded: notes.txt")
	if reason := compare("a", "a").Reason; strings.Contains(reason, "index") {
		t.Errorf("the cache of the analysis counts as a report: %s", reason)
	}
	c.want(compare("b", "b"), Yes, "event 5")
	c.want(compare("a", "b"), No, "changed: summary.json")
	c.want(compare("b", ""), No, "event 5 records; missing: summary.json")
}
