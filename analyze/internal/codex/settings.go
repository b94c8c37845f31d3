package codex

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// Rules say how to read the agent's files other than transcripts.
var Rules = []config.Rule{
	{Pattern: "{,.codex/,**/codex/}{config,managed_config,requirements}.toml", Read: readConfig},
	{Pattern: "{,.codex/}rules/*.rules", Read: readRules},
	{Pattern: "history.jsonl", Read: readHistory},
	{Pattern: "shell_snapshots/*", Read: readSnapshot},
	{Pattern: "{,sqlite/}{state,memories}_*.sqlite", Read: readStore},
}

var switches = []config.Switch{
	{Key: "approval_policy", When: "never", Kind: model.DefaultMode},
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

// A rules file is Starlark. Only calls with literal arguments are read, which is how the client writes them.
var (
	prefixRule  = regexp.MustCompile(`(?m)^[ \t]*(prefix_rule\s*\((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*|[^)"'#])*\))`)
	rulePattern = regexp.MustCompile(`(?s)\bpattern\s*=\s*\[(.*?)\]\s*,?\s*(?:#[^\n]*\s*)*(?:\w+\s*=|\)$)`)
	ruleWord    = regexp.MustCompile(`"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'`)
	ruleAnswer  = regexp.MustCompile(`\bdecision\s*=\s*["'](\w+)`)
	effects     = map[string]string{"prompt": "ask", "forbidden": "deny"}
)

func readRules(d *config.Doc) {
	text := d.Text()
	for _, at := range prefixRule.FindAllStringSubmatchIndex(text, -1) {
		rule, effect := text[at[2]:at[3]], "allow"
		if answer := ruleAnswer.FindStringSubmatch(rule); answer != nil {
			effect = cmp.Or(effects[answer[1]], effect)
		}
		pattern := rulePattern.FindStringSubmatch(rule)
		if pattern == nil {
			d.Reader.Gap(model.GapLine, d.CiteAt(at[2]), errors.New("the rule's pattern is not a literal list"))
			continue
		}
		var words []string
		for _, word := range ruleWord.FindAllStringSubmatch(pattern[1], -1) {
			words = append(words, word[1]+word[2])
		}
		d.Permission(effect, strings.Join(strings.Fields(rule), " "), tools, "shell", strings.Join(words, " ")+" *", d.CiteAt(at[2]))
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
