package content

// Batch is what one acquisition stored: its packs, and the contents that it
// defined, in the order of their members.
type Batch struct {
	Packs    []*Pack
	Contents []*Content
	// Suspect is set when a pack is already known to be damaged.
	Suspect bool
}

// halves cuts b, as near its middle as it can, into two batches that share no pack and
// need no other content. It returns nil if there is no such cut, or if b is out of order.
func (b *Batch) halves() (front, back *Batch) {
	offCentre := func(pack int) int { return max(2*pack-len(b.Packs), len(b.Packs)-2*pack) }
	pack, cutPack, cutContent := 0, 0, 0
	for i, content := range b.Contents {
		for n, p := range content.pieces {
			if p.pack == nil {
				return nil, nil
			} else if p.pack == b.Packs[pack] {
				continue
			}
			pack++
			if pack == len(b.Packs) || p.pack != b.Packs[pack] {
				return nil, nil
			}
			if n == 0 && offCentre(pack) < offCentre(cutPack) {
				cutPack, cutContent = pack, i
			}
		}
	}
	if cutPack == 0 {
		return nil, nil
	}
	return &Batch{b.Packs[:cutPack], b.Contents[:cutContent], b.Suspect}, &Batch{b.Packs[cutPack:], b.Contents[cutContent:], b.Suspect}
}
