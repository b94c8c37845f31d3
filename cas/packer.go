package cas

import (
	"archive/tar"
	"context"
	"io"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
)

// MaxMember is the most that one member of a pack holds.
const MaxMember = 4 << 20

const (
	packTarget = 64 << 20
	// Larger frames compress better; smaller ones cost less to read one file from.
	frameTarget = 4 << 20
	tarBlock    = 512
)

// lanes is how many frames are compressed or decompressed at once. Past four,
// the single reader of files is the bottleneck and more would only cost memory.
func lanes() int { return min(runtime.GOMAXPROCS(0), 4) }

// PackSink receives the stored bytes of one pack.
type PackSink interface {
	io.Writer
	// Finish is called after the last write, with the size of the pack's tar stream.
	Finish(plainSize int64) error
	// Discard is called instead when the pack is abandoned.
	Discard()
}

// Packer writes a series of packs. A pack is a .tar.zst file in independent
// frames with a seek table; each member is named for the offset of its data in
// the tar stream.
type Packer struct {
	ctx   context.Context
	group *errgroup.Group
	// Each frame goes to both: to any compressor, and in order to the writer.
	compress, write chan *packFrame
	idle            chan *packFrame
	stop            func()

	tar     *tar.Writer
	current *packFrame
	pack    int
	offset  int64
}

// packFrame is a frame on its way from Add to the sink.
type packFrame struct {
	plain, stored []byte
	endsPack      bool
	compressed    chan struct{}
}

// NewPacker returns a Packer that calls create for each pack in turn. End it with Close.
func NewPacker(ctx context.Context, create func() (PackSink, error)) *Packer {
	inFlight := lanes() + 2
	p := &Packer{
		compress: make(chan *packFrame, inFlight), write: make(chan *packFrame, inFlight),
		idle: make(chan *packFrame, inFlight),
	}
	p.group, p.ctx = errgroup.WithContext(ctx)
	p.stop = sync.OnceFunc(func() { close(p.compress); close(p.write) })
	for range inFlight {
		p.idle <- &packFrame{compressed: make(chan struct{}, 1)}
	}
	for range lanes() {
		p.group.Go(p.compressFrames)
	}
	p.group.Go(func() error { return p.writeFrames(create) })
	return p
}

// Add stores up to MaxMember bytes, and returns the pack's number in the
// series and the offset of the data in it.
func (p *Packer) Add(data []byte) (pack int, offset int64, err error) {
	if p.offset+int64(len(data)) > packTarget {
		if err := p.endPack(); err != nil {
			return 0, 0, err
		}
	}
	if p.tar == nil {
		p.tar = tar.NewWriter((*frameWriter)(p))
	}
	offset = p.offset + tarBlock
	err = p.tar.WriteHeader(&tar.Header{
		Name: strconv.FormatInt(offset, 10), Size: int64(len(data)),
		Mode: 0o600, ModTime: time.Unix(0, 0), Format: tar.FormatUSTAR,
	})
	if err != nil {
		return 0, 0, err
	}
	if _, err := p.tar.Write(data); err != nil {
		return 0, 0, err
	}
	return p.pack, offset, p.tar.Flush()
}

// EndFrame makes the next member start a frame, so that reading it does not
// decompress what came before.
func (p *Packer) EndFrame() {
	if p.current != nil {
		p.compress <- p.current
		p.write <- p.current
		p.current = nil
	}
}

// Close finishes the last pack and waits until every sink has finished. If the
// Packer's context has ended, it only cleans up.
func (p *Packer) Close() error {
	err := p.endPack()
	p.stop()
	if failure := p.group.Wait(); failure != nil {
		return failure
	}
	return err
}

func (p *Packer) endPack() error {
	if p.tar == nil {
		return nil
	}
	err := p.tar.Close()
	p.tar = nil
	if err != nil {
		return err
	}
	p.current.endsPack = true
	p.EndFrame()
	p.pack, p.offset = p.pack+1, 0
	return nil
}

// frameWriter cuts the tar stream into frames.
type frameWriter Packer

func (w *frameWriter) Write(data []byte) (int, error) {
	p := (*Packer)(w)
	for rest := data; len(rest) > 0; {
		if p.current != nil && len(p.current.plain) == frameTarget {
			p.EndFrame()
		}
		if p.current == nil {
			if err := context.Cause(p.ctx); err != nil {
				return 0, err
			}
			select {
			case p.current = <-p.idle:
			case <-p.ctx.Done():
				return 0, context.Cause(p.ctx)
			}
			if p.current.plain == nil {
				p.current.plain = make([]byte, 0, frameTarget)
			}
		}
		n := min(len(rest), frameTarget-len(p.current.plain))
		p.current.plain = append(p.current.plain, rest[:n]...)
		rest = rest[n:]
	}
	p.offset += int64(len(data))
	return len(data), nil
}

func (p *Packer) compressFrames() error {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(frameTarget), zstd.WithEncoderCRC(false)) // SHA-256 covers every byte twice already
	for f := range p.compress {
		if err == nil {
			f.stored = encoder.EncodeAll(f.plain, f.stored[:0])
		}
		f.compressed <- struct{}{}
	}
	return err
}

func (p *Packer) writeFrames(create func() (PackSink, error)) (err error) {
	var sink PackSink
	var frames []frame
	var plainSize int64
	defer func() {
		if sink != nil {
			sink.Discard()
		}
	}()
	for f := range p.write {
		<-f.compressed
		if err := context.Cause(p.ctx); err != nil {
			return err
		}
		if sink == nil {
			created, err := create() // beside an error, it may give a nil pointer that is no nil interface
			if err != nil {
				return err
			}
			sink = created
		}
		frames = append(frames, frame{storedSize: int32(len(f.stored)), plainSize: int32(len(f.plain))})
		plainSize += int64(len(f.plain))
		if f.endsPack {
			f.stored = appendSeekTable(f.stored, frames)
		}
		if _, err := sink.Write(f.stored); err != nil {
			return err
		}
		if f.endsPack {
			// Finishing waits for the disk, which the next pack need not.
			finished, size := sink, plainSize
			p.group.Go(func() error { return finished.Finish(size) })
			sink, frames, plainSize = nil, nil, 0
		}
		f.plain, f.endsPack = f.plain[:0], false
		p.idle <- f
	}
	return nil
}
