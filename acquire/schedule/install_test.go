package schedule

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/locard-dfir/locard/internal/testenv"
)

// standIn plays all four control programs. It logs each call, and fails once the file "broken" exists.
const standIn = `#!/bin/sh
PATH=/usr/bin:/bin
cd "$(dirname "$0")"
echo "$*" >>calls
[ -e broken ] && { echo "permission denied" >&2; exit 1; }
case "$1" in
-l) cat table 2>/dev/null || { echo "no crontab for you" >&2; exit 1; } ;;
-) cat >table ;;
/Create | bootstrap) touch loaded ;;
/Delete | bootout) rm loaded ;;
/Query | print) [ -e loaded ] ;;
esac
`

// scratchMachine leaves only stand-ins on PATH, so that no real scheduler is reached.
func scratchMachine(t *testing.T) (account Account, folder string) {
	testenv.NeedLinux(t)
	folder = t.TempDir()
	for _, name := range []string{"systemctl", "crontab", "launchctl", "schtasks"} {
		write(t, filepath.Join(folder, name), standIn)
	}
	t.Setenv("PATH", folder)
	return Account{Root: folder + "/root", Home: folder + "/home", Config: folder + "/home/.config"}, folder
}

var someJob = Job{Name: "main", Command: []string{"/usr/bin/locard", "run"}}

func TestInstallAndRemove(t *testing.T) {
	for _, test := range []struct {
		kind       string
		system     bool
		file, call string
	}{
		{"systemd", false, "home/.config/systemd/user/locard-main.service", "--user enable --now locard-main.timer"},
		{"systemd", true, "root/etc/systemd/system/locard-main.timer", "\nenable --now locard-main.timer"},
		{"launchd", false, "home/Library/LaunchAgents/" + label("main") + ".plist", "bootstrap gui/"},
		{"launchd", true, "root/Library/LaunchDaemons/" + label("main") + ".plist", "bootstrap system"},
		{"windows", false, "loaded", "/Create /F /TN locard-main /XML"},
	} {
		t.Run(test.kind, func(t *testing.T) {
			ctx := t.Context()
			account, folder := scratchMachine(t)
			account.System = test.system
			scheduler := testenv.Must(New(test.kind, account))
			expect := func(want bool, err error) {
				t.Helper()
				if testenv.Must(scheduler.Installed(ctx, "main")) != want || testenv.Must(exists(filepath.Join(folder, test.file))) != want || err != nil {
					t.Fatalf("want installed %v; error %v", want, err)
				}
			}
			expect(false, nil)
			expect(true, scheduler.Install(ctx, someJob))
			expect(true, scheduler.Install(ctx, someJob))
			if calls := string(testenv.Must(os.ReadFile(folder + "/calls"))); !strings.Contains(calls, test.call) {
				t.Errorf("calls:\n%s", calls)
			}
			expect(false, scheduler.Remove(ctx, "main"))

			write(t, folder+"/broken", "")
			if err := scheduler.Install(ctx, someJob); err == nil || !strings.Contains(err.Error(), "permission denied") {
				t.Errorf("got %v", err)
			}
			expect(false, nil)
		})
	}
}

func TestCronKeepsOtherLines(t *testing.T) {
	ctx := t.Context()
	_, folder := scratchMachine(t)
	other := someJob
	other.Name = "main2"
	if err := (cron{}).Install(ctx, other); err != nil {
		t.Fatal(err)
	}
	table := func() string { return string(testenv.Must(os.ReadFile(folder + "/table"))) }
	before := table() + "# mine\n0 3 * * * backup"
	write(t, folder+"/table", before)
	if err := errors.Join(cron{}.Install(ctx, someJob), cron{}.Install(ctx, someJob)); err != nil ||
		table() != before+"\n"+testenv.Must(cron{}.Define(someJob))[0].Content || !testenv.Must(cron{}.Installed(ctx, "main")) {
		t.Errorf("%v; table:\n%s", err, table())
	}
	if err := (cron{}).Remove(ctx, "main"); err != nil || table() != before+"\n" || testenv.Must(cron{}.Installed(ctx, "main")) {
		t.Errorf("%v; table:\n%s", err, table())
	}

	write(t, folder+"/broken", "")
	write(t, folder+"/calls", "")
	if err := (cron{}).Install(ctx, someJob); err == nil || string(testenv.Must(os.ReadFile(folder+"/calls"))) != "-l\n" {
		t.Errorf("a crontab that could not be read was written: %v", err)
	}
}

func TestHistory(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "state")
	read := func() History { return testenv.Must(ReadHistory(folder, "main")) }
	if got := read(); got != (History{}) {
		t.Errorf("before any run: %+v", got)
	}
	err := Record(folder, "main", func() (string, error) {
		if overlap := Record(folder, "main", nil); !errors.Is(overlap, ErrRunning) || read().RunningSince.IsZero() {
			t.Errorf("during a run: %v, %+v", overlap, read())
		}
		return "event 1", nil
	})
	if got := read(); err != nil || got.Failing() || got.LastSuccess.Message != "event 1" {
		t.Errorf("after a success: %+v, %v", got, err)
	}
	err = Record(folder, "main", func() (string, error) { return "", errors.New("disk full") })
	if got := read(); err == nil || !got.Failing() || got.LastSuccess.Message != "event 1" || got.LastError.Message != "disk full" {
		t.Errorf("after a failure: %+v, %v", got, err)
	}

	path := filepath.Join(folder, "main.json")
	if err := (History{RunningSince: time.Now()}).save(path); err != nil || !strings.Contains(read().LastError.Message, "did not finish") {
		t.Errorf("after a kill: %+v, %v", read(), err)
	}
	write(t, path, "{")
	if err := Record(folder, "main", func() (string, error) { return "", nil }); err != nil || read().LastSuccess == nil {
		t.Errorf("a damaged history stopped the run: %v", err)
	}
}
