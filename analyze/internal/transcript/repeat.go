package transcript

import (
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// UnlessRepeated is for a client that keeps a session in two places. It makes each
// unit of the poorer kind read nothing while the case has its session in the better.
func UnlessRepeated(units []Unit, isRepeated func(*model.File) bool) []Unit {
	for i, unit := range units {
		units[i].Answer = func(string) string {
			if isRepeated(unit.Files[0]) {
				return "yes"
			}
			return ""
		}
		units[i].Read = func(r *Reader, files []*model.File) {
			if r.Ask("is it repeated") == "" {
				unit.Read(r, files)
			}
		}
	}
	return units
}

// A SessionSet says whether a source has the session with an ID.
type SessionSet func(source, id string) bool

// SessionsOfFiles returns the sessions that the names of the units' files give.
func SessionsOfFiles(units []Unit, sessionOf func(*model.File) string) SessionSet {
	found := map[[2]string]bool{}
	for _, unit := range units {
		f := unit.Files[0]
		found[[2]string{f.Source, sessionOf(f)}] = true
	}
	return func(source, id string) bool { return found[[2]string{source, id}] }
}

// SessionsOfRows returns the sessions that a column names in the units' databases, which
// are opened only when it is first used. SessionOf may be nil if each value is an ID.
func SessionsOfRows(units []Unit, table, column string, sessionOf func(value string) string) SessionSet {
	load := sync.OnceValue(func() map[[2]string]bool {
		found := map[[2]string]bool{}
		for _, unit := range units {
			db, err := database.Open(unitFiles(unit.Files), unit.Files[0])
			if err != nil {
				continue // the reading of its own unit reports this, and a failure of Scan
			}
			_ = db.Scan(table, []string{column}, func(row database.Row) {
				id := row.Values[column]
				if sessionOf != nil {
					id = sessionOf(id)
				}
				if key := [2]string{unit.Files[0].Source, id}; !found[key] {
					found[[2]string{key[0], strings.Clone(id)}] = true
				}
			})
			db.Close()
		}
		return found
	})
	return func(source, id string) bool { return load()[[2]string{source, id}] }
}

// unitFiles lets a database find its log.
type unitFiles []*model.File

func (unitFiles) Find(string, string) *model.File { return nil }

func (files unitFiles) Named(name string) *model.File {
	if i := slices.IndexFunc(files, func(f *model.File) bool { return f.Name == name }); i >= 0 {
		return files[i]
	}
	return nil
}
