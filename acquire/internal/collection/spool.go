package collection

import (
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/locard-dfir/locard/internal/scratch"
)

const spoolBlock = 256 << 10

// spool keeps a stream so that any part of it can be read again. Each block is compressed on its own.
type spool struct {
	file *scratch.File
	// ends holds where each block ends in the file, after a 0.
	ends    []int64
	room    int64
	pending []byte
	packed  []byte

	mu sync.Mutex
	// Most reads are of the block that the last one ended in.
	cached     []byte
	cachedFrom int64
}

func newSpool(folder string, limit int64) (*spool, error) {
	file, err := scratch.Create(folder)
	if err != nil {
		return nil, err
	}
	return &spool{file: file, ends: []int64{0}, room: limit, cachedFrom: -1}, nil
}

func (s *spool) Write(p []byte) (int, error) {
	s.room -= int64(len(p))
	if s.room < 0 {
		return 0, errBomb
	}
	for rest := p; len(rest) > 0; {
		n := min(len(rest), spoolBlock-len(s.pending))
		s.pending = append(s.pending, rest[:n]...)
		rest = rest[n:]
		if len(s.pending) == spoolBlock {
			if err := s.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

// flush ends a block. Only the last may be short.
func (s *spool) flush() error {
	s.packed = s2.Encode(s.packed[:cap(s.packed)], s.pending)
	s.pending = s.pending[:0]
	start := s.ends[len(s.ends)-1]
	if _, err := s.file.WriteAt(s.packed, start); err != nil {
		return fmt.Errorf("no room for its temporary copy: %w", err)
	}
	s.ends = append(s.ends, start+int64(len(s.packed)))
	return nil
}

func (s *spool) ReadAt(p []byte, offset int64) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if err := s.load(at / spoolBlock); err != nil {
			return n, err
		}
		if at%spoolBlock >= int64(len(s.cached)) {
			return n, io.EOF
		}
		n += copy(p[n:], s.cached[at%spoolBlock:])
	}
	return n, nil
}

func (s *spool) load(block int64) (err error) {
	if block == s.cachedFrom {
		return nil
	}
	if block+1 >= int64(len(s.ends)) {
		return io.EOF
	}
	packed := make([]byte, s.ends[block+1]-s.ends[block])
	if _, err := s.file.ReadAt(packed, s.ends[block]); err != nil {
		return err
	}
	s.cachedFrom = -1
	s.cached, err = s2.Decode(s.cached[:cap(s.cached)], packed)
	if err == nil {
		s.cachedFrom = block
	}
	return err
}
