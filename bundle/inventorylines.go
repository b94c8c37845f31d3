package bundle

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"

	"github.com/go-json-experiment/json"
)

// A lineStream unpacks a volume's inventories one after another, and decodes
// their lines on all cores, ahead of the goroutine that uses them in order.
type lineStream struct {
	c             *Case
	ordered, idle chan *lineBatch
	// unwanted is an event of whose inventory no more is needed.
	unwanted atomic.Pointer[Event]
	bytes    int64
}

// lineBatch is a run of whole lines that one goroutine decodes.
type lineBatch struct {
	text    []byte
	lines   []inventoryLine
	badLine error // that of the line after those in lines
	decoded chan struct{}
	// The last batch of an inventory has the failure of the whole, if any.
	last bool
	err  error
}

const batchSize = 128 << 10

// blobError is the failure of an inventory's stored bytes, rather than of what they say.
type blobError struct{ error }

// streamLines starts on the events' inventories. Call next once for each.
func (c *Case) streamLines(events []*Event) *lineStream {
	ahead := 2*min(runtime.GOMAXPROCS(0), 4) + 2
	s := &lineStream{c: c, ordered: make(chan *lineBatch, ahead), idle: make(chan *lineBatch, ahead)}
	for range ahead {
		s.idle <- &lineBatch{decoded: make(chan struct{}, 1)}
	}
	go func() {
		for _, event := range events {
			b := <-s.idle
			err := s.unpack(event, func(from io.Reader) (err error) {
				b, err = s.split(event, from, b)
				return err
			})
			b.last, b.err = true, err
			s.send(b)
		}
	}()
	return s
}

func (s *lineStream) unpack(event *Event, read func(io.Reader) error) error {
	layer := event.Receipt.Layers[0]
	if err := event.volume.store.Check(context.Background(), layer.descriptor()); err != nil {
		return blobError{err}
	}
	compressed, err := s.open(event, layer)
	if err != nil {
		return err
	}
	if layer.UnpackedSize > maxInventoryBytes-s.bytes {
		return errors.New("the volume's inventories pass the limit of 2 GiB")
	}
	s.bytes += layer.UnpackedSize
	// The decoder reads a few bytes at a time, and each read of a blob opens it.
	return unpack(bufio.NewReaderSize(compressed, int(min(layer.Size, batchSize))), layer, read)
}

func (s *lineStream) open(event *Event, layer Layer) (io.Reader, error) {
	if layer.encrypted() && s.c.hostState != "" {
		return readHostInventory(s.c.hostState, layer)
	}
	return s.c.decrypted(event, layer)
}

// split fills b and further batches with lines, and returns the one that it has not sent.
func (s *lineStream) split(event *Event, from io.Reader, b *lineBatch) (*lineBatch, error) {
	text := bufio.NewScanner(from)
	text.Buffer(nil, maxInventoryLine)
	for text.Scan() {
		b.text = append(append(b.text, text.Bytes()...), '\n')
		if len(b.text) < batchSize {
			continue
		}
		if s.unwanted.Load() == event {
			return b, context.Canceled
		}
		s.send(b)
		b = <-s.idle
	}
	if errors.Is(text.Err(), bufio.ErrTooLong) {
		return b, errors.New("a line passes the limit of 16 MiB")
	}
	return b, text.Err()
}

func (s *lineStream) send(b *lineBatch) {
	go func() {
		b.decode()
		b.decoded <- struct{}{}
	}()
	s.ordered <- b
}

func (b *lineBatch) decode() {
	for text := range bytes.Lines(b.text) {
		var line inventoryLine
		b.badLine = json.Unmarshal(text, &line, json.RejectUnknownMembers(true))
		if b.badLine == nil {
			line.joinName()
			b.badLine = line.validate()
		}
		if b.badLine != nil {
			return
		}
		b.lines = append(b.lines, line)
	}
}

// next gives use each valid line of the next inventory, which is event's, and returns the first failure.
func (s *lineStream) next(event *Event, use func(*inventoryLine) error) (err error) {
	for number, last := 1, false; !last; {
		b := <-s.ordered
		<-b.decoded
		if err == nil {
			err = b.give(number, use)
		}
		if err != nil {
			s.unwanted.Store(event)
		}
		number, last = number+len(b.lines), b.last
		*b = lineBatch{text: b.text[:0], lines: b.lines[:0], decoded: b.decoded}
		s.idle <- b
	}
	return err
}

func (b *lineBatch) give(firstNumber int, use func(*inventoryLine) error) error {
	for i := range b.lines {
		if err := use(&b.lines[i]); err != nil {
			return fmt.Errorf("line %d: %w", firstNumber+i, err)
		}
	}
	if b.badLine != nil {
		return fmt.Errorf("line %d: %w", firstNumber+len(b.lines), b.badLine)
	}
	return b.err
}
