// Package record reads JSON as agents really write it: any shape where another
// was expected, lone surrogates, bytes that are not UTF-8, and torn lines.
//
// A record is checked and indexed in one pass. A string is copied and unescaped
// only when it is asked for, which most never are. That pass is the largest cost
// of an analysis, and is written here because the fast libraries do not check
// strings, which the count of unparsed lines needs, and those that do check are
// much slower. FuzzParse holds it to encoding/json.
package record

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// The limits on one record.
const (
	MaxLine   = 256 << 20
	MaxDepth  = 1000
	MaxValues = 4 << 20
)

// The errors for JSON that passes a limit.
var (
	ErrDepth  = fmt.Errorf("%w of %d levels of nesting", model.ErrLimit, MaxDepth)
	errValues = fmt.Errorf("%w of %d values in one record", model.ErrLimit, MaxValues)
)

var errSyntax = errors.New("it is not JSON")

const chunkValues = 256

// A Parser parses one JSON text after another, and reuses its memory.
//
// Its methods take the offset at which something starts and return the one at
// which it ends, or fail.
type Parser struct {
	text   []byte
	chunks []*[chunkValues]Value
	used   int
	err    error
}

const fail = -1

// Parse indexes text, which must be exactly one JSON value. The result points
// into text, and lasts until the next call.
func (p *Parser) Parse(text []byte) (*Value, error) {
	v, end := p.first(text)
	if end == fail || p.space(end) < len(text) {
		return nil, p.err
	}
	return v, nil
}

// Parse parses text with a Parser of its own.
func Parse(text []byte) (*Value, error) { return new(Parser).Parse(text) }

// Of returns the Value of maps, lists and strings that were read from something other than JSON.
func Of(tree any) (*Value, error) {
	text, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

// first parses the value that text starts with.
func (p *Parser) first(text []byte) (v *Value, end int) {
	p.text = text
	p.used = 0
	p.err = errSyntax
	v = p.alloc()
	return v, p.value(v, p.space(0), 1)
}

func (p *Parser) alloc() *Value {
	if p.used/chunkValues == len(p.chunks) {
		p.chunks = append(p.chunks, new([chunkValues]Value))
	}
	v := &p.chunks[p.used/chunkValues][p.used%chunkValues]
	*v = Value{}
	p.used++
	return v
}

// at returns the byte at i, or 0, which JSON never holds, past the end.
func (p *Parser) at(i int) byte {
	if uint(i) < uint(len(p.text)) {
		return p.text[i]
	}
	return 0
}

func (p *Parser) space(i int) int {
	for c := p.at(i); c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); c = p.at(i) {
		i++
	}
	return i
}

func (p *Parser) value(v *Value, i, depth int) (end int) {
	switch v.kind = p.at(i); v.kind {
	case '{', '[':
		return p.container(v, i, depth)
	case '"':
		end, v.escaped = p.str(i)
	case 't':
		end = p.word(i, "true")
	case 'f':
		end = p.word(i, "false")
	case 'n':
		end = p.word(i, "null")
	default:
		v.kind = '0'
		end = p.number(i)
	}
	if end != fail {
		v.raw = p.text[i:end]
	}
	return end
}

func (p *Parser) container(v *Value, i, depth int) int {
	if depth > MaxDepth {
		p.err = ErrDepth
		return fail
	}
	closer := v.kind + 2 // in ASCII, of both kinds of bracket
	i = p.space(i + 1)
	if p.at(i) == closer {
		return i + 1
	}
	for tail := &v.first; p.used < MaxValues; i = p.space(i + 1) {
		child := p.alloc()
		*tail, tail = child, &child.next
		if v.kind == '{' {
			i = p.key(child, i)
		}
		i = p.space(p.value(child, i, depth+1))
		if p.at(i) == closer {
			return i + 1
		} else if p.at(i) != ',' {
			return fail
		}
	}
	p.err = errValues
	return fail
}

// key reads up to a member's value.
func (p *Parser) key(member *Value, i int) int {
	if p.at(i) != '"' {
		return fail
	}
	end, escaped := p.str(i)
	colon := p.space(end)
	if p.at(colon) != ':' {
		return fail
	}
	member.key = p.text[i+1 : end-1]
	if escaped {
		member.key = unescape(member.key)
	}
	return p.space(colon + 1)
}

func (p *Parser) str(i int) (end int, escaped bool) {
	for i = plainRun(p.text, i+1); ; i = plainRun(p.text, i+2) {
		switch c, next := p.at(i), p.at(i+1); {
		case c == '"':
			return i + 1, escaped
		case c != '\\', escapes[next] == 0 && (next != 'u' || codeUnit(p.text[i:]) < 0):
			return fail, false
		}
		escaped = true
	}
}

// ones spreads a byte over a word.
const ones = 0x0101010101010101

// plainRun returns the offset of the first quote, backslash or control character from i on.
func plainRun(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		// Subtracting sets the top bit of a byte that was less. Flipping one bit first
		// puts the quote just above the control characters, so one test finds them all.
		word := binary.LittleEndian.Uint64(text[i:])
		if found := (((word ^ 2*ones) - 0x21*ones) | ((word ^ '\\'*ones) - ones)) &^ word & (0x80 * ones); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

func (p *Parser) word(i int, word string) int {
	if !bytes.HasPrefix(p.text[i:], []byte(word)) {
		return fail
	}
	return i + len(word)
}

func (p *Parser) number(i int) int {
	i = p.skip(i, "-")
	if p.at(i) == '0' {
		i++
	} else {
		i = p.digits(i)
	}
	if p.at(i) == '.' {
		i = p.digits(i + 1)
	}
	if p.at(i) == 'e' || p.at(i) == 'E' {
		i = p.digits(p.skip(i+1, "+-"))
	}
	return i
}

// skip passes over one of the given bytes, if it is there.
func (p *Parser) skip(i int, optional string) int {
	if strings.IndexByte(optional, p.at(i)) >= 0 {
		return i + 1
	}
	return i
}

func (p *Parser) digits(start int) int {
	i := start
	for p.at(i)-'0' < 10 {
		i++
	}
	if i == start {
		return fail
	}
	return i
}
