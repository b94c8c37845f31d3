package timeline

import (
	"encoding/binary"
	"reflect"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/output"
)

// A Page is some neighbouring records of one session, filed in the index as one text.
//
// The timeline of a large case has millions of records, and a general encoder would
// take as long as the rest of the analysis. So each record gives only the fields
// that differ from those of the record before, which few do.
type Page struct {
	Key     index.Key
	Records int
}

// A page ends at either of these, so that reading one record never unpacks much.
const (
	pageBytes   = 32 << 10
	pageRecords = 128
)

// A storedRecord is a record with the key, the time and the flags of its Entry.
type storedRecord struct {
	output.Record
	key   uint64
	time  int64
	flags Flags
}

// A pageWriter fills one page after another.
type pageWriter struct {
	text     []byte
	records  int
	record   output.Record // the one to add
	previous output.Record
}

// endOfRecord follows the last field. Any other byte there is the number of a field.
const endOfRecord = 0xff

func (w *pageWriter) add(entry Entry) {
	w.text = binary.LittleEndian.AppendUint64(w.text, entry.Key)
	w.text = binary.LittleEndian.AppendUint64(w.text, uint64(entry.Time))
	w.text = append(w.text, byte(entry.Flags))
	fields := reflect.ValueOf(&w.record).Elem()
	before := reflect.ValueOf(&w.previous).Elem()
	for i := range fields.NumField() {
		switch field := fields.Field(i); field.Kind() {
		case reflect.String:
			if text := field.String(); text != before.Field(i).String() {
				w.addNumber(i, len(text))
				w.text = append(w.text, text...)
			}
		case reflect.Int:
			if field.Int() != before.Field(i).Int() {
				w.addNumber(i, int(field.Int()))
			}
		case reflect.Bool:
			if field.Bool() != before.Field(i).Bool() {
				w.addNumber(i, 0)
			}
		}
	}
	w.text = append(w.text, endOfRecord)
	w.previous = w.record
	w.records++
}

func (w *pageWriter) addNumber(field, number int) {
	w.text = binary.LittleEndian.AppendUint32(append(w.text, byte(field)), uint32(number))
}

func (w *pageWriter) full() bool { return len(w.text) >= pageBytes || w.records >= pageRecords }

// finish files the page, and starts on the next.
func (w *pageWriter) finish(store *index.Index) (Page, error) {
	key, err := store.SaveText(w.text)
	page := Page{key, w.records}
	*w = pageWriter{text: w.text[:0]}
	return page, err
}

// A pageReader gives the records of a page in their order.
type pageReader struct {
	rest    string
	read    int // how many records
	current storedRecord
}

func openPage(store *index.Index, page Page) (*pageReader, error) {
	text, err := store.LoadText(page.Key)
	return &pageReader{rest: text}, err
}

// next moves current to the next record, and reports whether there is one.
func (r *pageReader) next() bool {
	if r.rest == "" {
		return false
	}
	r.current.key = binary.LittleEndian.Uint64([]byte(r.take(8)))
	r.current.time = int64(binary.LittleEndian.Uint64([]byte(r.take(8))))
	r.current.Time = time.Time{}
	r.current.flags = Flags(r.take(1)[0])
	if r.current.flags&untimed == 0 {
		r.current.Time = time.UnixMicro(r.current.time).UTC()
	}
	fields := reflect.ValueOf(&r.current.Record).Elem()
	for i := r.take(1)[0]; i != endOfRecord; i = r.take(1)[0] {
		number := int(binary.LittleEndian.Uint32([]byte(r.take(4))))
		switch field := fields.Field(int(i)); field.Kind() {
		case reflect.String:
			field.SetString(r.take(number))
		case reflect.Int:
			field.SetInt(int64(number))
		case reflect.Bool:
			field.SetBool(!field.Bool())
		}
	}
	r.read++
	return true
}

func (r *pageReader) take(size int) string {
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken
}
