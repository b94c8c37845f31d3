package safetext

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
)

// Tokens are put together here so that no scanner takes this file for a leak.
const body = "FAKE0aB1cD2eF3gH4iJ5kL6mN7oP8qR9sT0uV1wX2yZ3aB4cD5eF6gH7iJ8kL9mN0oP1qR2"

var (
	githubToken = "gh" + "p_" + body[:36]
	armour      = "OPENSSH PRIVATE" + " KEY-----"
	sshKey      = "-----BEGIN " + armour + "\n" + body + "\n" + body + "\nAAA=\n-----END " + armour
)

// In each text, « and » enclose what must be masked.
var masked = []struct{ kind, text string }{
	{"password", "deploy, my password is «Gl4ss-Onion-4471!» now"},
	{"github_token", "using «" + githubToken + "»."},
	{"github_token", "TOKEN=«" + githubToken + "» make"},
	{"github_token", "https://x:«" + githubToken + "»@git.example/r"},
	{"github_token", "a\n«" + githubToken + "»"},
	{"github_token", "\x1b[32m«" + githubToken + "»"},
	{"aws_access_key_id", "id «AK" + "IAFAKE234567ABCDEF» x"},
	{"aws_secret_access_key", "aws_secret_access_key = «" + body[:40] + "»\nregion = x"},
	{"aws_secret_access_key", "aws configure set aws_secret_access_key «" + body[:40] + "»"},
	{"anthropic_key", "«sk-" + "ant-api03-" + body + "»"},
	{"openai_key", "«sk-" + body[:48] + "»"},
	{"npm_token", "//r.example/:_authToken=«np" + "m_" + body[:36] + "»"},
	{"slack_token", "«xo" + "xb-000000000000-0000000000000-" + body[:24] + "»"},
	{"slack_webhook", "https://hooks.slack.com/" + "services/«T01/B02/" + body[:32] + "»"},
	{"stripe_key", "«sk" + "_live_" + body[:24] + "»"},
	{"jwt", "«ey" + "JhbGciOiJub25lIn0.ey" + "JzdWIiOiJ4In0." + body[:20] + "» x"},
	{"private_key", "-----BEGIN " + armour + "\n«" + body + "\n" + body + "\nAAA=»\n-----END " + armour},
	{"private_key", "-----BEGIN " + armour + "\n2\t«" + body + "\n3\t" + body + "»"},
	{"password", "postgres://app:«p@ss!w0rd»@db.example:5432/x"},
	{"password", "redis://:«hunter»@cache.example"},
	{"password", "DB_PASSWORD=«hunter»\nPORT=1"},
	{"password", "DB_PASS='«two words»' run"},
	{"password", `{"password": "«a b»", "user": "x"}`},
	{"password", "password: «swordfish»\n"},
	{"password", "tool --password «hunter2» --verbose"},
	{"password", "mysql -u root -p«hunter2» shop"},
	{"password", "sshpass -p '«hunter2»' ssh h"},
	{"password", "docker login -u me -p «hunter2» r.example"},
	{"password", "curl -s -u me:«hunter2» https://h.example"},
	{"password", "machine h.example login me password «hunter2»\n"},
	{"password", "db.example:5432:shop:app:«hunter2»\n"},
	{"password", "<password>«hunter2»</password>"},
	{"password", "Server=x;Pwd=«hunter2»;"},
	{"password", "ALTER USER app PASSWORD '«hunter2»';"},
	{"token", `curl -H "Authorization: Bearer «abcdefgh»" h`},
	{"token", "Authorization: Basic «dXNlcjpwYXNz»\n"},
	{"token", "https://h.example/?access_token=«abc123def»&x=1"},
	{"api_key", "curl -H 'X-Api-Key: «abc123def»' h"},
	{"secret", `"clientSecret":"«abcdefgh»"`},
	{"github_token", "old\x1b[01;31m\x1b[K«gh" + "p_\x1b[m\x1b[K" + body[:36] + "»\x1b[0m"},
	{"github_token", "backup«" + githubToken + "»_old"},
	{"aws_access_key_id", "https://bucket«AK" + "IAFAKE234567ABCDEF»x.example"},
	{"jwt", "session_«ey" + "JhbGciOiJub25lIn0.ey" + "JzdWIiOiJ4In0." + body[:20] + "»"},
	{"terraform_token", "«" + body[:14] + ".atlas" + "v1." + body[:64] + "»"},
	{"azure_client_secret", "use «abc8" + "Q~" + body[:34] + "» here"},
	{"password", "\x1b[34;1m\"password\"\x1b[0m\x1b[1;39m: \x1b[0;32m\"«hunter2»\"\x1b[0m"},
	{"password", "tool --password \\\n  «hunter2» --verbose"},
	{"password", "[\n  \"--password\",\n  \"«hunter2»\"\n]"},
	{"password", "args:\n  - --password\n  - «hunter2»\n"},
	{"password", "docker login \\\n -u me -p \\\n «hunter2» r.example"},
	{"cookie", "Cookie: sid=«abc123; other=1»\n"},
}

func TestMask(t *testing.T) {
	escape := func(s string) string { b, _ := json.Marshal(s); return string(b) }
	for _, c := range masked {
		forms := []string{c.text}
		if !strings.ContainsAny(c.text, "<&\x1b") {
			forms = append(forms, escape(c.text))
		}
		for _, form := range forms {
			before, rest, _ := strings.Cut(form, "«")
			secret, after, _ := strings.Cut(rest, "»")
			want := before + "[REDACTED:" + c.kind + "]" + after
			if got := Mask(before + secret + after); got != want {
				t.Errorf("got  %q\nwant %q", got, want)
			}
			if again := Mask(want); again != want {
				t.Errorf("masking twice gives %q", again)
			}
		}
	}
}

func TestMaskLeavesOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"", "API_KEY=<your-key-here>", "TOKEN=${TOKEN}", "PASSWORD=$DB_PASSWORD", "password: ********", "API_KEY=\nPORT=3000",
		"AK" + "IAIOSFODNN7EXAMPLE", "gh" + "p_" + strings.Repeat("x", 36), "max_tokens: 4096", "token = lexer.next()",
		"password: string", "the password is required", "if password == other", "const secret = process.env.SECRET;", "https://h.example:8080/a@b",
		"--- PASS: TestThing", "bypass=always", "task-" + body[:40], "npm_config_registry_with_a_long_name_after_it",
		"-----BEGIN " + armour + " starts a key", "4f1c2aa9be0d134f1c2aa9be0d134f1c2aa9be0d", "docker login --password-stdin",
	} {
		if got := Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestExcerptNeverShowsPartOfASecret(t *testing.T) {
	text := "é " + githubToken + " https://me:FAKEpass@h.example " + sshKey
	for size := range len(text) + 2 {
		for _, got := range []string{Excerpt(text, size), ExcerptAt(text, size, 40)} {
			if strings.Contains(got, "FA") || strings.Contains(got, "B1c") || strings.Contains(got, "qR2") {
				t.Fatalf("at %d: %q", size, got)
			}
		}
	}
	if got := Excerpt("añb", 2); got != "a…" {
		t.Errorf("got %q", got)
	}
}

func TestFingerprintIgnoresHowAKeyWasPrinted(t *testing.T) {
	want := Secrets(sshKey)[0].Fingerprint()
	for _, lineBreak := range []string{"\r\n", `\n`, "\n12\t", "\n+"} {
		if got := Secrets(strings.ReplaceAll(sshKey, "\n", lineBreak))[0].Fingerprint(); got != want {
			t.Errorf("with %q: %s, want %s", lineBreak, got, want)
		}
	}
}

func TestCell(t *testing.T) {
	for in, want := range map[string]string{
		"=1+1": "'=1+1", " @x": "' @x", "\u3000＝1": "'\u3000＝1", "\t=1": `\t=1`, "a=b\n": `a=b\n`, "": "",
		`-1,"a"`: `"'-1,""a"""`, "a long line\nwith, a comma": `"a long line\nwith, a comma"`,
	} {
		if got := string(AppendCell(nil, in)); got != want {
			t.Errorf("AppendCell(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestPlainStopsAtEveryOtherByteInEveryPlace(t *testing.T) {
	for b := range 256 {
		for size := 1; size < 20; size++ {
			for at := range size {
				text, want := []byte(strings.Repeat("~ ", size)[:size]), size
				if text[at] = byte(b); b < ' ' || b > '~' || b == ',' || b == '"' {
					want = at
				}
				if got := Plain(string(text), ',', '"'); got != want {
					t.Fatalf("Plain(%q) = %d, want %d", text, got, want)
				}
			}
		}
	}
}

func TestInvisibleSkipsNoCharacterOfTheTables(t *testing.T) {
	for r := range unicode.MaxRune {
		if unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point) && !Invisible(r) {
			t.Errorf("%U counts as visible", r)
		}
	}
}

func BenchmarkSecrets(b *testing.B) {
	text := strings.Repeat("func (l *lexer) next() (token, error) { return l.read(\"https://h.example\") } // a line of code\n", 1<<13)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Secrets(text)
	}
}

func FuzzMask(f *testing.F) {
	for _, c := range masked {
		f.Add(strings.NewReplacer("«", "", "»", "").Replace(c.text), 20)
	}
	f.Fuzz(func(t *testing.T, text string, size int) {
		end := 0
		for _, s := range Secrets(text) {
			plain, _ := withoutColours(text)
			if s.Start < end || s.Value == "" || !strings.Contains(plain, s.Value) || text[s.End-1] != s.Value[len(s.Value)-1] {
				t.Fatalf("secret out of place: %+v", s)
			}
			end = s.End
		}
		size &= 0xfff
		ExcerptAt(text, size, size)
		if got := Excerpt(text, len(text)); got != Mask(text) {
			t.Fatalf("a whole excerpt is %q, not %q", got, Mask(text))
		}
	})
}

func TestKnownValuesAreMaskedAnywhere(t *testing.T) {
	m := NewMasker(Secrets("DB_PASSWORD=Hunter2/Hunter2 PGPASSWORD=postgres"))
	got := m.Mask("dig hunter2/hunter2.x.example; psql postgres; curl h/?Hunter2%2FHunter2")
	want := "dig [REDACTED:password].x.example; psql postgres; curl h/?[REDACTED:password]"
	if got != want {
		t.Errorf("got %q", got)
	}
	if got := m.Excerpt("rm /srv/Hunter2/Hunter2", 12); got != "rm /srv/[REDACTED:password]…" {
		t.Errorf("a value that crosses the cut gave %q", got)
	}
}
