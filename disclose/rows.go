package disclose

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
	"github.com/locard-dfir/locard/internal/sqlcopy"
)

func (p *plan) isDatabase(f *bundle.File) bool {
	const magic = "SQLite format 3\x00"
	content, err := p.original.Content(f)
	if err != nil {
		return false
	}
	head := make([]byte, len(magic))
	n, _ := content.ReadAt(head, 0)
	return string(head[:n]) == magic
}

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

// chooseRows picks the cited rows, and those that give a chosen session as theirs. Of a session's own database it picks all.
func (p *plan) chooseRows(of *part, cited *places, isOwn bool) (map[string][]int64, error) {
	db, err := openDatabase(p.ctx, p.original, of.file, of.log)
	if errors.Is(err, sqlcopy.ErrNoTemporaryFile) {
		return nil, err
	} else if err != nil {
		return nil, errInseparable
	}
	defer db.Close()
	// One session so far does not make a common store its own.
	isOwn = isOwn && (namedFor(of.file.Rel(), p.own) || p.isOfChosenProject(of.file))
	rows := map[string][]int64{}
	for _, t := range db.tables {
		_, holdsLogins := catalog.Load().Everywhere.Logins[strings.ToLower(t.name)]
		err := db.scan(t, func(id int64, cells []any) error {
			if cited.rows[t.name][id] || !holdsLogins && (isOwn || p.isOwnRow(t, cells)) {
				rows[t.name] = append(rows[t.name], id)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

var (
	sessionTable = regexp.MustCompile(`(?i)session|conversation|thread`)
	ownerColumn  = regexp.MustCompile(`(?i)^(session|conversation|thread|aggregate)_?id$`)
	keyColumn    = regexp.MustCompile(`(?i)^(id|key)$`)
)

// isOwnRow goes by the row's own key and by its session's. A mention of the session anywhere else is not enough.
func (p *plan) isOwnRow(t table, cells []any) (isOwn bool) {
	const longestKey = 512
	for i, column := range t.columns {
		isKey := keyColumn.MatchString(column)
		if !isKey && !ownerColumn.MatchString(column) {
			continue
		}
		value := textOf(cells[i])
		if number, isNumber := cells[i].(int64); isNumber {
			value = fmt.Sprint(number)
		}
		words := []string{value}
		// Any table may number its rows. A key such as "bubbleId:SESSION:MESSAGE" names the session among its parts.
		if isKey && !sessionTable.MatchString(t.name) {
			words = slices.DeleteFunc(strings.Split(value[:min(len(value), longestKey)], ":"), func(word string) bool { return len(word) < 8 })
		}
		if slices.ContainsFunc(words, func(word string) bool { return p.foreign[word] }) {
			return false
		}
		isOwn = isOwn || slices.ContainsFunc(words, func(word string) bool { return p.own[word] })
	}
	return isOwn
}

// database makes a new file with the same tables and only the kept rows, under their own ids.
// Nothing else of the original comes with them: no index, no free page and no log.
func (p *part) database(from *plan, mask func([]byte) []byte) ([]byte, error) {
	source, err := openDatabase(from.ctx, from.original, p.file, p.log)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	memory, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	target, err := memory.Conn(from.ctx)
	if err != nil {
		return nil, err
	}
	defer target.Close()
	room := maxSize
	for _, t := range source.tables {
		if _, err := target.ExecContext(from.ctx, fmt.Sprintf("CREATE TABLE %s (%s)", quoted(t.name), t.list(""))); err != nil {
			return nil, err
		}
		insert := fmt.Sprintf("INSERT INTO %s (_rowid_, %s) VALUES (?%s)", quoted(t.name), t.list(""), strings.Repeat(", ?", len(t.columns)))
		err := source.scanKept(t, p.cut.Rows[t.name], func(id int64, cells []any) error {
			for i, cell := range cells {
				cells[i] = maskedCell(cell, mask)
				room -= len(textOf(cell))
			}
			if room < 0 {
				return errTooLarge
			}
			_, err := target.ExecContext(from.ctx, insert, append([]any{id}, cells...)...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	var file []byte
	err = target.Raw(func(connection any) (err error) {
		file, err = connection.(interface{ Serialize() ([]byte, error) }).Serialize()
		return err
	})
	return file, err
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

func maskedCell(cell any, mask func([]byte) []byte) any {
	switch cell := cell.(type) {
	case string:
		return string(mask([]byte(cell)))
	case []byte:
		plain, isPacked := unpacked(cell)
		if masked := mask(plain); bytes.Equal(masked, plain) {
			return append([]byte{}, cell...) // the driver would store an empty blob as no value
		} else if isPacked {
			return zstd.EncodeTo(nil, masked)
		} else {
			return masked
		}
	}
	return cell
}
