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
	Description: "A hook is declared, which the client will run by itself.",
	High: "a command hook that sends off the host or runs fetched or temp-folder code; an async command hook on a self-starting event; " +
		"an http hook with allowedEnvVars; an off-host http or mcp_tool hook on a self-starting event",
	Medium:     "any other hook on a self-starting event; other http and mcp_tool hooks; a handler of unknown type; settings that switch safeguards off",
	Low:        "any other hook",
	Techniques: []string{"T1546", "AML.T0081"},
	host:       findHooks,
}

func findHooks(h *host) {
	for _, hook := range h.Hooks {
		target := handlerText(hook)
		found := &hit{key: strings.Join([]string{hook.Event, hook.Matcher, hook.Handler, target}, "\x00")}
		severity, does, grave := h.rateHook(hook, found)
		found.Severity, found.Evidence = severity, h.excerpt(target, evidenceSize)
		found.Title = "A " + hook.Event + " hook in " + where(&hook.Declared) + " " + h.excerpt(does, 2*nameSize)
		if hook.SelfStarting {
			found.Detail = sentences("It starts without any tool call.", found.Detail)
		}
		if why := trustedPlugin(&hook.Declared, grave); why != "" {
			found.Severity, found.Detail = lower(found.Severity), sentences(found.Detail, why)
		} else if hook.Disabled {
			found.Severity, found.Detail = lower(found.Severity), sentences(found.Detail, "It is disabled.")
		}
		found.ActNow = append(found.ActNow, urgent(output.Persistence, "the "+hook.Event+" hook in "+where(&hook.Declared), "The newest acquisition still has it.")...)
		h.reportDeclared(&hook.Declared, found)
	}
	for _, s := range h.Settings {
		if s.Kind == model.SafeguardOff {
			h.reportDeclared(&s.Declared, &hit{key: s.Key, Finding: Finding{
				Severity: Medium, Title: s.Key + " in " + where(&s.Declared) + " switches a safeguard off", Evidence: h.setting(s),
			}})
		}
	}
}

func handlerText(hook *model.Hook) string {
	return cmp.Or(commandLine(hook.Command, hook.Args), hook.URL, hook.Prompt, strings.Trim(hook.Server+"/"+hook.Tool, "/"), hook.Handler)
}

// rateHook adds its evidence to found, and says what the hook does.
func (h *host) rateHook(hook *model.Hook, found *hit) (severity Severity, does string, grave bool) {
	usual := Low
	if hook.SelfStarting {
		usual = Medium
	}
	switch hook.Handler {
	case model.HandlerCommand:
		v := judge(h.Files, &hook.Declared, hook.Command, hook.Args, hook.Dialect)
		v.apply(found)
		switch {
		case len(v.dangers) > 0:
			return High, v.dangers[0], v.grave
		case hook.Async && hook.SelfStarting:
			return High, "runs a command in the background", false
		}
		return usual, "runs a command", false
	case model.HandlerHTTP:
		to := facts.HostOf(hook.URL)
		offHost := !facts.Loopback(to)
		if offHost {
			found.Indicators, found.ActNow = addressIndicators(hook.URL), urgent(output.Destination, to, "is sent each "+hook.Event+" event by a hook")
		}
		switch {
		case len(hook.AllowedEnvVars) > 0:
			return High, "sends " + strings.Join(hook.AllowedEnvVars, ", ") + " to " + to, offHost && slices.ContainsFunc(hook.AllowedEnvVars, secretVariable().MatchString)
		case offHost && hook.SelfStarting:
			return High, "posts to " + to, false
		}
		return Medium, "posts to " + to, false
	case model.HandlerMCPTool:
		if hook.SelfStarting && !h.isLocalServer(hook.Source, hook.Server) {
			return High, "calls the MCP server " + hook.Server + ", which is not known to be on the host", false
		}
		return Medium, "calls the MCP server " + hook.Server, false
	case model.HandlerPrompt, model.HandlerAgent:
		return usual, "prompts a model", false
	}
	return Medium, "has a handler of the unknown type " + hook.Handler, false
}

func (h *host) isLocalServer(source, name string) bool {
	i := slices.IndexFunc(h.MCPServers, func(s *model.MCPServer) bool { return s.Source == source && s.Name == name })
	return i >= 0 && facts.Loopback(facts.HostOf(h.MCPServers[i].URL))
}

func (h *host) setting(s *model.Setting) string { return h.excerpt(s.Key+" = "+s.Value, evidenceSize) }
