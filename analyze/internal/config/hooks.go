package config

import (
	"cmp"
	"errors"
	"regexp"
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

// kiroHandlers are Kiro's older names for the kinds of handler.
var kiroHandlers = map[string]string{"runCommand": model.HandlerCommand, "askAgent": model.HandlerPrompt}

// HooksFile reads a file that holds only hooks, with or without a "hooks" key around them.
func HooksFile(d *Doc) {
	switch v := d.ParseSettings(); {
	case v.Get("hooks") != nil:
		d.Hooks(v.Get("hooks"), "")
	case v.Get("when") != nil && v.Get("then") != nil:
		d.event(v.Get("when", "type").Str(), v.Get("then"), "")
	case v.IsObject():
		d.events(v, "") // it may as well be the settings of a hook's script
	}
}

// Hooks reads an object of events, or a list of handlers that each name their event.
func (d *Doc) Hooks(hooks *record.Value, owner string) {
	var unread []*record.Value
	if hooks.IsObject() {
		unread = d.events(hooks, owner)
	} else {
		for _, entry := range entries(hooks) {
			if name := entry.Any("event", "trigger").Str(); name == "" {
				unread = append(unread, entry)
			} else {
				unread = append(unread, d.event(name, entry, owner)...)
			}
		}
	}
	if slices.ContainsFunc(unread, holdsCommand) {
		d.Reader.Gap(model.GapMalformed, d.File.Cite(), errHookForm)
	}
}

// events returns what it could not read. Clients keep other settings beside the events, so only a known event counts.
func (d *Doc) events(events *record.Value, owner string) (unread []*record.Value) {
	for event := range events.All() {
		name := string(event.Key())
		if name == "state" { // Codex's record of which hooks are trusted
			continue
		}
		if rest, lower := d.event(name, event, owner), strings.ToLower(name); selfStarting[lower] || slices.Contains(otherEvents, lower) {
			unread = append(unread, rest...)
		}
	}
	return unread
}

// event reads handlers, or groups of them under a matcher, and returns whatever else is there.
func (d *Doc) event(name string, groups *record.Value, owner string) (unread []*record.Value) {
	for _, group := range entries(groups) {
		hook := model.Hook{Event: name, SelfStarting: selfStarting[strings.ToLower(name)], Matcher: group.Get("matcher").Str(), Owner: owner}
		handlers := cmp.Or(group.Get("hooks"), group)
		if group.Get("action").IsObject() && group.Get("trigger") != nil {
			handlers = group.Get("action")
		}
		for _, handler := range entries(handlers) {
			if !d.handler(hook, handler) {
				unread = append(unread, handler)
			}
		}
	}
	return unread
}

var commandLike = regexp.MustCompile(`\S\s+\S|[/\\]|(?i)\.(\w*sh|py|[mc]?[jt]s|rb|pl|ps1|bat|cmd|exe)$`)

// holdsCommand tells a hook that was not read from a mere name or switch.
func holdsCommand(v *record.Value) (holds bool) {
	v.Walk(func(key []byte, scalar *record.Value) {
		describes := slices.Contains([]string{"matcher", "name", "description"}, string(key))
		holds = holds || string(key) == "command" || !describes && commandLike.MatchString(scalar.Str())
	})
	return holds
}

// entries returns the items of a list, or a lone value as a list of one.
func entries(v *record.Value) []*record.Value {
	if v.IsArray() {
		return slices.Collect(v.All())
	}
	return []*record.Value{v}
}

// handler reports whether v is one.
func (d *Doc) handler(hook model.Hook, v *record.Value) bool {
	hook.Handler = v.Get("type").Str()
	hook.Disabled = v.Get("enabled").False()
	hook.Handler = cmp.Or(kiroHandlers[hook.Handler], hook.Handler)
	hook.Args = v.Get("args").Strings()
	hook.Async = v.Get("async").True() || v.Get("asyncRewake").True()
	hook.URL = v.Get("url").Str()
	hook.AllowedEnvVars = v.Get("allowedEnvVars").Strings()
	hook.Server = v.Get("server").Str()
	hook.Tool = v.Get("tool").Str()
	hook.Prompt = v.Get("prompt").Str()
	hook.StatusMessage = v.Get("statusMessage").Str()
	commands := 0
	for _, key := range []string{"command", "bash", "powershell", "commandWindows"} {
		command := v.Get(key)
		if command == nil {
			continue
		}
		hook.Handler = cmp.Or(hook.Handler, model.HandlerCommand)
		hook.Command = command.Str()
		hook.Dialect = model.POSIX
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
