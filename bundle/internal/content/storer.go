package content

import (
	"bytes"
	"context"
	"crypto/sha256"
	"hash"
	"io"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/cas"
)

// Storer writes to packs only those bytes of a file that the volume lacks.
type Storer struct {
	ctx    context.Context
	packer *cas.Packer
	table  Table
	sizes  map[int64]bool
	buffer []byte
	// A first acquisition fills large frames. In a later one each file starts a
	// frame, or reading a transcript would decompress everything else that
	// changed, for every hour in which it grew.
	framePerFile bool
	// Blocks returns the digests of a database's blocks, or nil if they cannot be had.
	Blocks func(*Content) []byte
}

// Stored is the outcome of storing one file.
type Stored struct {
	Digest  digest.Digest
	Size    int64
	Extents []Extent
	// NewBytes is how much went into packs.
	NewBytes int64
	// Extends is set when the file starts with all of its earlier content.
	Extends bool
	// Blocks holds the SHA-256 of each block, if the file is a database.
	Blocks []byte
	// ReadError is what ended the read early, other than the end of the file.
	ReadError error
}

// NewStorer returns a Storer that adds to table.
func NewStorer(ctx context.Context, packer *cas.Packer, table Table) *Storer {
	s := &Storer{ctx: ctx, packer: packer, table: table, sizes: map[int64]bool{}, framePerFile: len(table) > 0}
	for _, known := range table {
		s.sizes[known.Size] = true
	}
	return s
}

// Store reads up to size bytes of file. earlier is its last content, or nil.
// The digest is always that of the bytes as they were read, so a file that
// changes meanwhile cannot spoil the case. An error is the case's, not the file's.
func (s *Storer) Store(file io.ReaderAt, size int64, earlier *Content) (Stored, error) {
	job := &storeJob{Storer: s, file: file, sum: sha256.New()}
	if earlier != nil {
		job.earlier = *earlier
		if known := s.table[earlier.Digest]; known != nil && !known.isBase && known.Lost == nil {
			job.base = known
		}
	}
	if err := job.run(size); err != nil {
		return Stored{}, err
	}
	if job.Size < job.earlier.Size {
		job.Extends = false // it was cut short after its start was compared
	}
	return job.finish(), nil
}

type storeJob struct {
	*Storer
	Stored
	file    io.ReaderAt
	sum     hash.Hash
	earlier Content
	// base is the earlier content, if this volume has it and nothing has built on it yet.
	base *Content
}

func (j *storeJob) run(size int64) error {
	if j.earlier.Digest != "" && size >= j.earlier.Size {
		if err := j.hashTo(j.earlier.Size); err != nil {
			return err
		}
		j.Extends = digest.NewDigest(digest.SHA256, j.sum) == j.earlier.Digest
		if j.Extends && j.Size == size && j.isKnown() {
			return nil
		}
		if j.Extends && j.base != nil && j.Size > 0 && !j.isDatabase() {
			j.reuse(0, j.Size)
			return j.storeTo(size)
		}
		j.restart()
	}
	// A large file is hashed in advance only when its size suggests a copy.
	if size > cas.MaxMember && j.sizes[size] {
		if err := j.hashTo(size); err != nil || j.isKnown() {
			return err
		}
		j.restart()
	}
	if j.hasBlocks(size) {
		return j.storeBlocks(size)
	}
	if size > cas.MaxMember {
		return j.storeTo(size)
	}
	data := j.read(size)
	if j.isKnown() {
		return nil
	}
	return j.store(data)
}

// finish tells the table of what was stored, so that a copy of it is not.
func (j *storeJob) finish() Stored {
	j.Digest = digest.NewDigest(digest.SHA256, j.sum)
	if len(j.Extents) > 0 && j.table[j.Digest] == nil {
		j.table[j.Digest], j.sizes[j.Size] = &Content{Digest: j.Digest, Size: j.Size, isBase: true}, true
	}
	return j.Stored
}

func (j *storeJob) restart() {
	j.sum.Reset()
	j.Size, j.ReadError = 0, nil
}

func (j *storeJob) isKnown() bool {
	known := j.table.find(digest.NewDigest(digest.SHA256, j.sum))
	return known != nil && known.Lost == nil
}

var databaseMagic = []byte("SQLite format 3\x00")

func (j *storeJob) isDatabase() bool {
	head := make([]byte, len(databaseMagic))
	n, _ := j.file.ReadAt(head, 0) // a real read follows, and reports any error
	return bytes.Equal(head[:n], databaseMagic)
}

func (j *storeJob) hasBlocks(size int64) bool { return size > 2*BlockSize && j.isDatabase() }

// read hashes and returns the next bytes before end.
func (j *storeJob) read(end int64) []byte {
	if j.buffer == nil {
		j.buffer = make([]byte, cas.MaxMember)
	}
	data := j.fill(j.buffer[:min(end-j.Size, cas.MaxMember)])
	j.sum.Write(data)
	return data
}

// fill reads the next bytes into data. It returns none once the file has given out.
func (j *storeJob) fill(data []byte) []byte {
	if len(data) == 0 || j.ReadError != nil {
		return nil
	}
	n, err := j.file.ReadAt(data, j.Size)
	if err != io.EOF {
		j.ReadError = err
	}
	j.Size += int64(n)
	return data[:n]
}

func (j *storeJob) hashTo(end int64) error {
	for j.ctx.Err() == nil && len(j.read(end)) > 0 {
	}
	return j.ctx.Err()
}

func (j *storeJob) storeTo(end int64) error {
	for data := j.read(end); len(data) > 0; data = j.read(end) {
		if err := j.store(data); err != nil {
			return err
		}
	}
	return nil
}

func (j *storeJob) store(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if j.framePerFile && j.NewBytes == 0 {
		j.packer.EndFrame()
	}
	pack, offset, err := j.packer.Add(data)
	j.Extents = append(j.Extents, Extent{Pack: &pack, Offset: offset, Size: int64(len(data))})
	j.NewBytes += int64(len(data))
	return err
}

func (j *storeJob) reuse(at, size int64) {
	j.base.isBase = true
	if last := len(j.Extents) - 1; last >= 0 && j.Extents[last].Pack == nil {
		j.Extents[last].Size += size
		return
	}
	j.Extents = append(j.Extents, Extent{Earlier: j.base.Digest, Offset: at, Size: size})
}

// storeBlocks stores the blocks of a database that differ from those of its earlier content.
func (j *storeJob) storeBlocks(size int64) error {
	var old []byte
	if j.base != nil {
		old = j.Storer.Blocks(j.base)
	}
	for data := j.read(size); len(data) > 0; data = j.read(size) {
		start, changedFrom := j.Size-int64(len(data)), 0
		for i := 0; i < len(data); i += BlockSize {
			block, at := data[i:min(i+BlockSize, len(data))], start+int64(i)
			sum := sha256.Sum256(block)
			slot := len(j.Stored.Blocks)
			j.Stored.Blocks = append(j.Stored.Blocks, sum[:]...)
			if slot >= len(old) || !bytes.HasPrefix(old[slot:], sum[:]) {
				continue
			}
			if err := j.store(data[changedFrom:i]); err != nil {
				return err
			}
			j.reuse(at, int64(len(block)))
			changedFrom = i + len(block)
		}
		if err := j.store(data[changedFrom:]); err != nil {
			return err
		}
		if len(data)%BlockSize != 0 {
			break // the end of the file, even if it has since grown again
		}
	}
	return j.ctx.Err()
}

// BlockDigests reads c and returns the SHA-256 of each block, or nil if it cannot be read.
func BlockDigests(c *Content) []byte {
	reader, err := c.Reader()
	var sums []byte
	for block := make([]byte, BlockSize); err == nil; {
		var n int
		n, err = io.ReadFull(reader, block)
		if n > 0 {
			sum := sha256.Sum256(block[:n])
			sums = append(sums, sum[:]...)
		}
	}
	if int64(len(sums)/sha256.Size) != (c.Size+BlockSize-1)/BlockSize {
		return nil
	}
	return sums
}
