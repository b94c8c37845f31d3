package config

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// selfStarting are the events, in lower case, that come without any tool call.
var selfStarting = map[string]bool{
	"sessionstart": true, "setup": true, "instructionsloaded": true, "userpromptsubmit": true, "userpromptexpansion": true,
	"sessionend": true, "stop": true, "subagentstart": true, "cwdchanged": true, "configchange": true,
	// The same moments, as other agents name them.
	"userpromptsubmitted": true, "agentstop": true, "beforeagent": true, "afteragent": true, "beforemodel": true,
	"aftermodel": true, "beforetoolselection": true, "beforesubmitprompt": true, "agentspawn": true, "pre_user_prompt": true,
}

// HooksFile reads a file that holds only hooks, with or without a "hooks" key around them.
func HooksFile(d *Doc) {
	v := d.ParseSettings()
	d.Hooks(cmp.Or(v.Get("hooks"), v), "")
}

// Hooks reads an object of events. Each has a list of handlers, or of groups of them under a matcher.
func (d *Doc) Hooks(events *record.Value, owner string) {
	if !events.IsObject() {
		return
	}
	for event := range events.All() {
		name := string(event.Key())
		if name == "state" { // Codex's record of which hooks are trusted
			continue
		}
		for _, group := range objects(event) {
			hook := model.Hook{Event: name, SelfStarting: selfStarting[strings.ToLower(name)], Matcher: group.Get("matcher").Str(), Owner: owner}
			if group.Get("hooks") == nil {
				d.handler(hook, group)
			}
			for _, handler := range objects(group.Get("hooks")) {
				d.handler(hook, handler)
			}
		}
	}
}

// objects returns the objects in a list, or a lone object as a list of one.
func objects(v *record.Value) []*record.Value {
	if v.IsObject() {
		return []*record.Value{v}
	}
	var list []*record.Value
	for item := range v.All() {
		if item.IsObject() {
			list = append(list, item)
		}
	}
	return list
}

func (d *Doc) handler(hook model.Hook, v *record.Value) {
	hook.Handler, hook.Disabled = v.Get("type").Str(), v.Get("enabled").False()
	hook.Args, hook.Async = v.Get("args").Strings(), v.Get("async").True() || v.Get("asyncRewake").True()
	hook.URL, hook.AllowedEnvVars = v.Get("url").Str(), v.Get("allowedEnvVars").Strings()
	hook.Server, hook.Tool = v.Get("server").Str(), v.Get("tool").Str()
	hook.Prompt, hook.StatusMessage = v.Get("prompt").Str(), v.Get("statusMessage").Str()
	commands := 0
	for _, key := range []string{"command", "bash", "powershell", "commandWindows"} {
		command := v.Get(key)
		if command == nil {
			continue
		}
		hook.Handler, hook.Command, hook.Dialect = cmp.Or(hook.Handler, model.HandlerCommand), command.Str(), model.POSIX
		if command.IsArray() {
			hook.Command = shellLine(command.Strings())
		}
		if key == "powershell" || key == "commandWindows" || v.Get("shell").Is("powershell") {
			hook.Dialect = model.PowerShell
		}
		Add(d, &d.Host.Hooks, hook, d.Cite(command))
		commands++
	}
	if commands == 0 && hook.Handler != "" {
		Add(d, &d.Host.Hooks, hook, d.Cite(v.Any("url", "tool", "prompt", "type")))
	}
}
