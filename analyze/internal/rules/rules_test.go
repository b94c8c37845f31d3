package rules

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, text string) (*Set, error) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "team.yaml")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load([]string{name}, []string{"remote_code"})
}

func rule(name, severity, when string) string {
	return "rules:\n  - name: " + name + "\n    severity: " + severity + "\n    title: T\n    when: " + when + "\n"
}

func TestErrorsNameTheirLine(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"rules: []\nsupressions: []\n", `:2: unknown key "supressions"`},
		{"rules:\n  name: a\n", ":2: expected a list"},
		{"rules:\n  - a\n", ":2: expected the keys name,"},
		{"rules: []\nrules: []\n", ":2: rules is given twice"},
		{"rules:\n\t- a\n", ":2: found character"},
		{"suppressions:\n  - when: 'true'\n", `:2: this entry needs a text for "reason"`},
		{"suppressions:\n  - reason: r\n    when: call.tool == 'x'\n", ":3: undeclared reference to 'call'"},
		{rule("remote_code", "low", "'true'"), `:2: the name "remote_code" is taken`},
		{rule("a b", "low", "'true'"), ":2: the name"},
		{rule("a", "urgent", "'true'"), `:3: "urgent" is not a severity`},
		{rule("a", "low", "call.tool"), ":5: the condition gives a string"},
		{rule("a", "low", "call.tool =="), ":5: Syntax error"},
		{rule("a", "low", "call.tool.matches('(')"), ":5: error parsing regexp"},
	} {
		if _, err := load(t, c.text); err == nil || !strings.Contains(err.Error(), "team.yaml"+c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	plain := "# ours\n" + rule("本番", "High", "call.reads == ['~/é']")
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, text := range []string{plain, windows, "\ufeff" + windows, wide, "---\n---\n" + plain + "suppressions:\n"} {
		set, err := load(t, text)
		if err != nil || len(set.Rules) != 1 || set.Rules[0].Name != "本番" || set.Rules[0].Severity != "high" {
			t.Fatalf("%q: %+v, %v", text, set, err)
		}
		for path, want := range map[string]bool{"~/é": true, "~/e": false} {
			if got, err := set.Rules[0].Holds(&Call{Reads: []string{path}}); got != want || err != nil {
				t.Errorf("%q on %s: %v, %v", text, path, got, err)
			}
		}
	}
}
