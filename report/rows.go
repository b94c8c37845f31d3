package report

import (
	"context"
	"iter"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
)

var columns = output.Columns()

// A row is a record as both timelines need it.
type row struct {
	time                     time.Time
	kind, actor, tool, input string
	values                   []string // of columns
}

func rowOf(record *analyze.Record) *row {
	r := new(row)
	r.set(record)
	return r
}

func (r *row) set(record *analyze.Record) {
	*r = row{record.Time, record.Kind, record.Actor, record.Tool, record.Input, record.AppendValues(r.values[:0])}
}

// A columnCache spares encoding a value again, as most are the same as in the record before.
type columnCache struct {
	values  []string
	encoded [][]byte
}

func (c *columnCache) appendAll(line []byte, values []string, encode func([]byte, *output.Column, string) []byte) []byte {
	first := c.values == nil
	if first {
		c.values, c.encoded = make([]string, len(values)), make([][]byte, len(values))
	}
	for i, value := range values {
		if first || value != c.values[i] {
			c.values[i] = value
			c.encoded[i] = encode(c.encoded[i][:0], &columns[i], value)
		}
		line = append(line, c.encoded[i]...)
	}
	return line
}

// A rowFeed reads the timeline once, for several writers that each run on their own goroutine.
type rowFeed struct{ writers []chan []row }

// Rows go to the writers in batches, of which each writer may have a few waiting.
const (
	batchRows      = 256
	batchesWaiting = 4
)

// subscribe must be called before run. Its writer must read to the end, or else end run's context.
func (f *rowFeed) subscribe() iter.Seq[*row] {
	batches := make(chan []row, batchesWaiting)
	f.writers = append(f.writers, batches)
	return func(yield func(*row) bool) {
		for batch := range batches {
			for i := range batch {
				if !yield(&batch[i]) {
					return
				}
			}
		}
	}
}

func (f *rowFeed) run(ctx context.Context, records iter.Seq2[*analyze.Record, error]) error {
	defer func() {
		for _, batches := range f.writers {
			close(batches)
		}
	}()
	// A batch is filled again only when it can be neither waiting nor in any writer's hands.
	var ring [batchesWaiting + 2][batchRows]row
	batch, filled := 0, 0
	send := func() error {
		for _, batches := range f.writers {
			select {
			case batches <- ring[batch][:filled]:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		batch = (batch + 1) % len(ring)
		filled = 0
		return ctx.Err()
	}
	for record, err := range records {
		if err != nil {
			return err
		}
		ring[batch][filled].set(record)
		filled++
		if filled == batchRows {
			if err := send(); err != nil {
				return err
			}
		}
	}
	return send()
}
