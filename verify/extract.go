package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/locard-dfir/locard/bundle"
)

// Extract claims that a case is a faithful extract of the original that it names.
type Extract struct {
	Claim
	// IsClaimed is false for a case that was given an original, and does not say that it is an extract.
	IsClaimed bool `json:"claimed"`
	// Statement is the extract's own signed account, or nil if that cannot be read.
	Statement *bundle.Disclosure `json:"statement,omitempty"`
	// Differences says where the extract departs from the original.
	Differences []string `json:"differences,omitempty"`
}

// Original is a case that an extract can be compared with. Package disclose provides it.
type Original interface {
	// Compare returns the differences between the original and what an intact extract says of it.
	Compare(ctx context.Context, extract *bundle.Case, statement *bundle.Disclosure) (differences []string, err error)
}

// checkExtract returns nil for a case that is no extract, unless an original was given.
func checkExtract(ctx context.Context, c *bundle.Case, original Original, v *Verdict) (*Extract, error) {
	if !c.IsExtract() && original == nil {
		return nil, nil
	}
	statement, err := c.Disclosure()
	switch {
	case !c.IsExtract():
		return &Extract{Claim: Claim{No, "this case does not say that it is an extract"}}, nil
	case errors.Is(err, bundle.ErrEncrypted):
		return &Extract{IsClaimed: true, Claim: Claim{NotChecked, "it says that it is an extract, and no identity given opens its statement"}}, nil
	case err != nil:
		return &Extract{IsClaimed: true, Claim: Claim{No, "it says that it is an extract, and its statement cannot be read: " + err.Error()}}, nil
	}
	extract := &Extract{IsClaimed: true, Statement: statement}
	of := fmt.Sprintf("the case %s, whose head is %s", statement.Original.CaseID, statement.Original.Head)
	switch {
	case original == nil:
		extract.Claim = Claim{NotChecked, "its signer says that it is an extract of " + of + "; the original was not given (--original CASE)"}
		return extract, nil
	case v.Intact.Status != Yes:
		extract.Claim = Claim{NotChecked, "the case is not shown to be intact, so it was not compared with the original"}
		return extract, nil
	}
	if extract.Differences, err = original.Compare(ctx, c, statement); err != nil {
		return nil, fmt.Errorf("comparing with the original: %w", err)
	}
	extract.Claim = Claim{Yes, "all that it holds comes, as it states, from " + of + ", and no record of a chosen session is missing"}
	if n := len(extract.Differences); n > 0 {
		extract.Claim = Claim{No, extract.Differences[0]}
		if n > 1 {
			extract.Reason += fmt.Sprintf("; and %d more differences", n-1)
		}
	}
	return extract, nil
}
