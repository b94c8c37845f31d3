package ots

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// Magic starts every proof file.
const Magic = "\x00OpenTimestamps\x00\x00Proof\x00\xbf\x89\xe2\xe8\x84\xe8\x92\x94"

const (
	version = 1
	fork    = 0xff // comes before every branch but a tree's last
	tagSize = 8

	urlCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._/:"
)

// The reference client's limits.
const (
	maxMessage = 4096
	maxPayload = 8192
	maxURL     = 1000
	maxDepth   = 256
)

// Locard's own limits, which bound the hashing and the requests that one proof
// can cause. A finished proof from four calendars has about 400 branches.
const (
	maxBranches     = 1 << 16
	maxAttestations = 512
)

var (
	digestSizes = map[byte]int{SHA1: 20, RIPEMD160: 20, SHA256: 32, Keccak256: 32}

	errTruncated = errors.New("it is cut short")
)

// File is a detached proof: a file's digest and the tree that follows from it.
type File struct {
	Hash   byte
	Digest []byte
	Tree   *Tree
}

// ParseFile reads a .ots file. Whatever it accepts, Bytes writes back exactly.
func ParseFile(data []byte) (*File, error) {
	rest, ok := bytes.CutPrefix(data, []byte(Magic))
	if !ok {
		return nil, errors.New("it does not start as one")
	}
	if len(rest) < 2 {
		return nil, errTruncated
	}
	if rest[0] != version {
		return nil, fmt.Errorf("version %d is not supported", rest[0])
	}
	hash, rest := rest[1], rest[2:]
	size, ok := digestSizes[hash]
	if !ok {
		return nil, fmt.Errorf("0x%02x is not a known hash", hash)
	}
	if len(rest) < size {
		return nil, errTruncated
	}
	tree, err := ParseTree(rest[size:], rest[:size])
	if err != nil {
		return nil, err
	}
	return &File{hash, bytes.Clone(rest[:size]), tree}, nil
}

// ParseTree reads a bare tree over message, which is what a calendar sends.
func ParseTree(data, message []byte) (*Tree, error) {
	r := reader{rest: bytes.Clone(data)}
	tree := r.tree(message, 1)
	r.finish()
	if r.err != nil {
		return nil, r.err
	}
	return tree, nil
}

// reader keeps its first error, and reads only zero values after it.
type reader struct {
	rest                   []byte
	branches, attestations int
	err                    error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err, r.rest = err, nil
	}
}

func (r *reader) finish() {
	if len(r.rest) > 0 {
		r.fail(fmt.Errorf("%d bytes follow its end", len(r.rest)))
	}
}

func (r *reader) take(size int) []byte {
	if len(r.rest) < size {
		r.fail(errTruncated)
		return make([]byte, size)
	}
	taken := r.rest[:size:size]
	r.rest = r.rest[size:]
	return taken
}

func (r *reader) number() uint64 {
	value, size := binary.Uvarint(r.rest)
	switch {
	case size == 0:
		r.fail(errTruncated)
	case size != len(binary.AppendUvarint(nil, value)):
		r.fail(errors.New("a number is too large or is padded"))
	default:
		r.take(size)
		return value
	}
	return 0
}

func (r *reader) sized(what string, limit uint64) []byte {
	size := r.number()
	if size > limit {
		r.fail(fmt.Errorf("%s of %d bytes passes the limit of %d", what, size, limit))
		return nil
	}
	return r.take(int(size))
}

func (r *reader) tree(message []byte, depth int) *Tree {
	if depth > maxDepth {
		r.fail(fmt.Errorf("it nests deeper than the limit of %d", maxDepth))
	}
	tree := &Tree{}
	for more := true; more && r.err == nil; {
		op := r.take(1)[0]
		more = op == fork
		if more {
			op = r.take(1)[0]
		}
		r.branches++
		if r.branches > maxBranches {
			r.fail(fmt.Errorf("it passes the limit of %d steps", maxBranches))
		}
		if op == Attest {
			tree.Branches = append(tree.Branches, r.attestation())
		} else {
			tree.Branches = append(tree.Branches, r.operation(op, message, depth))
		}
	}
	return tree
}

func (r *reader) operation(op byte, message []byte, depth int) Branch {
	branch := Branch{Op: op}
	if op == Append || op == Prepend {
		branch.Data = r.sized("an argument", maxMessage)
		if len(branch.Data) == 0 {
			r.fail(errors.New("an argument is empty"))
		}
	}
	result := apply(op, branch.Data, message)
	if result == nil {
		r.fail(fmt.Errorf("0x%02x is not a known operation", op))
	}
	if len(result) > maxMessage {
		r.fail(fmt.Errorf("a message of %d bytes passes the limit of %d", len(result), maxMessage))
	}
	branch.Next = r.tree(result, depth+1)
	return branch
}

func (r *reader) attestation() Branch {
	r.attestations++
	if r.attestations > maxAttestations {
		r.fail(fmt.Errorf("it passes the limit of %d attestations", maxAttestations))
	}
	branch := Branch{Op: Attest, Tag: string(r.take(tagSize))}
	branch.Data = r.sized("an attestation", maxPayload)
	payload := reader{rest: branch.Data}
	switch branch.Tag {
	case tagBitcoin, tagLitecoin:
		payload.number()
	case tagPending:
		if url := string(payload.sized("a calendar's URL", maxURL)); strings.Trim(url, urlCharacters) != "" {
			payload.fail(fmt.Errorf("the calendar URL %q holds a forbidden character", url))
		}
	default:
		return branch
	}
	payload.finish()
	if payload.err != nil {
		r.fail(fmt.Errorf("in an attestation, %w", payload.err))
	}
	return branch
}

// Bytes returns the .ots file.
func (f *File) Bytes() []byte {
	out := append([]byte(Magic), version, f.Hash)
	return f.Tree.appendTo(append(out, f.Digest...))
}

func (t *Tree) appendTo(out []byte) []byte {
	for i, b := range t.Branches {
		if i < len(t.Branches)-1 {
			out = append(out, fork)
		}
		out = append(append(out, b.Op), b.Tag...)
		if b.Op == Attest || b.Op == Append || b.Op == Prepend {
			out = append(binary.AppendUvarint(out, uint64(len(b.Data))), b.Data...)
		}
		if b.Op != Attest {
			out = b.Next.appendTo(out)
		}
	}
	return out
}
