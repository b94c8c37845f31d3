package transcript

import (
	"encoding/binary"
	"unsafe"

	"github.com/minio/highwayhash"
)

// A HashKey makes hashes that evidence cannot be crafted to collide in, while the key is secret.
type HashKey [highwayhash.Size]byte

// Hash gives a compact identity to a list of strings.
func (key HashKey) Hash(parts ...string) uint64 {
	var sum uint64
	start := binary.LittleEndian.Uint64(key[:])
	for _, part := range parts {
		// The hash so far is part of the key of the next, so the parts cannot run together.
		binary.LittleEndian.PutUint64(key[:], start^sum)
		sum = highwayhash.Sum64(unsafe.Slice(unsafe.StringData(part), len(part)), key[:])
	}
	return sum
}

// Hash is the same on every run. It is for IDs, where a crafted collision gains
// nothing, since evidence can as well repeat the ID.
func Hash(parts ...string) uint64 { return HashKey{}.Hash(parts...) }
