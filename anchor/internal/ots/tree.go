// Package ots reads and writes the OpenTimestamps wire format. It does no I/O.
//
// A proof is a tree. Each edge is an operation on a message, and each leaf is an
// attestation: someone's word that the message at that point existed.
package ots

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"golang.org/x/crypto/ripemd160" //nolint:staticcheck // The format has it, and old proofs use it.
	"golang.org/x/crypto/sha3"
)

// The byte that starts each kind of branch.
const (
	Attest    = 0x00
	SHA1      = 0x02
	RIPEMD160 = 0x03
	SHA256    = 0x08
	Keccak256 = 0x67
	Append    = 0xf0
	Prepend   = 0xf1
	Reverse   = 0xf2
	Hexlify   = 0xf3
)

// The tags of the attestations that Locard understands. Others are kept as they are.
const (
	tagPending = "\x83\xdf\xe3\x0d\x2e\xf9\x0c\x8e"
	tagBitcoin = "\x05\x88\x96\x0d\x73\xd7\x19\x01"
	// Never checked, but the reference client refuses a whole proof over a malformed one.
	tagLitecoin = "\x06\x86\x9a\x0d\x73\xd7\x1b\x45"
)

// Tree is everything that follows from one message, in the order it was read.
type Tree struct {
	Branches []Branch
}

// Branch is an operation with what follows from its result, or an attestation.
type Branch struct {
	Op   byte
	Tag  string // of an attestation
	Data []byte // an operation's argument, or an attestation's payload
	Next *Tree  // nil for an attestation
}

// Then adds an operation to t and returns the tree that follows from it.
func (t *Tree) Then(op byte, argument []byte) *Tree {
	next := &Tree{}
	t.Branches = append(t.Branches, Branch{Op: op, Data: argument, Next: next})
	return next
}

// Calendar returns the URL that a pending attestation names.
func (b Branch) Calendar() (string, bool) {
	if b.Tag != tagPending {
		return "", false
	}
	_, prefix := binary.Uvarint(b.Data)
	return string(b.Data[prefix:]), true
}

// Height returns the block that a Bitcoin attestation names.
func (b Branch) Height() (uint64, bool) {
	if b.Tag != tagBitcoin {
		return 0, false
	}
	height, _ := binary.Uvarint(b.Data)
	return height, true
}

// apply returns an operation's result, or nil for an unknown operation.
func apply(op byte, argument, message []byte) []byte {
	switch op {
	case Append:
		return slices.Concat(message, argument)
	case Prepend:
		return slices.Concat(argument, message)
	case Reverse:
		reversed := slices.Clone(message)
		slices.Reverse(reversed)
		return reversed
	case Hexlify:
		return hex.AppendEncode(nil, message)
	case SHA1:
		sum := sha1.Sum(message)
		return sum[:]
	case SHA256:
		sum := sha256.Sum256(message)
		return sum[:]
	case RIPEMD160:
		hash := ripemd160.New()
		hash.Write(message)
		return hash.Sum(nil)
	case Keccak256:
		hash := sha3.NewLegacyKeccak256()
		hash.Write(message)
		return hash.Sum(nil)
	}
	return nil
}

// Leaf is an attestation, with the message that it attests and the tree it hangs from.
type Leaf struct {
	Branch
	Message []byte
	Parent  *Tree
}

// Leaves runs the operations on message and returns every attestation.
func (t *Tree) Leaves(message []byte) []Leaf {
	var leaves []Leaf
	for _, b := range t.Branches {
		if b.Op == Attest {
			leaves = append(leaves, Leaf{b, message, t})
		} else {
			leaves = append(leaves, b.Next.Leaves(apply(b.Op, b.Data, message))...)
		}
	}
	return leaves
}

// Merge returns the union of trees over one message. It shares no node with
// them, and is sorted as the reference client sorts, whatever their order.
func Merge(trees ...*Tree) *Tree {
	var all []Branch
	for _, t := range trees {
		all = append(all, t.Branches...)
	}
	slices.SortFunc(all, compare)
	merged := &Tree{}
	for len(all) > 0 {
		branch := all[0]
		var following []*Tree
		for ; len(all) > 0 && compare(all[0], branch) == 0; all = all[1:] {
			following = append(following, all[0].Next)
		}
		if branch.Op != Attest {
			branch.Next = Merge(following...)
		}
		merged.Branches = append(merged.Branches, branch)
	}
	return merged
}

func compare(a, b Branch) int {
	heightA, _ := a.Height()
	heightB, _ := b.Height()
	calendarA, _ := a.Calendar()
	calendarB, _ := b.Calendar()
	return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Tag, b.Tag),
		cmp.Compare(heightA, heightB), cmp.Compare(calendarA, calendarB), bytes.Compare(a.Data, b.Data))
}
