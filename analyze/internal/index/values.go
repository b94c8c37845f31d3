package index

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/s2"
	"github.com/minio/highwayhash"
	"github.com/shamaton/msgpack/v3"
)

// A Key is where a value is filed.
type Key [highwayhash.Size128]byte

// Key hashes all that a value depends on. Evidence cannot be crafted to collide, since the hash has the index's secret.
func (x *Index) Key(parts ...string) Key {
	var joined []byte
	for _, part := range parts {
		joined = binary.AppendUvarint(joined, uint64(len(part)))
		joined = append(joined, part...)
	}
	return highwayhash.Sum128(joined, x.secret[:])
}

// Save files a value, which must be plain data with exported fields.
func (x *Index) Save(key Key, value any) error {
	encoded, err := msgpack.MarshalAsArray(value)
	if err != nil {
		return err
	}
	return x.write(key, encoded, false)
}

// Load fills in what value points to, and reports whether the index has it whole.
func (x *Index) Load(key Key, value any) bool {
	encoded, found := x.read(key)
	return found && msgpack.UnmarshalAsArray(encoded, value) == nil
}

// SaveText files a bulky text under its own hash. Such texts are the first to go when the index is too large.
func (x *Index) SaveText(text []byte) (Key, error) {
	key := Key(highwayhash.Sum128(text, x.secret[:]))
	return key, x.write(key, text, true)
}

// ReplaceText files another text under the key that SaveText gave.
func (x *Index) ReplaceText(key Key, text []byte) error { return x.write(key, text, true) }

// LoadText returns what SaveText was given, or ErrDamaged.
func (x *Index) LoadText(key Key) (string, error) {
	text, found := x.PeekText(key)
	if !found {
		x.mu.Lock()
		defer x.mu.Unlock()
		return "", x.explain(errMissing)
	}
	return text, nil
}

// PeekText is like LoadText for a text that need not be there.
func (x *Index) PeekText(key Key) (text string, found bool) {
	plain, found := x.read(key)
	return unsafe.String(unsafe.SliceData(plain), len(plain)), found // nothing else has these bytes
}

// Has reports whether the index has a value whole.
func (x *Index) Has(key Key) bool {
	_, found := x.readCompressed(key)
	return found
}

// Keep saves a value from the sweep of Commit, as reading or writing it does.
func (x *Index) Keep(key Key) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.keep(key)
}

func (x *Index) keep(key Key) {
	if x.inUse != nil {
		x.inUse[key] = true
	}
}

var errMissing = errors.New("some records are missing from it")

var buffers = sync.Pool{New: func() any { return new([]byte) }}

const checksumSize = 4

// maxValue bounds what one stored value may unpack to.
const maxValue = 1 << 30

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers the key too, since a damaged tree can lead to another key's value.
func checksum(key Key, compressed []byte) uint32 {
	return crc32.Update(crc32.Checksum(key[:], castagnoli), castagnoli, compressed)
}

func (x *Index) write(key Key, plain []byte, bulky bool) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if room := s2.MaxEncodedLen(len(plain)) + checksumSize; cap(*buffer) < room {
		*buffer = make([]byte, room)
	}
	stored := s2.Encode((*buffer)[:cap(*buffer)], plain)
	stored = binary.LittleEndian.AppendUint32(stored, checksum(key, stored))

	x.mu.Lock()
	defer x.mu.Unlock()
	x.keep(key)
	x.written = true
	x.saved = append(x.saved, key)
	_, err := x.put.Exec(key[:], bulky, stored)
	return x.explain(err)
}

func (x *Index) read(key Key) ([]byte, bool) {
	compressed, found := x.readCompressed(key)
	if size, err := s2.DecodedLen(compressed); !found || err != nil || size > maxValue {
		return nil, false
	}
	plain, err := s2.Decode(nil, compressed)
	return plain, err == nil
}

func (x *Index) readCompressed(key Key) ([]byte, bool) {
	stored := x.fetch(key)
	if len(stored) < checksumSize {
		return nil, false
	}
	end := len(stored) - checksumSize
	return stored[:end], binary.LittleEndian.Uint32(stored[end:]) == checksum(key, stored[:end])
}

func (x *Index) fetch(key Key) (stored []byte) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.get == nil || x.fresh && !x.inUse[key] {
		return nil
	}
	x.keep(key)
	if err := x.get.QueryRow(key[:]).Scan(&stored); err != nil {
		return nil // if the file is damaged, writing the value anew will show it
	}
	return stored
}
