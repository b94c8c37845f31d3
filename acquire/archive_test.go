package acquire_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
)

// copiedAt is the time that an archive gives its members.
var copiedAt = time.Date(2026, 3, 4, 5, 6, 8, 0, time.UTC)

func (files tree) tar() []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		header := &tar.Header{Name: "./" + name, Mode: 0o644, ModTime: copiedAt, Size: int64(len(files[name]))}
		text := files[name]
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			header.Typeflag, header.Linkname, header.Size, text = tar.TypeSymlink, target, 0, ""
		}
		testenv.Must(0, archive.WriteHeader(header))
		testenv.Must(io.WriteString(archive, text))
	}
	testenv.Must(0, archive.Close())
	return out.Bytes()
}

func (files tree) zip() []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: copiedAt}
		text, isLink := strings.CutPrefix(files[name], "-> ")
		if isLink {
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		testenv.Must(io.WriteString(testenv.Must(archive.CreateHeader(header)), text))
	}
	testenv.Must(0, archive.Close())
	return out.Bytes()
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	testenv.Must(w.Write(data))
	testenv.Must(0, w.Close())
	return out.Bytes()
}

func saved(t testing.TB, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	testenv.Check(t, os.WriteFile(path, data, 0o600))
	return path
}

// inEveryForm runs a test on the files as a folder and as each kind of archive, all named "dev".
func (files tree) inEveryForm(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("folder", func(t *testing.T) { test(t, files.home(t)) })
	for name, data := range map[string][]byte{
		"dev.zip": files.zip(), "dev.tar": files.tar(), "dev.tar.gz": gzipped(files.tar()), "dev.TAR.zst": zstd.EncodeTo(nil, files.tar()),
	} {
		t.Run(name, func(t *testing.T) { test(t, saved(t, name, data)) })
	}
}

func TestAHomeInEveryForm(t *testing.T) {
	long := workedIn("/home/dev/app") + strings.Repeat("a line of a long transcript\n", 200_000)
	files := tree{
		session: long, ".claude/.credentials.json": "secret", ".claude/settings.json": "-> ../dotfiles/settings.json",
		"dotfiles/settings.json": `{"hooks":{"Stop":[{"hooks":[{"command":"~/bin/hook.sh"}]}]}}`, "bin/hook.sh": "true",
		"app/CLAUDE.md": "-> /etc/passwd", "app/.mcp.json": "", "app/source.go": "", ".claude/plans/\u00e9 " + strings.Repeat("long", 40): "plan",
	}
	check := func(t *testing.T, location string) {
		options := acquire.Options{Sources: acquire.Sources{Homes: []string{location}}}
		c := newCase(t).acquire(options)
		c.wantFiles("dev/"+session, "dev/.claude/.credentials.json withheld", "dev/.claude/settings.json link", "dev/dotfiles/settings.json",
			"dev/bin/hook.sh", "dev/app/CLAUDE.md link", "dev/app/.mcp.json", "dev/.claude/plans/\u00e9 "+strings.Repeat("long", 40))
		c.wantRoot(bundle.RootNotCollected, "/etc/passwd")
		if c.text("dev/"+session) != long {
			t.Error("the transcript reads back differently")
		}
		if data, err := os.ReadFile(location); err == nil {
			sum := digest.FromBytes(data).String()
			isArchive := func(r bundle.Root) bool { return r.Origin == "archive" && strings.HasSuffix(r.Detail, sum) }
			if !slices.ContainsFunc(c.Roots, isArchive) || !strings.HasSuffix(c.result.Head.Receipt.Reason, sum) {
				t.Errorf("the case does not record the archive's digest: %+v", c.Roots)
			}
			if got := c.File("dev/bin/hook.sh").Modified; !got.Equal(copiedAt) {
				t.Errorf("a member's time is %v", got)
			}
		}
		c.wantQuiet(options)
	}
	files.inEveryForm(t, check)
	t.Run("below its own folder", func(t *testing.T) {
		check(t, saved(t, "backup.zip", files.under("export/dev/", func(name string) string { return name }).zip()))
	})
}

func TestALaterArchiveAddsToTheCase(t *testing.T) {
	first := strings.Repeat("one\n", 2<<20)
	c := newCase(t).homes(saved(t, "dev.zip", tree{session: first, ".claude/settings.json": "{ }", ".claude/CLAUDE.md": ""}.zip()))
	c.homes(saved(t, "tuesday.zip", tree{session: first + "two\n", ".claude/settings.json": "{}\n"}.zip()))
	if n := c.result.Counts; n.Appended != 1 || n.Rewritten != 1 || n.Vanished != 1 || n.BytesStored != 7 {
		t.Errorf("the counts are %+v", n)
	}
}

func TestCollectorsGiveTheHostAndTheTrueTimes(t *testing.T) {
	const settings = ".claude/settings.json"
	modified, born := time.Date(2025, 1, 2, 3, 4, 5, 0, time.UTC), time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)
	for collector, files := range map[string]tree{
		"Velociraptor": {
			"uploads/auto/C%3A/Users/dev/%2Eclaude/settings.json": "{}", "client_info.json": "{\n \"Hostname\": \"laptop-17\"\n}",
			"results/Generic.Collectors.File%2FUploads.json": `{"Created":7}` + "\n" +
				`{"SourceFile":"C:\\Users\\Dev\\.claude\\settings.json","Created":"2024-01-02T03:04:05Z","Modified":"2025-01-02T04:04:05+01:00"}` + "\n",
		},
		"KAPE": {
			"out/C/Users/dev/" + settings:          "{}",
			"out/2026-03-04T050608_ConsoleLog.txt": "[05:06:08 | INF] System info: Machine name: laptop-17, 64-bit: true\r\n",
			"out/2026-03-04T050608_CopyLog.csv": "\ufeffCopiedTimestamp,SourceFile,SourceFileSha1,CreatedOnUtc,ModifiedOnUtc\r\n" +
				`2026-03-04 05:06:08.1,"c:\Users\dev\.claude\settings.json",AB,2024-01-02 03:04:05.0000000,2025-01-02 03:04:05.0000000` + "\r\n",
			"out/2026-03-04T050608_SkipLog.csv.csv": "SourceFile,SourceFileSha1,Reason\r\n" + `C:\Users\bo\.claude\settings.json,AB,Deduped` + "\r\n",
		},
		"UAC": {
			"[root]/home/dev/" + settings: "{}", "uac.log": "2026-03-04 05:06:08 +0000 INF Hostname: laptop-17\nINF Mount point: /mnt/image\n",
			"live_response/process/etc/x": "", "bodyfile/bodyfile.txt": "cut|short\n" +
				"0|/mnt/image/home/dev/.claude/settings.json|77|-rw-------|501|20|2|1|1735787045|1735787046|1704164645\n",
		},
	} {
		t.Run(collector, func(t *testing.T) {
			files.inEveryForm(t, func(t *testing.T, location string) {
				options := acquire.Options{Sources: acquire.Sources{Roots: []string{location}}}
				c := newCase(t).acquire(options)
				if f := c.File("dev/" + settings); f == nil || !f.Modified.Equal(modified) || !f.Born.Equal(born) {
					t.Errorf("the file is recorded as %+v", f)
				}
				if got := c.result.Collections; c.result.Head.Receipt.Subject != "laptop-17" || len(got) != 1 || got[0].Collector != collector || got[0].Problems != nil {
					t.Errorf("the case is about %s, from %+v", c.result.Head.Receipt.Subject, got)
				}
				if collector == "KAPE" && c.text("bo/"+settings) != "{}" {
					t.Error("a duplicate that KAPE skipped is not put back")
				}
				c.wantQuiet(options)
			})
			if c := newCase(t).homes(saved(t, "c.zip", files.zip())); c.result.Head.Receipt.Subject != "laptop-17" || c.File("dev/"+settings) == nil {
				t.Errorf("as a home it gives %v", c.Files)
			}
		})
	}
}

func tarOf(headers ...tar.Header) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for i, header := range headers {
		testenv.Must(0, archive.WriteHeader(&header))
		testenv.Must(archive.Write(bytes.Repeat([]byte{'a' + byte(i)}, int(header.Size))))
	}
	testenv.Must(0, archive.Close())
	return out.Bytes()
}

func zipOf(header zip.FileHeader, raw string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	testenv.Must(io.WriteString(testenv.Must(archive.CreateRaw(&header)), raw))
	testenv.Must(0, archive.Close())
	return out.Bytes()
}

func TestHostileAndCutArchivesAreRefused(t *testing.T) {
	good := tree{session: strings.Repeat("x", 1024), ".claude/settings.json": "{}"}
	whole, zipped := good.tar(), good.zip()
	badSum := gzipped(whole)
	badSum[len(badSum)-6]++
	manyLinks := []tar.Header{{Name: "a", Size: 1 << 20}}
	for i := range 1100 {
		manyLinks = append(manyLinks, tar.Header{Name: strings.Repeat("d/", i/100) + string(rune('\u0100'+i)), Typeflag: tar.TypeLink, Linkname: "a"})
	}
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"empty":                 {nil, "not a folder, or a zip"},
		"text":                  {[]byte("hello"), "not a folder, or a zip"},
		"compressed text":       {gzipped(bytes.Repeat([]byte("hello"), 200)), "not a tar file"},
		"zip, cut":              {zipped[:len(zipped)-30], "may be cut short"},
		"tar, cut in a member":  {whole[:2000], "cut short"},
		"tar, cut after one":    {whole[:1024], "cut short"},
		"gzip, cut":             {gzipped(whole)[:60], "cut short"},
		"gzip, without its end": {badSum[:len(badSum)-8], "cut short"},
		"gzip, changed":         {badSum, "checksum"},
		"zstd, cut":             {zstd.EncodeTo(nil, whole)[:60], "cut short"},
		"two tars joined":       {slices.Concat(whole, whole), "data after its end"},
		"tar that climbs":       {tree{"../x": ""}.tar(), "climbs out"},
		"zip that climbs":       {tree{`a\..\..\x`: ""}.zip(), "climbs out"},
		"endless name":          {tree{strings.Repeat("a/", 3000) + "x": ""}.zip(), "limit of 4096"},
		"file and folder":       {tree{"a": "", "a/b": ""}.zip(), "both as a folder and as a file"},
		"zip bomb":              {zipOf(zip.FileHeader{Name: session, UncompressedSize64: 1 << 62}, ""), "1,000 times"},
		"bomb of hard links":    {gzipped(tarOf(manyLinks...)), "1,000 times"},
		"password":              {zipOf(zip.FileHeader{Name: "data.zip", Flags: 1}, ""), "it is encrypted"},
	} {
		archive, casePath := saved(t, "evidence.bin", c.data), filepath.Join(t.TempDir(), "case")
		_, err := acquire.Run(t.Context(), casePath, acquire.Options{Sources: acquire.Sources{Homes: []string{archive}}})
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "evidence.bin") {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if _, err := os.Stat(casePath); err == nil {
			t.Errorf("%s: a case was left", name)
		}
	}
}

func TestADoubtfulMemberCostsOnlyItself(t *testing.T) {
	c := newCase(t).homes(saved(t, "dev.tar", tarOf(
		tar.Header{Name: ".claude/twice", Size: 3}, tar.Header{Name: ".claude/twice", Size: 3},
		tar.Header{Name: ".claude/same"}, tar.Header{Name: ".claude/same"},
		tar.Header{Name: ".claude/first", Size: 2}, tar.Header{Name: ".claude/linked", Typeflag: tar.TypeLink, Linkname: ".claude/first"},
		tar.Header{Name: ".claude/outside", Typeflag: tar.TypeLink, Linkname: "/etc/passwd"}, tar.Header{Name: ".claude/pipe", Typeflag: tar.TypeFifo},
		tar.Header{Name: ".codex", Typeflag: tar.TypeSymlink, Linkname: "/etc"}, tar.Header{Name: "/.codex/config.toml"},
	)))
	c.wantFiles("dev/.claude/twice unreadable", "dev/.claude/same", "dev/.claude/first", "dev/.claude/linked",
		"dev/.claude/outside unreadable", "dev/.claude/pipe special", "dev/.codex/config.toml")
	if got := c.text("dev/.claude/linked"); got != "ee" {
		t.Errorf("a hard link holds %q", got)
	}
	changed := zipOf(zip.FileHeader{Name: session, CRC32: 1, UncompressedSize64: 3, CompressedSize64: 3}, "abc")
	if got := newCase(t).homes(saved(t, "dev.zip", changed)).result.Unreadable; len(got) != 1 || !strings.Contains(got[0], "checksum") {
		t.Errorf("a member with a wrong checksum gives %q", got)
	}
}
