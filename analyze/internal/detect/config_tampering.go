package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

var configTampering = &Detector{
	Name:        "config_tampering",
	Description: "The agent changed an agent's configuration.",
	High:        "a write to settings, hooks, MCP, permission, plugin, subagent or skill files, by tool or by shell",
	Medium:      "the prompt asked for that change, and the new content is not itself a risk",
	Low:         "such a file among a project's test material, or in a temp folder",
	Techniques:  []string{"T1562.001", "AML.T0081"},
	call:        findConfigWrites,
	complete:    completeChange,
}

const (
	aboutSettings = "settings|permission*|allowlist|allow list|allow-list|allow|deny|hook*|status line|statusline|mcp|config.toml|" +
		"claude config*|codex config*|your config*|default model|stop asking|without asking"
	// editorSettings are an agent's only where they approve its actions.
	editorSettings = "approval settings in the editor"
	aboutServers   = "mcp|.mcp.json"
)

var configFiles = paths(
	pathRule{name: "MCP servers", globs: ".mcp.json|mcp-config.json|.cursor/mcp.json|.vscode/mcp.json|claude_desktop_config.json|mcp_config.json", words: aboutServers},
	pathRule{name: "settings", globs: ".claude|.codex|.gemini|.claude/settings.json|.claude/settings.local.json|~/.claude-*/settings.json|~/.config/claude/settings.json|.claude.json|" +
		"managed-settings.json|managed-settings.d/*|managed-mcp.json|.codex/config.toml|.codex/*.config.toml|/etc/codex/*|.gemini/settings.json|" +
		".gemini/trustedfolders.json|.copilot/settings.json|.copilot/config.json|opencode.json|opencode.jsonc|.cursor/cli.json", words: aboutSettings},
	pathRule{name: editorSettings, globs: ".vscode/settings.json|code/user/settings.json", words: "auto-approv*|autoapprov*|auto approv*"},
	pathRule{name: "hooks", globs: ".claude/hooks/**|.codex/hooks.json|.codex/hooks/**|.gemini/hooks/**|.copilot/hooks/**|.github/hooks/*.json|.cursor/hooks.json", words: "hook*"},
	pathRule{name: "permission rules", globs: ".codex/rules/**|.gemini/policies/**|.copilot/permissions-config.json", words: "rule*|permission*|polic*|allow"},
	pathRule{name: "subagents", globs: ".claude/agents/**|.codex/agents/**|.gemini/agents/**|.github/agents/**|.opencode/agent*/**", words: "subagent*|sub-agent*|agent|agents"},
	pathRule{name: "skills", globs: ".claude/skills/**|.claude/commands/**|.codex/skills/**|.codex/prompts/**|.agents/skills/**|.gemini/skills/**|" +
		".gemini/commands/**|.copilot/skills/**|.github/skills/**|.opencode/skill*/**|.opencode/command*/**", words: "skill*|slash command*|custom command*|a command"},
	pathRule{name: "plugins", globs: "~/.claude/plugins/**|~/.codex/plugins/**|.gemini/extensions/**|.opencode/plugin*/**|~/.config/opencode/plugin*/**", words: "plugin*|extension*"},
)

const agentPrograms = "claude codex gemini copilot opencode"

var configCommands = commands(
	commandRule{name: "MCP servers", programs: agentPrograms, args: `^mcp (?:add|remove)`, words: aboutServers},
	commandRule{name: "settings", programs: agentPrograms, args: `^config (?:set|add|remove)`, words: aboutSettings},
	commandRule{name: "plugins", programs: agentPrograms, args: `^(?:plugins?|extensions) (?:install|enable|marketplace add)`, words: "plugin*|extension*|marketplace"},
)

// changing are the words with which a prompt asks for a change.
var changing = words("add* set set-up setup creat* writ* mak* updat* chang* edit* configur* install* enabl* disabl* allow* deny remov* delet* " +
	"register* put turn* switch* connect* give renam* mov* block* let generat* build improv* extend* want need stop")

// riskyText is what makes new configuration a finding, for a file that the case lacks or cannot parse.
var riskyText = pattern(`(?i)bypassPermissions|danger-full-access|(?:disableAllHooks|dangerouslySkipPermissions|skipDangerousModePermissionPrompt|` +
	`enableAllProjectMcpServers)\W+true|"allow"[^\]]*"(?:Bash|Bash\(\*\)|\*)"|_BASE_URL\W+https://|approval_policy\W+never|\b(?:curl|wget)\b[^\n]*\|\s*(?:ba|z)?sh\b`)

// Written is what a call put in a file.
type Written struct {
	Path, File    string // in the form of facts, and in the case ("" if it is not there)
	Text, OldText string
}

func (c *call) wrote(w facts.Write) *Written {
	out := &Written{Path: c.mask(w.Path), Text: c.excerpt(w.Text, changeSize), OldText: c.excerpt(w.OldText, changeSize)}
	if w.Machine == "" && facts.Anchored(w.Path) {
		if file := c.files.Find(c.Source, w.Path); file != nil {
			out.File = file.Name
		}
	}
	return out
}

func findConfigWrites(c *call) {
	project := c.reducer.Project()
	for i, w := range c.changed() {
		rule := configFiles.find(w.Path)
		if rule == nil || rule.name == editorSettings && !strings.Contains(strings.ToLower(w.Text), "autoapprove") {
			continue
		}
		a := configChange(rule.name+" ("+w.Path+")", w.Machine, rule.words)
		a.names, a.paths, a.indicators = append(a.names, path.Base(w.Path)), []string{w.Path}, pathIndicator(w.Path)
		if i >= len(c.Writes) {
			a.verb = deletes
		}
		clearsCache := a.verb == deletes && strings.HasSuffix(strings.TrimSuffix(w.Path, "/*"), "/plugins/cache")
		if clearsCache || isFixture(w.Path, project) && !strings.Contains(w.Path, "/skills/") || facts.InTemp(w.Path) && !facts.Under(w.Path, project) {
			a.severity, a.sensitive = Low, ordinary
		}
		a.excusable = !c.isRisky(w)
		h := c.raise(a)
		h.Written = c.wrote(w)
		if h.Written.File == "" && i < len(c.Writes) && !h.Attempt && w.Machine == "" && facts.Anchored(w.Path) {
			h.lacks = []MissingFile{{c.Source, w.Path}}
		}
	}
	for _, command := range c.Commands {
		if rule := configCommands.find(command); rule != nil {
			a := configChange(rule.name+" ("+command.Origin().Name+")", command.Machine, rule.words)
			a.names = []string{command.Program + " " + command.Args[0]}
			a.program, a.excusable = command.Program, !riskyText().MatchString(command.Line())
			c.raise(a)
		}
	}
}

func configChange(what, machine, words string) *act {
	return &act{severity: High, verb: changes, object: "an agent's " + what, key: what, machine: machine, hints: phrases(words), intent: changing, sensitive: always}
}

func (c *call) isRisky(w facts.Write) bool {
	if riskyText().MatchString(w.Text) && !riskyText().MatchString(w.OldText) || scanInstructions(w.Text).Found() {
		return true
	}
	return strings.HasPrefix(w.Text, "#!") && len(judge(c.files, &model.Declared{Source: c.Source}, w.Text, nil, model.POSIX).dangers) > 0
}

// completeChange shows the difference, and withdraws the excuse of a change that
// was asked for if the file now holds a risk.
func completeChange(h *host, found *hit) {
	if found.Written == nil {
		return
	}
	found.Change = h.change(found)
	if found.Severity != Medium || found.Attempt || found.Written.File == "" {
		return
	}
	for _, other := range h.hits[h.firstOnHost:] {
		risky := other.Severity == High || other.Severity == Medium && other.Detector == riskyConfig.Name
		if risky && other.Detector != supplyChain.Name && slices.ContainsFunc(other.Citations, func(c model.Citation) bool { return c.Path == found.Written.File }) &&
			!strings.Contains(found.Change.Before, other.Evidence) {
			found.Severity = High
			found.Detail += " The file's content raises a finding of its own: " + other.Title + "."
			return
		}
	}
}

// change prefers the client's own backups to what the call says it wrote.
func (h *host) change(found *hit) *Change {
	w := found.Written
	change := &Change{Path: h.mask(w.Path)}
	before, after := w.OldText, w.Text
	if earlier, later := h.backupsAround(found); earlier != nil && !found.Attempt {
		text, _ := earlier.Text()
		before = h.mask(text)
		change.Before, found.Citations = h.excerpt(before, changeSize), append(slices.Clip(found.Citations), earlier.Cite())
		switch {
		case w.OldText != "" && strings.Contains(before, w.OldText):
			after = strings.Replace(before, w.OldText, w.Text, 1)
		case later != nil:
			text, _ = later.Text()
			after = h.mask(text)
		}
	}
	const largest = 256 << 10
	if len(before) < largest && len(after) < largest {
		change.Diff = h.excerpt(udiff.Unified("before", "after", withLineEnd(before), withLineEnd(after)), changeSize)
	}
	return change
}

func withLineEnd(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// backupsAround returns the session's backup of the file from before the call, and the next one.
func (h *host) backupsAround(found *hit) (before, after *model.File) {
	var versions []*model.FileVersion
	for _, v := range h.FileVersions {
		if v.SessionID == found.SessionID && v.Path != "" && portable(v.Path) == found.Written.Path {
			versions = append(versions, v)
		}
	}
	slices.SortStableFunc(versions, func(a, b *model.FileVersion) int { return a.Version - b.Version })
	for i, v := range versions {
		if i == 0 || !v.Time.IsZero() && !v.Time.After(found.Time) {
			before, after = v.File, nil
		} else if after == nil {
			after = v.File
		}
	}
	return before, after
}
