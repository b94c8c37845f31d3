package fleet

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
)

// A Shard is one share of a fleet's cases. The zero value is all of them.
type Shard struct{ Index, Count int }

// maxShards is the most that a Kubernetes Indexed Job can have.
const maxShards = 100_000

// String returns the shard as I/N.
func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// MarshalText returns the shard as I/N.
func (s Shard) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText accepts I/N, where I counts from 0.
func (s *Shard) UnmarshalText(text []byte) error {
	index, count, _ := strings.Cut(strings.TrimSpace(string(text)), "/")
	i, badIndex := strconv.Atoi(index)
	n, badCount := strconv.Atoi(count)
	if badIndex != nil || badCount != nil || n < 1 {
		return fmt.Errorf("%q is not a shard: write I/N, such as 0/4", text)
	}
	*s = Shard{i, n}
	return s.check()
}

func (s Shard) check() error {
	if s != (Shard{}) && (s.Index < 0 || s.Index >= s.Count || s.Count > maxShards) {
		return fmt.Errorf("there is no shard %s: I counts from 0 to N-1, and N is at most %d", s, maxShards)
	}
	return nil
}

// partial reports whether other shards have some of the cases.
func (s Shard) partial() bool { return s.Count > 1 }

func (s Shard) owns(name string) bool { return !s.partial() || owner(name, s.Count) == s.Index }

// owner depends on the name alone, so a case stays in its shard as others come and go.
func owner(name string, shards int) int {
	sum := sha256.Sum256([]byte(name))
	return int(binary.BigEndian.Uint64(sum[:]) % uint64(shards))
}
