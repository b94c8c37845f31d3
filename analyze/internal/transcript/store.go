package transcript

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strconv"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/internal/catalog"
)

// A Table is one whose rows belong to sessions.
type Table struct {
	Name string
	// Columns are all that the parser uses.
	Columns []string
	// Session is the column that names a row's session, and Parent the one that names the session that started it.
	Session, Parent string
	// Place stands in for Session and Parent where no column holds just them. A row with no session is left out.
	Place func(database.Row) (session, parent string)
	// Order is a column of numbers by which a session's rows are sorted. Without one they are in stored order.
	Order string
	// Written is a column of numbers that puts deleted rows in order, where the others need none.
	Written string
	// Key is a column in which no two rows are the same, if there is one besides the rows' own IDs.
	Key string
	// Wanted, if set, chooses the rows that are read, by their values in the column Session.
	Wanted func(session string) bool
}

func (t *Table) place(row database.Row) (session, parent string) {
	if t.Place != nil {
		return t.Place(row)
	}
	return row.Values[t.Session], row.Values[t.Parent]
}

func (t *Table) valuesOf(row database.Row) []string {
	values := make([]string, 0, len(t.Columns)+2)
	values = append(values, t.Name)
	for _, column := range t.Columns {
		values = append(values, row.Values[column])
	}
	return values
}

func (t *Table) keyOf(row database.Row) uint64 { return Hash(t.Name, row.Values[t.Key]) }

// A Store is an open database that holds many sessions.
//
// It is read twice: once to learn which rows each session has, and then a session
// at a time. Between the two it keeps a few bytes for each row, and no values.
type Store struct {
	*database.DB
	File *model.File

	reader   *Reader
	tables   map[string]*Table
	sessions map[string]*Rows
	order    []*Rows
	err      error // the first that reading met
}

// OpenStore opens a database. If it cannot, it records the gap and returns nil.
func (r *Reader) OpenStore(f *model.File) *Store {
	db, err := database.Open(r.Files, f)
	if err != nil {
		r.Gap(model.GapMalformed, f.Cite(), err)
		return nil
	}
	return &Store{DB: db, File: f, reader: r, tables: map[string]*Table{}, sessions: map[string]*Rows{}}
}

// A Schema is what a parser knows of a database.
type Schema struct {
	Tables []Table
	// Others are patterns for the names of tables that are known to hold nothing that Tables lack.
	Others []string
}

// ReadStore calls read with the rows of each session in a database.
func (r *Reader) ReadStore(f *model.File, schema Schema, read func(*Rows)) {
	r.Tally.Files++
	store := r.OpenStore(f)
	if store == nil {
		return
	}
	defer store.Finish(schema.Others...)
	store.Index(schema.Tables...)
	store.IndexDeleted()
	store.EachSession(read)
}

// Index notes which session each row of the tables belongs to.
func (s *Store) Index(tables ...Table) {
	for _, table := range tables {
		s.tables[table.Name] = &table
		add := func(row database.Row) { s.add(&table, row) }
		if table.Wanted == nil {
			s.Check(s.Scan(table.Name, table.Columns, add))
			continue
		}
		for _, id := range s.wantedRows(&table) {
			s.Check(s.Get(table.Name, id, table.Columns, add))
		}
	}
}

// wantedRows reads only the column of sessions, since the rows that are not wanted may be most of the database.
func (s *Store) wantedRows(table *Table) (ids []int64) {
	s.Check(s.Scan(table.Name, []string{table.Session}, func(row database.Row) {
		if table.Wanted(row.Values[table.Session]) {
			ids = append(ids, row.ID)
		}
	}))
	return ids
}

func (s *Store) add(table *Table, row database.Row) {
	id, parent := table.place(row)
	if id == "" {
		return
	}
	rows := s.rowsOf(id)
	rows.Parent = cmp.Or(rows.Parent, parent)
	rows.isLive = true
	rows.sum.Add(row.ID, table.valuesOf(row)...)
	order, _ := strconv.ParseFloat(row.Values[table.Order], 64) // what is not a number keeps its place
	rows.places[table.Name] = append(rows.places[table.Name], rowPlace{id: row.ID, order: order, key: table.keyOf(row)})
}

func (s *Store) rowsOf(id string) *Rows {
	rows := s.sessions[id]
	if rows == nil {
		rows = &Rows{ID: id, store: s, places: map[string][]rowPlace{}, traced: map[uint64]*deletedRow{}, recoveries: map[model.Citation]model.Recovery{}}
		s.sessions[id] = rows
		s.order = append(s.order, rows)
	}
	return rows
}

// Has reports whether any row that has been indexed, and was not deleted, belongs to the session.
func (s *Store) Has(session string) bool { return s.Recalls(session) && s.sessions[session].isLive }

// Recalls is Has for deleted rows too.
func (s *Store) Recalls(session string) bool { return s.sessions[session] != nil }

// Depend says that the reading of a session also rests on these values, which are in none of its rows.
func (s *Store) Depend(session string, values ...string) {
	if rows := s.sessions[session]; rows != nil {
		rows.sum.Add(0, values...)
	}
}

// SetParent says which session started another, where no row of that one says so.
func (s *Store) SetParent(session, parent string) {
	if rows := s.sessions[session]; rows != nil && session != parent {
		rows.Parent = cmp.Or(rows.Parent, parent)
	}
}

// MaxSpawnDepth bounds the climb from a subagent to its session, which a cycle would make endless.
const MaxSpawnDepth = 64

// EachSession calls read with each session, unless its result is already known from the same rows.
func (s *Store) EachSession(read func(*Rows)) {
	for _, rows := range s.order {
		rows.Root = rows.ID
		for range MaxSpawnDepth {
			if above := s.sessions[rows.Root]; above != nil && above.Parent != "" {
				rows.Root = above.Parent
			}
		}
		rows.sum.Add(0, s.File.Rel, rows.ID, rows.Parent, rows.Root)
		s.reader.Part(&rows.sum, func() { read(rows) })
	}
}

// Check keeps an error of reading, which Finish reports.
func (s *Store) Check(err error) { s.err = cmp.Or(s.err, err) }

// housekeeping are the tables in which any program keeps track of its own schema.
var housekeeping = []string{"sqlite_*", "*migration*", "*schema_version*", "*_db_version"}

// Finish closes the database. It records a gap for each table with rows that was not
// indexed, and whose name matches none of the patterns in others.
func (s *Store) Finish(others ...string) {
	defer s.Close()
	names, err := s.AllTables()
	s.Check(err)
	known := slices.Concat(housekeeping, others)
	for _, name := range names {
		if s.tables[name] != nil || matchesAny(known, name) || catalog.Load().IsLogin(name, "") {
			continue
		}
		hasRows, err := s.HasRows(name)
		s.Check(err)
		if hasRows {
			s.reader.Gap(model.GapTable, s.File.Cite(), fmt.Errorf("its table %s has rows, and Locard does not know that table", name))
		}
	}
	if s.err != nil {
		s.reader.Gap(model.GapMalformed, s.File.Cite(), s.err)
	}
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are the parsers' own
		return matched
	})
}

// Rows are those of one session in a Store.
type Rows struct {
	ID     string
	Parent string // the session that started this one, or ""
	Root   string // the session that this one is part of: itself, unless it is a subagent's

	store  *Store
	sum    PartSum
	places map[string][]rowPlace // by table
	isLive bool

	deleted    []*deletedRow
	traced     map[uint64]*deletedRow // by key, or by content
	madeUp     map[int64]*deletedRow
	liveKeys   map[uint64]bool
	recoveries map[model.Citation]model.Recovery // of the deleted rows that have been read
}

type rowPlace struct {
	id    int64 // made up, for a deleted row
	order float64
	key   uint64
}

// In yields the session's rows in a table.
func (rows *Rows) In(table string) iter.Seq[database.Row] {
	return func(yield func(database.Row) bool) {
		places := rows.places[table]
		slices.SortStableFunc(places, func(a, b rowPlace) int { return cmp.Compare(a.order, b.order) })
		for _, place := range places {
			if row, found := rows.Get(table, place.id); found && !yield(row) {
				return
			}
		}
	}
}

// Get returns one of the rows that In yields, by its ID.
func (rows *Rows) Get(table string, id int64) (row database.Row, found bool) {
	if deleted, found := rows.madeUp[id]; found {
		return rows.getDeleted(id, deleted.trace)
	}
	s := rows.store
	s.Check(s.Get(table, id, s.tables[table].Columns, func(read database.Row) { row, found = read, true }))
	return row, found
}

// First returns the session's first row in a table.
func (rows *Rows) First(table string) (database.Row, bool) {
	for row := range rows.In(table) {
		return row, true
	}
	return database.Row{}, false
}

// NewSession starts the session that the rows hold. Cite is that of the row that describes it.
func (rows *Rows) NewSession(cite model.Citation) *Builder {
	b := rows.store.reader.NewSession(rows.store.File, model.Ordered)
	b.Cite = cmp.Or(cite, b.Cite)
	b.ID = rows.Root
	b.recoveries = rows.recoveries
	if !rows.isLive {
		b.Recovered = recoveryOf(rows.deleted[0].trace)
	}
	if rows.Parent != "" {
		b.Delegate(rows.ID, "")
	}
	return b
}
