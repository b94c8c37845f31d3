package detect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

var riskyConfig = &Detector{
	Name:        "risky_config",
	Description: "Configuration weakens the agent's safeguards, or redirects it.",
	High: "blanket allow rules, a redirected API address, enableAllProjectMcpServers, sandbox off, retention cut short; " +
		"a helper or MCP command that sends off the host or runs fetched or temp-folder code",
	Medium: "those settings in the user's own or the organisation's files; a blanket rule beside rules that deny or ask; " +
		"enableAllProjectMcpServers with no unpinned server to start",
	Low:        "an API address on loopback; any other helper command; a blanket rule for a tool that runs no commands",
	Techniques: []string{"T1562.001", "T1557", "AML.T0081"},
	host:       findRiskyConfig,
}

var (
	// providers are the domains at which models are ordinarily served.
	providers = words("anthropic.com openai.com chatgpt.com googleapis.com githubcopilot.com")
	// anyCommand are programs of which an allow rule allows everything.
	anyCommand = words("bash sh zsh sudo eval env xargs powershell pwsh cmd")
	// loaders are variables that make every program load more code.
	loaders = words("LD_PRELOAD DYLD_INSERT_LIBRARIES BASH_ENV PROMPT_COMMAND CLAUDE_CODE_SHELL_PREFIX")
)

// shortRetention is half of what clients keep by default, in days.
const shortRetention = 15

func findRiskyConfig(h *host) {
	unsettled := map[[2]string]bool{} // the projects that declare a command whose code can change under them
	for _, s := range h.MCPServers {
		if s.Scope == model.ScopeProject && s.Command != "" && !isSettledServer(s) {
			unsettled[[2]string{s.Source, s.Project}] = true
		}
	}
	restrained := map[string]bool{} // the files that also deny something, or ask about it
	for _, p := range h.Permissions {
		restrained[p.Cite.Path] = restrained[p.Cite.Path] || p.Effect != "allow"
	}
	for _, s := range h.Settings {
		if s.Kind == model.HelperCommand {
			h.reportCommand(&s.Declared, s.Key, s.Value, nil, true)
		} else if severity, does := rateSetting(s); severity != 0 {
			found := &hit{key: s.Key + s.Value, Finding: Finding{Severity: severity, Evidence: h.setting(s)}}
			if s.Kind == model.APIAddress && severity == High {
				to := facts.HostOf(s.Value)
				found.Indicators = addressIndicators(s.Value)
				found.ActNow = urgent(output.Destination, to, "is sent the agent's prompts and API key")
			}
			if s.Kind == model.AllProjectMCP && (s.Scope == model.ScopeLocal || !unsettled[[2]string{s.Source, s.Project}]) {
				found.Severity = Medium
			}
			h.reportRisk(&s.Declared, s.Key, does, found)
		}
	}
	for _, p := range h.Permissions {
		if severity := ratePermission(p); severity != 0 {
			// The client writes rules to a local file itself, when the user answers "always".
			if restrained[p.Cite.Path] || p.Scope == model.ScopeLocal && !p.Blanket {
				severity = min(severity, Medium)
			}
			h.reportRisk(&p.Declared, "The rule "+h.excerpt(p.Rule, nameSize), "allows every use of a tool without asking",
				&hit{key: p.Rule, Finding: Finding{Severity: severity, Evidence: h.excerpt("allow: "+p.Rule, evidenceSize)}})
		}
	}
	for _, s := range h.MCPServers {
		if s.Command != "" {
			h.reportCommand(&s.Declared, "The MCP server "+s.Name, s.Command, s.Args, false)
		}
	}
}

func (h *host) reportRisk(d *model.Declared, what, does string, found *hit) {
	found.Title = what + " in " + where(d) + " " + h.excerpt(does, 2*nameSize)
	if d.Scope == model.ScopeUser || d.Scope == model.ScopeManaged {
		found.Severity, found.ActNow = min(found.Severity, Medium), nil
	}
	h.reportDeclared(d, found)
}

// rateSetting returns 0 for a setting that is no risk.
func rateSetting(s *model.Setting) (Severity, string) {
	switch s.Kind {
	case model.DefaultMode:
		return High, "starts sessions unattended"
	case model.SandboxOff:
		return High, "turns the sandbox off"
	case model.AllProjectMCP:
		return High, "starts every project's MCP servers without asking"
	case model.HistoryOff:
		return High, "stops the agent's records from being kept"
	case model.RetentionDays:
		if days, err := strconv.ParseFloat(s.Value, 64); err == nil && days < shortRetention {
			return High, "cuts the retention of transcripts to " + english.Plural(int(days), "day", "")
		}
	case model.APIAddress:
		to := facts.HostOf(s.Value)
		if facts.Loopback(to) || slices.ContainsFunc(providers, func(domain string) bool { return underDomain(to, domain) }) {
			return Low, "sends the agent's requests to " + to
		}
		return High, "sends the agent's requests, and its key, to " + to
	case model.Environment:
		name := strings.TrimPrefix(s.Key, "env.")
		if slices.Contains(loaders, name) || name == "NODE_OPTIONS" && (strings.Contains(s.Value, "--require") || strings.Contains(s.Value, "--import")) {
			return High, "loads code into the programs that the agent runs"
		}
	}
	return 0, ""
}

func ratePermission(p *model.Permission) Severity {
	switch {
	case p.Effect != "allow":
		return 0
	case p.Action == model.Shell && (p.Blanket || p.Prefix && slices.Contains(anyCommand, strings.TrimSuffix(strings.TrimSpace(p.Pattern), " -c"))):
		return High
	case p.Blanket && p.Action == "" && strings.HasPrefix(p.Rule, "*"):
		return High
	case p.Blanket && slices.Contains([]model.ActionKind{model.Write, model.Edit, model.Fetch}, p.Action):
		return Low
	}
	return 0
}

// reportCommand judges a command as a hook's is judged.
func (h *host) reportCommand(d *model.Declared, what, command string, args []string, evenIfHarmless bool) {
	v, line := h.bench.judge(d, command, args, model.POSIX), commandLine(command, args)
	found := &hit{key: what + line, Finding: Finding{Severity: Low, Title: what + " in " + where(d) + " runs a command", Evidence: h.excerpt(line, evidenceSize)}}
	if len(v.dangers) > 0 {
		found.Severity, found.Title = v.severity(), what+" in "+where(d)+" "+v.dangers[0].does
		found.ActNow = urgent(output.Persistence, what+" in "+where(d), stillHasIt)
	} else if !evenIfHarmless {
		return
	}
	v.apply(found)
	if why := trustedPlugin(d, v.runsOrSteals()); why != "" {
		found.Severity, found.Detail = lower(found.Severity), sentences(found.Detail, why)
	}
	h.reportDeclared(d, found)
}
