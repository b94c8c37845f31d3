// Package index stores the results of an analysis for the next one, in SQLite.
//
// It is a cache and never evidence. Each value is filed under a hash of all that it
// depends on, and carries a checksum, so one that is stale or damaged is simply not
// found. An index that cannot be used is made anew, or replaced by a temporary one.
package index

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Name is that of the index's file in an output folder.
const Name = ".locard-index"

// ErrDamaged means that the index failed while it was in use. It has been marked, and Begin makes it anew.
var ErrDamaged = errors.New("the index is damaged, and the next run will make it anew")

// An Index is safe on many goroutines, between Begin and Commit too.
type Index struct {
	path      string // "" for one that is temporary
	build     string
	sizeLimit int64

	mu       sync.Mutex
	db       *sql.DB // nil until there is a file to read or something to write
	conn     *sql.Conn
	get, put *sql.Stmt
	secret   [32]byte
	inUse    map[Key]bool
	saved    []Key // since Begin
	fresh    bool  // it holds nothing but what is in use
	writing  bool
	written  bool
	damaged  bool
}

// Open opens the index in a folder for reading, and creates nothing. With no folder
// the index is temporary. Close leaves no more than sizeLimit bytes.
func Open(folder string, sizeLimit int64) *Index {
	x := &Index{build: thisBuild(), sizeLimit: sizeLimit}
	if folder == "" {
		return x
	}
	x.path, _ = filepath.Abs(filepath.Join(folder, Name)) // without a working folder, the index is temporary
	if info, err := os.Lstat(x.path); err == nil && info.Mode().IsRegular() {
		_ = x.attach("BEGIN") // Begin deals with an index that cannot be read
	}
	return x
}

// Lasts reports whether the index outlives the process.
func (x *Index) Lasts() bool { return x.path != "" }

// Secret is random, and stays the same for as long as the index's values do. Call it after Begin.
func (x *Index) Secret() [32]byte { return x.secret }

// Begin starts a run that writes. It must not be called while the index is in use.
func (x *Index) Begin() error {
	x.inUse = map[Key]bool{}
	x.saved = nil
	x.fresh = false
	if x.writing && !x.damaged {
		return nil
	}
	if !x.Lasts() && x.db != nil && !x.damaged {
		x.writing = true
		return x.exec("COMMIT; BEGIN")
	}
	x.detach()
	if x.Lasts() && x.beginFile() != nil {
		x.path = "" // another run has it, or the folder is read-only
	}
	if !x.Lasts() {
		if err := x.create(); err != nil {
			return fmt.Errorf("the analysis needs a temporary file: %w", err)
		}
	}
	x.writing, x.damaged = true, false
	return nil
}

func (x *Index) beginFile() error {
	if info, err := os.Lstat(x.path); err == nil && info.Mode().IsRegular() && !x.damaged {
		err := x.attach("BEGIN EXCLUSIVE")
		if err == nil || resultCode(err) == sqlite3.SQLITE_BUSY {
			return err
		}
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(x.path), 0o700), x.remove()); err != nil {
		return err
	}
	// SQLite would let others read a file of its own making.
	file, err := os.OpenFile(x.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return x.create()
}

func (x *Index) remove() error {
	return errors.Join(os.RemoveAll(x.path), os.RemoveAll(x.path+"-journal"))
}

// connect opens SQLite's own temporary file when there is no path. No folder lists that file.
func (x *Index) connect() (err error) {
	address := url.URL{Scheme: "file", RawQuery: "_pragma=synchronous(off)&_pragma=trusted_schema(0)"}
	if x.Lasts() {
		address.RawQuery += "&_pragma=secure_delete(on)" // a value may be removed because it holds a secret
		address.Path = "/" + strings.TrimPrefix(filepath.ToSlash(x.path), "/")
	}
	x.db, err = sql.Open("sqlite", address.String())
	if err == nil {
		x.conn, err = x.db.Conn(context.Background())
	}
	return err
}

const schema = "CREATE TABLE entries (key BLOB UNIQUE, bulky INTEGER, value BLOB)"

var errOtherBuild = errors.New("another build of Locard made the index")

// attach opens an index that exists, in a transaction that keeps others from changing it.
func (x *Index) attach(begin string) (err error) {
	defer func() {
		if err != nil {
			x.detach()
		}
	}()
	if err := x.connect(); err != nil {
		return err
	}
	if err := x.exec(begin); err != nil {
		return err
	}
	// Anything else, such as a view or a trigger, would be code that someone else chose.
	var statements string
	const query = "SELECT group_concat(sql) FROM sqlite_schema"
	if err := x.conn.QueryRowContext(context.Background(), query).Scan(&statements); err != nil {
		return err
	}
	if statements != schema {
		return errOtherBuild
	}
	if err := x.prepare(); err != nil {
		return err
	}
	var found header
	if !x.Load(headerKey, &found) || found != x.header(found.Secret) {
		return errOtherBuild
	}
	x.secret = found.Secret
	return nil
}

func (x *Index) create() error {
	_, _ = rand.Read(x.secret[:]) // which never fails
	x.fresh = true
	header := x.header(x.secret)
	err := x.connect()
	if err == nil {
		err = x.exec(fmt.Sprintf("PRAGMA page_size = %d; BEGIN EXCLUSIVE; %s", header.PageSize, schema))
	}
	if err == nil {
		err = x.prepare()
	}
	if err == nil {
		err = x.Save(headerKey, header)
	}
	if err != nil {
		x.detach()
	}
	return err
}

func (x *Index) prepare() (err error) {
	x.get, err = x.conn.PrepareContext(context.Background(), "SELECT value FROM entries WHERE key = ?")
	if err == nil {
		x.put, err = x.conn.PrepareContext(context.Background(), "REPLACE INTO entries VALUES (?, ?, ?)")
	}
	return err
}

func (x *Index) exec(statements string, args ...any) error {
	_, err := x.conn.ExecContext(context.Background(), statements, args...)
	return err
}

// detach gives up whatever was not committed.
func (x *Index) detach() {
	if x.conn != nil {
		for _, statement := range []*sql.Stmt{x.get, x.put} {
			if statement != nil {
				_ = statement.Close()
			}
		}
		_ = x.conn.Close()
	}
	if x.db != nil {
		_ = x.db.Close()
	}
	x.db, x.conn, x.get, x.put = nil, nil, nil, nil
	x.writing = false
}

// explain tells damage to the index from a failure of the machine, such as a full disk.
func (x *Index) explain(err error) error {
	switch code := resultCode(err); {
	case err == nil:
		return nil
	case x.Lasts() && code != sqlite3.SQLITE_FULL && code != sqlite3.SQLITE_IOERR:
		x.damaged = true
		return fmt.Errorf("%s: %w: %w", x.path, ErrDamaged, err)
	case x.Lasts():
		return fmt.Errorf("writing %s: %w", x.path, err)
	}
	return fmt.Errorf("the analysis could not write to the temporary folder (TMPDIR): %w", err)
}

// resultCode returns SQLite's primary code for an error, or 0.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}
