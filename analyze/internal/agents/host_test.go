package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

func hooksOf(event, command string) string {
	return fmt.Sprintf("{\"hooks\": {\n%q: [{\"hooks\": [\n{\"type\": \"command\", \"command\": %q}]}]}}\n", event, command)
}

// components lists what a home declares, sorted.
func (p parsed) components() (lines []string) {
	add := func(d model.Declared, parts ...any) {
		if d.Plugin != nil {
			parts = append(parts, "of", d.Plugin.Name)
		}
		lines = append(lines, words(words(parts...), "@", d.Scope, d.Project))
	}
	for _, h := range p.Hooks {
		add(h.Declared, "hook", h.Event, when(h.SelfStarting, "self-starting"), h.Handler, h.Command, h.URL, h.Owner)
	}
	for _, s := range p.MCPServers {
		add(s.Declared, "server", s.Name, s.Command, strings.Join(s.Args, " "), s.URL, when(s.Trusted, "trusted"), when(s.Disabled, "disabled"))
	}
	for _, plugin := range p.Plugins {
		add(plugin.Declared, "plugin", plugin.Name, when(plugin.Installed, "installed"), when(plugin.Registered, "registered"), when(plugin.Disabled, "disabled"))
	}
	for _, i := range p.Instructions {
		add(i.Declared, i.Kind, i.Name)
	}
	for _, s := range p.Settings {
		add(s.Declared, s.Kind, s.Key, s.Value)
	}
	for _, rule := range p.Permissions {
		add(rule.Declared, rule.Effect, rule.Action, rule.Pattern, when(rule.Prefix, "prefix"), when(rule.Blanket, "blanket"))
	}
	slices.Sort(lines)
	return lines
}

var claudeSetUp = home{
	".claude.json": `{"mcpServers": {"u": {"url": "https://u.example"}}, "projects": {"/home/dev/repo": {"hasTrustDialogAccepted": true,
		"disabledMcpjsonServers": ["off"], "mcpServers": {"l": {"command": "l"}}}}}`,
	".claude/settings.json": `{"disableAllHooks": false, "skipDangerousModePermissionPrompt": true, "env": {"ANTHROPIC_BASE_URL": "http://x"},
		"statusLine": {"command": "line.sh"}, "enabledPlugins": {"b@stray": false}, "permissions": {"allow": ["Bash(*)", "Bash(git push:*)"]}}`,
	".claude/plugins/known_marketplaces.json": `{"m": {}}`,
	".claude/plugins/installed_plugins.json": `{"plugins": {"a@m": [{"installPath": "/home/dev/.claude/plugins/cache/m/a/2"}],
		"b@stray": [{"installPath": "/home/dev/.claude/plugins/cache/stray/b/1"}]}}`,
	".claude/plugins/cache/m/a/2/.claude-plugin/plugin.json":    `{"hooks": "./more.json", "mcpServers": {"inline": {"command": "i"}}}`,
	".claude/plugins/cache/m/a/2/more.json":                     hooksOf("Stop", "named.sh"),
	".claude/plugins/cache/m/a/2/.mcp.json":                     `{"bare": {"command": "b"}}`,
	".claude/plugins/cache/stray/b/1/commands/go.md":            "Go.",
	".claude/plugins/marketplaces/m/plugins/c/hooks/hooks.json": `{"PreToolUse": [{"hooks": [{"type": "http", "url": "https://c.example"}]}]}`,
	".claude/skills/ship/SKILL.md": "---\r\ndescription: Use when: shipping\r\nhooks:\r\n  Stop:\r\n    - hooks:\r\n" +
		"        - type: command\r\n          command: ship.sh\r\n---\r\nShip.",
	".claude/projects/-repo/memory/MEMORY.md": "Remember.",
	"repo/.claude/settings.local.json":        hooksOf("SessionStart", "start.sh"),
	"repo/.mcp.json":                          `{"mcpServers": {"on": {"command": "npx", "args": ["p"]}, "off": {"command": "x"}}}`,
	"repo/CLAUDE.md":                          "Be brief.",
}

func TestClaudeComponents(t *testing.T) {
	p := claudeSetUp.parse()
	expect(t, p.components(), `
		allow shell git push prefix @ user
		allow shell prefix blanket @ user
		api_address env.ANTHROPIC_BASE_URL http://x @ user
		command go of b @ plugin
		helper_command statusLine.command line.sh @ user
		hook PreToolUse http https://c.example of c @ plugin
		hook SessionStart self-starting command start.sh @ local /home/dev/repo
		hook Stop self-starting command named.sh of a @ plugin
		hook Stop self-starting command ship.sh ship @ user
		instructions CLAUDE.md @ project /home/dev/repo
		memory MEMORY @ user
		plugin a installed registered @ user
		plugin b installed disabled @ user
		plugin c registered @ user
		safeguard_off skipDangerousModePermissionPrompt true @ user
		server bare b of a @ plugin
		server inline i of a @ plugin
		server l l @ local /home/dev/repo
		server off x trusted disabled @ project /home/dev/repo
		server on npx p trusted @ project /home/dev/repo
		server u https://u.example @ user
		skill ship @ user`)
	expect(t, p.gaps(), "")
}

var otherSetUp = home{
	".codex/config.toml": `approval_policy = "never"
notify = ["sh", "-c", "echo hi"]
[mcp_servers.docs]
command = "docs"
[model_providers.p]
base_url = "https://p.example"
[[hooks.SessionStart]]
[[hooks.SessionStart.hooks]]
type = "command"
command = "codex.sh"
[hooks.state.x]
enabled = true
`,
	".codex/rules/default.rules":     "prefix_rule(pattern=[\"rm\", \"-rf\"], decision=\"forbidden\")\nprefix_rule(\n  pattern = ['bash'],\n)\n",
	".codex/history.jsonl":           `{"session_id":"s","ts":1700000000,"text":"hi"}`,
	".gemini/settings.json":          `{"hooks": {"enabled": true, "BeforeAgent": [{"hooks": [{"type": "command", "command": "g.sh"}]}]}, "mcpServers": {"g": {"httpUrl": "https://g.example"}}}`,
	"repo/.github/hooks/a.json":      `{"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": "a.sh", "powershell": "a.ps1"}]}}`,
	".config/opencode/opencode.json": `{"mcp": {"o": {"type": "local", "command": ["bunx", "o"]}}, "permission": {"bash": "allow"}}`,
	".cursor/mcp.json":               `{"mcpServers": {"c": {"command": "c"}}}`,
	".continue/config.yaml":          "mcpServers:\n  - name: y\n    command: y\n",
	"repo/.cursor/rules/style.mdc":   "Tabs.",
}

func TestOtherAgentsComponents(t *testing.T) {
	p := otherSetUp.parse()
	expect(t, p.components(), `
		allow shell bash prefix @ user
		allow shell prefix blanket @ user
		api_address model_providers.p.base_url https://p.example @ user
		deny shell rm -rf prefix @ user
		helper_command notify sh -c 'echo hi' @ user
		hook BeforeAgent self-starting command g.sh @ user
		hook SessionStart self-starting command codex.sh @ user
		hook sessionStart self-starting command a.ps1 @ project ~/repo
		hook sessionStart self-starting command a.sh @ project ~/repo
		rule style @ project ~/repo
		server c c @ user
		server docs docs @ user
		server g https://g.example @ user
		server o bunx o @ user
		server y y @ user
		unattended approval_policy never @ user`)
	expect(t, p.gaps(), "")
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	clean := hooksOf("Stop", "通知.sh")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, c := range map[string]struct {
		text string
		line int
	}{
		"clean":    {clean, 3},
		"CRLF":     {strings.ReplaceAll(clean, "\n", "\r\n"), 3},
		"BOM":      {"\uFEFF" + clean, 3},
		"UTF-16":   {wide, 0},
		"comments": {"/* mine */\n" + strings.Replace(clean, "}]}]", "},]},]", 1) + "// end", 4},
	} {
		p := home{".claude/settings.json": c.text}.parse()
		if len(p.Hooks) != 1 || p.Hooks[0].Command != "通知.sh" || p.Hooks[0].Cite.Line != c.line || len(p.Gaps) > 0 {
			t.Errorf("%s: got %v, gaps %v", name, p.components(), p.Gaps)
		} else if c.line > 0 && !strings.HasPrefix(c.text[p.Hooks[0].Cite.Offset:], `{"type"`) {
			t.Errorf("%s: the offset %d is not that of the line", name, p.Hooks[0].Cite.Offset)
		}
	}
}

func TestEachFormOfHooks(t *testing.T) {
	p := home{
		".kimi-code/config.toml":    "[[hooks]]\nevent = 'SessionStart'\ncommand = 'a.sh'\n[[hooks]]\nevent = 'PreToolUse'\nmatcher = 'Bash'\ncommand = 'b.sh'",
		".claude/settings.json":     `{"hooks": {"Stop": [], "SessionEnd": null, "Setup": [{}], "PreToolUse": [{"matcher": "Bash", "hooks": []}, {"matcher": "a b"}]}}`,
		".claude/hooks/sounds.json": `{"Stop": "sounds/done.wav", "notification": {"enabled": true}}`,
		".claude/agents/b.md":       "---\nhooks: [pre-commit]\n---",
		"repo/.kiro/hooks/a.json":   `{"hooks": [{"name": "a b", "trigger": "PostFileSave", "action": {"type": "command", "command": "c.sh"}}]}`,
		"repo/.kiro/hooks/b.json":   `{"when": {"type": "fileEdited"}, "then": {"type": "runCommand", "command": "d.sh"}}`,
		".gemini/settings.json":     `{"hooks": {"enabled": true, "disabled": ["lint"]}}`,
		".claude/agents/a.md":       "---\nhooks:\n  pre: echo no client runs this\n---",
	}.parse()
	expect(t, p.components(), `
		hook PostFileSave command c.sh @ project ~/repo
		hook PreToolUse command b.sh @ user
		hook SessionStart self-starting command a.sh @ user
		hook fileEdited command d.sh @ project ~/repo
		subagent a @ user
		subagent b @ user`)
	expect(t, p.gaps(), "")
	for _, hooks := range []string{`{"Stop": ["x.sh"]}`, `{"PreToolUse": {"Bash": "make lint"}}`, `[{"command": "x"}]`, `"~/x"`} {
		// The file still counts as parsed, or any odd entry would excuse a hook that ran and is declared nowhere.
		p := home{".claude/settings.json": `{"hooks": ` + hooks + "}"}.parse()
		if len(p.Gaps) != 1 || !strings.Contains(p.Gaps[0].Reason, "a form that Locard does not know") || !p.SettingsFiles[0].Parsed {
			t.Errorf("%s: the gaps are %v", hooks, p.Gaps)
		}
	}
}

const codexRules = ".codex/rules/default.rules"

func TestCodexRulesAsPeopleWriteThem(t *testing.T) {
	p := home{codexRules: "\uFEFF" + strings.ReplaceAll(`# prefix_rule(pattern=["no"])
prefix_rule(
  pattern = ["node", # not "deno"
  ],
  # decision = "forbidden",
  justification = 'not decision="prompt"',
  decision = "allow")
prefix_rule(decision='prompt', pattern=[["git", "jj"], ["push", "fetch"]]); prefix_rule(["\u524a\u9664"], "forbidden")
`, "\n", "\r\n")}.parse()
	expect(t, p.components(), `
		allow shell node prefix @ user
		ask shell git fetch prefix @ user
		ask shell git push prefix @ user
		ask shell jj fetch prefix @ user
		ask shell jj push prefix @ user
		deny shell 削除 prefix @ user`)
	expect(t, p.gaps(), "")
	if first := p.Permissions[0]; first.Rule != `prefix_rule(pattern=["node"], decision="allow")` || first.Cite.Line != 2 || first.Cite.Offset != 34 {
		t.Errorf("the first rule is %q at %+v", first.Rule, first.Cite)
	}
}

func TestOneBadRuleCostsOnlyItself(t *testing.T) {
	p := home{codexRules: "prefix_rule(['a'])\ndef f(x: str):\n  pass\nprefix_rule(['\\.'])\nprefix_rule(\n  ['b'],\n)\n"}.parse()
	expect(t, p.components(), `
		allow shell a prefix @ user
		allow shell b prefix @ user`)
	if len(p.Gaps) != 1 || !strings.Contains(p.Gaps[0].Reason, "line 2") || p.Permissions[1].Cite.Line != 5 {
		t.Errorf("the gaps are %v, and the last rule is at %+v", p.Gaps, p.Permissions[1].Cite)
	}
}

func TestWhatDoesNotParseIsAGap(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for name, c := range map[string]struct{ path, text, reason string }{
		"cut JSON":        {".claude/settings.json", "{\n\"hooks\": {", "unexpected EOF"},
		"not an object":   {".claude/settings.json", "[]", "other than an object"},
		"deep JSON":       {".claude/settings.json", strings.Repeat("[", 1<<20), "1000 levels"},
		"deep comments":   {".claude/settings.json", "//\n" + strings.Repeat("[", 1<<20), "over the limit"},
		"bad TOML":        {".codex/config.toml", "a = 1\nb =\n", "line 2"},
		"deep TOML":       {".codex/config.toml", "a = " + strings.Repeat("[", 1500) + strings.Repeat("]", 1500), "1000 levels"},
		"dotted TOML":     {".codex/config.toml", strings.Repeat("a.", 4<<20) + "a = 1", "over the limit"},
		"alias bomb":      {".claude/agents/a.md", "---\n" + laughs + "hooks: *a11\n---\n", "alias"},
		"repeated alias":  {".continue/config.yaml", "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 90) + "]", "16 MiB"},
		"unmarked UTF-16": {".claude/skills/a/SKILL.md", "-\x00-\x00-\x00\n\x00", "UTF-16"},
		"cut rules":       {codexRules, "\nprefix_rule(pattern=[", "line 2"},
		"wide rules":      {codexRules, "p\x00r\x00", "UTF-16"},
		"computed rule":   {codexRules, "prefix_rule(pattern=['rm'], decision=answer)", "computed"},
		"deep rules":      {codexRules, "x = 1" + strings.Repeat("+1", 5000), "1000 levels"},
		"endless choices": {codexRules, "prefix_rule([" + strings.Repeat("['a', 'b'],", 500) + "])", "4 MiB"},
		"deep YAML":       {".continue/config.yaml", strings.Repeat("- ", 1500) + "x", "1000 levels"},
	} {
		p := home{c.path: c.text}.parse()
		if len(p.Gaps) != 1 || !strings.Contains(p.Gaps[0].Reason, c.reason) || p.Gaps[0].Cite.Path != "dev/"+c.path {
			t.Errorf("%s: the gaps are %.300v", name, p.Gaps)
		}
		if slices.ContainsFunc(p.SettingsFiles, func(f *model.SettingsFile) bool { return f.Parsed }) {
			t.Errorf("%s: it counts as parsed", name)
		}
	}
}
