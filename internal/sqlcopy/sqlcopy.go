// Package sqlcopy opens a private, read-only copy of an SQLite database that is evidence.
package sqlcopy

import (
	"database/sql"
	"io"

	_ "modernc.org/sqlite" // the driver
	"modernc.org/sqlite/vfs"
)

// DB is an open copy. It has one connection.
type DB struct {
	*sql.DB
	files  privateCopy
	system *vfs.FS
}

// Open copies a database and its write-ahead log, which may be nil.
func Open(main, log io.Reader) (*DB, error) {
	db := &DB{files: privateCopy{}}
	if err := db.open(main, log); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func (db *DB) open(main, log io.Reader) error {
	if err := db.files.add(mainName, main); err != nil {
		return err
	}
	if err := db.files.add(logName, log); err != nil {
		return err
	}
	systemName, system, err := vfs.Register(db.files)
	if err != nil {
		return err
	}
	db.system = system
	// Only a connection that has a database to itself can read its log without shared memory.
	const settings = "mode=ro&_pragma=locking_mode(exclusive)&_pragma=trusted_schema(0)&_pragma=cell_size_check(1)"
	db.DB, err = sql.Open("sqlite", "file:"+mainName+"?"+settings+"&vfs="+systemName)
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	return db.QueryRow("SELECT count(*) FROM sqlite_schema").Scan(new(int))
}

// Main returns the database's own file, without its log, for reading until Close.
func (db *DB) Main() io.ReaderAt { return db.files[mainName] }

// Log returns its write-ahead log in the same way. It is empty if there is none.
func (db *DB) Log() io.ReaderAt { return db.files[logName] }

// Close frees the copy. Nothing was written, so nothing can be lost.
func (db *DB) Close() {
	if db.DB != nil {
		_ = db.DB.Close()
	}
	if db.system != nil {
		_ = db.system.Close()
	}
	db.files.close()
}
