package config

import (
	"cmp"
	"errors"
	"slices"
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

// otherEvents are those, in lower case, that are known to be events although they do not start by themselves.
var otherEvents = strings.Fields(`pretooluse posttooluse posttoolusefailure permissionrequest notification precompact subagentstop
	beforetool aftertool precompress beforeshellexecution beforemcpexecution beforereadfile afterfileedit`)

var errHookForm = errors.New("it declares a hook in a form that Locard does not know")

// HooksFile reads a file that holds only hooks, with or without a "hooks" key around them.
func HooksFile(d *Doc) {
	if v := d.ParseSettings(); v.IsObject() {
		d.Hooks(cmp.Or(v.Get("hooks"), v), "")
	}
}

// Hooks reads an object of events, or a list of handlers that each name their event.
func (d *Doc) Hooks(hooks *record.Value, owner string) {
	understood := true
	if hooks.IsObject() {
		for event := range hooks.All() {
			name := string(event.Key())
			if name == "state" { // Codex's record of which hooks are trusted
				continue
			}
			// Clients keep other settings beside the events, so only a known event can be misread.
			lower := strings.ToLower(name)
			understood = (d.event(name, event, owner) || !selfStarting[lower] && !slices.Contains(otherEvents, lower)) && understood
		}
	} else {
		for _, entry := range entries(hooks) {
			understood = entry.Get("event").IsString() && d.event(entry.Get("event").Str(), entry, owner) && understood
		}
	}
	if !understood {
		d.Fail(model.GapMalformed, errHookForm)
	}
}

// event reads handlers, or groups of them under a matcher, and reports whether there was nothing else.
func (d *Doc) event(name string, groups *record.Value, owner string) (understood bool) {
	understood = true
	for _, group := range entries(groups) {
		hook := model.Hook{Event: name, SelfStarting: selfStarting[strings.ToLower(name)], Matcher: group.Get("matcher").Str(), Owner: owner}
		for _, handler := range entries(cmp.Or(group.Get("hooks"), group)) {
			understood = d.handler(hook, handler) && understood
		}
	}
	return understood
}

// entries returns the items of a list, or a lone value as a list of one, without those that could hold no command.
func entries(v *record.Value) []*record.Value {
	list := []*record.Value{v}
	if v.IsArray() {
		list = slices.Collect(v.All())
	}
	return slices.DeleteFunc(list, func(item *record.Value) bool {
		for range item.All() {
			return false
		}
		return item.Str() == ""
	})
}

// handler reports whether v is one.
func (d *Doc) handler(hook model.Hook, v *record.Value) bool {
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
	return hook.Handler != ""
}
