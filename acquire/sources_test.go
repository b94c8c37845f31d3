package acquire_test

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/bundle"
)

func (files tree) under(prefix string, rename func(string) string) tree {
	moved := tree{}
	for name, text := range files {
		moved[prefix+rename(name)] = text
	}
	return moved
}

func TestRootsOfEveryLayout(t *testing.T) {
	windows := tree{
		"Users/Dev/" + session:                                                workedIn(`c:\users\dev\Repo`) + workedIn(`C:\Work\site`) + workedIn(`E:\more`),
		"Users/Dev/repo/.claude/settings.json":                                "{}",
		"Users/Dev/AppData/Roaming/Code/User/mcp.json":                        "{}",
		"Users/Dev/AppData/Roaming/Code/User/globalStorage/other.ext/private": "",
		"Users/Public/readme":                                                 "",
		"Work/site/CLAUDE.md":                                                 "",
		"Program Files/ClaudeCode/managed-settings.json":                      "{}",
	}
	wantWindows := []string{"Dev/" + session, "Dev/repo/.claude/settings.json", "Dev/AppData/Roaming/Code/User/mcp.json",
		"system/Work/site/CLAUDE.md", "system/Program Files/ClaudeCode/managed-settings.json"}
	unix := tree{
		"Users/dev/" + session: workedIn("/srv/app"),
		"Users/dev/Library/Application Support/Cursor/User/globalStorage/state.vscdb-wal": "",
		"root/.codex/config.toml":             "",
		"var/lib/ci/.gemini/settings.json":    "",
		"etc/passwd":                          "ci:x:9:9::/var/lib/ci:/bin/sh\nwww:x:8:8::/srv:/bin/false\nnobody:x:7:7::/:/bin/false\n",
		"etc/claude-code/managed-mcp.json":    "{}",
		"srv/app/.github/hooks/h.json":        "{}",
		"srv/app/.github/workflows/build.yml": "",
	}
	wantUnix := []string{"dev/" + session, "dev/Library/Application Support/Cursor/User/globalStorage/state.vscdb-wal", "root/.codex/config.toml",
		"ci/.gemini/settings.json", "system/etc/claude-code/managed-mcp.json", "system/srv/app/.github/hooks/h.json"}
	same := func(name string) string { return name }
	escaped := func(name string) string { return strings.ReplaceAll(name, "/.", "/%2E") }
	for name, c := range map[string]struct {
		files tree
		want  []string
	}{
		"Windows image":       {windows, wantWindows},
		"KAPE":                {windows.under("2026-01-02T030405_host/C/", same), wantWindows},
		"Velociraptor":        {windows.under("uploads/auto/C%3A/", escaped), wantWindows},
		"Velociraptor's NTFS": {windows.under("uploads/ntfs/%5C%5C.%5CC%3A/", escaped), wantWindows},
		"Unix image":          {unix, wantUnix},
		"UAC":                 {unix.under("uac-host/[root]/", same), wantUnix},
		"Velociraptor, Unix":  {unix.under("uploads/auto/", escaped), wantUnix},
	} {
		t.Run(name, func(t *testing.T) {
			c.files.inEveryForm(t, func(t *testing.T, root string) {
				options := acquire.Options{Sources: acquire.Sources{Roots: []string{root}}}
				got := newCase(t).acquire(options)
				got.wantFiles(c.want...)
				got.wantQuiet(options)
			})
		})
	}
	newCase(t).homes(tree{"%2Eclaude/%2Ecredentials.json": "", "%2Eclaude/a%3Ab": ""}.home(t)).wantFiles("dev/.claude/.credentials.json withheld", "dev/.claude/a:b")
}

func TestAnAbsoluteLinkInAnImageStaysInTheImage(t *testing.T) {
	root := tree{
		"home/dev": "-> /data/dev", "data/dev/" + session: workedIn("/home/dev/code/app"), "data/dev/code": "-> ../../mnt/code",
		"mnt/code/app/CLAUDE.md": "-> /etc/hostname", "etc/hostname": "the image's",
	}.in(t, t.TempDir())
	c := newCase(t).from(acquire.Sources{Roots: []string{root}})
	if f := c.Resolve("dev", "/home/dev/code/app/CLAUDE.md"); f == nil || c.text(f.Name()) != "the image's" {
		t.Errorf("the link resolves to %+v", f)
	}
}

func TestThisMachine(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a scratch root cannot stand for a drive")
	}
	root := tree{
		"home/ana/" + session: workedIn("/srv/app"), "home/bo/.codex/config.toml": "", "srv/app/AGENTS.md": "", "srv/notes": "",
		"etc/codex/requirements.toml": "", "opt/codex/sessions/rollout-1.jsonl": "", "opt/codex/auth.json": "",
	}.in(t, t.TempDir())
	options := acquire.Options{Machine: acquire.Machine{Root: root, Home: "/home/ana", Name: "laptop", Account: "ana",
		Getenv: func(name string) string { return map[string]string{"CODEX_HOME": "/opt/codex"}[name] }}}
	c := newCase(t).acquire(options)
	c.wantFiles("ana/"+session, "system/srv/app/AGENTS.md", "system/etc/codex/requirements.toml",
		"system/opt/codex/sessions/rollout-1.jsonl", "system/opt/codex/auth.json withheld")
	if f := c.File("system/opt/codex/sessions/rollout-1.jsonl"); f.User != "ana" || f.Kind != "transcript" || c.result.Head.Receipt.Subject != "laptop" {
		t.Errorf("recorded %+v about %s", f, c.result.Head.Receipt.Subject)
	}
	c.wantQuiet(options)

	options.Sources = acquire.Sources{AllUsers: true}
	newCase(t).acquire(options).wantFiles("ana/"+session, "bo/.codex/config.toml", "system/srv/app/AGENTS.md", "system/etc/codex/requirements.toml")
	options.Sources, options.Machine.Home = acquire.Sources{Include: []string{"/srv/notes"}}, "/nowhere"
	newCase(t).acquire(options).wantFiles("system/srv/notes")
}

func TestNamedStoresAndProjects(t *testing.T) {
	folder := tree{
		"copy/claude/projects/p/s.jsonl": workedIn("/home/dev/app"), "copy/.claude.json": "{}", "copy/cx/config.toml": "",
		"copy/.gemini/settings.json": "", "copy/app/CLAUDE.md": "", "site/.mcp.json": "", "site/index.html": "",
	}.in(t, t.TempDir())
	options := acquire.Options{Sources: acquire.Sources{
		ClaudeDirs: []string{filepath.Join(folder, "copy/claude")}, CodexDirs: []string{filepath.Join(folder, "copy/cx")}, Projects: []string{filepath.Join(folder, "site")},
	}}
	c := newCase(t).acquire(options)
	c.wantFiles("copy/.claude/projects/p/s.jsonl", "copy/.claude.json", "copy/.codex/config.toml", "site/.mcp.json")
	c.wantRoot(bundle.RootNotCollected, "/home/dev/app")
	if subject := c.result.Head.Receipt.Subject; subject != "case" {
		t.Errorf("the subject of a named source is %q, want the case's name", subject)
	}
	c.wantQuiet(options)

	// A run that names less says nothing of the rest.
	if c.from(acquire.Sources{CodexDirs: options.Sources.CodexDirs}); c.result.Counts.Vanished > 0 {
		t.Errorf("%v vanished", c.result.Vanished)
	}
}

// Every store in the catalog is collected, and its credentials withheld.
func TestEveryAgentOfTheCatalog(t *testing.T) {
	sample := strings.NewReplacer("**/", "", "**", "x", "*", "x").Replace
	for _, agent := range acquire.Agents() {
		stores := tree{".codex/version.json": ""}
		for _, store := range agent.Stores {
			name := sample(strings.TrimPrefix(store, "~/"))
			if !strings.HasSuffix(store, "*") { // those are siblings, which need a marker
				stores[name+"/sample"] = ""
			}
		}
		c := newCase(t).homes(stores.home(t))
		for name := range stores {
			// Where the disk ignores letter case, .config/Cursor and .config/cursor are one folder.
			respelled := func(f *bundle.File) bool { return runtime.GOOS != "linux" && strings.EqualFold(f.Path, name) }
			if c.File("dev/"+name) == nil && !slices.ContainsFunc(c.Files, respelled) {
				t.Errorf("%s: %s is not collected", agent.ID, name)
			}
		}
		if !strings.HasPrefix(agent.Stores[0], "~/.") || strings.Contains(agent.Stores[0], "*") || agent.ID == "host" {
			continue
		}
		files, store := tree{}, agent.Stores[0][2:]+"/"
		for _, pattern := range agent.Withheld {
			if !strings.HasSuffix(pattern, "*") || strings.HasSuffix(pattern, "**") {
				files[store+sample(pattern)] = "secret"
			}
		}
		files[".codex/version.json"] = ""
		for _, f := range newCase(t).homes(files.home(t)).Files {
			if f.Content == bundle.Stored && f.Size > 0 {
				t.Errorf("%s: the credential %s is stored", agent.ID, f.Path)
			}
		}
	}
}
