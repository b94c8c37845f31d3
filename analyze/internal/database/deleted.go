package database

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A Trace is where the bytes of a row lie, in space that the database no longer uses or in its log.
// The row may have been deleted, or be an older copy of one that is still there.
type Trace struct {
	shape     *shape
	image     image
	at        int // where its types start in the page
	firstLost bool
}

// Table returns the name of the table whose rows it looks like.
func (t Trace) Table() string { return t.shape.table }

// InLog reports whether it lies in the write-ahead log.
func (t Trace) InLog() bool { return t.image.frame != inMain }

// IsTrace reports whether the row was read from a Trace.
func (r Row) IsTrace() bool { return r.Cite.Table == "" }

// maxTraced bounds the bytes that are tried as rows, as a multiple of the size of the database and its log.
const maxTraced = 8

var errTraced = fmt.Errorf("%w for deleted rows: they come to more than %d times the size of the database", model.ErrLimit, maxTraced)

// A tracer finds rows by their form. SQLite overwrites only the first four bytes of a row that it
// deletes, so as a rule the list of its values' types is left, and the values after it.
type tracer struct {
	db     *DB
	shapes []*shape
	left   int64
	header header
	visit  func(Trace, Row)
}

// Traces calls visit with each whole row of the tables that lies outside them. Its Cite has the offset of its bytes.
func (db *DB) Traces(tables []string, visit func(Trace, Row)) error {
	logSize := int64(0)
	if db.log != nil {
		logSize = db.log.Size
	}
	db.pages = readPages(db.sql.Main(), db.file.Size, db.sql.Log(), logSize)
	t := &tracer{db: db, left: 1<<20 + maxTraced*(db.file.Size+logSize), visit: visit}
	for _, table := range tables {
		s, err := db.shapeOf(table)
		if err != nil {
			return err
		}
		if len(s.columns) > 1 {
			t.shapes = append(t.shapes, s)
		}
	}
	if db.pages == nil || t.shapes == nil {
		return nil
	}
	return t.searchAll()
}

func (db *DB) shapeOf(table string) (*shape, error) {
	s := &shape{table: table}
	if stored, err := db.Columns(table); err != nil || stored == nil {
		return s, err
	}
	rows, err := db.sql.Query(`SELECT name, upper(type), "notnull",
		pk = 1 AND upper(type) = 'INTEGER' AND (SELECT max(pk) FROM pragma_table_xinfo(?1)) = 1
		FROM pragma_table_xinfo(?1) WHERE hidden IN (0, 3)`, table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var c column
		if err := rows.Scan(&c.name, &c.declared, &c.notNull, &c.isRowID); err != nil {
			return nil, err
		}
		s.columns = append(s.columns, c)
	}
	return s, rows.Err()
}

func (t *tracer) searchAll() error {
	p := t.db.pages
	data, free := make([]byte, p.usable), p.free()
	for page := uint32(1); page <= p.count; page++ {
		isLeftBehind := free[page] || p.framesOf[page] != nil
		if err := t.searchImage(data, image{page, inMain}, isLeftBehind); err != nil {
			return err
		}
	}
	for i, frame := range p.frames {
		if err := t.searchImage(data, image{frame.page, i}, true); err != nil {
			return err
		}
	}
	return nil
}

func (t *tracer) searchImage(data []byte, of image, whole bool) error {
	if of.page == schemaPage || !t.db.pages.read(data, of) || data[0] == leafIndexPage || data[0] == interiorIndexPage {
		return nil
	}
	spans := []span{{0, len(data)}}
	if !whole {
		spans = unused(data)
	}
	for _, s := range spans {
		for at := s.start + 3; at < s.end && t.left > 0; at++ {
			at = t.tryAt(data[:s.end], Trace{image: of, at: at})
		}
	}
	if t.left <= 0 {
		return errTraced
	}
	return t.db.interruption()
}

// tryAt returns the offset of the last byte of the row whose types start at trace.at, or that offset if none does.
func (t *tracer) tryAt(data []byte, trace Trace) int {
	at := trace.at
	// Before the types comes their length, unless the mark of a free block has replaced it.
	length, afterMark := int(data[at-1]), isFreeBlock(data, at-4, t.db.pages.usable)
	if length == 0 && !afterMark {
		return at
	}
	for _, trace.shape = range t.shapes {
		count := len(trace.shape.columns)
		if !afterMark && (length <= count || length > 1+5*count) {
			continue
		}
		for _, trace.firstLost = range []bool{false, true} {
			if trace.firstLost && (!afterMark || !trace.shape.columns[0].isRowID) {
				continue
			}
			t.left -= int64(count) / 8
			if !trace.shape.headerAt(data, at, trace.firstLost, &t.header) || !afterMark && t.header.size != length {
				continue
			}
			if row, end, whole := t.db.rowAt(data, trace, &t.header, &t.left); whole {
				t.visit(trace, row)
				return end - 1
			}
		}
	}
	return at
}

// isFreeBlock reports whether four bytes could start a free block: the offset of the next, and its own size.
func isFreeBlock(data []byte, at, pageSize int) bool {
	if at < 0 {
		return false
	}
	next, size := int(binary.BigEndian.Uint16(data[at:])), int(binary.BigEndian.Uint16(data[at+2:]))
	return size > 8 && at+size <= pageSize && (next == 0 || next >= at+size && next < pageSize)
}

// rowAt reads the row with this header, and returns where its part of the page ends. It takes what it reads from left.
func (db *DB) rowAt(data []byte, trace Trace, h *header, left *int64) (row Row, end int, whole bool) {
	p := db.pages
	local := p.localSize(h.size+h.bodySize) - h.size
	end = h.bodyAt + local
	overflows := local < h.bodySize
	if overflows {
		end += 4
	}
	if local < 0 || end > len(data) {
		return row, 0, false
	}
	body := data[h.bodyAt : h.bodyAt+local : h.bodyAt+local]
	*left -= int64(local)
	if overflows {
		page := make([]byte, p.usable)
		for next := binary.BigEndian.Uint32(data[end-4:]); len(body) < h.bodySize; next = binary.BigEndian.Uint32(page) {
			if *left <= 0 || !p.read(page, p.asOf(next, trace.image.frame)) {
				return row, 0, false
			}
			body = append(body, page[4:]...)
			*left -= int64(len(page))
		}
	}
	file := db.file
	if trace.InLog() {
		file = db.log
	}
	row.Cite = file.CiteLine(0, p.start(trace.image)+int64(h.bodyAt))
	row.Values, whole = trace.shape.values(h, body)
	return row, end, whole
}

// Traced reads again a row that Traces found.
func (db *DB) Traced(trace Trace) (Row, bool) {
	data, unbounded := make([]byte, db.pages.usable), int64(math.MaxInt64) // Traces has bounded it
	var h header
	if !db.pages.read(data, trace.image) || !trace.shape.headerAt(data, trace.at, trace.firstLost, &h) {
		return Row{}, false
	}
	row, _, whole := db.rowAt(data, trace, &h, &unbounded)
	return row, whole
}
