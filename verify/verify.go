// Package verify checks a case and states a verdict: three separate claims,
// each of which is yes, no or not checked.
package verify

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/anchor"
	"github.com/locard-dfir/locard/bundle"
)

// Status is the answer to a claim.
type Status string

// The answers.
const (
	Yes        Status = "yes"
	No         Status = "no"
	NotChecked Status = "not_checked"
)

// Claim is an answer with its reason.
type Claim struct {
	Status Status `json:"status"`
	Reason string `json:"reason"`
}

// Verdict is all that Check found.
type Verdict struct {
	Head    digest.Digest `json:"head"`
	CaseID  string        `json:"case_id"`
	Subject string        `json:"subject"`
	Branch  string        `json:"branch,omitempty"`
	Events  int           `json:"events"`
	Volumes int           `json:"volumes"`
	// UnknownFormat is set when an event is of a version or kind that this Locard cannot check.
	UnknownFormat bool `json:"unknown_format,omitempty"`

	Intact    Intact    `json:"intact"`
	Authentic Authentic `json:"authentic"`
	Anchored  Anchored  `json:"anchored"`
	// Expected is nil unless a head was expected.
	Expected *Claim `json:"expected,omitempty"`
	// Reports is nil unless reports were given.
	Reports *Reports `json:"reports,omitempty"`
	Notes   []string `json:"notes"`
}

// Options is what the verifier knows from outside the case, which is the only source of trust.
type Options struct {
	// Signers says whose keys may sign. With none, authenticity is not checked.
	Signers *Signers
	// Expect is a head that was noted elsewhere. The case must have it, or extend it.
	Expect digest.Digest
	// Headers is where Bitcoin blocks are looked up. With none, OpenTimestamps proofs are not checked.
	Headers *anchor.Headers
	// TimestampRoots vouch for timestamp authorities. With none, RFC 3161 tokens are not checked.
	TimestampRoots []*x509.Certificate
	// Reports, if set, is a folder of reports to compare with those recorded in the case.
	Reports fs.FS
	// Progress is told of each run of bytes that has been checked.
	Progress func(bytes int64)
}

// Check reads all of a case. An error means that it could not be checked; a
// case that fails is a verdict.
func Check(ctx context.Context, c *bundle.Case, options Options) (*Verdict, error) {
	checked, err := c.Check(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	v := &Verdict{Head: c.Head(), Events: len(c.Events), Volumes: len(c.Volumes), Notes: append([]string{}, c.Notes()...)}
	var unknown error
	for _, event := range c.Events {
		if r := event.Receipt; r != nil {
			v.CaseID, v.Branch = r.CaseID, r.Branch
			if r.Kind == bundle.EventAcquire { // a key that may sign only custody cannot say whose evidence it is
				v.Subject = r.Subject
			}
		}
		unknown = errors.Join(unknown, event.Unknown)
	}
	v.UnknownFormat = unknown != nil
	v.Intact = checkIntact(c, checked)
	if v.Anchored, err = checkAnchored(ctx, c, options); err != nil {
		return nil, err
	}
	v.Authentic = checkAuthentic(c, options.Signers, v)
	if options.Expect != "" {
		v.Expected = checkExpected(c, options.Expect)
	}
	if options.Reports != nil {
		if v.Reports, err = checkReports(ctx, c, options.Reports, v); err != nil {
			return nil, err
		}
	}
	v.Notes = slices.Concat(v.Notes, v.Anchored.remarks(c), remarks(c, v))
	return v, nil
}

func checkExpected(c *bundle.Case, expect digest.Digest) *Claim {
	i := slices.IndexFunc(c.Events, func(e *bundle.Event) bool { return e.Digest == expect })
	switch {
	case i < 0:
		return &Claim{No, fmt.Sprintf("no event has the expected digest %s: events were cut off, or this is another case", expect)}
	case len(c.Faults()) > 0:
		return &Claim{No, fmt.Sprintf("event %d is listed with the expected digest, but the case is not intact", c.Events[i].Sequence)}
	case i == len(c.Events)-1:
		return &Claim{Yes, "the head is the expected one"}
	}
	return &Claim{Yes, fmt.Sprintf("the expected head is event %d, and the case extends it with %s", c.Events[i].Sequence, span(c.Events[i+1].Sequence, c.Events[len(c.Events)-1].Sequence))}
}

// span names a run of events.
func span(first, last int) string {
	if first == last {
		return fmt.Sprintf("event %d", first)
	}
	return fmt.Sprintf("events %d to %d", first, last)
}
