// Package gemini parses what Gemini CLI keeps.
package gemini

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// Rules say how to read the agent's files other than transcripts.
var Rules = []config.Rule{
	{Pattern: "{,.gemini/,**/gemini-cli/,**/geminicli/}{settings,system-defaults}.json", Read: readSettings},
	{Pattern: "trustedfolders.json", Read: readTrust},
	{Pattern: "{,.gemini/,**/gemini-cli/,**/geminicli/}policies/*.toml", Read: readPolicy},
	{Pattern: "tmp/*/logs.json", Read: ReadPromptLog},
}

var switches = []config.Switch{
	{Key: "general.defaultApprovalMode", When: "yolo", Kind: model.DefaultMode},
	{Key: "tools.approvalMode", When: "yolo", Kind: model.DefaultMode},
	{Key: "tools.sandbox", When: "false", Kind: model.SandboxOff},
	{Key: "tools.discoveryCommand", Kind: model.HelperCommand},
	{Key: "tools.callCommand", Kind: model.HelperCommand},
	{Key: "mcp.serverCommand", Kind: model.HelperCommand},
	{Key: "hooks.enabled", When: "false", Kind: model.SafeguardOff},
	{Key: "hooksConfig.enabled", When: "false", Kind: model.SafeguardOff},
}

func readSettings(d *config.Doc) {
	v := d.ParseSettings()
	d.Hooks(v.Get("hooks"), "")
	d.Servers(v.Get("mcpServers"))
	d.Switches(v, switches)
	d.Rules("allow", v.Get("tools", "allowed"), tools)
	d.Rules("deny", v.Get("tools", "exclude"), tools)
}

func readTrust(d *config.Doc) {
	for folder := range d.Parse().All() {
		d.Workspace(string(folder.Key()), strings.HasPrefix(folder.Str(), "TRUST_"), folder)
	}
}

func readPolicy(d *config.Doc) {
	for rule := range d.Parse().Get("rule").All() {
		effect := strings.TrimSuffix(rule.Get("decision").Str(), "_user")
		patterns := rule.Any("commandPrefix", "commandRegex", "argsPattern").Strings()
		if patterns == nil {
			patterns = []string{""}
		}
		for _, tool := range rule.Get("toolName").Strings() {
			for _, pattern := range patterns {
				d.Permission(effect, strings.TrimSpace(tool+" "+pattern), tools, tool, pattern+"*", d.Cite(rule.Get("toolName")))
			}
		}
	}
}

// ReadPromptLog reads the prompts of a project, which Qwen Code keeps in the same way.
func ReadPromptLog(d *config.Doc) {
	for entry := range d.Parse().All() {
		if message := entry.Get("message"); entry.Get("type").Is("user") {
			d.Prompt(model.HistoryPrompt{
				SessionID: entry.Get("sessionId").Str(), Time: entry.Get("timestamp").Time(), Text: message.Str(), Cite: d.Cite(message),
			})
		}
	}
}
