package bundle

import (
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/locard-dfir/locard/internal/testenv"
)

func TestEscapingIsReversible(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		raw := string(rapid.SliceOf(rapid.SampledFrom([]byte("a%2F\\/\n\xff\xef\xbf\xbd\xc3\xa9"))).Draw(r, "name"))
		if escaped := EscapePath(raw); !utf8.ValidString(escaped) || UnescapePath(escaped) != raw {
			r.Fatalf("%q escapes to %q", raw, escaped)
		}
	})
}

func TestLocate(t *testing.T) {
	sources := []Source{
		{ID: "named", Type: HomeSource, AnyHome: true, HostPaths: []string{"/mnt/evidence"}},
		{ID: "system", Type: SystemSource, System: "system", HostPaths: []string{"/", "C:/"}},
		{ID: "ana", Type: HomeSource, System: "system", HostPaths: []string{"/home/ana", "C:/Users/ana"}},
		{ID: "bo", Type: HomeSource, System: "system", HostPaths: []string{"/home/bo"}},
		{ID: "app", Type: ProjectSource, HostPaths: []string{"/work/app"}},
	}
	for _, c := range []struct{ from, hostPath, want string }{
		{"named", "/Users/dev/app", "named/app"},
		{"named", "/root/a/../b", "named/b"},
		{"named", `C:\Users\Dev\my%app\x`, "named/my%25app/x"},
		{"named", "file:///c:/users/dev/a%20b", "named/a b"},
		{"named", `~\x`, "named/x"},
		{"named", "/mnt/evidence/x", "named/x"},
		{"named", "/home/dev/../../etc/shadow", ""},
		{"named", "/rootless", ""},
		{"named", "/etc/passwd", ""},
		{"named", "relative", ""},
		{"named", "/work/app/CLAUDE.md", "app/CLAUDE.md"},
		{"ana", "~/x", "ana/x"},
		{"ana", "/home/bo/x", "bo/x"},
		{"ana", "/home/anabel/x", "system/home/anabel/x"},
		{"ana", `c:\USERS\Ana\x`, "ana/x"},
		{"ana", `C:\Work\..\..\x`, "system/x"},
		{"ana", `D:\x`, ""},
		{"ana", "/mnt/evidence/x", "system/mnt/evidence/x"},
	} {
		got := ""
		if source, path, ok := Locate(sources, c.from, c.hostPath); ok {
			got = source + "/" + path
		}
		if got != c.want {
			t.Errorf("%s in %s is %q, want %q", c.hostPath, c.from, got, c.want)
		}
	}
}

func TestTimesOfAnyYearSurvive(t *testing.T) {
	for _, when := range []time.Time{time.Unix(1_700_000_000, 123456789), time.Unix(1<<40, 5), time.Unix(-1<<40, 80)} {
		var back Time
		if err := back.UnmarshalJSON(testenv.Must(Time{when}.MarshalJSON())); err != nil || !back.Equal(when) {
			t.Errorf("%v came back as %v, %v", when, back, err)
		}
	}
}
