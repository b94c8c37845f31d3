package acquire_test

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
)

const liveStore = ".local/share/opencode/opencode.db"

func openDatabase(t *testing.T, path string) *sql.DB {
	db := testenv.Must(sql.Open("sqlite", path))
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { testenv.Check(t, db.Close()) })
	return db
}

// Each transaction changes rows all over the file and their total, so a copy that mixes two moments does not add up.
const transaction = `begin;
	update part set n = n + 1, filler = randomblob(3000) where id % 200 = abs(random()) % 200;
	insert into part(n, filler) values (1, randomblob(3000));
	update total set n = (select sum(n) from part indexed by part_n);
	commit`

func TestADatabaseInUseIsStoredWhole(t *testing.T) {
	for name, c := range map[string]struct{ mode, between string }{
		"checkpoints that truncate": {"wal", "pragma wal_checkpoint(truncate)"},
		"checkpoints that restart":  {"wal", "pragma wal_checkpoint(restart)"},
		"vacuum with a log":         {"wal", "vacuum"},
		"a rollback journal":        {"delete", "select 1"},
		"vacuum with a journal":     {"delete", "vacuum"},
	} {
		t.Run(name, func(t *testing.T) {
			home := tree{filepath.Dir(liveStore) + "/log/x": ""}.home(t)
			live := openDatabase(t, filepath.Join(home, liveStore))
			testenv.Must(live.Exec("pragma synchronous = off; pragma journal_mode = " + c.mode + `;
				create table part(id integer primary key, n, filler); create index part_n on part(n); create table total(n);
				with recursive i(n) as (select 1 union all select n + 1 from i where n < 2500) insert into part select n, 0, randomblob(3000) from i;
				insert into total values (0)`))
			ctx, stop := context.WithCancel(t.Context())
			var writer sync.WaitGroup
			defer writer.Wait()
			defer stop()
			writer.Go(func() {
				for ctx.Err() == nil {
					for _, statement := range []string{transaction, transaction, c.between} {
						if _, err := live.Exec(statement); err != nil {
							t.Error(err)
						}
					}
					time.Sleep(60 * time.Millisecond)
				}
			})
			acquired := newCase(t)
			for range testenv.Scaled(2, 10) {
				acquired.homes(home)
				requireOneMoment(t, acquired)
			}
		})
	}
}

func requireOneMoment(t *testing.T, c *testCase) {
	t.Helper()
	if r := c.result; len(r.Unstable)+len(r.Unreadable) > 0 {
		t.Fatalf("unstable: %v; unreadable: %v", r.Unstable, r.Unreadable)
	}
	copied := filepath.Join(t.TempDir(), "copy.db")
	for _, suffix := range []string{"", "-wal"} {
		if f := c.File("dev/" + liveStore + suffix); f != nil && f.Change != bundle.Vanished {
			testenv.Check(t, os.WriteFile(copied+suffix, []byte(c.text(f.Name())), 0o600))
		}
	}
	var check string
	var addsUp bool
	err := openDatabase(t, copied).QueryRow(`select (select * from pragma_integrity_check), n = (select sum(n) from part) from total`).Scan(&check, &addsUp)
	if err != nil || check != "ok" || !addsUp {
		t.Fatalf("the stored database gives %v, %.200q and a right total: %v", err, check, addsUp)
	}
}

func TestALogThatIsGoneHasVanished(t *testing.T) {
	home := tree{filepath.Dir(liveStore) + "/log/x": ""}.home(t)
	live := openDatabase(t, filepath.Join(home, liveStore))
	testenv.Must(live.Exec("pragma journal_mode = wal; create table t(x)"))
	c := newCase(t).homes(home)
	testenv.Check(t, live.Close())
	c.homes(home).wantFiles("dev/"+liveStore, "dev/"+liveStore+"-wal vanished", "dev/"+liveStore+"-shm vanished", "dev/.local/share/opencode/log/x")
}
