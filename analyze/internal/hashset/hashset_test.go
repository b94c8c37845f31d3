package hashset

import (
	"math/rand/v2"
	"testing"
)

func TestSetAgreesWithAMap(t *testing.T) {
	var set Set
	seen, random := map[uint64]bool{}, rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		// Few enough values that most come twice, zero among them.
		hash := random.Uint64N(5000) * 0x9E3779B97F4A7C15
		if set.Add(hash) == seen[hash] {
			t.Fatalf("%#x was seen: %t, and Add says otherwise", hash, seen[hash])
		}
		seen[hash] = true
	}
}
