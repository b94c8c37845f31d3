// Package content keeps the bytes of files as extents of packs and of earlier
// content: it stores them, reads them back and checks them.
package content

import (
	"errors"
	"fmt"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/cas"
)

// BlockSize is the unit in which a changed file reuses its earlier content.
const BlockSize = 32 << 10

// Extent is a range of a file's content, as an inventory records it: one whole
// member of one of the event's packs, or the same range of earlier content.
type Extent struct {
	Pack    *int          `json:"pack,omitzero"`
	Earlier digest.Digest `json:"earlier,omitzero"`
	Offset  int64         `json:"offset"`
	Size    int64         `json:"size"`
}

// Pack is a pack that is opened when it is first read.
type Pack struct {
	Open func() (*cas.Pack, error)
}

// Content is one definition of a file's bytes.
type Content struct {
	Digest digest.Digest
	Size   int64
	// Lost says why the bytes cannot be had.
	Lost error

	base   *Content
	pieces []piece
	isBase bool
	// hashState is SHA-256's state after the last byte, from which the check of a longer version goes on.
	hashState []byte
}

// piece is an extent at its place in the content. With no pack it is a range of the base.
type piece struct {
	at, size, offset int64
	pack             *Pack
}

// Table holds the content that a volume has defined so far.
type Table map[digest.Digest]*Content

var empty = &Content{Digest: digest.FromBytes(nil)}

// Define resolves a record's extents. With none, the content is that which the
// volume already has under this digest.
//
// The rules keep a hostile inventory from costing more than its packs: earlier
// content is one base, is used in place, and is a base only once. So extents
// cannot loop, overlap or multiply.
func (t Table) Define(d digest.Digest, size int64, extents []Extent, packs []*Pack) *Content {
	if len(extents) == 0 {
		if known := t.find(d); known != nil && known.Size == size {
			return known
		}
		return &Content{Digest: d, Size: size, Lost: errors.New("no readable record gives its content")}
	}
	c := &Content{Digest: d, Size: size, pieces: make([]piece, 0, len(extents))}
	var at int64
	for _, extent := range extents {
		if extent.Size <= 0 || extent.Size > size-at || extent.Offset < 0 {
			c.Lost = errors.New("its extents do not add up to its size")
			return c
		}
		if err := t.addPiece(c, at, extent, packs); err != nil && c.Lost == nil {
			c.Lost = err
		}
		at += extent.Size
	}
	if at != size {
		c.Lost = errors.New("its extents do not add up to its size")
	}
	if t[d] == nil || t[d].Lost != nil {
		t[d] = c
	}
	return c
}

func (t Table) find(d digest.Digest) *Content {
	if d == empty.Digest {
		return empty
	}
	return t[d]
}

func (t Table) addPiece(c *Content, at int64, extent Extent, packs []*Pack) error {
	if extent.Pack != nil {
		if extent.Earlier != "" || *extent.Pack < 0 || *extent.Pack >= len(packs) {
			return errors.New("an extent names no pack of its event")
		}
		c.pieces = append(c.pieces, piece{at, extent.Size, extent.Offset, packs[*extent.Pack]})
		return nil
	}
	base, end := t[extent.Earlier], at+extent.Size
	switch {
	case base == nil:
		return fmt.Errorf("no readable record gives the earlier content %.80s", extent.Earlier)
	case base != c.base && (c.base != nil || base.isBase):
		return errors.New("it builds on two earlier contents, or on one that another file has built on")
	case extent.Offset != at || end > base.Size || at%BlockSize != 0 || end%BlockSize != 0 && end != base.Size:
		return errors.New("an extent of earlier content is not whole blocks in their own place")
	}
	c.base, base.isBase = base, true
	c.pieces = append(c.pieces, piece{at: at, size: extent.Size, offset: at})
	return base.Lost
}

// Packs yields the pack of each extent that c itself stored.
func (c *Content) Packs(yield func(*Pack) bool) {
	for _, p := range c.pieces {
		if p.pack != nil && !yield(p.pack) {
			return
		}
	}
}

// Base returns the earlier content that c builds on, or nil.
func (c *Content) Base() *Content { return c.base }
