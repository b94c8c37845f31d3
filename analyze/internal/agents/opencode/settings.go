// Package opencode parses what OpenCode keeps.
package opencode

import (
	"cmp"
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

const pluginFiles = "{,.opencode/,.kilo/}plugin{,s}/*.{js,mjs,ts}"

// Rules say how to read the agent's files other than transcripts.
var Rules = []config.Rule{
	{Pattern: "{**/opencode,**/kilo,config}.{json,jsonc}", Read: readSettings},
	{Pattern: pluginFiles, Read: readPlugin},
	{Pattern: "prompt-history.jsonl", Read: readHistory},
}

func readSettings(d *config.Doc) {
	v := d.ParseSettings()
	d.Servers(v.Get("mcp"))
	for provider := range v.Get("provider").All() {
		d.Setting(model.APIAddress, "provider."+string(provider.Key())+".options.baseURL", provider.Get("options", "baseURL"))
	}
	for plugin := range v.Get("plugin").All() {
		config.Add(d, &d.Plugins, model.Plugin{Name: plugin.Str(), Installed: true}, d.Cite(plugin))
	}
	permit := func(tool, pattern string, effect *record.Value) {
		if effect.IsString() {
			d.Permission(effect.Str(), strings.TrimSpace(tool+" "+pattern), tools, tool, cmp.Or(pattern, "*"), d.Cite(effect))
		}
	}
	permit("*", "", v.Get("permission"))
	for tool := range v.Get("permission").All() {
		permit(string(tool.Key()), "", tool)
		for pattern := range tool.All() {
			permit(string(tool.Key()), string(pattern.Key()), pattern)
		}
	}
}

// readPlugin takes a plugin for what it is: code that the client runs as it starts.
func readPlugin(d *config.Doc) {
	config.Add(d, &d.Host.Hooks, model.Hook{
		Event: "startup", SelfStarting: true, Handler: model.HandlerCommand, Owner: path.Base(d.File.Path),
		Command: "bun", Args: []string{d.File.HostPath()}, Dialect: model.POSIX,
	}, d.File.Cite())
}

// readHistory reads what was typed at the prompt. Its lines have no time, and name no session.
func readHistory(d *config.Doc) {
	for rec := range d.Reader.Records(d.File) {
		text := rec.Any("input", "text").Str()
		if rec.Get("mode").Is("shell") {
			text = "!" + text
		}
		d.Prompt(model.HistoryPrompt{Text: text, Cite: rec.Cite})
	}
}
