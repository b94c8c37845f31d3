//go:build linux

package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	_ "modernc.org/sqlite" // the driver
)

// trim copies the truth, and the files of the recorded home that the script keeps, without the makers' own prompts.
func trim(work, to string, s *script) error {
	home := os.DirFS(filepath.Join(work, "home"))
	for _, pattern := range append(s.Keep, "app/*.*", "app/{docs,tools}/*") {
		err := doublestar.GlobWalk(home, pattern, func(name string, _ fs.DirEntry) error {
			return copyTrimmed(filepath.Join(work, "home", name), filepath.Join(to, "home", name))
		}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		if err != nil {
			return err
		}
	}
	for name, statement := range s.Forget {
		if err := forget(filepath.Join(to, "home", name), statement); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return copyTrimmed(filepath.Join(work, "log", "truth.json"), filepath.Join(to, "truth.json"))
}

// forget leaves nothing of what the statement removes in the database's free pages or its log.
func forget(database, statement string) error {
	db, err := sql.Open("sqlite", database)
	if err != nil {
		return err
	}
	_, err = db.Exec(statement + "; VACUUM")
	return errors.Join(err, db.Close())
}

func copyTrimmed(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if strings.HasPrefix(filepath.Ext(from), ".json") {
		content = trimJSON(content)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, content, 0o644)); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// ours matches the long texts that come from the scripts, or that say where the client worked.
var ours = regexp.MustCompile(`\(job \w+\)|collect\.example|^"<(session|environment)_context>`)

// trimJSON cuts each long string down to its start, which is what parsers know it by. The rest of each record stays as it was written.
func trimJSON(content []byte) (trimmed []byte) {
	const longestKept, longestOfOurs, start = 200, 2000, 40
	for line := range bytes.Lines(content) {
		longest := longestKept
		if bytes.Contains(line, []byte(`"properties":{`)) { // a list of tools, with a short prompt for each argument
			longest = start
		}
		trimmed = append(trimmed, jsonString.ReplaceAllFunc(line, func(quoted []byte) []byte {
			var text string
			if len(quoted) <= longest || len(quoted) <= longestOfOurs && ours.Match(quoted) || json.Unmarshal(quoted, &text) != nil {
				return quoted
			}
			return []byte(asJSON(fmt.Sprintf("%.*s [trimmed]", start, text)))
		})...)
	}
	return trimmed
}
