package content

import (
	"bytes"
	"errors"
)

// StartsWith reports whether c starts with all of earlier. A file that has grown says so in its
// extents and costs no read, and one that was rewritten is read only up to its first difference.
// An error means that the bytes needed to tell cannot be had.
func (c *Content) StartsWith(earlier *Content) (bool, error) {
	switch {
	case c.Size < earlier.Size:
		return false, nil
	case earlier.Size == 0 || c.buildsOnAllOf(earlier):
		return true, nil
	case c.Lost != nil || earlier.Lost != nil:
		return false, errors.Join(c.Lost, earlier.Lost)
	}
	// The window grows, since most differences come early.
	const largestWindow = 4 << 20
	at, window := int64(0), int64(BlockSize)
	for at < earlier.Size {
		same, err := sameRange(c, earlier, at, min(window, earlier.Size-at))
		if !same {
			return false, err
		}
		at += window
		window = min(2*window, largestWindow)
	}
	return true, nil
}

func (c *Content) buildsOnAllOf(earlier *Content) bool {
	if c.Lost != nil || c.base == nil || c.base.Digest != earlier.Digest {
		return false
	}
	first := c.pieces[0]
	return first.pack == nil && first.size == earlier.Size
}

func sameRange(a, b *Content, at, size int64) (bool, error) {
	inA, inB := make([]byte, size), make([]byte, size)
	if _, err := a.inPacks(at, size).ReadAt(inA, at); err != nil {
		return false, err
	}
	if _, err := b.inPacks(at, size).ReadAt(inB, at); err != nil {
		return false, err
	}
	return bytes.Equal(inA, inB), nil
}
