package verify

import (
	"cmp"
	"fmt"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle"
)

// Mark is an analyst's verdict that a case records, with who signed it.
type Mark struct {
	bundle.Mark
	Event int `json:"event"`
	// Time is the signer's own claim.
	Time time.Time `json:"time"`
	// Author is the key's name among the allowed signers or, if it has none, the name that the signer gave.
	Author      string `json:"author"`
	Fingerprint string `json:"fingerprint,omitempty"`
	// Trusted is set if the mark may change what a finding weighs. Otherwise Distrust says why not.
	Trusted  bool   `json:"trusted"`
	Distrust string `json:"distrust,omitempty"`
}

// Marks returns the marks in the case that the verdict is on, oldest first, and says for each event
// whose marks cannot be read why not.
//
// A mark is trusted only if the case is intact and Options.Signers allows its key. A key that has also
// signed an acquisition of the case may lie on the host, which must not be able to clear itself. Its
// marks are trusted only if its line among the signers names the namespace locard-custody.
func (v *Verdict) Marks(c *bundle.Case) (marks []Mark, unread []error) {
	acquirers := map[string]bool{}
	for _, event := range c.Events {
		if event.Key != nil && event.Receipt.Kind == bundle.EventAcquire {
			acquirers[ssh.FingerprintSHA256(event.Key)] = true
		}
	}
	for _, event := range c.Events {
		recorded, err := c.Marks(event)
		if err != nil {
			unread = append(unread, fmt.Errorf("the marks of event %d cannot be read: %w", event.Sequence, err))
		}
		if len(recorded) == 0 {
			continue
		}
		signer := v.signerOf(event.Sequence)
		operator := event.Receipt.Operator
		signed := Mark{
			Event: event.Sequence, Time: event.Receipt.Ended, Fingerprint: signer.Fingerprint,
			Author: cmp.Or(signer.Principals, operator.Name, operator.Account),
		}
		switch {
		case v.Intact.Status == No:
			signed.Distrust = "the case is not intact"
		case !signer.Trusted:
			signed.Distrust = cmp.Or(signer.Remark, "no allowed signers were given")
		case acquirers[signer.Fingerprint] && !v.signers.namesForCustody(event.Key):
			signed.Distrust = `its key also signed the evidence, so the host may hold it; ` +
				`to trust it, give its line among the signers namespaces="locard-acquire,locard-custody"`
		default:
			signed.Trusted = true
		}
		for _, mark := range recorded {
			signed.Mark = mark
			marks = append(marks, signed)
		}
	}
	return marks, unread
}

// namesForCustody reports whether a line allows the key to sign custody events in so many words.
func (s *Signers) namesForCustody(key ssh.PublicKey) bool {
	if s == nil {
		return false
	}
	for _, entry := range s.entries {
		if entry.Holds(key) && entry.Names(bundle.EventCustody.Namespace()) {
			return true
		}
	}
	return false
}
