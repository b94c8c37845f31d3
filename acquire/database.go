package acquire

import (
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/acquire/internal/livedb"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
)

// A database that nothing has written to for this long is read like any other file,
// and is marked unstable if it changes during the read after all.
const databaseAtRest = 10 * time.Minute

// addLiveDatabase stores a database that may be in use from a copy in which it agrees with its log.
// entry is the database or one of its companions. It reports false if the entry is to be read as it is.
func (c *collector) addLiveDatabase(in *source, entry hostfs.Entry, r role, rel string) (bool, error) {
	database, suffix := entry, ""
	for _, companion := range livedb.Companions {
		if strings.HasSuffix(entry.Name, companion) {
			database, _ = entry.Renamed(companion, "")
			suffix = companion
		}
	}
	rel = strings.TrimSuffix(rel, suffix)
	if !isInUse(entry, suffix) || c.seen[place{in, database.Path}] {
		return false, nil
	}
	isSecret := c.kindOf(r, rel, false) == catalog.Credentials || c.holdsCredentials(database.Path)
	if isSecret && !c.options.IncludeCredentials || entry.Details(entry.Info).Secondhand {
		return false, nil
	}
	dir, name := database.Source()
	copied, err := livedb.Copy(c.ctx, dir, name, c.writer.Folder())
	if errors.Is(err, livedb.ErrNotCopied) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer copied.Close()
	for _, ending := range append([]string{""}, livedb.Companions...) {
		member, _ := database.Renamed("", ending)
		member, err = member.From(copied)
		if err == nil {
			err = c.addReadFile(in, member, r, rel+ending)
		} else {
			err = c.addAbsent(in, member.Path)
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

var databaseEndings = []string{".db", ".db3", ".sqlite", ".sqlite3", ".vscdb"}

// isInUse reports whether a file is named like a database or has a companion, and one of them was written lately.
// suffix is the entry's ending if it is itself a companion.
func isInUse(entry hostfs.Entry, suffix string) bool {
	isLate := func(e hostfs.Entry) bool { return time.Since(e.Info.ModTime()) < databaseAtRest }
	if !entry.Info.Mode().IsRegular() || strings.HasSuffix(entry.Name, ".jsonl") {
		return false
	}
	if isLate(entry) && slices.Contains(databaseEndings, strings.ToLower(path.Ext(entry.Name))) {
		return true
	}
	for _, ending := range append([]string{""}, livedb.Companions...) {
		if other, isListed := entry.Renamed(suffix, ending); isListed && ending != suffix {
			if other, err := other.Stat(); err != nil || isLate(other) || isLate(entry) {
				return true
			}
		}
	}
	return false
}

// addAbsent settles that a log did not exist. One that is made a moment later would not belong with the copy.
func (c *collector) addAbsent(in *source, name string) error {
	if c.seen[place{in, name}] {
		return nil
	}
	c.seen[place{in, name}] = true
	known := c.writer.Previous().File(in.ID + "/" + bundle.EscapePath(name))
	if known == nil || known.Change == bundle.Vanished {
		return nil
	}
	c.result.Vanished = append(c.result.Vanished, known.Name())
	return c.writer.Vanish(known)
}
