package disclose

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/sqlcopy"
)

// table is a stored table. Views, virtual tables and generated columns are code that the host chose, and are never run.
type table struct {
	name    string
	columns []string
}

// database is an open copy of one.
type database struct {
	*sqlcopy.DB
	ctx    context.Context
	tables []table
	// room is how much more it may yield. Only pages that are linked many times can use that up.
	room int64
}

func openDatabase(ctx context.Context, c *bundle.Case, file, log *bundle.File) (*database, error) {
	main, err := c.Content(file)
	if err != nil {
		return nil, err
	}
	db := &database{ctx: ctx, room: 1<<20 + 64*file.Size}
	var logContent io.Reader
	if log != nil {
		db.room += 64 * log.Size
		if logContent, err = c.Content(log); err != nil {
			return nil, err
		}
	}
	if db.DB, err = sqlcopy.Open(main, logContent); err != nil {
		return nil, err
	}
	if err := db.listTables(); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func (db *database) listTables() error {
	rows, err := db.QueryContext(db.ctx, `SELECT t.name, c.name FROM
		(SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND NOT wr AND name NOT LIKE 'sqlite\_%' ESCAPE '\') AS t,
		pragma_table_xinfo(t.name) AS c WHERE c.hidden = 0 ORDER BY t.name, c.cid`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var name, column string
		if err := rows.Scan(&name, &column); err != nil {
			return err
		}
		if len(db.tables) == 0 || db.tables[len(db.tables)-1].name != name {
			db.tables = append(db.tables, table{name: name})
		}
		last := &db.tables[len(db.tables)-1]
		last.columns = append(last.columns, column)
	}
	return rows.Err()
}

func quoted(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// list joins the table's columns, each after a prefix.
func (t table) list(prefix string) string {
	names := make([]string, len(t.columns))
	for i, column := range t.columns {
		names[i] = prefix + quoted(column)
	}
	return strings.Join(names, ", ")
}

// scan visits the rows of a table in order.
func (db *database) scan(t table, visit func(id int64, cells []any) error) error {
	// The plus gives a value as it is stored, where the driver would turn a column that is declared a date into a time.
	rows, err := db.QueryContext(db.ctx, fmt.Sprintf("SELECT _rowid_, %s FROM %s NOT INDEXED ORDER BY _rowid_", t.list("+"), quoted(t.name)))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id int64
		cells, targets := make([]any, len(t.columns)), []any{&id}
		for i := range cells {
			targets = append(targets, &cells[i])
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for _, cell := range cells {
			db.room -= int64(len(textOf(cell))) + 1
		}
		if db.room < 0 {
			return errors.New("the database yields far more than its size")
		}
		if err := visit(id, cells); err != nil {
			return err
		}
	}
	return rows.Err()
}

// textOf returns a cell's text or bytes, and "" for a number or none.
func textOf(cell any) string {
	if data, isBlob := cell.([]byte); isBlob {
		return string(data)
	}
	text, _ := cell.(string)
	return text
}

// scanKept is scan for the rows with these ids, which are in order.
func (db *database) scanKept(t table, ids []int64, visit func(id int64, cells []any) error) error {
	if len(ids) == 0 {
		return nil
	}
	return db.scan(t, func(id int64, cells []any) error {
		if _, isKept := slices.BinarySearch(ids, id); isKept {
			return visit(id, cells)
		}
		return nil
	})
}
