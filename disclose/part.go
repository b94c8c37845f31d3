package disclose

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/locard-dfir/locard/bundle"
)

// part is one version of a file of the original, and what is kept of it.
type part struct {
	// log is the database's write-ahead log at the time, or nil.
	file, log *bundle.File
	// event is the original's event from which the two were as they are.
	event int
	cut   bundle.DisclosedFile
}

// partAt returns the whole of a file as it was at an event, or nil if the case had no content for it then.
func partAt(view *bundle.View, name string, event int) *part {
	file := storedAt(view.File(name), event)
	log := view.File(name + logSuffix)
	if file == nil {
		return nil
	}
	p := &part{file: file, log: storedAt(log, event), event: file.Event}
	if record := at(log, event); record != nil {
		p.event = max(p.event, record.Event)
	}
	return p
}

func (p *part) isUnstable() bool { return p.file.Unstable || p.log != nil && p.log.Unstable }

// content returns the part as the extract stores it. mask is given each text in it.
func (p *part) content(from *plan, mask func([]byte) []byte) ([]byte, error) {
	if p.cut.Rows != nil {
		return p.database(from, mask)
	}
	stored, err := readStored(from.original, p.file)
	if err != nil {
		return nil, err
	}
	plain, isPacked := unpacked(stored)
	kept, err := p.keptOf(plain)
	if err != nil {
		return nil, err
	}
	kept = mask(kept)
	switch {
	case bytes.Equal(kept, plain):
		return stored, nil
	case isPacked:
		return zstd.EncodeTo(nil, kept), nil
	}
	return kept, nil
}

// keptOf cuts the text of a file.
func (p *part) keptOf(text []byte) ([]byte, error) {
	switch {
	case p.cut.Lines != nil:
		return keepLines(text, p.cut.Lines)
	case p.cut.Members != nil:
		return keepMembers(text, p.cut.Members)
	}
	return text, nil
}

// A file, and what is kept of a database, is cut in memory.
const maxSize = 1 << 30

var errTooLarge = errors.New("it passes the limit of 1 GiB for a disclosed file")

func readStored(c *bundle.Case, f *bundle.File) ([]byte, error) {
	if f.Size > maxSize {
		return nil, errTooLarge
	}
	content, err := c.Content(f)
	if err != nil {
		return nil, err
	}
	data := make([]byte, f.Size)
	_, err = io.ReadFull(content, data)
	return data, err
}

func (p *plan) readText(f *bundle.File) ([]byte, error) {
	stored, err := readStored(p.original, f)
	text, _ := unpacked(stored)
	return text, err
}

// unpacked undoes the zstd compression in which some agents keep a transcript. Other data is returned as it is.
func unpacked(data []byte) (plain []byte, isPacked bool) {
	if !bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")) {
		return data, false
	}
	decoder, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
	if err != nil {
		return data, false
	}
	defer decoder.Close()
	// What lies past damage or the limit cannot be searched for secrets, and is dropped when any is masked.
	plain, _ = io.ReadAll(io.LimitReader(decoder, min(maxSize, max(64<<20, 1000*int64(len(data))))))
	return plain, true
}

// joined returns a cut of one version that keeps what either of two keeps.
func joined(a, b bundle.DisclosedFile) bundle.DisclosedFile {
	if a.IsWhole() || b.IsWhole() {
		return bundle.DisclosedFile{}
	}
	lines := map[int]bool{}
	for _, span := range slices.Concat(a.Lines, b.Lines) {
		for line := span[0]; line <= span[1]; line++ {
			lines[line] = true
		}
	}
	a.Lines = rangesOf(lines)
	for _, member := range b.Members {
		if !slices.ContainsFunc(a.Members, func(other []string) bool { return slices.Equal(member, other) }) {
			a.Members = append(a.Members, member)
		}
	}
	for table := range maps.Keys(b.Rows) {
		a.Rows[table] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Rows[table], b.Rows[table]))))
	}
	return a
}
