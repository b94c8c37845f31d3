package index

import (
	"context"
	"errors"
	"os"
)

// Sweep removes the values that nothing has used since Begin.
func (x *Index) Sweep() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.fresh {
		return nil
	}
	keys, err := x.allKeys()
	for _, key := range keys {
		if err == nil && key != headerKey && !x.inUse[key] {
			err = x.delete(key)
		}
	}
	return x.explain(err)
}

func (x *Index) delete(key Key) error { return x.exec("DELETE FROM entries WHERE key = ?", key[:]) }

func (x *Index) allKeys() (keys []Key, err error) {
	rows, err := x.conn.QueryContext(context.Background(), "SELECT key FROM entries")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var key []byte
		if err := rows.Scan(&key); err != nil {
			return nil, err
		}
		if len(key) != len(Key{}) {
			return nil, errors.New("one of its keys has the wrong size")
		}
		keys = append(keys, Key(key))
	}
	return keys, rows.Err()
}

// Commit makes the writes since Begin last. Others may read the index from then on, but not change it until Close.
func (x *Index) Commit() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.writing, x.fresh, x.inUse = false, false, nil
	return x.explain(x.exec("COMMIT; BEGIN; SELECT count(*) FROM sqlite_schema"))
}

// Close gives up what was not committed, and leaves the index whole and within its size limit, or else not at all.
func (x *Index) Close() error {
	if x.Lasts() && x.written && !x.writing && !x.damaged {
		x.shrink()
	}
	x.detach()
	if x.Lasts() && (x.damaged || x.written && (x.size() > x.sizeLimit || x.size() == 0)) {
		return x.remove()
	}
	return nil
}

// shrink gives up as little as it can: first the space that is free, then the bulky texts, and then all.
func (x *Index) shrink() {
	err := x.exec("COMMIT")
	for _, condition := range []string{"0", "bulky", "key != zeroblob(16)"} {
		if err == nil && x.size() > x.sizeLimit {
			err = errors.Join(x.exec("DELETE FROM entries WHERE "+condition), x.exec("VACUUM"))
		}
	}
}

func (x *Index) size() int64 {
	info, err := os.Stat(x.path)
	if err != nil {
		return 0
	}
	return info.Size()
}
