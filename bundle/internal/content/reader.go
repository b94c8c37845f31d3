package content

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sort"
)

// Reader returns c's bytes. It does not check them against the digest.
func (c *Content) Reader() (*io.SectionReader, error) {
	if c.Lost != nil {
		return nil, c.Lost
	}
	return io.NewSectionReader(c.inPacks(0, c.Size), 0, c.Size), nil
}

// inPacks follows a range of c down through its earlier versions until all of it lies in packs.
func (c *Content) inPacks(at, size int64) pieces {
	var found pieces
	for open := []piece{{at: at, size: size}}; len(open) > 0 && c != nil; c = c.base {
		var deeper []piece
		for _, want := range open {
			for _, p := range pieces(c.pieces).from(want.at) {
				start, end := max(p.at, want.at), min(p.at+p.size, want.at+want.size)
				if start >= end {
					break
				}
				if part := (piece{start, end - start, p.offset + start - p.at, p.pack}); p.pack != nil {
					found = append(found, part)
				} else {
					deeper = append(deeper, part)
				}
			}
		}
		open = deeper
	}
	slices.SortFunc(found, func(a, b piece) int { return cmp.Compare(a.at, b.at) })
	return found
}

// pieces are adjacent and in order.
type pieces []piece

func (list pieces) from(at int64) pieces {
	return list[sort.Search(len(list), func(i int) bool { return list[i].at+list[i].size > at }):]
}

func (list pieces) ReadAt(out []byte, at int64) (n int, err error) {
	for _, p := range list.from(at) {
		if n == len(out) {
			break
		}
		pack, err := p.pack.Open()
		if err != nil {
			return n, err
		}
		skip := at + int64(n) - p.at
		read, err := pack.ReadAt(out[n:n+int(min(int64(len(out)-n), p.size-skip))], p.offset+skip)
		n += read
		if errors.Is(err, io.EOF) {
			return n, io.ErrUnexpectedEOF
		} else if err != nil {
			return n, err
		}
	}
	if n < len(out) {
		return n, io.EOF
	}
	return n, nil
}
