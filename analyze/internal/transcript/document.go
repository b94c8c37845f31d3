package transcript

import (
	"bytes"
	"errors"
	"path"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// A Document is a file that is one JSON object or list. It lasts until the reader reads another record.
type Document struct {
	*record.Value
	file   *model.File
	text   string
	source []byte

	// Where the last citation was, since the next is as a rule just after it.
	offset, line, lineStart int
}

// Document reads a whole file. If it is not JSON, that is a gap, and the Value is nil.
func (r *Reader) Document(f *model.File) *Document {
	text, err := f.Text()
	if err != nil {
		r.Gap(model.GapDamaged, f.Cite(), err)
	}
	d := &Document{file: f, text: text, source: []byte(text), line: 1}
	if text == "" {
		return d
	}
	if d.Value, err = r.container(d.source); err != nil {
		r.Gap(model.GapMalformed, f.Cite(), err)
		r.keepUnparsed(d.source, f.Cite())
	}
	return d
}

// Record returns a value of the document, with the line on which it starts.
func (d *Document) Record(v *record.Value) Record {
	offset := v.Offset(d.source)
	if offset < d.offset {
		// Counting again from the top each time would have no bound.
		return Record{Value: v, Cite: d.file.Cite()}
	}
	passed := d.source[d.offset:offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		d.line += bytes.Count(passed, []byte("\n"))
		d.lineStart = d.offset + last + 1
	}
	d.offset = offset
	return Record{Value: v, Cite: d.file.CiteTextLine(d.text, d.line, d.lineStart)}
}

var errNotJSON = errors.New("it is not JSON")

func (r *Reader) container(text []byte) (*record.Value, error) {
	v, err := r.parser.Parse(text)
	if err == nil && !v.IsObject() && !v.IsArray() {
		return nil, errNotJSON
	}
	return v, err
}

// List reads a JSON list in a column of a database. A column that is empty gives none.
func (r *Reader) List(row database.Row, name string) Record {
	text := []byte(row.Values[name])
	if len(text) == 0 {
		return Record{Cite: row.Cite}
	}
	v, err := r.container(text)
	if err != nil && !row.IsTrace() {
		r.UnparsedLines++
		r.Gap(model.GapLine, row.Cite, err)
		r.keepUnparsed(text, row.Cite)
	}
	return Record{Value: v, Cite: row.Cite}
}

// Beside reads a JSON file that describes a transcript, by its path from the transcript's
// folder. It returns nil if the case lacks it, and the result lasts.
func (r *Reader) Beside(f *model.File, name string) *record.Value {
	beside := r.Files.Named(path.Join(path.Dir(f.Name), name))
	if beside == nil {
		return nil
	}
	text, err := beside.Text()
	if err != nil {
		r.Gap(model.GapDamaged, beside.Cite(), err)
	}
	if text == "" {
		return nil
	}
	v, err := record.Parse([]byte(text))
	if err != nil {
		r.Gap(model.GapMalformed, beside.Cite(), err)
	}
	return v
}

// PackedColumn is Column for JSON that is compressed with Zstandard.
func (r *Reader) PackedColumn(row database.Row, name string) Record {
	text, err := record.Unpack(row.Values[name])
	if err != nil && !row.IsTrace() {
		r.Gap(model.GapMalformed, row.Cite, err)
	}
	if err != nil {
		return Record{Cite: row.Cite}
	}
	return r.Row(text, row.Cite)
}
