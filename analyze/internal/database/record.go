package database

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A shape is what the rows of one table look like in a page.
type shape struct {
	table   string
	columns []column
}

type column struct {
	name     string
	declared string // its type, in upper case
	notNull  bool
	isRowID  bool // its value is kept outside the record
}

// A serialType says what a value is and how long. These are the first that are not numbers.
type serialType uint64

const (
	null      serialType = 0
	float     serialType = 7
	one       serialType = 9
	emptyBlob serialType = 12
)

func (t serialType) isText() bool { return t > emptyBlob && t%2 == 1 }

func (t serialType) size() int {
	if t >= emptyBlob {
		return int(t-emptyBlob) / 2
	}
	return [...]int{0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0}[t]
}

// takes reports whether a client would put such a value in the column.
func (c column) takes(t serialType) bool {
	switch {
	case c.isRowID:
		return t == null
	case t == null:
		return !c.notNull
	case t > one && t < emptyBlob, t > 2*model.MaxText:
		return false
	case strings.Contains(c.declared, "INT"), c.declared == "REAL", c.declared == "BOOLEAN":
		return t <= one
	case strings.Contains(c.declared, "TEXT"), strings.Contains(c.declared, "CHAR"):
		return t.isText()
	}
	return t <= one || t.isText() || c.declared == "BLOB"
}

// varint reads SQLite's kind, of up to five bytes, which is enough for any size. It returns the length 0 for any other.
func varint(data []byte) (value uint64, length int) {
	for i, b := range data[:min(len(data), 5)] {
		value = value<<7 | uint64(b&0x7f)
		if b < 0x80 {
			return value, i + 1
		}
	}
	return 0, 0
}

// A header is the list of types that starts a record.
type header struct {
	types    []serialType
	size     int // as it was written, with its own length
	bodyAt   int // in the page
	bodySize int
}

// headerAt reads the types of a record, from data[at] on. With firstLost it takes the first to be that of a row ID.
func (s *shape) headerAt(data []byte, at int, firstLost bool, h *header) bool {
	*h = header{types: h.types[:0], size: 1}
	for i, c := range s.columns {
		value, length := varint(data[at:])
		if i == 0 && firstLost {
			value = uint64(null)
			length = 1
			at--
		}
		if length == 0 || !c.takes(serialType(value)) {
			return false
		}
		h.types = append(h.types, serialType(value))
		h.size += length
		h.bodySize += serialType(value).size()
		at += length
	}
	h.bodyAt = at
	return h.size < 0x80 && h.bodySize > 0
}

// values decodes a record's body. It reports false if any text is not as a client would have written it,
// which is how a row that was partly overwritten shows.
func (s *shape) values(h *header, body []byte) (map[string]string, bool) {
	values, isTelling := make(map[string]string, len(s.columns)), s.isTelling()
	for i, t := range h.types {
		data := body[:t.size()]
		body = body[len(data):]
		switch name := s.columns[i].name; {
		case t.isText() && !isWholeText(data), t >= emptyBlob && isJSON(data) && !json.Valid(data):
			return nil, false
		case t >= emptyBlob:
			values[name] = string(data)
			isTelling = isTelling || isJSON(data) || bytes.HasPrefix(data, []byte(zstdMagic))
		case t != null:
			values[name] = number(t, data)
		}
	}
	return values, isTelling
}

const zstdMagic = "\x28\xb5\x2f\xfd"

// isTelling reports whether a table has so many typed columns that other bytes will not fit
// them by chance. A row of any other table is believed only if it holds a whole document.
func (s *shape) isTelling() bool {
	const enough = 6
	return len(s.columns) >= enough && !slices.ContainsFunc(s.columns, func(c column) bool { return c.declared == "" })
}

func isJSON(text []byte) bool {
	return bytes.HasPrefix(text, []byte(`{"`)) || bytes.HasPrefix(text, []byte(`[{`))
}

func isWholeText(text []byte) bool {
	const bell = 0x07 // the bytes below it are in nearly every record's header, and in no text
	return utf8.Valid(text) && !slices.ContainsFunc(text, func(b byte) bool { return b < bell })
}

func number(t serialType, data []byte) string {
	var n int64
	if len(data) > 0 && data[0] >= 0x80 {
		n = -1
	}
	for _, b := range data {
		n = n<<8 | int64(b)
	}
	switch t {
	case float:
		return strconv.FormatFloat(math.Float64frombits(uint64(n)), 'f', -1, 64)
	case one:
		return "1"
	}
	return strconv.FormatInt(n, 10)
}
