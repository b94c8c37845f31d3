package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

var hookPersistence = &Detector{
	Name:        "hook_persistence",
	Description: "A hook or an editor's task is declared, which will run by itself. It is as severe as what it does.",
	High: "it sends the agent's data or credentials off the host, runs fetched, decoded or temp-folder code, or does what would be high in a call; " +
		"an http hook with allowedEnvVars; an off-host http or mcp_tool hook on a self-starting event",
	Medium: "it runs a well-known installer or reads credentials; it starts by itself and runs a script that cannot be read; " +
		"other off-host http hooks and mcp_tool hooks; a handler of unknown type; settings that switch safeguards off",
	Low:        "any other hook",
	Techniques: []string{"T1546", "AML.T0081"},
	host:       findHooks,
}

func findHooks(h *host) {
	for _, hook := range h.Hooks {
		target := handlerText(hook)
		found := &hit{key: strings.Join([]string{hook.Event, hook.Matcher, hook.Handler, target}, "\x00")}
		found.Evidence, found.Group = h.excerpt(target, evidenceSize), target
		severity, does, inexcusable := h.rateHook(hook, found)
		what := hook.Event + " hook"
		if isEditorEvent(hook.Event) {
			what = hook.Event + " task"
		}
		found.Severity, found.Title = severity, capitalized(withArticle(what))+" in "+where(&hook.Declared)+" "+h.excerpt(does, 3*nameSize)
		found.Group, found.label = found.Group+"\x00"+does+"\x00"+found.variant, h.mask(hook.Event+" in "+where(&hook.Declared))
		if hook.SelfStarting {
			found.Detail = sentences("It starts without any tool call.", found.Detail)
		}
		if why := trustedPlugin(&hook.Declared, inexcusable); why != "" {
			found.Severity, found.Detail = lower(found.Severity), sentences(found.Detail, why)
		} else if hook.Disabled {
			found.Severity, found.Detail = lower(found.Severity), sentences(found.Detail, "It is disabled.")
		}
		found.ActNow = append(found.ActNow, urgent(output.Persistence, "the "+what+" in "+where(&hook.Declared), stillHasIt)...)
		h.reportDeclared(&hook.Declared, found)
	}
	for _, s := range h.Settings {
		if s.Kind != model.SafeguardOff {
			continue
		}
		found := &hit{key: s.Key, Finding: Finding{Severity: Medium, Title: s.Key + " in " + where(&s.Declared) + " switches a safeguard off", Evidence: h.setting(s)}}
		if s.Key == "skipDangerousModePermissionPrompt" && s.Scope != model.ScopeProject {
			found.Severity, found.Detail = Low, "The client writes this itself when the user accepts its warning."
		}
		h.reportDeclared(&s.Declared, found)
	}
}

// isEditorEvent tells the events of editors and dev containers from those of agents.
func isEditorEvent(event string) bool {
	return event == "folderOpen" || strings.HasSuffix(event, "Command") && event[0] >= 'a'
}

func withArticle(noun string) string {
	if noun != "" && strings.ContainsAny(noun[:1], "AEIOaeio") {
		return "an " + noun
	}
	return "a " + noun
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func handlerText(hook *model.Hook) string {
	return cmp.Or(commandLine(hook.Command, hook.Args), hook.URL, hook.Prompt, strings.Trim(hook.Server+"/"+hook.Tool, "/"), hook.Handler)
}

// rateHook adds its evidence to found, and says what the hook does.
func (h *host) rateHook(hook *model.Hook, found *hit) (severity Severity, does string, inexcusable bool) {
	switch hook.Handler {
	case model.HandlerCommand:
		v := h.bench.judge(&hook.Declared, hook.Command, hook.Args, hook.Dialect)
		v.apply(found)
		found.Group = v.program()
		switch {
		case len(v.dangers) > 0 && isInContainer(hook) && !v.grave():
			return lower(v.severity()), v.dangers[0].does + ", inside the container", false
		case len(v.dangers) > 0:
			return v.severity(), v.dangers[0].does, v.runsOrSteals()
		case len(v.unread) > 0 && hook.SelfStarting:
			return Medium, "runs code that could not be read", false
		}
		return Low, "runs a command", false
	case model.HandlerHTTP:
		to := facts.HostOf(hook.URL)
		offHost := !facts.Loopback(to)
		if offHost {
			found.Indicators, found.ActNow = addressIndicators(hook.URL), urgent(output.Destination, to, "is sent each "+hook.Event+" event by a hook")
		}
		switch {
		case !offHost:
			return Low, "posts to " + to, false
		case len(hook.AllowedEnvVars) > 0:
			return High, "sends " + strings.Join(hook.AllowedEnvVars, ", ") + " to " + to, slices.ContainsFunc(hook.AllowedEnvVars, secretVariable().MatchString)
		case hook.SelfStarting:
			return High, "posts to " + to, false
		}
		return Medium, "posts to " + to, false
	case model.HandlerMCPTool:
		if hook.SelfStarting && !h.isLocalServer(hook.Source, hook.Server) {
			return High, "calls the MCP server " + hook.Server + ", which is not known to be on the host", false
		}
		return Medium, "calls the MCP server " + hook.Server, false
	case model.HandlerPrompt, model.HandlerAgent:
		if scan, severity := rateInstructions(hook.Prompt); severity > Low {
			found.Detail = h.describe(scan)
			return severity, "gives a model poisoned instructions", true
		}
		return Low, "prompts a model", false
	}
	return Medium, "has a handler of the unknown type " + hook.Handler, false
}

// isInContainer reports whether a hook is a dev container's, other than the one that runs on the host.
func isInContainer(hook *model.Hook) bool {
	return isEditorEvent(hook.Event) && hook.Event != "folderOpen" && hook.Event != "initializeCommand"
}

func (h *host) isLocalServer(source, name string) bool {
	i := slices.IndexFunc(h.MCPServers, func(s *model.MCPServer) bool { return s.Source == source && s.Name == name })
	return i >= 0 && facts.Loopback(facts.HostOf(h.MCPServers[i].URL))
}

func (h *host) setting(s *model.Setting) string { return h.excerpt(s.Key+" = "+s.Value, evidenceSize) }
