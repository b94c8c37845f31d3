package anchor

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/locard-dfir/locard/anchor/internal/ots"
)

// ErrPending is the result of checking a proof that reaches no Bitcoin block yet.
var ErrPending = errors.New("the proof is pending: it reaches no Bitcoin block yet")

// Proof is an OpenTimestamps proof. It never changes once made.
type Proof struct {
	file *ots.File
}

// IsProof reports whether data starts as a .ots file does.
func IsProof(data []byte) bool { return bytes.HasPrefix(data, []byte(ots.Magic)) }

// ParseProof reads a .ots file.
func ParseProof(data []byte) (*Proof, error) {
	file, err := ots.ParseFile(data)
	if err != nil {
		return nil, fmt.Errorf("not a valid OpenTimestamps proof: %w", err)
	}
	return &Proof{file}, nil
}

// Bytes returns the .ots file. For a parsed proof, these are the bytes that were read.
func (p *Proof) Bytes() []byte { return p.file.Bytes() }

// Digest returns the digest that the proof is over, unless that is not a SHA-256.
func (p *Proof) Digest() (digest [sha256.Size]byte, ok bool) {
	if p.file.Hash != ots.SHA256 {
		return digest, false
	}
	return [sha256.Size]byte(p.file.Digest), true
}

func (p *Proof) leaves() []ots.Leaf { return p.file.Tree.Leaves(p.file.Digest) }

// Calendars returns the calendars that have promised to complete the proof, sorted.
func (p *Proof) Calendars() []string {
	var calendars []string
	for _, leaf := range p.leaves() {
		if calendar, ok := leaf.Calendar(); ok {
			calendars = append(calendars, calendar)
		}
	}
	slices.Sort(calendars)
	return slices.Compact(calendars)
}

// Heights returns the Bitcoin blocks that the proof claims to reach, lowest first.
func (p *Proof) Heights() []uint64 {
	var heights []uint64
	for _, leaf := range p.leaves() {
		if height, ok := leaf.Height(); ok {
			heights = append(heights, height)
		}
	}
	slices.Sort(heights)
	return slices.Compact(heights)
}

// Merge returns one proof with everything in p and other, the same in either order.
func (p *Proof) Merge(other *Proof) (*Proof, error) {
	if p.file.Hash != other.file.Hash || !bytes.Equal(p.file.Digest, other.file.Digest) {
		return nil, errors.New("the two proofs are over different digests")
	}
	return p.withTree(ots.Merge(p.file.Tree, other.file.Tree))
}

// withTree reads back what it wrote, since joined trees can pass a limit that neither did.
func (p *Proof) withTree(tree *ots.Tree) (*Proof, error) {
	return ParseProof((&ots.File{Hash: p.file.Hash, Digest: p.file.Digest, Tree: tree}).Bytes())
}

// Check compares each block that the proof claims with the one that headers
// gives, and returns the earliest that holds, or nil. The error joins what went
// wrong with the others, so both results can be set. It wraps [ErrFalse] if a
// claim is untrue, and is [ErrPending] if the proof makes none.
func (p *Proof) Check(ctx context.Context, headers *Headers) (*Attestation, error) {
	var earliest *Attestation
	var problems []error
	for _, leaf := range p.leaves() {
		height, ok := leaf.Height()
		if !ok {
			continue
		}
		attested, err := headers.attest(ctx, height, leaf.Message)
		if err != nil {
			problems = append(problems, err)
		} else if earliest == nil || attested.Time.Before(earliest.Time) {
			earliest = attested
		}
	}
	if earliest == nil && problems == nil {
		return nil, ErrPending
	}
	return earliest, errors.Join(problems...)
}
