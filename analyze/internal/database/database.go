// Package database reads the tables of a SQLite file in a case.
//
// It works on a private copy, since SQLite writes beside a file in order to read
// its write-ahead log. It scans stored columns of real tables and nothing else:
// views, virtual tables and generated columns are code that the host chose.
package database

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// maxExpansion bounds what is read from a database, as a multiple of its size.
// Only pages that are linked more than once can yield so much.
const maxExpansion = 16

var errExpansion = fmt.Errorf("%w for a database: it yields more than %d times its size", model.ErrLimit, maxExpansion)

// A DB is an open copy of a database.
type DB struct {
	file    *model.File
	folder  string
	sql     *sql.DB
	columns map[string][]string
	left    int64
}

// Open copies f, which is a database or its log, with the other as it was at the time.
func Open(files model.Files, f *model.File) (*DB, error) {
	name, isLog := strings.CutSuffix(f.Name, "-wal")
	main, log := f, files.Named(name+"-wal").At(f.Sight.Last.Event)
	if isLog {
		main, log = files.Named(name).At(f.Sight.Last.Event), f
	}
	if main == nil {
		return nil, errors.New("the case lacks the database that this is the log of")
	}
	folder, err := os.MkdirTemp("", "locard-db-")
	if err != nil {
		return nil, err
	}
	db := &DB{file: main, folder: folder, columns: map[string][]string{}, left: 1 << 20}
	if err := db.open(main, log); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func (db *DB) open(main, log *model.File) (err error) {
	path := filepath.Join(db.folder, "copy")
	for suffix, f := range map[string]*model.File{"": main, "-wal": log} {
		if f != nil {
			db.left += maxExpansion * f.Size
			err = errors.Join(err, copyOut(f, path+suffix))
		}
	}
	if err != nil {
		return err
	}
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=ro&_pragma=trusted_schema(0)&_pragma=cell_size_check(1)",
	}
	if db.sql, err = sql.Open("sqlite", address.String()); err != nil {
		return err
	}
	db.sql.SetMaxOpenConns(1)
	return db.sql.QueryRow("SELECT count(*) FROM sqlite_schema").Scan(new(int))
}

func copyOut(f *model.File, path string) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}

// Close removes the copy.
func (db *DB) Close() {
	// Nothing was written, and nothing can be done about a folder that will not go.
	if db.sql != nil {
		_ = db.sql.Close()
	}
	_ = os.RemoveAll(db.folder)
}

// A Row is the columns that were asked for. One that the table lacks is "".
type Row struct {
	ID     int64
	Cite   model.Citation
	Values map[string]string
}

// Time reads a column of seconds or milliseconds since 1970.
func (r Row) Time(column string) time.Time {
	n, _ := strconv.ParseInt(r.Values[column], 10, 64) // what is not a number is no time
	return record.Epoch(n)
}

// Scan calls visit with each row of a table. A table that is not there has none.
// Visit must not use db.
func (db *DB) Scan(table string, columns []string, visit func(Row)) error {
	return db.query(table, columns, visit, "")
}

// Get is like Scan for the one row with this ID.
func (db *DB) Get(table string, id int64, columns []string, visit func(Row)) error {
	return db.query(table, columns, visit, "WHERE _rowid_ = "+strconv.FormatInt(id, 10))
}

func (db *DB) query(table string, columns []string, visit func(Row), where string) error {
	stored, err := db.Columns(table)
	if err != nil || len(stored) == 0 {
		return err
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return !slices.Contains(stored, name) })
	selected := "_rowid_"
	for _, column := range columns {
		selected += ", " + quoted(column)
	}
	rows, err := db.sql.Query(fmt.Sprintf("SELECT %s FROM %s NOT INDEXED %s", selected, quoted(table), where))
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
		if db.left -= 16; db.left < 0 {
			return errExpansion
		}
		visit(row)
	}
	return rows.Err()
}

// quoted makes an identifier of any name, since a table's may be evidence.
func quoted(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Tables returns the names of the stored tables whose rows have IDs, in order.
func (db *DB) Tables() (names []string, err error) {
	rows, err := db.sql.Query(`SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND NOT wr ORDER BY name`)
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
