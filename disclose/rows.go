package disclose

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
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
		insert := fmt.Sprintf("INSERT INTO %s (_rowid_, %s) VALUES (?%s)",
			quoted(t.name), t.list(""), strings.Repeat(", ?", len(t.columns)))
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

func maskedCell(cell any, mask func([]byte) []byte) any {
	switch cell := cell.(type) {
	case string:
		return string(mask([]byte(cell)))
	case []byte:
		plain, isPacked := unpacked(cell)
		masked := mask(plain)
		switch {
		case bytes.Equal(masked, plain):
			return append([]byte{}, cell...) // the driver would store an empty blob as no value
		case isPacked:
			return zstd.EncodeTo(nil, masked)
		}
		return masked
	}
	return cell
}
