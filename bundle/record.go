package bundle

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/locard-dfir/locard/bundle/internal/content"
	"github.com/locard-dfir/locard/cas"
)

// inventoryLine is a line of an inventory: a file, or what was examined.
type inventoryLine struct {
	*File
	Extents  []content.Extent `json:"extents,omitempty"`
	Examined *examined        `json:"examined,omitempty"`
}

// examined is where an acquisition looked. An inventory leaves it out when it
// is the same as that of the acquisition before it in the volume.
type examined struct {
	Sources []Source `json:"sources"`
	Roots   []Root   `json:"roots"`
}

func (line *inventoryLine) validate() error {
	f := line.File
	switch {
	case (f == nil) == (line.Examined == nil) || f == nil && line.Extents != nil:
		return errors.New("it is neither a file nor what was examined")
	case f == nil:
		return nil
	case !validName(f.Source, f.Path):
		return fmt.Errorf("%.200q is not a plain relative path", f.Name())
	case !slices.Contains([]Change{New, Appended, Rewritten, MetadataOnly, Vanished, Unchanged}, f.Change):
		return fmt.Errorf("the change %.40q is unknown", f.Change)
	case f.Change == Vanished && (f.Type != "" || f.Content != ""):
		return errors.New("a vanished file has no type or content")
	case f.Change != Vanished && !slices.Contains([]FileType{Regular, Link, Special}, f.Type):
		return fmt.Errorf("the type %.40q is unknown", f.Type)
	case (f.Type == Regular) != slices.Contains([]ContentState{Stored, Withheld, Unreadable}, f.Content) || f.Type != Regular && f.Content != "":
		return errors.New("a regular file, and nothing else, states whether its content was stored")
	case f.Size < 0 || f.Content == Stored && !cas.ValidDigest(f.Digest):
		return errors.New("it has no valid size and digest")
	case f.Content != Stored && (f.Digest != "" || line.Extents != nil):
		return errors.New("content that was not stored has no digest or extents")
	}
	return nil
}

// lineBatch is a run of whole lines that one goroutine decodes.
type lineBatch struct {
	text  []byte
	lines []inventoryLine
	err   error
}

func (b *lineBatch) decode() {
	for text := range bytes.Lines(b.text) {
		var line inventoryLine
		if b.err = json.Unmarshal(text, &line, json.RejectUnknownMembers(true)); b.err == nil {
			b.err = line.validate()
		}
		if b.err != nil {
			return
		}
		b.lines = append(b.lines, line)
	}
}

// decodeLines decodes an inventory on all cores, and gives use each valid line in order.
func decodeLines(from io.Reader, use func(*inventoryLine) error) error {
	const batchSize = 256 << 10
	text, number := bufio.NewScanner(from), 1
	text.Buffer(nil, maxInventoryLine)
	batches := make([]lineBatch, min(runtime.GOMAXPROCS(0), 4)*2)
	for more := true; more; {
		var decoding sync.WaitGroup
		for i := range batches {
			b := &batches[i]
			for b.text, b.lines = b.text[:0], b.lines[:0]; more && len(b.text) < batchSize; {
				if more = text.Scan(); more {
					b.text = append(append(b.text, text.Bytes()...), '\n')
				}
			}
			if more {
				decoding.Go(b.decode)
			} else {
				b.decode()
			}
		}
		decoding.Wait()
		for _, b := range batches {
			for i := range b.lines {
				if err := use(&b.lines[i]); err != nil {
					return fmt.Errorf("line %d: %w", number, err)
				}
				number++
			}
			if b.err != nil {
				return fmt.Errorf("line %d: %w", number, b.err)
			}
		}
	}
	if errors.Is(text.Err(), bufio.ErrTooLong) {
		return errors.New("a line passes the limit of 16 MiB")
	}
	return text.Err()
}
