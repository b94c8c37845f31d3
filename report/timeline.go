package report

import (
	"io"
	"iter"
	"strconv"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A jsonRecords encodes records as the objects of timeline.jsonl.
type jsonRecords struct{ cache columnCache }

func (r *Report) writeTimeline(w io.Writer, rows iter.Seq[*row]) error {
	var line []byte
	var encoder jsonRecords
	for row := range rows {
		line = encoder.start(line[:0], row)
		if r.Result.Summary.Damaged {
			line = append(line, `,"case_damaged":true`...)
		}
		line = append(line, "}\n"...)
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

// startRecord appends one record's JSON object, without its closing brace.
func startRecord(line []byte, record *analyze.Record) []byte {
	return new(jsonRecords).start(line, rowOf(record))
}

func (e *jsonRecords) start(line []byte, row *row) []byte {
	line = append(line, `{"timestamp":`...)
	if row.time.IsZero() {
		line = append(line, "null"...)
	} else {
		// Always three decimals, as agents write them, so that the text sorts as the time does.
		line = append(line, '"')
		line = appendTime(line, row.time, time.Millisecond)
		line = append(line, `Z"`...)
	}
	return e.cache.appendAll(line, row.values, appendMember)
}

func appendMember(line []byte, column *output.Column, value string) []byte {
	if value == "" && column.Optional {
		return line
	}
	line = append(line, `,"`...)
	line = append(line, column.Name...)
	line = append(line, `":`...)
	switch {
	case value == "":
		return append(line, "null"...)
	case column.Literal:
		return append(line, value...)
	}
	return safetext.AppendJSONString(line, value)
}

// appendTime appends t in UTC, with every decimal down to unit and no zone.
// Go formats RFC 3339 itself several times faster than any other layout.
func appendTime(out []byte, t time.Time, unit time.Duration) []byte {
	out = t.UTC().AppendFormat(out, time.RFC3339)
	zone := len(out) - 1
	// Adding a second puts a 1 before the decimals, where the point goes.
	out = strconv.AppendInt(out[:zone], int64((time.Second+time.Duration(t.Nanosecond()))/unit), 10)
	out[zone] = '.'
	return out
}
