package leads

import (
	"bytes"
	"slices"
	"testing"

	"github.com/locard-dfir/locard/internal/instructions"
)

// Whatever a file holds, a command after it is found, unless the search says that it was cut short.
func FuzzLeads(f *testing.F) {
	for _, seed := range []string{
		`{"command": /* a */ "sh ~/a.sh", "args": ["b.py", // c` + "\n]}", "command: |\n  sh a.sh\nargs:\n- 'b'\n", "notify = '''a.sh",
		"[projects.\"/srv/a\"]\n", "export CODEX_HOME=~/x", "---\nhooks: {}\n---\n@a\\ b.md `@c`",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		settings := NewSettings(append(bytes.Clone(text), "\ncommand = '~/last.sh'\n"...))
		if scripts := settings.Scripts(); !slices.Contains(scripts, "~/last.sh") && !settings.CutShort() {
			t.Errorf("the scripts are %q", scripts)
		}
		if imports := instructions.Imports(string(text), true); slices.Contains(imports, "") {
			t.Errorf("the imports are %q", imports)
		}
		if found := slices.Concat(Projects(text), Assignments(text, "CODEX_HOME")); len(found) > len(text)/2 {
			t.Errorf("%d bytes name %d folders", len(text), len(found))
		}
	})
}
