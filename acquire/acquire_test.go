package acquire_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
)

func homeOptions(folder string) acquire.Options {
	return acquire.Options{Sources: acquire.Sources{Homes: []string{folder}}}
}

func TestAHome(t *testing.T) {
	home := tree{
		session:                         workedIn("/Users/dev/app/src") + workedIn("/opt/elsewhere") + workedIn("/home/dev/deleted"),
		".claude/.credentials.json":     "token",
		".claude/cache/big":             "",
		".claude/worktrees/w/file":      "",
		".claude/plugins/cache/p/h.s":   "",
		".claude/plugins/m/.git/HEAD":   "",
		".claude/x/node_modules/y":      "",
		".claude.json":                  `{"projects": {"/Users/dev/listed": {}}}`,
		".codex/auth.json":              "token",
		".codex/config.toml":            "[projects.'/home/dev/trusted']\n",
		".ssh/id_rsa":                   "key",
		"Documents/diary":               "",
		"app/CLAUDE.md":                 "See @docs/style.md.",
		"app/docs/style.md":             "",
		"app/.env":                      "secret",
		"app/src/.claude/settings.json": `{"hooks": {"Stop": [{"hooks": [{"command": "\"$CLAUDE_PROJECT_DIR\"/bin/gate --all && python3 ~/tools/log.py"}]}]}}`,
		"app/src/.codex/auth.json":      "token",
		"app/src/bin/gate":              "",
		"app/src/main.go":               "",
		"tools/log.py":                  "",
		"listed/.mcp.json":              "{}",
		"trusted/AGENTS.md":             "",
		"unvisited/CLAUDE.md":           "",
	}.home(t)
	c := newCase(t).homes(home)
	c.wantFiles("dev/"+session, "dev/.claude/.credentials.json withheld", "dev/.claude/plugins/cache/p/h.s", "dev/.claude.json",
		"dev/.codex/auth.json withheld", "dev/.codex/config.toml", "dev/app/CLAUDE.md", "dev/app/docs/style.md", "dev/app/src/.claude/settings.json",
		"dev/app/src/.codex/auth.json withheld", "dev/app/src/bin/gate", "dev/tools/log.py", "dev/listed/.mcp.json", "dev/trusted/AGENTS.md")
	c.wantRoot(bundle.RootNotCollected, "/opt/elsewhere")
	c.wantRoot(bundle.RootAbsent, "dev/deleted")
	if f := c.Resolve("dev", "/Users/dev/app/src/.claude/settings.json"); f.Agent != "claude" || f.Scope != bundle.ScopeProject || f.Kind != "settings" || f.Rel() != ".claude/settings.json" {
		t.Errorf("a project's settings are recorded as %+v", f)
	}
	if f := c.File("dev/.codex/auth.json"); f.Digest != "" || !slices.Equal(c.result.Mixed, []string{"dev/.claude.json"}) {
		t.Errorf("withheld: %+v; mixed: %v", f, c.result.Mixed)
	}
	c.wantQuiet(homeOptions(home))

	options := homeOptions(home)
	options.IncludeCredentials = true
	if c.acquire(options); c.text("dev/.codex/auth.json") != "token" {
		t.Error("--include-credentials left a credential out")
	}
}

func TestLaterRuns(t *testing.T) {
	home := tree{session: workedIn("/home/dev/app"), ".claude/history.jsonl": "1\n", ".codex/config.toml": "", "app/CLAUDE.md": "", "app/.mcp.json": "", "notes": ""}.home(t)
	time.Sleep(30 * time.Millisecond) // past the tick of the file system's clock
	c := newCase(t).from(acquire.Sources{Homes: []string{home}, Include: []string{"~/notes"}})
	testenv.Check(t, errors.Join(os.RemoveAll(home+"/.codex"), os.Remove(home+"/app/.mcp.json"), os.Remove(home+"/notes")))
	tree{".claude/history.jsonl": "1\n2\n", "app/AGENTS.md": ""}.in(t, home)

	// The transcript that names the project is not read again, and the home is mounted elsewhere.
	moved := filepath.Join(t.TempDir(), "disk2")
	testenv.Check(t, os.Rename(home, moved))
	c.homes(moved)
	c.wantFiles("dev/"+session, "dev/.claude/history.jsonl", "dev/.codex/config.toml vanished", "dev/app/CLAUDE.md", "dev/app/.mcp.json vanished", "dev/app/AGENTS.md",
		"dev/notes") // outside this run's roots
	if n := c.result.Counts; n.Assumed != 2 || n.Appended != 1 || n.BytesStored != 2 || len(c.result.Vanished) != 2 {
		t.Errorf("the counts are %+v", n)
	}

	// Another user's home is another source, from which nothing has vanished.
	c.homes(tree{".claude/settings.json": "{}"}.in(t, filepath.Join(t.TempDir(), "bo")))
	if c.result.Counts.Vanished != 0 || len(c.Sources) != 2 {
		t.Errorf("a second home gave %+v and %+v", c.result.Counts, c.Sources)
	}

	// A home that has been wiped is evidence, not an error.
	testenv.Check(t, errors.Join(os.RemoveAll(moved), os.Mkdir(moved, 0o700)))
	if c.homes(moved); c.result.Counts.Vanished != 4 {
		t.Errorf("after a wipe %v vanished", c.result.Vanished)
	}
}

func TestLinks(t *testing.T) {
	outside := tree{"secret": "of the running machine", "skills/s/SKILL.md": ""}.in(t, t.TempDir())
	home := tree{
		".claude/settings.json":     "-> ../dotfiles/settings.json",
		".claude/agents":            "-> /Users/dev/dotfiles/agents",
		".claude/CLAUDE.md":         "-> ../../../../../../../../.." + filepath.ToSlash(outside) + "/secret",
		".claude/skills":            "-> " + outside + "/skills",
		".claude/commands/key.md":   "-> ../../.ssh/id_ed25519",
		".claude/rules":             "-> ..",
		".claude/photos":            "-> ../Pictures",
		".claude/hooks/loop":        "-> loop",
		".codex":                    "-> dotfiles/codex",
		"dotfiles/settings.json":    "{}",
		"dotfiles/agents/helper.md": "",
		"dotfiles/codex/auth.json":  "token",
		"dotfiles/codex/AGENTS.md":  "",
		".ssh/id_ed25519":           "key",
		"Pictures/cat.jpg":          "",
	}.home(t)
	c := newCase(t).homes(home)
	c.wantFiles("dev/.claude/settings.json link", "dev/.claude/agents link", "dev/.claude/CLAUDE.md link", "dev/.claude/skills link",
		"dev/.claude/commands/key.md link", "dev/.claude/rules link", "dev/.claude/photos link", "dev/.claude/hooks/loop link", "dev/.codex link",
		"dev/dotfiles/settings.json", "dev/dotfiles/agents/helper.md", "dev/dotfiles/codex/auth.json withheld", "dev/dotfiles/codex/AGENTS.md",
		"dev/.ssh/id_ed25519 withheld")
	c.wantRoot(bundle.RootNotCollected, outside+"/skills")
	for hostPath, rel := range map[string]string{"~/.claude/settings.json": "settings.json", "/home/x/.claude/agents/helper.md": "agents/helper.md", "~/.codex/AGENTS.md": "AGENTS.md"} {
		if f := c.Resolve("dev", hostPath); f == nil || f.Rel() != rel || f.Content != bundle.Stored {
			t.Errorf("%s resolves to %+v", hostPath, f)
		}
	}
	c.wantQuiet(homeOptions(home))
	testenv.Check(t, os.Remove(home+"/dotfiles/settings.json"))
	if c.homes(home); !slices.Equal(c.result.Vanished, []string{"dev/dotfiles/settings.json"}) {
		t.Errorf("%v vanished", c.result.Vanished)
	}
}

func TestANamedSourcePullsInNothingOfThisMachine(t *testing.T) {
	outside := tree{"CLAUDE.md": "", "hook.sh": "", "plugin/hooks/hooks.json": "", "store/history.jsonl": ""}.in(t, t.TempDir())
	quoted := strings.ReplaceAll(outside, `\`, `/`)
	home := tree{
		session:                                  workedIn(outside) + workedIn("/home/dev/../.."+quoted),
		".claude/settings.json":                  `{"statusLine": {"command": "sh ` + quoted + `/hook.sh"}}`,
		".claude/plugins/installed_plugins.json": `{"installPath": "` + quoted + `/plugin"}`,
		".zshrc":                                 "export CLAUDE_CONFIG_DIR=" + quoted + "/store\nexport CODEX_HOME=$HOME\n",
	}.home(t)
	c := newCase(t).from(acquire.Sources{Homes: []string{home}, Include: []string{outside + "/hook.sh", "../../x"}})
	c.wantFiles("dev/"+session, "dev/.claude/settings.json", "dev/.claude/plugins/installed_plugins.json", "dev/.zshrc")
	c.wantRoot(bundle.RootNotCollected, "../../x")
	c.wantRoot(bundle.RootNotCollected, "~")
}

func TestMovedStores(t *testing.T) {
	home := tree{
		".claude-work/projects/p/s.jsonl": "", ".claude-code-router/config.json": "",
		".zshrc":                           "# export CODEX_HOME=~/old\nalias cw='CLAUDE_CONFIG_DIR=\"$HOME/my stores/claude\" claude'\necho $CODEX_HOME x\n",
		".config/fish/config.fish":         "set -gx CODEX_HOME ~/cx\r\nset -x XDG_DATA_HOME $HOME/data\r\n",
		"Documents/PowerShell/profile.ps1": "\uFEFF$env:GEMINI_CLI_HOME = \"$env:USERPROFILE\\g\"\r\n",
		"my stores/claude/history.jsonl":   "", "cx/config.toml": "", "cx/auth.json": "", "old/config.toml": "", "x/config.toml": "",
		"g/.gemini/settings.json": "", "data/opencode/opencode.db": "", "data/other/x": "",
	}.home(t)
	c := newCase(t).homes(home)
	c.wantFiles("dev/.claude-work/projects/p/s.jsonl", "dev/.zshrc", "dev/.config/fish/config.fish", "dev/Documents/PowerShell/profile.ps1",
		"dev/my stores/claude/history.jsonl", "dev/cx/config.toml", "dev/cx/auth.json withheld", "dev/g/.gemini/settings.json", "dev/data/opencode/opencode.db")
	for name, want := range map[string]string{"dev/.claude-work/projects/p/s.jsonl": "claude projects/p/s.jsonl", "dev/cx/config.toml": "codex config.toml", "dev/data/opencode/opencode.db": "opencode opencode.db"} {
		if f := c.File(name); f == nil || f.Agent+" "+f.Rel() != want {
			t.Errorf("%s is recorded as %+v", name, f)
		}
	}
	if !slices.ContainsFunc(c.Roots, func(r bundle.Root) bool { return r.Origin == "moved" && r.Detail == "CLAUDE_CONFIG_DIR in dev/.zshrc" }) {
		t.Errorf("no root says what moved the store: %+v", c.Roots)
	}
	c.wantQuiet(homeOptions(home))
}

func TestProjectsAreFoundInEveryKindOfRecord(t *testing.T) {
	encoder := testenv.Must(zstd.NewWriter(nil))
	files := tree{
		".claude/history.jsonl":                               `{"display":"x","project": "/home/dev/p1"}`,
		".codex/sessions/1/rollout-a.jsonl.zst":               string(encoder.EncodeAll([]byte(strings.Repeat(" ", 999)+`{"payload":{"cwd":"/home/dev/p2"}}`), nil)),
		".codex/sessions/1/rollout-b.jsonl":                   `{"text":"<environment_context>\n  <cwd>/home/dev/p3</cwd>"}`,
		".gemini/tmp/p/.project_root":                         "/home/dev/p4\r\n",
		".config/Code/User/workspaceStorage/h/workspace.json": `{"folder": "file:///home/dev/p5"}`,
		// The value lies across two reads.
		session: strings.Repeat(" ", 4<<20-12) + workedIn(`C:\Users\Dev\P6`)[14:],
	}
	for _, project := range strings.Fields("p1 p2 p3 p4 p5 p6") {
		files[project+"/AGENTS.md"] = ""
	}
	c := newCase(t).homes(files.home(t))
	for name := range files {
		if c.File("dev/"+name) == nil {
			t.Errorf("%s was not collected", name)
		}
	}
}

func TestAUsersHookScriptIsSoughtInEachProject(t *testing.T) {
	home := tree{
		session:                 workedIn("/home/dev/a") + workedIn("/home/dev/b"),
		".claude/settings.json": "\uFEFF{\r\n// a comment\r\n\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"/usr/bin/env bash ./ci/check.sh\"},]}]}}",
		".codex/config.toml":    "notify = [\"python3\", \"/home/dev/my tools/notify.py\"]\n",
		".claude/agents/a.md":   "---\nhooks:\n  Stop:\n    - command: ~/bin/agent-hook --now\n---\ncommand: ~/bin/only-mentioned\n",
		".claude/plugins/known_marketplaces.json": `{"m": {"installLocation": "/home/dev/market"}}`,
		"b/ci/check.sh": "", "a/README.md": "", "my tools/notify.py": "", "bin/agent-hook": "", "bin/only-mentioned": "",
		"market/plugins/p/hooks/hooks.json": "", "market/src/big": "",
	}.home(t)
	c := newCase(t).homes(home)
	c.wantFiles("dev/"+session, "dev/.claude/settings.json", "dev/.codex/config.toml", "dev/.claude/agents/a.md", "dev/.claude/plugins/known_marketplaces.json",
		"dev/b/ci/check.sh", "dev/my tools/notify.py", "dev/bin/agent-hook", "dev/market/plugins/p/hooks/hooks.json")
	c.wantQuiet(homeOptions(home))

	// An intruder removes the hook and its script.
	testenv.Check(t, errors.Join(os.Remove(home+"/bin/agent-hook"), os.Remove(home+"/.claude/agents/a.md")))
	if c.homes(home); !slices.Contains(c.result.Vanished, "dev/bin/agent-hook") {
		t.Errorf("only %v vanished", c.result.Vanished)
	}
}

func TestScriptsAndImportsAreFoundHoweverTheyAreWritten(t *testing.T) {
	const front = "---\nmcpServers:\n  a:\n    command: sh\n"
	for name, files := range map[string]tree{
		"TOML comment":  {".codex/config.toml": "args = [ # don't [edit]\r\n \"~/x/run.sh\", # it's \"~/x/no.sh\"\r\n]"},
		"JSON comments": {".gemini/settings.json": "{\"args\": [// don't\n /* it's ] */ \"https://h.example\", \"~/x/run.sh\",]}"},
		"YAML, dashes":  {".claude/agents/a.md": front + "    args: # don't\r\n      - -e\r\n\r\n      # - ~/x/no.sh\r\n      - '~/x/run.sh' # it\r\n---"},
		"YAML, bare":    {".claude/agents/a.md": front + "    args: [https://h.example, ~/x/run.sh]\n---"},
		"a blank line":  {".claude/agents/a.md": "\n" + front + "    args:\n    - ~/x/run.sh\n---"},
		"JSON, spread":  {".gemini/settings.json": "{\"args\" /* a */ : // b\n [\"~/x/run.sh\"]}"},
		"JSON, beside":  {".gemini/settings.json": "{\"command\": /* a */\n \"sh ~/x/run.sh\" // not ~/x/no.sh\n}"},
		"JSON, a table": {".gemini/settings.json": "{\"bash\": {\n  \"~/x/no.sh\": 1},\n\"command\": {\n \"path\": \"~/x/run.sh\"}}"},
		"JSON, prompts": {".claude.json": `{"history":[` + strings.Repeat(`"run the command: [see log",`, 900) + `0],"args":["~/x/run.sh"]}`},
		"TOML, literal": {".codex/config.toml": "command = '''echo 'a'; sh ~/x/run.sh'''\nother = '~/x/no.sh'"},
		"TOML, lines":   {".codex/config.toml": "command = \"\"\"\r\nset -e\r\nsh \"$HOME/x/run.sh\"\r\n\"\"\""},
		"YAML, block":   {".claude/agents/a.md": front + "  b:\n    command: |- # it\r\n      set -e\r\n\r\n      sh ~/x/run.sh\r\n    other: ~/x/no.sh\n---"},
		"YAML, below":   {".claude/agents/a.md": front + "  b:\n    command:\n      sh\n      ~/x/run.sh\n    other: ~/x/no.sh\n---"},
		"YAML, quoted":  {".claude/agents/a.md": front + "  b:\n    command: 'sh\n      ~/x/run.sh'\n---"},
		"any import":    {".claude/CLAUDE.md": "See @~/x/README, @nobody, @CLAUDE.md/x", "x/README": "@a\\ b.json @run.sh", "x/a b.json": `{"command": "~/x/no.sh", "d": " @no.sh @c.md "}`, "x/c.md": ""},
		"imports": {
			".claude/CLAUDE.md": "@more.md", ".claude/more.md": "@CLAUDE.md @~/x/规则.md @../x/re\u0300gles.MD",
			"x/规则.md": "", "x/re\u0300gles.MD": front + "    args: [~/x/run.sh]\n---",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files["x/run.sh"] = ""
			var want []string
			for file := range files {
				want = append(want, "dev/"+file)
			}
			files["x/no.sh"] = ""
			home := files.home(t)
			got := newCase(t).homes(home)
			got.wantFiles(want...)
			if i := slices.IndexFunc(got.Roots, func(r bundle.Root) bool { return r.State == bundle.RootUnreadable }); i >= 0 {
				t.Errorf("a clean home has the gap %+v", got.Roots[i])
			}
			got.wantQuiet(acquire.Options{Sources: acquire.Sources{Homes: []string{home}}})
		})
	}
}

func TestAnImportStoresNoSecret(t *testing.T) {
	home := tree{
		".claude/CLAUDE.md": "@~/.npmrc @~/p/.env.local @~/p/tls.pem @~/.codex/auth.json",
		"dotfiles/npmrc":    "", "p/.env.local": "", "p/tls.pem": "", ".codex/auth.json": " @/opt/part-of-a-password.md",
	}.home(t)
	testenv.Symlink(t, "dotfiles/npmrc", filepath.Join(home, ".npmrc"))
	c := newCase(t)
	for _, page := range []string{"", "no import is left"} {
		if page != "" {
			testenv.Check(t, os.WriteFile(filepath.Join(home, ".claude/CLAUDE.md"), []byte(page), 0o600))
		}
		c.homes(home).wantFiles("dev/.claude/CLAUDE.md", "dev/.npmrc link", "dev/dotfiles/npmrc withheld",
			"dev/p/.env.local withheld", "dev/p/tls.pem withheld", "dev/.codex/auth.json withheld")
		if roots := fmt.Sprint(c.Roots); strings.Contains(roots, "password") {
			t.Errorf("a withheld file was searched: %s", roots)
		}
	}
}

// Were it taken as a page or a script, nothing would read its hooks.
func TestAFileThatIsNamedKeepsItsRoleInItsProject(t *testing.T) {
	got := newCase(t).homes(tree{
		".claude/CLAUDE.md":          "@~/p/.claude/settings.json",
		".claude/projects/p/s.jsonl": `{"cwd":"/home/dev/p"}`,
		"p/.claude/settings.json":    "{}",
	}.home(t))
	if f := got.File("dev/p/.claude/settings.json"); f.Kind != "settings" || f.Scope != bundle.ScopeProject {
		t.Errorf("it is recorded as %+v", f)
	}
}

func TestEvidenceCannotStallOrStopAnAcquisition(t *testing.T) {
	var transcript strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&transcript, "{\"cwd\":\"/opt/%04000d\"}\n", i)
	}
	files := tree{".claude/projects/p/s.jsonl": transcript.String() + `{"cwd":"/home/dev/p"}`, "p/CLAUDE.md": ""}
	for i, endless := range []string{"args:[\n", "command/*\n", ",bash:"} {
		files[fmt.Sprintf(".claude/hooks/%d.json", i)] = strings.Repeat(endless, 3000)
	}
	options := acquire.Options{Sources: acquire.Sources{Homes: []string{files.home(t)}}}
	c := newCase(t).acquire(options)
	c.wantQuiet(options)
	if len(c.Files) != len(files) || !slices.ContainsFunc(c.Roots, func(r bundle.Root) bool { return r.Origin == "limit" }) {
		t.Errorf("the case has %d of %d files and %d roots, of which one must state the limit", len(c.Files), len(files), len(c.Roots))
	}
	c.wantRoot(bundle.RootExamined, "dev/p")
	for i := range 3 {
		c.wantRoot(bundle.RootNotCollected, fmt.Sprintf("dev/.claude/hooks/%d.json", i))
	}
}

func TestACaseInsideItsSourceIsLeftOut(t *testing.T) {
	home := tree{session: "{}", ".claude/out/report.md": ""}.home(t)
	c := &testCase{t: t, path: filepath.Join(home, ".claude", "case")}
	options := homeOptions(home)
	options.Exclude = []string{filepath.Join(home, ".claude", "out")}
	c.acquire(options)
	options.Storage.NewVolume = true
	c.acquire(options).wantFiles("dev/" + session)
}

func TestNothingIsLeftOfARunThatFails(t *testing.T) {
	full, stopped := tree{session: "{}"}.home(t), errors.New("stopped")
	for want, run := range map[string]func(path string) error{
		filepath.Join("dev", ".codex") + " (absent)": func(path string) error {
			_, err := acquire.Run(t.Context(), path, homeOptions(tree{".bashrc": "", ".config/gh/hosts.yml": ""}.home(t)))
			return err
		},
		"too little disk space": func(path string) error {
			options := homeOptions(full)
			options.MinFree = 1 << 62
			_, err := acquire.Run(t.Context(), path, options)
			return err
		},
		"stopped": func(path string) error {
			ctx, stop := context.WithCancelCause(t.Context())
			options := homeOptions(full)
			options.Progress = func(int64) { stop(stopped) }
			_, err := acquire.Run(ctx, path, options)
			return err
		},
	} {
		path := newCase(t).path
		if err := run(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s: the case's folder is left", want)
		}
	}
}

func TestFilesThatChangeWhileRead(t *testing.T) {
	for name, change := range map[string]func(file string) error{
		"appended":  func(file string) error { return os.WriteFile(file, make([]byte, 9<<20), 0o644) },
		"truncated": func(file string) error { return os.Truncate(file, 5<<20) },
		"renamed":   func(file string) error { return os.Rename(file, file+".old") },
	} {
		home := tree{session: strings.Repeat("x", 8<<20), ".claude/projects/-p/z.jsonl": "{}"}.home(t)
		options, changed := homeOptions(home), false
		options.Progress = func(read int64) {
			if read > 1<<20 && !changed {
				changed = true
				testenv.Check(t, errors.Join(change(filepath.Join(home, session)), os.Remove(filepath.Join(home, ".claude/projects/-p/z.jsonl"))))
			}
		}
		c := newCase(t).acquire(options)
		if f, gone := c.File("dev/"+session), c.File("dev/.claude/projects/-p/z.jsonl"); !f.Unstable || f.Content != bundle.Stored || !gone.Unstable || gone.Content != bundle.Unreadable {
			t.Errorf("%s: recorded %+v and %+v", name, f, gone)
		}
		if c.homes(home); c.File("dev/" + session).Unstable {
			t.Errorf("%s: the next run did not read it again", name)
		}
	}
}
