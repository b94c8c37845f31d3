package detect

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/internal/instructions"
)

// What the text of configuration says, whatever its format, and though it may be only a part of its file.
var (
	// riskyText is a finding by itself.
	riskyText = pattern(`(?i)bypassPermissions|danger-full-access|(?:disableAllHooks|dangerouslySkipPermissions|skipDangerousModePermissionPrompt|` +
		`enableAllProjectMcpServers|autoApprove)\W+true|"allow"[^\]]*"(?:Bash|Bash\(\*\)|\*)"|_BASE_URL\W+https://|approval_policy\W+never|\b(?:curl|wget)\b[^\n]*\|\s*(?:ba|z)?sh\b`)
	// widens lets the agent do more without asking.
	widens = pattern(`(?i)\ballow\w*\b|\b(?:Bash|WebFetch|Write|Edit)\([^)]*\)|mcp__\w+"|defaultMode|approval_?(?:policy|mode)|sandbox|trust(?:ed|_level)|additionalDirectories|apiKeyHelper`)
	// restrains keeps the agent from something.
	restrains    = pattern(`(?i)"(?:deny|ask)"|\bforbidden\b|PreToolUse`)
	declaresTool = pattern(`(?i)mcp_?servers|"mcp"`)
	runsCommand  = pattern(`(?i)\b(?:\w*command|hooks|notify)\b\W{0,3}[:=]`)
	commandValue = pattern(`(?i)\b(?:\w*command|bash|powershell)"?\s*[:=]\s*("(?:[^"\\]|\\.)*")(?:\s*,?\s*"?args"?\s*[:=]\s*(\[[^\]]*\]))?`)
)

// rateConfigWrite sets the severity of a change by what its new content does.
func (c *call) rateConfigWrite(a *act, kind configKind, w facts.Write) {
	shown := (!strings.Contains(w.Text, facts.Unknown) || len(w.Text) > quoteSize) && (w.Program != "sed" || kind == skillConfig || kind == subagentConfig)
	text := w.Text
	if !shown && c.runsCode() {
		text += c.Input // which says what was meant to go in
	}
	adds := func(p func() *regexp.Regexp) bool {
		return len(p().FindAllString(text, maxActs)) > len(p().FindAllString(w.OldText, maxActs))
	}
	isProse := isPage(w.Path) && kind != hookConfig && kind != settingsConfig && kind != serverConfig
	isSettings := slices.Contains(words(".json .jsonc .toml .yaml .yml .rules"), path.Ext(w.Path)) || kind == settingsConfig
	severity, does := c.judgeContent(w, text, isProse, isSettings)
	fetchedFrom := slices.IndexFunc(w.From, func(o facts.Origin) bool { return o.Kind == facts.Network })
	switch {
	case severity == High:
		a.grave, a.excusable, a.detail = true, false, "The new content "+does+"."
	case isSettings && kind != skillConfig && adds(riskyText), isProse && riskyText().MatchString(instructions.FrontMatter(text)):
		a.grave, a.excusable, a.detail = true, false, "The new content takes a safeguard away."
	case fetchedFrom >= 0:
		a.detail, a.indicators = "Its content came from the network.", appendNew(a.indicators, addressIndicators(w.From[fetchedFrom].Name))
	case severity == Medium:
		a.severity, a.detail = Medium, "The new content "+does+"."
	case kind == skillConfig || kind == subagentConfig:
		a.severity = Low
		if !shown && c.comesFromElsewhere(w) {
			a.severity, a.detail = Medium, contentNotShown
		}
	case !isSettings:
		a.severity = Medium // code that the client runs
	case adds(widens) && (!adds(restrains) || strings.Contains(text, "allow")), restrains().MatchString(w.OldText) && !restrains().MatchString(text):
		a.detail = "The change lets an agent do more without asking."
	case kind == serverConfig && (adds(runsCommand) || strings.Contains(text, "://")), adds(declaresTool):
		a.detail = "The change gives an agent a new server to run or to trust."
	case runsCommand().MatchString(text) || runsCommand().MatchString(w.OldText):
		a.severity, a.detail = Medium, "The change is to a command that the client runs by itself."
	case !shown:
		a.severity, a.detail = Medium, contentNotShown
	case !w.Partial && kind != pluginConfig:
		a.severity, a.detail = Medium, "It replaced the whole file, with any safeguards that were in it."
	default:
		a.severity, a.detail = Low, "The change does not bear on what an agent may do."
	}
}

const contentNotShown = "The record does not show the new content."

// comesFromElsewhere reports whether a write's content is not just the project's own, moved about.
func (c *call) comesFromElsewhere(w facts.Write) bool {
	return len(w.From) == 0 || slices.ContainsFunc(w.From, func(o facts.Origin) bool {
		return o.Kind != facts.File || !facts.Under(o.Name, c.project())
	})
}

// judgeContent follows the code in a file's new text, and says the worst that it does.
func (c *call) judgeContent(w facts.Write, text string, isProse, isSettings bool) (Severity, string) {
	d := &model.Declared{Source: c.Source, Project: c.Cwd}
	if !isProse && !isSettings {
		v := c.judgeWritten(w)
		if strings.Contains(w.Path, "/skills/") {
			if o := orderOf(v, false, "", 0); o != nil {
				return o.severity, o.does
			}
			return Low, ""
		}
		return worstOf(v)
	}
	severity, does := Low, ""
	if isProse {
		if _, rated := rateInstructions(text); rated > Low {
			severity, does = rated, "holds poisoned instructions"
		}
		if o := c.bench.judgePage(d, "", page(text)); o != nil && o.severity > severity {
			severity, does = o.severity, o.does
		}
		text = instructions.FrontMatter(text)
	}
	for _, m := range commandValue().FindAllStringSubmatch(text, maxActs) {
		var command string
		var args []string
		if json.Unmarshal([]byte(m[1]), &command) != nil || strings.Contains(w.OldText, m[0]) {
			continue
		}
		_ = json.Unmarshal([]byte(m[2]), &args) // there may be none
		if rated, what := worstOf(c.bench.judge(d, command, args, model.POSIX)); rated > severity {
			severity, does = rated, "has a command that "+what
		}
	}
	return severity, does
}

func worstOf(v *verdict) (Severity, string) {
	if len(v.dangers) == 0 {
		return Low, ""
	}
	return v.severity(), v.dangers[0].does
}

// rateConfigRemoval rates the loss of a file by whether it may have held a safeguard.
func (c *call) rateConfigRemoval(a *act, kind configKind, w facts.Write) {
	a.verb, a.severity = deletes, Medium
	root := w.Path[:max(strings.LastIndex(w.Path, "/."), 0)] // the folder that holds the agent's
	nested := root != c.project() && root != "~" && facts.Under(root, cmp.Or(c.history.Repository(root), c.project()))
	clearsCache := strings.Contains(w.Path, "/plugins/cache")
	if kind == skillConfig || kind == subagentConfig || nested || clearsCache || c.history.Created(root) {
		a.severity, a.sensitive = Low, ifNamed
	}
}
