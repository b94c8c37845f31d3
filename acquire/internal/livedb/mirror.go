package livedb

import (
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/internal/scratch"
)

const (
	blockSize = 256 << 10
	// A copy keeps this many blocks in memory, and the rest in a temporary file.
	blocksInMemory = 32
)

var seed = maphash.MakeSeed()

// mirror is the copy of one file. Reading the file again costs little more than a pass over the system's
// cache, since only the blocks that differ are written. A short pass is what lets it fit between two checkpoints.
type mirror struct {
	// info is nil if the file did not exist.
	info    fs.FileInfo
	details hostfs.Details

	size          int64
	sums          []uint64
	first         [blocksInMemory][]byte
	rest          *scratch.File
	scratchFolder string
}

func (m *mirror) update(ctx context.Context, live io.ReaderAt, size int64) (changed bool, err error) {
	buffer := make([]byte, min(size, blockSize))
	var read int64
	for i := 0; read < size; i++ {
		n, err := live.ReadAt(buffer[:min(size-read, blockSize)], read)
		if err != nil && err != io.EOF {
			return false, ErrNotCopied
		}
		if i == len(m.sums) {
			m.sums = append(m.sums, 0)
		}
		if sum := maphash.Bytes(seed, buffer[:n]); sum != m.sums[i] {
			m.sums[i], changed = sum, true
			if err := m.write(i, buffer[:n]); err != nil {
				return false, fmt.Errorf("copying a database: %w", err)
			}
		}
		read += int64(n)
		if n < blockSize || ctx.Err() != nil {
			break
		}
	}
	changed = changed || read != m.size
	m.size = read
	return changed, ctx.Err()
}

func (m *mirror) write(block int, data []byte) (err error) {
	if block < blocksInMemory {
		m.first[block] = append(m.first[block][:0], data...)
		return nil
	}
	if m.rest == nil {
		if m.rest, err = scratch.Create(m.scratchFolder); err != nil {
			return err
		}
	}
	_, err = m.rest.WriteAt(data, int64(block-blocksInMemory)*blockSize)
	return err
}

// ReadAt reads a range that lies within the copy.
func (m *mirror) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= blocksInMemory*blockSize {
			more, err := m.rest.ReadAt(p[n:], at-blocksInMemory*blockSize)
			return n + more, err
		}
		n += copy(p[n:], m.first[at/blockSize][at%blockSize:])
	}
	return n, nil
}

func (m *mirror) head(size int) []byte {
	if m.info == nil || m.size == 0 {
		return nil
	}
	return m.first[0][:min(int64(size), m.size)]
}

func (m *mirror) close() {
	if m.rest != nil {
		m.rest.Close()
	}
}
