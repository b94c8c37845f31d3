package report

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

var columns = output.Columns()

func (r *Report) writeTimeline(ctx context.Context, w io.Writer) error {
	var line []byte
	for record, err := range r.Result.Timeline() {
		if err != nil {
			return err
		}
		if line = startRecord(line[:0], record); r.Result.Summary.Damaged {
			line = append(line, `,"case_damaged":true`...)
		}
		line = append(line, "}\n"...)
		if _, err := w.Write(line); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// startRecord appends a record's JSON object, without its closing brace.
func startRecord(line []byte, record *analyze.Record) []byte {
	if line = append(line, `{"timestamp":`...); record.Time.IsZero() {
		line = append(line, "null"...)
	} else {
		// Always three decimals, as agents write them, so that the text sorts as the time does.
		line = append(appendTime(append(line, '"'), record.Time, time.Millisecond), `Z"`...)
	}
	var room [64]string
	for i, value := range record.AppendValues(room[:0]) {
		c := &columns[i]
		if value == "" && c.Optional {
			continue
		}
		line = append(append(append(line, `,"`...), c.Name...), `":`...)
		switch {
		case value == "":
			line = append(line, "null"...)
		case c.Literal:
			line = append(line, value...)
		default:
			line = safetext.AppendJSONString(line, value)
		}
	}
	return line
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
