// Package record reads JSON as agents really write it: any shape where another
// was expected, lone surrogates, bytes that are not UTF-8, and torn lines.
//
// A record is checked and indexed in one pass. A string is copied and unescaped
// only when it is asked for, which most never are.
package record

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-faster/jx"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// The limits on one record.
const (
	MaxLine   = 256 << 20
	MaxDepth  = 1000
	MaxValues = 4 << 20
)

const chunkValues = 1024

var (
	errDepth    = fmt.Errorf("%w of %d levels of nesting", model.ErrLimit, MaxDepth)
	errValues   = fmt.Errorf("%w of %d values in one record", model.ErrLimit, MaxValues)
	errTrailing = errors.New("more follows the first JSON value")
)

// A Parser parses one JSON text after another, and reuses its memory.
type Parser struct {
	decoder jx.Decoder
	chunks  []*[chunkValues]Value
	used    int
}

// Parse indexes text, which must be exactly one JSON value. The result points
// into text, and lasts until the next call.
func (p *Parser) Parse(text []byte) (*Value, error) {
	p.used = 0
	p.decoder.ResetBytes(text)
	v, err := p.value(1)
	switch {
	case errors.Is(err, errDepth):
		return nil, errDepth
	case errors.Is(err, errValues):
		return nil, errValues
	case err != nil:
		return nil, err
	}
	if !atEnd(&p.decoder) {
		return nil, errTrailing
	}
	return v, nil
}

// Parse parses text with a Parser of its own.
func Parse(text []byte) (*Value, error) { return new(Parser).Parse(text) }

func atEnd(d *jx.Decoder) bool { return d.Skip() == io.EOF } //nolint:errorlint // a wrapped EOF is a cut value

func (p *Parser) value(depth int) (*Value, error) {
	if p.used == MaxValues {
		return nil, errValues
	}
	if p.used/chunkValues == len(p.chunks) {
		p.chunks = append(p.chunks, new([chunkValues]Value))
	}
	v := &p.chunks[p.used/chunkValues][p.used%chunkValues]
	p.used++
	*v = Value{kind: p.decoder.Next()}
	if v.kind != jx.Object && v.kind != jx.Array {
		var err error
		v.raw, err = p.decoder.Raw()
		return v, err
	}
	if depth > MaxDepth {
		return nil, errDepth
	}
	tail := &v.first
	member := func(_ *jx.Decoder, key []byte) error {
		child, err := p.value(depth + 1)
		if err == nil {
			child.key, *tail, tail = key, child, &child.next
		}
		return err
	}
	if v.kind == jx.Object {
		return v, p.decoder.ObjBytes(member)
	}
	return v, p.decoder.Arr(func(d *jx.Decoder) error { return member(d, nil) })
}
