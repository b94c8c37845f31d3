package search_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/analyze/search"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv/staged"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type files = map[string]string

// caseOf acquires a home once for each set of files, which go below one agent's store. An empty file is removed.
func caseOf(t *testing.T, acquisitions ...files) *bundle.Case {
	t.Helper()
	home, folder := filepath.Join(t.TempDir(), "dev"), filepath.Join(t.TempDir(), "case")
	store := filepath.Join(home, ".claude", "projects", "p")
	must(0, os.MkdirAll(store, 0o700))
	must(0, os.MkdirAll(filepath.Join(home, ".claude", "todos"), 0o700))
	for _, changes := range acquisitions {
		for name, content := range changes {
			must(0, os.WriteFile(filepath.Join(store, name), []byte(content), 0o600))
			if content == "" {
				must(0, os.Remove(filepath.Join(store, name)))
			}
		}
		must(acquire.Run(t.Context(), folder, acquire.Options{
			Sources: acquire.Sources{Homes: []string{home}}, Receipt: func() bundle.Receipt { return bundle.Receipt{} },
		}))
	}
	c := must(bundle.Open(folder))
	t.Cleanup(func() { must(0, c.Close()) })
	return c
}

func hits(t *testing.T, c *bundle.Case, query *search.Query, options search.Options) (all []search.Hit) {
	t.Helper()
	coverage := must(search.Run(t.Context(), c, query, options, func(hit search.Hit) error {
		all = append(all, hit)
		return nil
	}))
	if len(coverage.Gaps) > 0 {
		t.Errorf("there are gaps: %v", coverage.Gaps)
	}
	return all
}

func places(t *testing.T, c *bundle.Case, query *search.Query) string {
	t.Helper()
	var list []string
	for _, hit := range hits(t, c, query, search.Options{}) {
		list = append(list, path.Base(hit.Cite.Place())+map[bool]string{true: "(earlier)"}[hit.Earlier]+map[bool]string{true: "(gone)"}[hit.Gone])
	}
	return strings.Join(list, " ")
}

func TestWhatALineMatches(t *testing.T) {
	for _, c := range []struct {
		query func(string) (*search.Query, error)
		term  string
		yes   []string
		no    []string
	}{
		{search.Text, "Evil.example/x", []string{"to EVIL.example/xyz", `{"a":"evil.example\/x"}`, `{"a":"\u0065vil\u002eexample/x"}`}, []string{"evil-example/x"}},
		{search.Text, `say "hi"`, []string{`say "hi"`, `{"a":"say \"hi\""}`, `{"a":"{\"b\":\"say \\\"hi\\\"\"}"}`, `log: {"a":"say \"hi\"`}, []string{"say hi"}},
		{search.Text, `C:\new\temp`, []string{`C:\new\temp`, `{"a":"C:\\new\\temp"}`, `{"a":"{\"b\":\"C:\\\\new\\\\temp\"}"}`}, []string{`C:\new`}},
		{search.Text, `C:\\new`, []string{`{"a":"C:\\new"}`}, []string{`C:\new`}},
		{search.Text, "notes", []string{`C:\notes`, `{"a":"C:\\notes"}`}, []string{`{"a":"line\notes"}`}},
		{search.Text, "café 🔑", []string{"CAFÉ 🔑", `{"a":"caf\u00e9 \ud83d\udd11"}`}, []string{"cafe 🔑"}},
		{search.Text, "日本", []string{"日本語", `{"a":"\u65e5\u672c"}`}, []string{"日"}},
		{search.Text, "a\nb", []string{`{"x":"a\nb"}`}, []string{"a b"}},
		{search.Text, "-f", []string{"rm -F"}, []string{"rm -r"}},
		{search.Pattern, `(curl|wget) .*\| *sh$`, []string{"curl x | sh", "wget x |sh\r", `{"a":"ls\nwget x | sh\nls"}`}, []string{"CURL x | sh", "curl x | shasum"}},
		{search.Pattern, `(?i)ab|\d{4}`, []string{"AB", "2026"}, []string{"a 1"}},
		{search.Pattern, `(long)?x{2}`, []string{"xx"}, []string{"long"}},
		{search.Indicators, "10.0.0.1", []string{"10.0.0.15 10.0.0.1:80", `{"a":"x\n10.0.0.1"}`}, []string{"10.0.0.15", "110.0.0.1"}},
		{search.Indicators, "evil[.]example", []string{"a.Evil.example.", "?u=https%3A%2F%2Fevil.example"}, []string{"notevil.example", "evil.examples"}},
		{search.Indicators, "hXXps[://]evil(dot)example/a", []string{"curl evil.example/a", "http://evil.example/a?b"}, []string{"evil.example/ab"}},
		{search.Indicators, "~/.aws/credentials", []string{"/home/x/.aws/credentials", `{"a":"C:\\Users\\x\\.aws\\credentials"}`}, []string{".aws/config"}},
		{search.Indicators, "https://u:[REDACTED:password]@evil.example/a", []string{"https://u:pw@evil.example/a"}, []string{"u:"}},
		{search.Indicators, "münchen.example", []string{"xmünchen.example MÜNCHEN.example"}, []string{"xmünchen.example"}},
	} {
		var want []string
		for i := range c.yes {
			want = append(want, fmt.Sprintf("f:%d", i+1))
		}
		evidence := caseOf(t, files{"f": strings.Join(append(c.yes, c.no...), "\n")})
		if got := places(t, evidence, must(c.query(c.term))); got != strings.Join(want, " ") {
			t.Errorf("%q is found at %q, want %q", c.term, got, want)
		}
	}
}

func TestEarlierVersionsAndOtherEncodings(t *testing.T) {
	var gzipped bytes.Buffer
	packer := gzip.NewWriter(&gzipped)
	must(packer.Write([]byte("x\nneedle\n")))
	must(0, packer.Close())
	c := caseOf(t, files{
		"cut.jsonl": "needle kept\nneedle cut\n", "gone": "needle", "grown.txt": "needle\n",
		"packed.jsonl.zst": string(must(zstd.NewWriter(nil)).EncodeAll([]byte("x\n\nneedle\n"), nil)), "packed.gz": gzipped.String(),
		"wide":      must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("x\r\nneedle\r\n")),
		"plain.zst": "needle",
	}, files{"cut.jsonl": "new\nneedle kept\n", "gone": "", "grown.txt": "needle\nneedle\n"})
	const want = "cut.jsonl:2 cut.jsonl:2(earlier) gone:1(gone) grown.txt:1 grown.txt:2 packed.gz packed.jsonl.zst:3 plain.zst wide:2"
	if got := places(t, c, must(search.Text("needle"))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDatabases(t *testing.T) {
	name := filepath.Join(t.TempDir(), "db")
	db := must(sql.Open("sqlite", name))
	defer db.Close()
	db.SetMaxOpenConns(1)
	long := strings.Repeat("0123456789", 2000) + "!" // it spans pages
	must(db.Exec("PRAGMA secure_delete = off; CREATE TABLE `a \"b``` (`c d` TEXT); CREATE VIEW v AS SELECT 'from' || 'view'"))
	must(db.Exec("INSERT INTO `a \"b``` VALUES ('first'), ('a value that was deleted'), (?)", long))
	must(db.Exec("DELETE FROM `a \"b``` WHERE rowid = 2; PRAGMA journal_mode = wal; INSERT INTO `a \"b``` VALUES ('only in the log')"))
	c := caseOf(t, files{"db": string(must(os.ReadFile(name))), "db-wal": string(must(os.ReadFile(name + "-wal")))})
	for text, want := range map[string]string{long: "db:a \"b`:3", "only in the log": "db:a \"b`:4", "fromview": ""} {
		if got := places(t, c, must(search.Text(text))); got != want {
			t.Errorf("%.20q is found at %q, want %q", text, got, want)
		}
	}
	if found := hits(t, c, must(search.Text("was deleted")), search.Options{}); len(found) == 0 || found[0].Cite.Line == 0 {
		t.Errorf("a deleted row gives %v", found)
	}
	cite := hits(t, c, must(search.Text("only in the log")), search.Options{})[0].Cite
	if row := must(search.Row(c, cite)); row["c d"] != "only in the log" {
		t.Errorf("the cited row is %v", row)
	}
}

func TestSecretsAreFoundAndMasked(t *testing.T) {
	token, body := staged.Fake("gh"+"p_", 36), staged.Fake("MII", 61)
	c := caseOf(t, files{"f": strings.Join([]string{
		token + strings.Repeat(" ", 40) + "FAKE", `{"a":"{\"b\":\"x\\n` + token + `\"}"}`, `{"a":"{\"password\":\"FAKE0a1b2c3d\"}"}`,
		"-----BEGIN RSA PRIVATE" + " KEY-----", body, "-----END RSA PRIVATE" + " KEY-----",
	}, "\n")})
	for text, want := range map[string]int{"FAKE": 4, token: 2} {
		query := must(search.Text(text))
		masked, plain := hits(t, c, query, search.Options{}), hits(t, c, query, search.Options{NoRedact: true})
		if len(masked) != want || len(plain) != want {
			t.Fatalf("there are %d and %d hits, want %d", len(masked), len(plain), want)
		}
		for i, hit := range masked {
			all := hit.Term + hit.Text
			if !strings.Contains(hit.Text, "[REDACTED:") || strings.Contains(all, token[8:]) || strings.Contains(all, "0a1b2c") || !strings.Contains(plain[i].Text, text) {
				t.Errorf("got %+v, and unmasked %+v", hit, plain[i])
			}
		}
	}
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	c := caseOf(t, files{"f": "a.example\n@scope/pkg\nindicator high host\n"})
	for _, list := range []string{
		"# from the advisory\n\n  A[.]example  \n@scope/pkg # the package\na.example\n",
		"- a{.}example\n2. [at]scope/pkg\n",
		"\"a.example\",\n,,\n'@scope/pkg';\n",
		"indicator,type,severity\na.example,host,high\n,,\n'@scope/pkg,package,high\n",
		"Type;\"IOC\"\nhost;a[dot]example\n\npackage;\"@scope/pkg\"\n",
		"type\tvalue\nhost\ta.example\npackage\t@scope/pkg",
		"a.example\u200b\n\uFEFF@scope/pkg\n",
		"indicator\n- a.example # the host\n\uFEFF\"@scope/pkg\"\n",
		"sep=;\nCampaign of September, all sources;;\n\nType;Indicator\nhost;a.example\npackage;@scope/pkg\n",
		"sep=|\nioc|note\na.example|x, y\n@scope/pkg|\n",
		"Domain,Package,Seen\na.example,,today\n,@scope/pkg,\n",
		`{"type":"bundle","objects":[{"type":"indicator","pattern":"[domain-name:value = 'a.example'] OR [software:name IN ('@scope/pkg')]"},
			{"type":"indicator","revoked":true,"pattern":"[domain-name:value = 'indicator']"}]}`,
		"id,ioc\n# a \"note\", and more\n#1,a.example\n \n#2,\u200e@scope/pkg # it\n",
	} {
		if got := places(t, c, must(search.Indicators(list))); got != "f:1 f:2" {
			t.Errorf("%q finds %q", list, got)
		}
	}
	if got := places(t, c, must(search.Indicators("indicator,type\n"))); got != "" {
		t.Errorf("the list of a clean case finds %q", got)
	}
	for list, want := range map[string]string{
		"# nothing\n": "no indicator", "a.example\nb.example,host\n": "line 2 has several columns", "caf\xe9": "line 1 is not UTF-8",
		"{\n": "not STIX", "a.example\nioc,type\nb.example,host": "line 1 stands above the heading",
		"package,version\nx,<2.0\n": "line 2 gives a range", "\nindicator\nx\n\"a.example\n": "line 4", "type,ioc\nhost,x\na.example\n": "line 3 has no cell",
		"ioc,type\ncaf\xe9,host\n": "line 2 is not UTF-8",
	} {
		if _, err := search.Indicators(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", list, err, want)
		}
	}
}

func TestWhatCannotBeReadIsReported(t *testing.T) {
	packed := must(zstd.NewWriter(nil)).EncodeAll(bytes.Repeat([]byte("needle\n"), 100), nil)
	c := caseOf(t, files{"a.zst": string(packed[:len(packed)-6]), "b": "SQLite format 3\x00 needle", "c": "PK\x03\x04"})
	coverage := must(search.Run(t.Context(), c, must(search.Text("needle")), search.Options{}, func(search.Hit) error { return nil }))
	if len(coverage.Gaps) != 3 {
		t.Errorf("the gaps are %v", coverage.Gaps)
	}
}

func TestAnErrorStopsTheSearch(t *testing.T) {
	many, stop := files{}, errors.New("the pipe is closed")
	for i := range 100 {
		many[fmt.Sprint(i)] = strings.Repeat("needle\n", 200)
	}
	if _, err := search.Run(t.Context(), caseOf(t, many), must(search.Text("needle")), search.Options{}, func(search.Hit) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
}

func TestPackagesAndFilesInLists(t *testing.T) {
	const digest = "46faab8ab153fae6e80e7cca38eab363075bb524edd79e42269217a083628f09"
	for list, want := range map[string]string{
		"Package,Version\n@ctrl/tinycolor,= 4.1.1 || = 4.1.2\nleft-pad,\"1.0.0, 1.0.1\"\n": "@ctrl/tinycolor@4.1.1 @ctrl/tinycolor@4.1.2 left-pad@1.0.0 left-pad@1.0.1",
		`{"objects":[{"type":"indicator","pattern":"[software:name = 'nx' AND software:version = '21.5.0']"},
			{"type":"indicator","pattern":"[file:name = 'bundle.js' AND file:hashes.'SHA-256' = '` + digest + `']"},
			{"type":"indicator","pattern":"[file:name = 'it\\'s' AND file:parent_directory_ref.path LIKE '%/.cache']"}]}`: "nx@21.5.0 " + digest + " .cache/it's",
		`{"objects":[{"type":"ipv4-addr","value":"192.0.2.7"},{"type":"file","name":"x","hashes":{"SHA-256":"` + digest + `"}}]}`: "192.0.2.7 " + digest,
	} {
		if got := strings.Join(must(search.ReadIndicators(list)), " "); got != want {
			t.Errorf("%s gives %q, want %q", list, got, want)
		}
	}
}

func TestNoColumnOfIndicatorsIsDroppedInSilence(t *testing.T) {
	for _, test := range []struct{ list, read, unread string }{
		{"domain,Download URL,C2\na.example,https://b.example/u,c.example\n", "a.example https://b.example/u c.example", ""},
		{"domain,Advisory URL,Host type\na.example,https://b.example/u,vps\n", "a.example", ""},
		{"domain,Callback,Actor\na.example,,Shai-Hulud\nb.example,c[.]example,\n", "a.example b.example", "callback"},
		{"ioc,domain\na.example,b.example\n", "a.example", "domain"},
		{"Bad domains and URLs\nhost\na.example\n", "a.example", ""},
	} {
		read := strings.Join(must(search.ReadIndicators(test.list)), " ")
		unread := strings.Join(search.UnreadColumns(test.list), " ")
		if read != test.read || unread != test.unread {
			t.Errorf("%q gives %q, and leaves the columns %q", test.list, read, unread)
		}
	}
}

func TestAFileNamedAfterASessionIsMaskedWithItsSecrets(t *testing.T) {
	const session = "0b8c1d52-7e3a-4f60-9c11-5a2e8d7f4b90"
	const password = "Tr0ub4dor" + "Horse77"
	prompt := `{"type":"user","uuid":"u1","sessionId":"` + session + `","message":{"role":"user","content":"use DB_PASSWORD=` + password + `"}}`
	c := caseOf(t, files{
		session + ".jsonl":                 prompt + "\n",
		"../../todos/" + session + ".json": `[{"content":"sign in with ` + password + `"}]`,
	})
	hits := 0
	must(search.Run(t.Context(), c, must(search.Text("sign in")), search.Options{}, func(hit search.Hit) error {
		hits++
		passage := must(search.Open(t.Context(), c, hit.Cite, search.Options{}))
		if shown := hit.Text + passage.Lines[0].Text; strings.Contains(shown, password) {
			t.Errorf("the password is readable in %s", shown)
		}
		return nil
	}))
	if hits != 1 {
		t.Errorf("got %d hits, want 1", hits)
	}
}

func FuzzIndicators(f *testing.F) {
	f.Add("sep=;\nA title\npackage;version\na;1.2 || 1.3\n")
	f.Add("- hxxp://a[.]example/x # note\n~/.ssh\n")
	f.Add(`{"objects":[{"type":"indicator","pattern":"[url:value = 'a' AND file:name IN ('b', 'c')]"}]}`)
	f.Fuzz(func(t *testing.T, list string) {
		search.UnreadColumns(list)
		values, err := search.ReadIndicators(list)
		if err != nil {
			return
		}
		if slices.Contains(values, "") {
			t.Errorf("%q gives an empty indicator, which would match everything", list)
		}
		if _, err := search.Indicators(list); err != nil && len(list) < 1000 {
			t.Errorf("%q was read, and gives no query: %v", list, err)
		}
	})
}
