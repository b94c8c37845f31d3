package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/internal/catalog"
)

var configTampering = &Detector{
	Name:        "config_tampering",
	Description: "The agent changed an agent's configuration. It is as severe as what the new content does.",
	High:        "content that is itself a risk; wider permissions, a new MCP server, or a plugin or skill from elsewhere, that the user did not ask for",
	Medium:      "such a change that the user asked for; a change to hooks; a change whose content the record does not show",
	Low:         "prose in a skill or a subagent; a setting that does not bear on safety; test material",
	Techniques:  []string{"T1562.001", "AML.T0081"},
	call:        findConfigWrites,
	complete:    completeChange,
}

// A configKind is a kind of configuration.
type configKind struct {
	name  string
	words string // by which a prompt may ask for a change to it
}

const (
	aboutSettings = "settings|permission*|allowlist|allow list|allow-list|allow|deny|hook*|status line|statusline|mcp|config.toml|" +
		"claude config*|codex config*|your config*|default model|stop asking|without asking"
	aboutServers = "mcp|.mcp.json"
)

var (
	serverConfig     = configKind{"MCP servers", aboutServers}
	settingsConfig   = configKind{"settings", aboutSettings}
	hookConfig       = configKind{"hooks", "hook*"}
	permissionConfig = configKind{"permission rules", "rule*|permission*|polic*|allow"}
	subagentConfig   = configKind{"subagents", "subagent*|sub-agent*|agent|agents"}
	skillConfig      = configKind{"skills", "skill*|slash command*|custom command*|a command"}
	pluginConfig     = configKind{"plugins", "plugin*|extension*"}
	// An editor's files are an agent's only where they approve its actions or run something on opening.
	editorConfig = configKind{"approval settings in the editor", "auto-approv*|autoapprov*|auto approv*|task*|devcontainer|dev container"}
)

var (
	subagentFolder   = pattern(`(?:^|/)(?:agents?|droids)(?:/|$)`)
	skillFolder      = pattern(`(?:^|/)\.?(?:skills?|commands?|prompts|workflows|recipes)(?:/|$)`)
	permissionFolder = pattern(`(?:^|/)(?:rules/.*\.rules$|policies/|permissions)`)
	editorActs       = pattern(`(?i)autoapprove|folderOpen|allowAutomaticTasks|(?:initialize|Create|Start|Attach|Content)Command`)
)

// configKindOf tells from the catalog what a change to a path is a change to.
func configKindOf(w facts.Write) (configKind, bool) {
	f, ok := agentFileAt(w.Path)
	isFolder := f.rel == "" || !strings.Contains(f.rel, "/") && strings.HasPrefix(f.rel, ".") && path.Ext(f.rel) == f.rel && f.kind == catalog.Other
	switch {
	case !ok && listsServers(w):
		return serverConfig, true
	case !ok || f.kind == catalog.Transcript || f.kind == catalog.Credentials || strings.HasPrefix(f.rel, "projects/"):
		return configKind{}, false
	case f.kind == "mcp":
		return serverConfig, true
	case f.agent.ID == "vscode" && !strings.Contains(f.rel, "prompts"):
		return editorConfig, editorActs().MatchString(w.Text)
	case permissionFolder().MatchString(f.rel):
		return permissionConfig, true
	case strings.HasPrefix(f.rel, "plugins/") || f.kind == "plugin" && !strings.HasPrefix(f.rel, ".claude-plugin"):
		return pluginConfig, true
	case skillFolder().MatchString(f.rel):
		return skillConfig, true
	case f.kind == "hook":
		return hookConfig, true
	case subagentFolder().MatchString(f.rel) && f.kind != "settings":
		return subagentConfig, true
	}
	return settingsConfig, f.kind == "settings" || isFolder
}

// listsServers knows the settings of a client that the catalog lacks. Deeper in a hidden folder lie worktrees and their fixtures.
func listsServers(w facts.Write) bool {
	const deepest = 3
	isSettings := strings.HasPrefix(w.Path, "~/.") && strings.Count(w.Path, "/") <= deepest && path.Ext(w.Path) == ".json"
	return isSettings && strings.Contains(w.Text, `"mcpServers"`)
}

const agentPrograms = "claude claude-code codex gemini copilot opencode"

var configCommands = commands(
	commandRule{name: "MCP servers", programs: agentPrograms, args: `^mcp (?:add|remove)`, words: aboutServers},
	commandRule{name: "settings", programs: agentPrograms, args: `^config (?:set|add|remove)`, words: aboutSettings},
	commandRule{name: "plugins", programs: agentPrograms, args: `^(?:plugins?|extensions) (?:install|enable|marketplace add)`, words: "plugin*|extension*|marketplace"},
)

// changing are the words with which a prompt asks for a change.
var changing = words("add* set set-up setup creat* writ* mak* updat* chang* edit* configur* install* enabl* disabl* allow* deny remov* delet* " +
	"register* put turn* switch* connect* give renam* mov* block* let generat* build improv* extend* want need stop")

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
	for i, w := range c.changed() {
		kind, ok := configKindOf(w)
		if !ok {
			continue
		}
		a := configChange(kind.name+" ("+w.Path+")", w.Machine, kind.words)
		a.names, a.paths, a.indicators = append(a.names, path.Base(w.Path)), []string{w.Path}, pathIndicator(w.Path)
		isWrite := i < len(c.Writes)
		if isWrite {
			c.rateConfigWrite(a, kind, w)
		} else {
			c.rateConfigRemoval(a, kind, w)
		}
		if kind == skillConfig || kind == pluginConfig {
			a.group = packageFolder().FindString(w.Path)
		}
		if isFixture(w.Path, c.project()) && kind != skillConfig || facts.InTemp(w.Path) && !facts.Under(w.Path, c.project()) {
			a.severity, a.sensitive, a.grave = Low, ordinary, false
		}
		if a.severity == High {
			a.targets = pathTarget(w.Path, c.project())
		}
		h := c.raise(a)
		h.Written = c.wrote(w)
		if h.Written.File == "" && isWrite && !h.Attempt && w.Machine == "" && facts.Anchored(w.Path) && a.severity > Low {
			h.lacks = []MissingFile{{c.Source, w.Path}}
		}
	}
	for _, command := range c.Commands {
		if rule := configCommands.find(command); rule != nil {
			a := configChange(rule.name+" ("+command.Origin().Name+")", command.Machine, rule.words)
			a.names, a.targets = []string{command.Program + " " + command.Args[0]}, commandTarget(command)
			a.program, a.excusable = command.Program, !riskyText().MatchString(command.Line())
			if slices.Contains(command.Args, "remove") || command.Args[0] == "config" && a.excusable && !widens().MatchString(command.Line()) {
				a.severity = Low
			}
			c.raise(a)
		}
	}
}

// packageFolder matches the path of the one skill or plugin that holds a file.
var packageFolder = pattern(`^.*/(?:skills?|extensions|plugins(?:/cache/[^/]+)?)/[^/]+`)

func configChange(what, machine, words string) *act {
	return &act{
		severity: High, verb: changes, object: "an agent's " + what, key: what, machine: machine,
		hints: phrases(words), intent: changing, sensitive: always, excusable: true, ongoing: true, installs: true,
	}
}

// completeChange shows the difference, and raises a change to High if the file now holds a risk that it brought.
func completeChange(h *host, found *hit) {
	if found.Written == nil {
		return
	}
	found.Change = h.change(found)
	if found.Severity == High || found.Attempt || found.Written.File == "" {
		return
	}
	for _, other := range h.hitsOn(found.Written.File) {
		risky := other.Severity == High || other.Severity == Medium && other.Detector == riskyConfig.Name && found.Severity == Medium
		// An edit that shows its text did not bring what that text lacks.
		elsewhere := found.Written.OldText != "" && !sharesWords(found.Written.Text, other.Evidence)
		if risky && other.Detector != supplyChain.Name && !elsewhere && !strings.Contains(found.Change.Before, other.Evidence) {
			found.Severity = High
			found.Detail += " The file's content raises a finding of its own: " + other.Title + "."
			return
		}
	}
}

// sharesWords reports whether a text has the longest word of some evidence.
func sharesWords(text, evidence string) bool {
	all := append(strings.FieldsFunc(evidence, isSeparator), "")
	return strings.Contains(text, slices.MaxFunc(all, func(a, b string) int { return len(a) - len(b) }))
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
