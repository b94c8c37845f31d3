// Package hashset remembers which hashes have been seen. An analysis keeps one
// for each of millions of records, and a map would take over twice the memory.
package hashset

// A Set holds hashes that are evenly spread. Its zero value is empty.
type Set struct {
	slots []uint64 // open addressing; 0 is a free slot
	count int
	zero  bool
}

// Add reports whether hash is new.
func (s *Set) Add(hash uint64) (added bool) {
	if hash == 0 {
		added, s.zero = !s.zero, true
		return added
	}
	if s.count >= len(s.slots)/4*3 {
		old := s.slots
		s.slots = make([]uint64, max(len(old)/2*3, 64))
		for _, known := range old {
			if known != 0 {
				*s.slot(known) = known
			}
		}
	}
	slot := s.slot(hash)
	added = *slot == 0
	if added {
		*slot, s.count = hash, s.count+1
	}
	return added
}

// slot returns where hash is, or belongs.
func (s *Set) slot(hash uint64) *uint64 {
	i := hash % uint64(len(s.slots))
	for s.slots[i] != 0 && s.slots[i] != hash {
		i++
		if i == uint64(len(s.slots)) {
			i = 0
		}
	}
	return &s.slots[i]
}
