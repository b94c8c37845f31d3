// Package verify checks a case and states a verdict: three separate claims,
// each of which is yes, no or not checked.
package verify

import (
	"context"
	"crypto/x509"
	"fmt"
	"io/fs"
	"slices"
	"time"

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
	Head   digest.Digest `json:"head"`
	CaseID string        `json:"case_id"`
	// Subject is the machine that the first acquisition names. OtherSubjects are the other names that
	// later events give it: a signer can write any, so none replaces the first.
	Subject       string   `json:"subject"`
	OtherSubjects []string `json:"other_subjects,omitempty"`
	Branch        string   `json:"branch,omitempty"`
	Events        int      `json:"events"`
	Volumes       int      `json:"volumes"`
	// FirstEvent is the oldest event in this copy. It is above 1 if the oldest volumes are not there.
	FirstEvent int `json:"first_event"`
	// Start is nil if the copy starts at event 1. Otherwise it is yes only if Options.FromEvent accepts the gap.
	Start *Claim `json:"start,omitempty"`
	// UnknownFormat is set when an event is of a version or kind that this Locard cannot check.
	UnknownFormat bool `json:"unknown_format,omitempty"`

	Intact    Intact    `json:"intact"`
	Authentic Authentic `json:"authentic"`
	Anchored  Anchored  `json:"anchored"`
	// Expected is nil unless a head was expected.
	Expected *Claim `json:"expected,omitempty"`
	// Reports is nil unless reports were given.
	Reports *Reports `json:"reports,omitempty"`
	// Extract is nil unless the case says that it is an extract, or an original was given.
	Extract *Extract `json:"extract,omitempty"`
	// Required names the checks that the verifier made a condition. Unmet returns those that are not yes.
	Required []CheckName `json:"required,omitempty"`
	Notes    []string    `json:"notes"`

	signers *Signers
}

// Options is what the verifier knows from outside the case, which is the only source of trust.
type Options struct {
	// Signers says whose keys may sign. With none, authenticity is not checked.
	Signers *Signers
	// Expect is a head that was noted elsewhere. The case must have it, or extend it.
	Expect digest.Digest
	// Require names the claims that must be yes. Signers, Expect and Reports each set a condition too.
	Require []CheckName
	// FromEvent accepts a copy that lacks events before this one. Without it, a copy that starts after
	// event 1 meets neither Expect nor Require.
	FromEvent int
	// Unpacked names events that an earlier verdict found intact. Their blobs are hashed, and not unpacked again.
	Unpacked bundle.Span
	// Now is the time at which a key's period of validity is judged. The zero value means the present.
	Now time.Time
	// Headers is where Bitcoin blocks are looked up. With none, OpenTimestamps proofs are not checked.
	Headers *anchor.Headers
	// TimestampRoots vouch for timestamp authorities. With none, RFC 3161 tokens are not checked.
	TimestampRoots []*x509.Certificate
	// Reports, if set, is a folder of reports to compare with those recorded in the case.
	Reports fs.FS
	// Original is the case of which this one must be a faithful extract.
	Original Original
	// Progress is told of each run of bytes that has been checked.
	Progress func(bytes int64)
}

// Check reads all of a case. An error means that it could not be checked; a
// case that fails is a verdict.
func Check(ctx context.Context, c *bundle.Case, options Options) (*Verdict, error) {
	if err := checkRequirable(options.Require); err != nil {
		return nil, err
	}
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	checked, err := c.CheckAfter(ctx, options.Unpacked, options.Progress)
	if err != nil {
		return nil, err
	}
	v := describe(c)
	v.signers = options.Signers
	v.Start = checkStart(v.FirstEvent, options.FromEvent)
	v.Intact = checkIntact(c, checked)
	if v.Anchored, err = checkAnchored(ctx, c, options); err != nil {
		return nil, err
	}
	v.Authentic = checkAuthentic(c, options, v)
	if options.Expect != "" {
		v.Expected = checkExpected(c, options.Expect, v.Start)
	}
	if options.Reports != nil {
		if v.Reports, err = checkReports(ctx, c, options.Reports, v); err != nil {
			return nil, err
		}
	}
	if v.Extract, err = checkExtract(ctx, c, options.Original, v); err != nil {
		return nil, err
	}
	v.Required = requiredBy(options, v)
	v.Notes = slices.Concat(c.Notes(), v.Anchored.remarks(c), remarks(c, v))
	if v.Notes == nil {
		v.Notes = []string{}
	}
	return v, nil
}

// describe starts a verdict with what the case says it is.
func describe(c *bundle.Case) *Verdict {
	v := &Verdict{Head: c.Head(), Events: len(c.Events), Volumes: len(c.Volumes), FirstEvent: c.FirstEvent()}
	isNamed := false
	for _, event := range c.Events {
		if event.Unknown != nil {
			v.UnknownFormat = true
		}
		receipt := event.Receipt
		if receipt == nil {
			continue
		}
		v.CaseID, v.Branch = receipt.CaseID, receipt.Branch
		switch {
		// A key that may sign only custody events cannot say whose evidence it is.
		case !isNamed && receipt.Kind == bundle.EventAcquire:
			v.Subject, isNamed = receipt.Subject, true
		case receipt.Subject != v.Subject && receipt.Subject != "" && !slices.Contains(v.OtherSubjects, receipt.Subject):
			v.OtherSubjects = append(v.OtherSubjects, receipt.Subject)
		}
	}
	return v
}

func checkStart(first, accepted int) *Claim {
	if first <= 1 {
		return nil
	}
	gap := fmt.Sprintf("this copy starts at event %d and lacks %s", first, span(1, first-1))
	switch {
	case accepted >= first:
		return &Claim{Yes, gap + ", which the verifier accepts"}
	case accepted > 1:
		return &Claim{No, fmt.Sprintf("%s, but it must hold event %d and all after it", gap, accepted)}
	}
	return &Claim{No, gap + "; anyone can cut off the oldest volumes, without a key"}
}

func checkExpected(c *bundle.Case, expect digest.Digest, start *Claim) *Claim {
	i := slices.IndexFunc(c.Events, func(e *bundle.Event) bool { return e.Digest == expect })
	switch {
	case i < 0:
		return &Claim{No, fmt.Sprintf("no event has the expected digest %s: events were cut off, or this is another case", expect)}
	case len(c.Faults()) > 0:
		return &Claim{No, fmt.Sprintf("event %d is listed with the expected digest, but the case is not intact", c.Events[i].Sequence)}
	case start != nil && start.Status != Yes:
		return &Claim{No, fmt.Sprintf("event %d has the expected digest, but this copy lacks %s",
			c.Events[i].Sequence, span(1, c.FirstEvent()-1))}
	case i == len(c.Events)-1:
		return &Claim{Yes, "the head is the expected one"}
	}
	later := span(c.Events[i+1].Sequence, c.Events[len(c.Events)-1].Sequence)
	return &Claim{Yes, fmt.Sprintf("the expected head is event %d, and the case extends it with %s", c.Events[i].Sequence, later)}
}

// span names a run of events.
func span(first, last int) string {
	if first == last {
		return fmt.Sprintf("event %d", first)
	}
	return fmt.Sprintf("events %d to %d", first, last)
}
