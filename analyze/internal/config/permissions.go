package config

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// Rules reads a list of permission rules of the form Tool or Tool(pattern).
func (d *Doc) Rules(effect string, rules *record.Value, tools transcript.Tools) {
	for v := range rules.All() {
		if rule := v.Str(); rule != "" {
			tool, pattern, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
			d.Permission(effect, rule, tools, tool, pattern, d.Cite(v))
		}
	}
}

// Permission adds a rule for the uses of tool that match pattern.
func (d *Doc) Permission(effect, rule string, tools transcript.Tools, tool, pattern string, cite model.Citation) {
	p := model.Permission{Effect: effect, Rule: rule, Tool: tool, Action: tools[tool]}
	if strings.HasPrefix(tool, "mcp_") {
		p.Action = model.MCP
	}
	p.Pattern = strings.TrimSpace(pattern)
	if strings.HasSuffix(p.Pattern, "*") {
		p.Pattern = strings.TrimRight(p.Pattern, ":* ")
		p.Prefix = true
	}
	if strings.Trim(p.Pattern, "/*") == "" && (p.Action == model.Shell || p.Pattern != "/") {
		p.Pattern = ""
		p.Blanket = true
	}
	Add(d, &d.Permissions, p, cite)
}
