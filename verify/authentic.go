package verify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/verify/internal/signers"
)

// Signers is an allowed_signers file, in the form that ssh-keygen reads.
type Signers struct {
	entries []signers.Entry
}

// ParseSigners reads an allowed_signers file. name is used in messages.
func ParseSigners(name string, text []byte) (*Signers, error) {
	entries, err := signers.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Signers{entries}, nil
}

// Authentic claims that every event is signed by an allowed key.
type Authentic struct {
	Claim
	Runs []Run `json:"signers"`
}

// Run is a run of events with one signer.
type Run struct {
	First int `json:"first_event"`
	Last  int `json:"last_event"`
	// Principals is who allowed_signers says holds the key, if the key is allowed to sign these events.
	Principals string `json:"principals,omitempty"`
	Trusted    bool   `json:"trusted"`
	// Fingerprint is empty for throw-away keys, and where no signature holds.
	Fingerprint string `json:"fingerprint,omitempty"`
	Throwaway   bool   `json:"throwaway,omitempty"`
	// Remark says why the run is not trusted, or how little its signature shows.
	Remark string `json:"remark,omitempty"`
}

func checkAuthentic(c *bundle.Case, options Options, v *Verdict) Authentic {
	allowed := options.Signers
	authentic := Authentic{Runs: []Run{}}
	untrustedBefore := false
	for _, event := range c.Events {
		run := judge(event, allowed, v.Anchored, options.Now)
		if run.Trusted && untrustedBefore {
			run.Remark = "shows only that the earlier events were held unchanged since"
		}
		untrustedBefore = untrustedBefore || !run.Trusted
		if last := len(authentic.Runs) - 1; last >= 0 && authentic.Runs[last].continuedBy(run) {
			authentic.Runs[last].Last = run.Last
		} else {
			authentic.Runs = append(authentic.Runs, run)
		}
	}
	untrusted := slices.IndexFunc(authentic.Runs, func(r Run) bool { return !r.Trusted })
	switch {
	case allowed == nil && slices.ContainsFunc(authentic.Runs, func(r Run) bool { return r.Throwaway }):
		authentic.Claim = Claim{NotChecked, "no allowed signers were given, and a throw-away key, which proves no identity, has signed"}
	case allowed == nil:
		authentic.Claim = Claim{NotChecked, "no allowed signers were given"}
	case v.UnknownFormat:
		authentic.Claim = Claim{NotChecked, "an event is of an unknown format"}
	case untrusted >= 0:
		run := authentic.Runs[untrusted]
		authentic.Claim = Claim{No, span(run.First, run.Last) + ": " + run.Remark}
	case v.Intact.Status == No:
		// Good signatures on a broken chain, or over bytes that are not there, vouch for nothing in hand.
		authentic.Claim = Claim{NotChecked, "the case is not intact, so its signatures do not vouch for it as it stands"}
	default:
		var names []string
		for _, run := range authentic.Runs {
			if !slices.Contains(names, run.Principals) {
				names = append(names, run.Principals)
			}
		}
		authentic.Claim = Claim{Yes, "every event is signed by an allowed key: " + strings.Join(names, ", ")}
	}
	return authentic
}

func (r Run) continuedBy(next Run) bool {
	next.First, next.Last = r.First, r.Last
	return r == next
}

func judge(event *bundle.Event, allowed *Signers, anchored Anchored, now time.Time) Run {
	run := Run{First: event.Sequence, Last: event.Sequence}
	if event.Key == nil {
		run.Remark = "no valid signature"
		return run
	}
	if event.Receipt.Operator.Throwaway {
		run.Throwaway = true
		run.Remark = "signed by a throw-away key, which proves no identity"
		return run
	}
	run.Fingerprint = ssh.FingerprintSHA256(event.Key)
	if allowed == nil {
		return run
	}
	run.Remark = "the key " + run.Fingerprint + " is not among the allowed signers"
	for _, entry := range allowed.entries {
		if !entry.Holds(event.Key) {
			continue
		}
		run.Remark = objection(entry, event, anchored, now)
		if run.Remark == "" {
			run.Trusted, run.Principals = true, entry.Principals
			break
		}
	}
	return run
}

// objection says why an entry does not cover an event that its key signed.
func objection(entry signers.Entry, event *bundle.Event, anchored Anchored, now time.Time) string {
	receipt := event.Receipt
	who := "the key of " + entry.Principals
	earliest := anchored.Earliest(event.Sequence)
	existedTooEarly := earliest != nil && earliest.latest().Before(entry.ValidAfter)
	until := entry.ValidBefore.Format(time.RFC3339)
	switch {
	case !entry.Allows(receipt.Kind.Namespace()):
		return fmt.Sprintf("%s may not sign in the namespace %s", who, receipt.Kind.Namespace())
	case receipt.Ended.Before(entry.ValidAfter) || now.Before(entry.ValidAfter) || existedTooEarly:
		return fmt.Sprintf("%s is valid only from %s", who, entry.ValidAfter.Format(time.RFC3339))
	case entry.ValidBefore.IsZero():
		return ""
	case receipt.Ended.After(entry.ValidBefore):
		return fmt.Sprintf("%s expired at %s, before the receipt's date", who, until)
	// Whoever holds an expired key can write any date, so only an anchor shows that it signed in time.
	case now.After(entry.ValidBefore) && !anchored.showsBy(event.Sequence, entry.ValidBefore):
		return fmt.Sprintf("%s expired at %s, and no checked anchor shows that it signed before then", who, until)
	}
	return ""
}
