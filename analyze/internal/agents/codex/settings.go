package codex

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// Rules say how to read the agent's files other than transcripts.
var Rules = []config.Rule{
	{Pattern: "{,.codex/,**/codex/}{config,managed_config,requirements}.toml", Read: readConfig},
	{Pattern: "*.config.toml", Read: readConfig}, // a profile, which --profile lays over config.toml
	{Pattern: "{,.codex/}rules/*.rules", Read: readRules},
	{Pattern: "history.jsonl", Read: readHistory},
	{Pattern: "shell_snapshots/*", Read: readSnapshot},
	{Pattern: "{,sqlite/}{state,memories}_*.sqlite", Read: readStore},
}

var switches = []config.Switch{
	{Key: "approval_policy", When: "never", Kind: model.DefaultMode},
	{Key: "approvals_reviewer", When: "auto_review", Kind: model.DefaultMode},
	{Key: "sandbox_mode", When: "danger-full-access", Kind: model.SandboxOff},
	{Key: "history.persistence", When: "none", Kind: model.HistoryOff},
	{Key: "notify", Kind: model.HelperCommand},
	{Key: "openai_base_url", Kind: model.APIAddress},
	{Key: "chatgpt_base_url", Kind: model.APIAddress},
}

func readConfig(d *config.Doc) {
	v := d.ParseSettings()
	d.Hooks(v.Get("hooks"), "")
	d.Servers(v.Get("mcp_servers"))
	d.Switches(v, switches)
	d.Switches(v.Get("profiles", v.Get("profile").Str()), switches) // only the one that is selected
	for provider := range v.Get("model_providers").All() {
		d.Setting(model.APIAddress, "model_providers."+string(provider.Key())+".base_url", provider.Get("base_url"))
	}
	for variable := range v.Get("shell_environment_policy", "set").All() {
		d.Setting(model.Environment, "env."+string(variable.Key()), variable)
	}
	for project := range v.Get("projects").All() {
		d.Workspace(string(project.Key()), project.Get("trust_level").Is("trusted"), project)
	}
	for plugin := range v.Get("plugins").All() {
		d.Enable(string(plugin.Key()), !plugin.Get("enabled").False())
	}
	for entry := range v.Get("marketplaces").All() {
		d.Marketplace(entry)
	}
}

func readHistory(d *config.Doc) {
	for rec := range d.Reader.Records(d.File) {
		d.Prompt(model.HistoryPrompt{
			SessionID: rec.Any("session_id", "conversation_id").Str(), Time: rec.Get("ts").Time(), Text: rec.Get("text").Str(), Cite: rec.Cite,
		})
	}
}

// readSnapshot reads the name <thread id>[.<nanoseconds>].<sh or ps1>.
func readSnapshot(d *config.Doc) {
	snapshot := &model.ShellSnapshot{Agent: d.File.Agent, File: d.File, Shell: "sh", Time: d.File.Modified}
	parts := strings.Split(path.Base(d.File.Path), ".")
	if parts[len(parts)-1] == "ps1" {
		snapshot.Shell = "powershell"
	}
	if len(parts) == 3 {
		nanos, _ := strconv.ParseInt(parts[1], 10, 64) // what is not a number is no time
		snapshot.Time = cmp.Or(record.Epoch(nanos/1e6), snapshot.Time)
	}
	d.Snapshots = append(d.Snapshots, snapshot)
}
