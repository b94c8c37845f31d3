package transcript

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A deletedRow is the best trace that is left of one row.
type deletedRow struct {
	trace database.Trace
	size  int
	order float64
	sum   [sha256.Size]byte
}

// IndexDeleted adds the rows that were deleted from the indexed tables, and still lie in the
// database's unused space or its log: all those of a session that is gone and, of a session that is
// still there, those of a table with a Key. It comes after every Index.
func (s *Store) IndexDeleted() {
	s.Check(s.Traces(slices.Sorted(maps.Keys(s.tables)), s.addTrace))
	for _, rows := range s.order {
		rows.liveKeys = nil
		// Rows fill a page from its end, so of two with the same time the later in the file is the older.
		slices.Reverse(rows.deleted)
		rows.madeUp = map[int64]*deletedRow{}
		for _, deleted := range rows.deleted {
			table, id := deleted.trace.Table(), int64(binary.BigEndian.Uint64(deleted.sum[:]))
			rows.madeUp[id] = deleted
			rows.places[table] = append(rows.places[table], rowPlace{id: id, order: deleted.order})
			rows.sum.Add(0, string(deleted.sum[:]))
		}
	}
}

func (s *Store) addTrace(trace database.Trace, row database.Row) {
	table := s.tables[trace.Table()]
	if table.Wanted != nil && !table.Wanted(row.Values[table.Session]) {
		return
	}
	id, parent := table.place(row)
	if id == "" || s.Has(id) && (table.Key == "" || s.sessions[id].hasKey(table, row)) {
		return
	}
	rows, values := s.rowsOf(id), table.valuesOf(row)
	rows.Parent = cmp.Or(rows.Parent, parent)
	found := &deletedRow{trace: trace}
	found.order, _ = strconv.ParseFloat(row.Values[cmp.Or(table.Order, table.Written)], 64) // what is not a number keeps its place
	for _, value := range values {
		found.size += len(value)
	}
	var sum PartSum
	sum.Add(row.Cite.Offset, append(values, row.Cite.Path)...)
	found.sum = sum.digest()

	identity := Hash(values...)
	if table.Key != "" {
		identity = table.keyOf(row)
	}
	// A client adds to a row as a call goes on, so the longest copy is the last.
	if known := rows.traced[identity]; known == nil {
		rows.traced[identity] = found
		rows.deleted = append(rows.deleted, found)
	} else if found.size > known.size {
		*known = *found
	}
}

func (rows *Rows) hasKey(table *Table, row database.Row) bool {
	if rows.liveKeys == nil {
		rows.liveKeys = map[uint64]bool{}
		for _, places := range rows.places {
			for _, place := range places {
				rows.liveKeys[place.key] = true
			}
		}
	}
	return rows.liveKeys[table.keyOf(row)]
}

func recoveryOf(trace database.Trace) model.Recovery {
	if trace.InLog() {
		return model.Recovery{Origin: model.FromWriteAheadLog, Certainty: model.Likely}
	}
	return model.Recovery{Origin: model.FromFreePage, Certainty: model.Likely}
}

// getDeleted reads a row whose ID IndexDeleted made up.
func (rows *Rows) getDeleted(id int64, trace database.Trace) (database.Row, bool) {
	row, found := rows.store.Traced(trace)
	row.ID = id
	rows.recoveries[row.Cite] = recoveryOf(trace)
	return row, found
}
