// Package database reads the tables of a SQLite file in a case.
//
// It works on a private copy, since SQLite reads pages in any order and the case
// is compressed. It scans stored columns of real tables and nothing else:
// views, virtual tables and generated columns are code that the host chose.
package database

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/internal/sqlcopy"
)

// maxExpansion bounds what is read from a database, as a multiple of its size.
// Only pages that are linked more than once can yield so much.
const maxExpansion = 16

// rowCost is what a row counts for besides its values, so that empty rows are bounded too.
const rowCost = 16

var errExpansion = fmt.Errorf("%w for a database: it yields more than %d times its size", model.ErrLimit, maxExpansion)

// LogSuffix ends the name of a database's write-ahead log.
const LogSuffix = "-wal"

// A Supervisor is a model.Files that also watches over the work.
type Supervisor interface {
	// Fail ends the work with an error of this machine, which a parser would take for a gap in the evidence.
	Fail(err error)
	// Err returns an error once the work should stop.
	Err() error
}

// A DB is an open copy of a database.
type DB struct {
	file       *model.File
	log        *model.File // may be nil
	pages      *pages      // set by Traces
	supervisor Supervisor  // may be nil
	sql        *sqlcopy.DB
	columns    map[string][]string
	statements map[string]*sql.Stmt
	left       int64
}

// Open copies f, which is a database or its log, with the other as it was at the time.
func Open(files model.Files, f *model.File) (*DB, error) {
	name, isLog := strings.CutSuffix(f.Name, LogSuffix)
	main, log := f, f
	if isLog {
		main = files.Named(name).At(f.Sight.Last.Event)
	} else {
		log = files.Named(name + LogSuffix).At(f.Sight.Last.Event)
	}
	if main == nil {
		return nil, errors.New("the case lacks the database that this is the log of")
	}
	db := &DB{file: main, log: log, columns: map[string][]string{}, statements: map[string]*sql.Stmt{}}
	db.supervisor, _ = files.(Supervisor)
	db.left = 1<<20 + maxExpansion*main.Size
	if log != nil {
		db.left += maxExpansion * log.Size
	}
	err := db.open(main, log)
	if errors.Is(err, sqlcopy.ErrNoTemporaryFile) && db.supervisor != nil {
		db.supervisor.Fail(fmt.Errorf("%s: %w", f.Name, err))
	}
	if err != nil {
		return nil, err
	}
	return db, nil
}

func (db *DB) open(main, log *model.File) error {
	content, err := main.Open()
	if err != nil {
		return err
	}
	var logContent io.Reader
	if log != nil {
		if logContent, err = log.Open(); err != nil {
			return err
		}
	}
	db.sql, err = sqlcopy.Open(content, logContent)
	return err
}

// Close frees the copy.
func (db *DB) Close() { db.sql.Close() }

// A Row is the columns that were asked for. One that the table lacks is "".
type Row struct {
	ID     int64
	Cite   model.Citation
	Values map[string]string
}

// Time reads a column that holds a time.
func (r Row) Time(column string) time.Time {
	return record.ParseTime(r.Values[column])
}

// Scan calls visit with each row of a table. A table that is not there has none.
// Visit must not use db.
func (db *DB) Scan(table string, columns []string, visit func(Row)) error {
	return db.query(table, columns, visit, "")
}

// Get is like Scan for the one row with this ID.
func (db *DB) Get(table string, id int64, columns []string, visit func(Row)) error {
	return db.query(table, columns, visit, "WHERE _rowid_ = ?", id)
}

func (db *DB) query(table string, columns []string, visit func(Row), where string, args ...any) error {
	stored, err := db.Columns(table)
	if err != nil || len(stored) == 0 {
		return err
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return !slices.Contains(stored, name) })
	selected := "_rowid_"
	for _, column := range columns {
		selected += ", " + quoted(column)
	}
	statement, err := db.prepare(fmt.Sprintf("SELECT %s FROM %s NOT INDEXED %s", selected, quoted(table), where))
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var id int64
	values, targets := make([]sql.NullString, len(columns)), []any{&id}
	for i := range values {
		targets = append(targets, &values[i])
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		row := Row{ID: id, Cite: db.file.Cite(), Values: map[string]string{}}
		row.Cite.Table, row.Cite.Row = table, strconv.FormatInt(id, 10)
		for i, value := range values {
			row.Values[columns[i]] = value.String
			db.left -= int64(len(value.String))
		}
		db.left -= rowCost
		if db.left < 0 {
			return errExpansion
		}
		if err := db.interruption(); err != nil {
			return err
		}
		visit(row)
	}
	return rows.Err()
}

func (db *DB) interruption() error {
	if db.supervisor == nil {
		return nil
	}
	return db.supervisor.Err()
}

// prepare compiles each query once, since a parser gets thousands of rows one by one.
func (db *DB) prepare(query string) (*sql.Stmt, error) {
	if known := db.statements[query]; known != nil {
		return known, nil
	}
	statement, err := db.sql.Prepare(query)
	if err == nil {
		db.statements[query] = statement
	}
	return statement, err
}

// quoted makes an identifier of any name, since a table's may be evidence.
func quoted(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Tables returns the names of the stored tables whose rows have IDs, in order.
func (db *DB) Tables() ([]string, error) { return db.tables("AND NOT wr") }

// AllTables is Tables with those that Scan cannot read, since their rows have no IDs.
func (db *DB) AllTables() ([]string, error) { return db.tables("") }

// HasRows reports whether one of AllTables has any.
func (db *DB) HasRows(table string) (has bool, err error) {
	err = db.sql.QueryRow("SELECT EXISTS (SELECT 1 FROM " + quoted(table) + ")").Scan(&has)
	return has, err
}

func (db *DB) tables(condition string) (names []string, err error) {
	rows, err := db.sql.Query("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' " + condition + " ORDER BY name")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, rows.Err()
}

// Columns returns the names of a table's stored columns.
func (db *DB) Columns(table string) ([]string, error) {
	if names, known := db.columns[table]; known {
		return names, nil
	}
	var kind string
	var list sql.NullString
	err := db.sql.QueryRow(`SELECT type, iif(type = 'table', (SELECT group_concat(name, char(10))
		FROM pragma_table_xinfo(?1) WHERE hidden = 0), '') FROM pragma_table_list(?1)`, table).Scan(&kind, &list)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case kind != "table":
		return nil, fmt.Errorf("%s is not a stored table (%s), and was not run", table, kind)
	}
	names := strings.Split(list.String, "\n")
	db.columns[table] = names
	return names, nil
}
