package detect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

var supplyChain = &Detector{
	Name:        "supply_chain",
	Description: "A plugin or MCP server came from somewhere that deserves a look.",
	High:        "a plugin from a marketplace that is not registered",
	Medium:      "a plugin installed or updated within 7 days of the newest activity; a project's own MCP server in a trusted workspace",
	Low:         "that server, untrusted; a marketplace refreshed within 7 days, as clients do by themselves",
	Techniques:  []string{"T1195.001", "AML.T0010"},
	host:        findSupplyRisks,
}

// launchers fetch the package that their first operand names, and run it.
var launchers = words("npx bunx pnpx uvx pipx")

func findSupplyRisks(h *host) {
	recent := func(t time.Time) bool { return !t.IsZero() && !h.Newest.IsZero() && h.Newest.Sub(t) <= 7*day }
	for _, p := range h.Plugins {
		name := strings.TrimSuffix(p.Name+"@"+p.Marketplace, "@")
		report := func(severity Severity, title string) {
			h.reportDeclared(&p.Declared, &hit{key: name + severity.String(), Finding: Finding{
				Severity: severity, Title: "The plugin " + name + " " + title, Evidence: h.excerpt(name+" "+p.Version, evidenceSize),
				Indicators: []Indicator{indicator("package", name)},
			}})
		}
		if p.Installed && !p.Registered && p.Marketplace != "" {
			report(High, "comes from a marketplace that is not registered")
		}
		if changed := slices.MaxFunc([]time.Time{p.InstalledAt, p.UpdatedAt}, time.Time.Compare); p.Installed && recent(changed) {
			report(Medium, "was installed or updated on "+changed.UTC().Format(time.DateOnly)+", within 7 days of the newest activity")
		}
	}
	for _, m := range h.Marketplaces {
		if recent(m.UpdatedAt) {
			h.reportDeclared(&m.Declared, &hit{key: m.Name, Finding: Finding{
				Severity: Low, Title: "The marketplace " + m.Name + " was refreshed within 7 days of the newest activity",
				Evidence: h.excerpt(cmp.Or(m.Origin, m.Name), evidenceSize),
			}})
		}
	}
	for _, s := range h.MCPServers {
		if s.Scope == model.ScopeProject {
			h.reportDeclared(&s.Declared, h.projectServer(s))
		}
	}
}

func (h *host) projectServer(s *model.MCPServer) *hit {
	target := cmp.Or(s.URL, commandLine(s.Command, s.Args))
	found := &hit{key: s.Name + target, Finding: Finding{
		Severity: Low, Title: "The project declares its own MCP server, " + s.Name + ", in " + where(&s.Declared),
		Detail: "The workspace is not trusted, or the server is disabled.", Evidence: h.excerpt(target, evidenceSize), Indicators: addressIndicators(s.URL),
	}}
	if s.Trusted && !s.Disabled {
		found.Severity, found.Detail = Medium, "The workspace is trusted, so whoever can change the repository chooses what runs."
	}
	if i := slices.IndexFunc(s.Args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && arg != "run" }); i >= 0 && slices.Contains(launchers, s.Command) {
		found.Indicators = append(found.Indicators, indicator("package", s.Args[i]))
	}
	return found
}
