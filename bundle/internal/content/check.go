package content

import (
	"context"
	"crypto/sha256"
	"encoding"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/cas"
)

// Check hashes every content, sets Lost on each that fails, and returns the
// packs that do not hold exactly the recorded members. Each stored byte is
// decompressed and hashed once, however many times a file has grown.
func Check(ctx context.Context, batches []*Batch, progress func(int64)) (map[*Pack]error, error) {
	malformed := map[*Pack]error{}
	if len(batches) == 0 {
		return malformed, nil
	}
	// The first acquisition is most of a case, and hashing it takes twice as long as unpacking it.
	if front, back := batches[0].halves(); front != nil {
		var turn sync.Mutex
		inTurn := func(bytes int64) {
			turn.Lock()
			defer turn.Unlock()
			progress(bytes)
		}
		var group errgroup.Group
		inBack := map[*Pack]error{}
		group.Go(func() error { return checkInOrder(ctx, []*Batch{front}, inTurn, malformed) })
		group.Go(func() error { return checkInOrder(ctx, []*Batch{back}, inTurn, inBack) })
		if err := group.Wait(); err != nil {
			return nil, err
		}
		maps.Copy(malformed, inBack)
		batches = batches[1:]
	}
	return malformed, checkInOrder(ctx, batches, progress, malformed)
}

func checkInOrder(ctx context.Context, batches []*Batch, progress func(int64), malformed map[*Pack]error) error {
	var opened []*cas.Pack
	for _, batch := range batches {
		for _, pack := range batch.Packs {
			if p, err := pack.Open(); err != nil {
				malformed[pack], batch.Suspect = err, true
			} else {
				opened = append(opened, p)
			}
		}
	}
	c := checker{ctx: ctx, scanner: cas.NewScanner(ctx, opened), buffer: make([]byte, 256<<10), progress: progress}
	defer c.scanner.Close()
	for _, batch := range batches {
		rest := batch.Contents
		if !batch.Suspect {
			var err error
			if rest, err = c.scan(batch); err != nil {
				malformed[c.current] = err
			}
		}
		// Frames are independent, so most files in a damaged pack are still good.
		for _, content := range rest {
			_ = c.hash(content, c.copyByOffset) // which never fails the pack
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

type checker struct {
	ctx      context.Context
	scanner  *cas.Scanner
	buffer   []byte
	progress func(int64)
	current  *Pack
	waiting  []*Pack
}

// scan checks a batch in one pass. If a pack fails, it returns the contents that are left.
func (c *checker) scan(batch *Batch) ([]*Content, error) {
	c.current, c.waiting = nil, batch.Packs
	for i, content := range batch.Contents {
		if err := c.hash(content, c.copyNextMember); err != nil {
			return batch.Contents[i:], err
		}
	}
	for c.current != nil || len(c.waiting) > 0 {
		if err := c.nextPack(); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (c *checker) nextPack() error {
	if c.current != nil {
		if err := c.scanner.End(); err != nil {
			return err
		}
	}
	c.current = nil
	if len(c.waiting) == 0 {
		return nil
	}
	c.current, c.waiting = c.waiting[0], c.waiting[1:]
	pack, err := c.current.Open()
	if err != nil {
		return err
	}
	return c.scanner.Begin(pack)
}

func (c *checker) copyNextMember(sum hash.Hash, _ *Content, p piece) error {
	for p.pack != c.current {
		if !slices.Contains(c.waiting, p.pack) {
			return errors.New("its members are not recorded in their order")
		}
		if err := c.nextPack(); err != nil {
			return err
		}
	}
	return c.scanner.Member(sum, p.offset, p.size)
}

func (c *checker) copyByOffset(sum hash.Hash, content *Content, p piece) error {
	if content.Lost == nil {
		content.Lost = c.copy(sum, pieces{p}, p)
	}
	return nil
}

func (c *checker) copy(sum hash.Hash, from pieces, p piece) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	_, err := io.CopyBuffer(sum, io.NewSectionReader(from, p.at, p.size), c.buffer)
	return err
}

// hash checks one content. Its error is that of copyMember; a content that merely fails is marked Lost.
func (c *checker) hash(content *Content, copyMember func(hash.Hash, *Content, piece) error) error {
	base := content.base
	if base != nil && base.Lost != nil && content.Lost == nil {
		content.Lost = errors.New("it builds on earlier content that is damaged")
	}
	sum := sha256.New()
	var earlier pieces
	for _, p := range content.pieces {
		switch {
		case p.pack != nil:
			if err := copyMember(sum, content, p); err != nil {
				return err
			}
			c.progress(p.size)
		case content.Lost != nil:
		case p.at == 0 && p.size == base.Size && base.hashState != nil:
			content.Lost = sum.(encoding.BinaryUnmarshaler).UnmarshalBinary(base.hashState)
		default:
			if earlier == nil {
				earlier = base.inPacks(0, base.Size)
			}
			content.Lost = c.copy(sum, earlier, p)
		}
	}
	if content.isBase && content.Lost == nil {
		content.hashState, content.Lost = sum.(encoding.BinaryMarshaler).MarshalBinary()
	}
	if got := digest.NewDigest(digest.SHA256, sum); got != content.Digest && content.Lost == nil {
		content.Lost = fmt.Errorf("its bytes have the digest %s", got)
	}
	return nil
}
