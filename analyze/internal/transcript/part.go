package transcript

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"io"
)

// A PartSum is the digest of everything that one session of a database is read
// from. Its zero value is empty.
type PartSum struct{ hash hash.Hash }

// Add takes in one row: its ID, and every value of it that the parser uses.
func (s *PartSum) Add(row int64, values ...string) {
	if s.hash == nil {
		s.hash = sha256.New()
	}
	// Each value follows its length, so that no two lists of rows give the same bytes.
	header := binary.AppendVarint(make([]byte, 0, 32), row)
	header = binary.AppendUvarint(header, uint64(len(values)))
	for _, value := range values {
		header = binary.AppendUvarint(header, uint64(len(value)))
	}
	s.hash.Write(header)
	for _, value := range values {
		_, _ = io.WriteString(s.hash, value) // a hash takes every write
	}
}

func (s *PartSum) digest() (digest [sha256.Size]byte) {
	if s.hash != nil {
		s.hash.Sum(digest[:0])
	}
	return digest
}

// Part reads one session of a store that holds many, by calling read. It does not
// call read when the result for the same sum is already known, so sum must cover
// all that read depends on, and read must change nothing that a later Part uses.
func (r *Reader) Part(sum *PartSum, read func()) {
	if r.ReadPart == nil {
		read()
		return
	}
	r.ReadPart(sum.digest(), read)
}
