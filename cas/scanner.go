package cas

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
)

// Scanner reads every member of a list of packs once, in order, while other
// goroutines decompress ahead of it. It confirms that the tar program would
// find the same members.
type Scanner struct {
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	ordered chan *batch
	idle    chan []byte

	batch  *batch
	unread []byte
	pack   *Pack
	offset int64
}

// batch is a run of frames that is decompressed as one job.
type batch struct {
	pack   *Pack
	frames []frame
	plain  []byte
	err    error
	done   chan struct{}
}

// NewScanner starts to decompress the packs. End it with Close.
func NewScanner(ctx context.Context, packs []*Pack) *Scanner {
	ahead := min(lanes(), 3) + 1 // enough to keep the one reader, which hashes, busy
	s := &Scanner{ordered: make(chan *batch, ahead), idle: make(chan []byte, ahead)}
	s.ctx, s.cancel = context.WithCancel(ctx)
	for range ahead {
		s.idle <- nil
	}
	s.workers.Go(func() { s.decodeAhead(packs) })
	return s
}

// Close stops the decompression.
func (s *Scanner) Close() {
	s.cancel()
	s.workers.Wait()
}

func (s *Scanner) decodeAhead(packs []*Pack) {
	defer close(s.ordered)
	for _, pack := range packs {
		for rest := pack.frames; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].plain+int64(rest[n].plainSize)-rest[0].plain <= frameTarget {
				n++
			}
			b := &batch{pack: pack, frames: rest[:n], done: make(chan struct{})}
			select {
			case b.plain = <-s.idle:
			case <-s.ctx.Done():
				return
			}
			s.workers.Go(func() {
				b.plain, b.err = pack.decode(b.frames, b.plain)
				close(b.done)
			})
			s.ordered <- b
			rest = rest[n:]
		}
	}
}

// Begin moves to the start of a pack, passing over what is left of earlier ones.
func (s *Scanner) Begin(pack *Pack) error {
	for s.batch == nil || s.batch.pack != pack {
		if err := s.nextBatch(); err != nil {
			return err
		}
	}
	s.pack, s.offset = pack, 0
	return nil
}

// header reads the tar header that is due. A reader for each one lets Member take the data without a copy.
func (s *Scanner) header() (*tar.Header, error) { return tar.NewReader((*packStream)(s)).Next() }

// Member copies the pack's next member to w. It must have this offset and size.
func (s *Scanner) Member(w io.Writer, offset, size int64) error {
	due := s.offset + tarBlock
	header, err := s.header()
	if err != nil {
		return fmt.Errorf("the member at %d: %w", offset, err)
	}
	if header.Typeflag != tar.TypeReg || header.Name != strconv.FormatInt(offset, 10) || header.Size != size ||
		s.offset != offset || due != offset {
		return fmt.Errorf("it has the member %.100q of %d bytes where a regular member \"%d\" of %d bytes is recorded",
			header.Name, header.Size, offset, size)
	}
	if err := s.copy(w, size); err != nil {
		return err
	}
	return s.copy(io.Discard, -size&(tarBlock-1))
}

func (s *Scanner) copy(w io.Writer, size int64) error {
	for size > 0 {
		data, err := s.take(size)
		if err == nil {
			_, err = w.Write(data)
		}
		if err != nil {
			return fmt.Errorf("at %d in its tar stream: %w", s.offset, err)
		}
		size -= int64(len(data))
	}
	return nil
}

// End confirms that the pack holds nothing more.
func (s *Scanner) End() error {
	due := s.offset + 2*tarBlock
	if header, err := s.header(); err == nil {
		return fmt.Errorf("it has a member %.100q that no record names", header.Name)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	if s.offset != due || s.offset != s.pack.size {
		return errors.New("its tar stream does not end after its last member")
	}
	return nil
}

func (s *Scanner) nextBatch() error {
	if s.batch != nil {
		s.idle <- s.batch.plain
	}
	s.batch = <-s.ordered
	if s.batch == nil {
		return errors.Join(s.ctx.Err(), io.ErrUnexpectedEOF)
	}
	<-s.batch.done
	s.unread = s.batch.plain
	return s.ctx.Err()
}

// take returns the next bytes of the current pack, up to most.
func (s *Scanner) take(most int64) ([]byte, error) {
	if s.offset == s.pack.size {
		return nil, io.EOF
	}
	if len(s.unread) == 0 && s.batch.err == nil {
		if err := s.nextBatch(); err != nil {
			return nil, err
		}
	}
	if s.batch.err != nil {
		return nil, s.batch.err
	}
	data := s.unread[:min(most, int64(len(s.unread)))]
	s.unread, s.offset = s.unread[len(data):], s.offset+int64(len(data))
	return data, nil
}

// packStream is the tar stream of the Scanner's current pack.
type packStream Scanner

func (p *packStream) Read(out []byte) (int, error) {
	data, err := (*Scanner)(p).take(int64(len(out)))
	return copy(out, data), err
}
