package instructions

import (
	"strings"
	"testing"
)

func TestImports(t *testing.T) {
	for page, want := range map[string]string{
		"See @README for it, and @package.json.\r\n":          "README|package.json",
		"@~/d/c++.md, @my\\ notes.markdown#top **@../b.TXT**": "~/d/c++.md|my notes.markdown|../b.TXT",
		"参照\u3000@ルール・一覧.md。\u00a0@می\u200cخواهم":             "ルール・一覧.md|می\u200cخواهم",
		"@" + strings.Repeat("名", 90):                         "",
		"me@a.example, @logo.PNG, @/lib/util.ts, @ and @...":  "",
		"`curl -d @body.json` then @after.json":               "after.json",
		"```py\n@app.route\n@hidden.md\n```\n@/etc/team.conf": "hidden.md|/etc/team.conf",
	} {
		if got := strings.Join(Imports(page, true), "|"); got != want {
			t.Errorf("%q imports %q, want %q", page, got, want)
		}
	}
	if got := Imports("curl -d @body.json # see @notes.md", false); len(got) != 1 || got[0] != "notes.md" {
		t.Errorf("a script imports %q", got)
	}
}
