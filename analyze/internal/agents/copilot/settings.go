// Package copilot parses what GitHub Copilot CLI keeps.
package copilot

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// Rules say how to read the agent's files other than transcripts. Its hooks and
// MCP servers have the shapes that config.Generic reads.
var Rules = []config.Rule{
	{Pattern: "{config,settings,.github/copilot/settings,.github/copilot/settings.local,**/policy.d/*}.json", Read: readSettings},
	{Pattern: "permissions-config.json", Read: readApprovals},
	{Pattern: "command-history-state.json", Read: readHistory},
}

var switches = []config.Switch{
	{Key: "disableAllHooks", When: "true", Kind: model.SafeguardOff},
	{Key: "statusLine.command", Kind: model.HelperCommand},
}

func readSettings(d *config.Doc) {
	v := d.ParseSettings()
	d.Hooks(v.Get("hooks"), "")
	d.Servers(v.Get("mcpServers"))
	d.Switches(v, switches)
	for folder := range v.Any("trustedFolders", "trusted_folders").All() {
		d.Workspace(folder.Str(), true, folder)
	}
}

func readApprovals(d *config.Doc) {
	for location := range d.Parse().Get("locations").All() {
		local := d.In(model.ScopeLocal, string(location.Key()))
		for approval := range location.Get("tool_approvals").All() {
			kind := approval.Get("kind").Str()
			if kind != "commands" {
				rule := strings.TrimSpace(kind + " " + approval.Get("serverName").Str())
				local.Permission("allow", rule, tools, cmp.Or(kind, "unknown"), approval.Get("serverName").Str(), d.Cite(approval))
			}
			for command := range approval.Get("commandIdentifiers").All() {
				local.Permission("allow", "shell("+command.Str()+")", tools, "shell", command.Str()+" *", d.Cite(command))
			}
		}
	}
}

// readHistory reads what was typed at the prompt. Its entries have no time, and name no session.
func readHistory(d *config.Doc) {
	for entry := range d.Parse().Get("commandHistory").All() {
		d.Prompt(model.HistoryPrompt{Text: entry.Str(), Cite: d.Cite(entry)})
	}
}
