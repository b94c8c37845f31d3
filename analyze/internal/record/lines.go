package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"weak"

	"github.com/klauspost/compress/zstd"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// The limits on a compressed transcript.
const (
	maxExpansion = 1000
	maxWindow    = 64 << 20
)

// ErrLongLine is the fault of a line that is longer than MaxLine.
var ErrLongLine = fmt.Errorf("%w of %d MiB for a line", model.ErrLimit, MaxLine>>20)

var errExpansion = fmt.Errorf("%w for a compressed transcript: %d times its size, or %d MiB",
	model.ErrLimit, maxExpansion, maxWindow>>20)

// A Line is a line that is not blank. Text lasts until the next one is read.
type Line struct {
	Text    []byte
	Cite    model.Citation
	TooLong bool // it passed MaxLine, and Text is empty
}

// A Splitter reads one file after another by lines, and reuses its memory.
type Splitter struct {
	in   *bufio.Reader
	long []byte // gathers a line that does not fit in's buffer
	// largest is used again until it is collected: a file is often read twice.
	largest weak.Pointer[[MaxLine + 1]byte]
}

// keptLine is the size of the longest line whose memory is reused.
const keptLine = 4 << 20

// Lines calls visit with each line of f until it returns false. It splits on LF
// only, and unpacks a file whose name ends in .zst.
func (s *Splitter) Lines(f *model.File, visit func(Line) bool) error {
	r, err := f.Open()
	if err != nil {
		return err
	}
	if strings.HasSuffix(f.Path, ".zst") {
		unpacked, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return err
		}
		defer unpacked.Close()
		r = &capped{unpacked, max(maxExpansion*f.Size, maxWindow)}
	}
	if s.in == nil {
		s.in = bufio.NewReaderSize(nil, 128<<10)
	}
	s.in.Reset(r)
	for number, offset := 1, int64(0); ; number++ {
		text, size, err := s.next()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if number == 1 {
			text = bytes.TrimPrefix(text, []byte("\uFEFF"))
		}
		line := Line{Text: text, Cite: f.CiteLine(number, offset), TooLong: text == nil && size > 0}
		if (line.TooLong || !blank(text)) && !visit(line) || err != nil {
			return nil
		}
		offset += size
	}
}

func blank(text []byte) bool {
	return len(text) == 0 || text[0] != '{' && len(bytes.TrimLeft(text, " \t\n\v\f\r")) == 0
}

// next returns the next line with its LF, or nil for one that is too long, and its size.
func (s *Splitter) next() (text []byte, size int64, err error) {
	for long := s.long[:0]; ; {
		text, err = s.in.ReadSlice('\n')
		size += int64(len(text))
		more := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case size > MaxLine+1:
			long, text = nil, nil
		case more || len(long) > 0:
			if len(long)+len(text) > cap(long) {
				long = append(s.roomFor(size), long...)
			}
			long = append(long, text...)
			if cap(long) <= keptLine {
				s.long = long
			}
			text = long
		}
		if !more {
			return text, size, err
		}
	}
}

// roomFor doubles, which leaves less garbage than append would. Past any line that a
// client writes it goes straight to the limit, so that a bomb takes that much only once.
func (s *Splitter) roomFor(size int64) []byte {
	if size <= MaxLine/16 {
		return make([]byte, 0, 2*size)
	}
	room := s.largest.Value()
	if room == nil {
		room = new([MaxLine + 1]byte)
		s.largest = weak.Make(room)
	}
	return room[:0]
}

// Unpack returns a value that is compressed with Zstandard, within the limits on a transcript and on a line.
func Unpack(packed string) ([]byte, error) {
	const leastAllowed = 1 << 20 // a database has many values, so this is less than for a file
	unpacked, err := zstd.NewReader(strings.NewReader(packed), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	defer unpacked.Close()
	return io.ReadAll(&capped{unpacked, min(max(maxExpansion*int64(len(packed)), leastAllowed), MaxLine)})
}

// capped fails once more than left bytes have been read.
type capped struct {
	io.Reader
	left int64
}

func (c *capped) Read(p []byte) (int, error) {
	if c.left < 0 {
		return 0, errExpansion
	}
	n, err := c.Reader.Read(p)
	c.left -= int64(n)
	return n, err
}

// Salvage returns the whole objects in a line that a crash left: after a run of
// NULs, after a record that was cut, or beside another.
func Salvage(line []byte) [][]byte {
	var whole [][]byte
	var p Parser
	// Each object that was open at the cut fails once, and may cost a pass over the line.
	for failures := 0; failures < 16; {
		start := bytes.Index(line, []byte(`{"`))
		if start < 0 {
			break
		}
		_, size := p.first(line[start:])
		if size == fail {
			line = line[start+1:]
			failures++
			continue
		}
		object := line[start : start+size]
		line = bytes.TrimLeft(line[start+size:], "\x00 \t\r\n")
		if len(line) == 0 || line[0] == '{' {
			whole = append(whole, object)
		}
	}
	return whole
}
