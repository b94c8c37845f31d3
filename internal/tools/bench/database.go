//go:build unix

package main

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

// An OpenCode store of about 50 MB gains one session in each of 20 hours.
const (
	firstSessions   = 480
	versions        = 20
	callsPerSession = 25
)

// growDatabase acquires each version of the store into the case "versions", and the last alone into "version".
func (b bench) growDatabase() (err error) {
	folder := filepath.Join(b.folder, "store", ".local", "share", "opencode")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", filepath.Join(folder, "opencode.db")+"?_pragma=synchronous(off)")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	_, err = db.Exec(`CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory);
		CREATE TABLE message (id TEXT PRIMARY KEY, session_id, data);
		CREATE TABLE part (id TEXT PRIMARY KEY, session_id, message_id, time_created, data)`)
	random := rand.New(rand.NewPCG(1, 1))
	for n := 1; n <= firstSessions+versions && err == nil; n++ {
		err = addSession(db, n, random)
		if err == nil && n > firstSessions {
			_, err = b.time(`./locard acquire versions --home store --key key`)
		}
	}
	if err == nil {
		_, err = b.time(`./locard acquire version --home store --key key`)
	}
	return err
}

func addSession(db *sql.DB, n int, random *rand.Rand) error {
	session, message := fmt.Sprint("ses_", n), fmt.Sprint("msg_", n)
	_, errSession := db.Exec(`INSERT INTO session VALUES (?, NULL, '/home/dev/app')`, session)
	_, errMessage := db.Exec(`INSERT INTO message VALUES (?, ?, '{"role":"assistant"}')`, message, session)
	err := errors.Join(errSession, errMessage)
	for call := 0; call < callsPerSession && err == nil; call++ {
		var output strings.Builder
		for range 500 {
			fmt.Fprintf(&output, "w%05d ", random.IntN(5000))
		}
		id := fmt.Sprintf("%d_%d", n, call)
		data := fmt.Sprintf(`{"type":"tool","tool":"bash","callID":"c%s","state":{"status":"completed","input":{"command":"npm test"},"output":%q}}`, id, output.String())
		_, err = db.Exec(`INSERT INTO part VALUES (?, ?, ?, ?, ?)`, "prt_"+id, session, message, 1786000000000+n*60000+call, data)
	}
	return err
}
