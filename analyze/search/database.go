package search

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/bundle"
)

// maskedLogin stands for each value of a row that holds a login token.
const maskedLogin = "[REDACTED:login]"

func isDatabase(f *model.File) bool { return startOf(f) == "SQLite format 3\x00" }

func isDatabaseOrLog(f *model.File) bool {
	return strings.HasSuffix(f.Name, database.LogSuffix) || isDatabase(f)
}

// scanRows finds what the bytes of a database do not show, since long values are split between pages.
func (s *scanner) scanRows(f *model.File) error {
	if strings.HasSuffix(f.Name, database.LogSuffix) && !s.earlier && f.Sight.Present() {
		return nil // the database was read with it
	}
	db, err := database.Open(s.reader, f)
	if err != nil {
		return fmt.Errorf("it was searched only as bytes: %w", err)
	}
	defer db.Close()
	tables, err := db.Tables()
	for _, table := range tables {
		columns, failed := db.Columns(table)
		if failed == nil {
			failed = db.Scan(table, columns, func(row database.Row) { s.scanRow(f, row, columns) })
		}
		if failed != nil && err == nil {
			err = fmt.Errorf("its table %s was searched only as bytes: %w", table, failed)
		}
	}
	return err
}

func (s *scanner) scanRow(f *model.File, row database.Row, columns []string) {
	cite, seen := f.Cite(), map[int]bool{}
	cite.Table, cite.Row = row.Cite.Table, row.Cite.Row
	for _, column := range columns {
		for _, m := range s.find(s.query, row.Values[column]) {
			if seen[m.term] {
				continue
			}
			// The column's name may be all that shows a value to be a secret.
			m.text = column + ": " + m.text
			m.start = len(column) + 2 + m.start
			if s.redact && agents.IsLoginRow(row) {
				m.text = column + ": " + maskedLogin
				m.start = 0
			}
			seen[m.term], s.inRows[m.term] = true, true
			s.report(cite, cite.Table+"\x00"+cite.Row+"\x00"+row.Values[column], m)
		}
	}
}

// Row returns, by column, the row of a database that a citation names. Nothing in it is masked.
func Row(c *bundle.Case, cite analyze.Citation) (values map[string]string, err error) {
	files, err := evidence.Open(c)
	if err != nil {
		return nil, err
	}
	_, version := versionOf(files, cite)
	if version == nil {
		return nil, errors.New("the case has no such version of it")
	}
	row, err := readRow(files, version, cite)
	return row.Values, err
}

// versionOf returns the version of a file that a citation names, and the newest in the same role. Both are nil if there is none.
func versionOf(files *evidence.Set, cite analyze.Citation) (newest, version *model.File) {
	for _, newest := range files.Files {
		for f := newest; f != nil && f.Name == cite.Path; f = f.Earlier {
			if f.Digest == cite.Digest {
				return newest, f
			}
		}
	}
	return nil, nil
}

func readRow(files model.Files, f *model.File, cite analyze.Citation) (found database.Row, err error) {
	id, err := strconv.ParseInt(cite.Row, 10, 64)
	if err != nil {
		return found, fmt.Errorf("%q is not the number of a row", cite.Row)
	}
	db, err := database.Open(files, f)
	if err != nil {
		return found, err
	}
	defer db.Close()
	columns, err := db.Columns(cite.Table)
	if err == nil {
		err = db.Get(cite.Table, id, columns, func(row database.Row) { found = row })
	}
	if err == nil && found.Values == nil {
		err = fmt.Errorf("it has no row %d in a table %s", id, cite.Table)
	}
	return found, err
}
