package cas

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
)

// Pack reads a pack's tar stream at any offset. It is safe for concurrent use.
type Pack struct {
	stored *io.SectionReader
	frames []frame
	size   int64
	cache  *FrameCache
}

// OpenPack reads the seek table of a pack whose tar stream has plainSize bytes.
func OpenPack(stored *io.SectionReader, plainSize int64, cache *FrameCache) (*Pack, error) {
	frames, err := readSeekTable(stored, plainSize)
	if err != nil {
		return nil, err
	}
	return &Pack{stored, frames, plainSize, cache}, nil
}

// ReadAt reads from the tar stream.
func (p *Pack) ReadAt(out []byte, offset int64) (n int, err error) {
	i := sort.Search(len(p.frames), func(i int) bool { return p.frames[i].plain > offset }) - 1
	for ; n < len(out); i++ {
		if i < 0 || offset >= p.size {
			return n, io.EOF
		}
		cached := p.cache.hold(p, i)
		err = cached.err
		if err == nil {
			copied := copy(out[n:], cached.plain[offset-p.frames[i].plain:])
			n, offset = n+copied, offset+int64(copied)
		}
		p.cache.release(cached)
		if err != nil {
			return n, err
		}
	}
	return n, nil
}

// The decoder never writes past the capacity of its destination, so a frame
// cannot unpack to more than its seek table says.
var frameDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(64<<20))
})

var storedBuffers = sync.Pool{New: func() any { return new([]byte) }}

// decode returns the plain bytes of adjacent frames, in buffer if that is large enough.
func (p *Pack) decode(frames []frame, buffer []byte) ([]byte, error) {
	decoder, err := frameDecoder()
	if err != nil {
		return buffer, err
	}
	first, last := frames[0], frames[len(frames)-1]
	scratch := storedBuffers.Get().(*[]byte)
	defer storedBuffers.Put(scratch)
	storedSize := int(last.stored-first.stored) + int(last.storedSize)
	*scratch = slices.Grow((*scratch)[:0], storedSize)[:storedSize]
	if n, err := p.stored.ReadAt(*scratch, first.stored); n < storedSize {
		return buffer, err
	}
	// Spare room lets the decoder take its fast path up to the last byte.
	buffer = slices.Grow(buffer[:0], int(last.plain-first.plain)+int(last.plainSize)+64)
	for _, f := range frames {
		stored := (*scratch)[f.stored-first.stored:][:f.storedSize]
		plain, err := decoder.DecodeAll(stored, buffer[len(buffer):len(buffer):len(buffer)+int(f.plainSize)+64])
		if err == nil && len(plain) != int(f.plainSize) {
			err = fmt.Errorf("it unpacks to %d bytes, not %d", len(plain), f.plainSize)
		}
		if err != nil {
			return buffer, fmt.Errorf("the frame at byte %d: %w", f.stored, err)
		}
		buffer = buffer[:len(buffer)+len(plain)]
		if &plain[0] != &buffer[len(buffer)-len(plain)] {
			copy(buffer[len(buffer)-len(plain):], plain)
		}
	}
	return buffer, nil
}

// FrameCache keeps the frames that were last read, for any number of packs.
// Its zero value is ready for use.
type FrameCache struct {
	mu     sync.Mutex
	frames []*cachedFrame // least recently used first
}

type cachedFrame struct {
	pack           *Pack
	index          int
	readers        int
	decoded        sync.Once
	started, ready atomic.Bool
	plain          []byte
	err            error
}

// hold returns a decoded frame, whose buffer is not reused until release.
func (c *FrameCache) hold(pack *Pack, index int) *cachedFrame {
	f := c.reserve(pack, index)
	// Readers go through neighbouring files side by side. One that would only wait for another unpacks what comes next.
	if !f.ready.Load() && f.started.Swap(true) && index+1 < len(pack.frames) {
		next := c.reserve(pack, index+1)
		if !next.started.Swap(true) {
			next.decode()
		}
		c.release(next)
	}
	f.decode()
	return f
}

func (c *FrameCache) reserve(pack *Pack, index int) *cachedFrame {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := &cachedFrame{pack: pack, index: index}
	if i := slices.IndexFunc(c.frames, func(old *cachedFrame) bool { return old.pack == pack && old.index == index }); i >= 0 {
		f = c.frames[i]
		c.frames = slices.Delete(c.frames, i, i+1)
	} else if len(c.frames) >= min(4+runtime.GOMAXPROCS(0), 24) {
		if i := slices.IndexFunc(c.frames, func(old *cachedFrame) bool { return old.readers == 0 }); i >= 0 {
			f.plain = c.frames[i].plain
			c.frames = slices.Delete(c.frames, i, i+1)
		}
	}
	f.readers++
	c.frames = append(c.frames, f)
	return f
}

// decode unpacks the frame, unless someone has. It waits for anyone who is doing so.
func (f *cachedFrame) decode() {
	f.decoded.Do(func() {
		f.plain, f.err = f.pack.decode(f.pack.frames[f.index:f.index+1], f.plain)
		f.ready.Store(true)
	})
}

func (c *FrameCache) release(f *cachedFrame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f.readers--
}
