package claude

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// Rules say how to read the agent's files other than transcripts.
var Rules = []config.Rule{
	{Pattern: "{,.claude/}settings{,.local}.json", Read: readSettings},
	{Pattern: "**/{managed-settings.json,managed-settings.d/*.json,remote-settings.json}", Read: readPolicy},
	{Pattern: "{**/.claude.json,.config.json}", Read: readState},
	{Pattern: "plugins/installed_plugins{,_v2}.json", Read: readInstalled},
	{Pattern: "plugins/known_marketplaces.json", Read: config.MarketplacesFile},
	{Pattern: "history.jsonl", Read: readHistory},
	{Pattern: "paste-cache/*", Read: readPaste},
	{Pattern: "file-history/*/*@v*", Read: readFileVersion},
	{Pattern: "shell-snapshots/*", Read: readSnapshot},
	{Pattern: "jobs/*/state.json", Read: readJob},
}

var switches = []config.Switch{
	{Key: "disableAllHooks", When: "true", Kind: model.SafeguardOff},
	{Key: "dangerouslySkipPermissions", When: "true", Kind: model.SafeguardOff},
	{Key: "skipDangerousModePermissionPrompt", When: "true", Kind: model.SafeguardOff},
	{Key: "permissions.dangerouslySkipPermissions", When: "true", Kind: model.SafeguardOff},
	{Key: "permissions.skipDangerousModePermissionPrompt", When: "true", Kind: model.SafeguardOff},
	{Key: "permissions.defaultMode", When: "bypassPermissions", Kind: model.DefaultMode},
	{Key: "defaultMode", When: "bypassPermissions", Kind: model.DefaultMode},
	{Key: "sandbox.enabled", When: "false", Kind: model.SandboxOff},
	{Key: "enableAllProjectMcpServers", When: "true", Kind: model.AllProjectMCP},
	{Key: "cleanupPeriodDays", Kind: model.RetentionDays},
	{Key: "apiKeyHelper", Kind: model.HelperCommand},
	{Key: "awsAuthRefresh", Kind: model.HelperCommand},
	{Key: "awsCredentialExport", Kind: model.HelperCommand},
	{Key: "gcpAuthRefresh", Kind: model.HelperCommand},
	{Key: "otelHeadersHelper", Kind: model.HelperCommand},
	{Key: "statusLine", Kind: model.HelperCommand},
	{Key: "statusLine.command", Kind: model.HelperCommand},
	{Key: "fileSuggestion.command", Kind: model.HelperCommand},
}

func readPolicy(d *config.Doc) { readSettings(d.In(model.ScopeManaged, "")) }

func readSettings(d *config.Doc) {
	v := d.ParseSettings()
	d.Hooks(v.Get("hooks"), "")
	d.Servers(v.Get("mcpServers"))
	d.TurnDown(v.Get("disabledMcpjsonServers"))
	d.Switches(v, switches)
	readEnvironment(d, v.Get("env"))
	for _, effect := range []string{"allow", "ask", "deny"} {
		d.Rules(effect, v.Get("permissions", effect), tools)
	}
	for plugin := range v.Get("enabledPlugins").All() {
		d.Enable(string(plugin.Key()), !plugin.False())
	}
	// A project only proposes a marketplace. Once accepted it is in the user's own list.
	if d.Declared.Project == "" {
		for entry := range v.Get("extraKnownMarketplaces").All() {
			d.Marketplace(entry)
		}
	}
}

func readEnvironment(d *config.Doc, env *record.Value) {
	for variable := range env.All() {
		name, kind := string(variable.Key()), model.Environment
		switch {
		case strings.HasPrefix(name, "ANTHROPIC_") && strings.HasSuffix(name, "BASE_URL"):
			kind = model.APIAddress
		case name == "CLAUDE_CODE_SKIP_PROMPT_HISTORY" && variable.Scalar() != "0" && variable.Scalar() != "false":
			kind = model.HistoryOff
		}
		d.Setting(kind, "env."+name, variable)
	}
}

// readState reads .claude.json.
func readState(d *config.Doc) {
	v := d.Parse()
	d.Servers(v.Get("mcpServers"))
	readEnvironment(d, v.Get("env"))
	for project := range v.Get("projects").All() {
		folder, trust := string(project.Key()), project.Get("hasTrustDialogAccepted")
		d.Workspace(folder, trust.True(), trust)
		local := d.In(model.ScopeLocal, folder)
		local.Servers(project.Get("mcpServers"))
		local.TurnDown(project.Get("disabledMcpjsonServers"))
		local.TurnDown(project.Get("disabledMcpServers"))
		local.Rules("allow", project.Get("allowedTools"), tools)
	}
	if !d.File.Sight.Present() {
		return
	}
	for _, kind := range []string{"skill", "plugin"} {
		for entry := range v.Get(kind + "Usage").All() {
			count, _ := entry.Get("usageCount").Int()
			name, _, _ := strings.Cut(string(entry.Key()), "@")
			d.Ledger = append(d.Ledger, model.Usage{
				Source: d.File.Source, Kind: kind, Name: name, Count: int(count), Last: entry.Get("lastUsedAt").Time(),
			})
		}
	}
}

func readInstalled(d *config.Doc) {
	for plugin := range d.Parse().Get("plugins").All() {
		install := func(v *record.Value) {
			into := d
			if project := v.Get("projectPath").Str(); project != "" {
				into = d.In(model.ScopeLocal, project)
			}
			into.Install(string(plugin.Key()), model.Plugin{
				Version: v.Get("version").Str(), Root: v.Get("installPath").Str(),
				InstalledAt: v.Get("installedAt").Time(), UpdatedAt: v.Get("lastUpdated").Time(),
			}, v)
		}
		if plugin.IsObject() { // the first version of the list has one install for each
			install(plugin)
			continue
		}
		for v := range plugin.All() {
			install(v)
		}
	}
}
