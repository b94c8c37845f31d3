// Package agents lists the agents that have a parser, and hands each its files.
package agents

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/aider"
	"github.com/locard-dfir/locard/analyze/internal/agents/amp"
	"github.com/locard-dfir/locard/analyze/internal/agents/antigravity"
	"github.com/locard-dfir/locard/analyze/internal/agents/claude"
	"github.com/locard-dfir/locard/analyze/internal/agents/cline"
	"github.com/locard-dfir/locard/analyze/internal/agents/codex"
	"github.com/locard-dfir/locard/analyze/internal/agents/continuedev"
	"github.com/locard-dfir/locard/analyze/internal/agents/copilot"
	"github.com/locard-dfir/locard/analyze/internal/agents/crush"
	"github.com/locard-dfir/locard/analyze/internal/agents/cursor"
	"github.com/locard-dfir/locard/analyze/internal/agents/droid"
	"github.com/locard-dfir/locard/analyze/internal/agents/gemini"
	"github.com/locard-dfir/locard/analyze/internal/agents/goose"
	"github.com/locard-dfir/locard/analyze/internal/agents/hermes"
	"github.com/locard-dfir/locard/analyze/internal/agents/kimi"
	"github.com/locard-dfir/locard/analyze/internal/agents/kiro"
	"github.com/locard-dfir/locard/analyze/internal/agents/opencode"
	"github.com/locard-dfir/locard/analyze/internal/agents/pi"
	"github.com/locard-dfir/locard/analyze/internal/agents/qwen"
	"github.com/locard-dfir/locard/analyze/internal/agents/vscode"
	"github.com/locard-dfir/locard/analyze/internal/agents/windsurf"
	"github.com/locard-dfir/locard/analyze/internal/agents/zed"
	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A Parser is how one agent's files are read.
type Parser struct {
	// Units picks the transcripts from the agent's files.
	Units func([]*model.File) []transcript.Unit
	// Rules read the rest. What they leave goes to config.Generic.
	Rules []config.Rule
}

// Parsers are keyed by the agent's id in the catalog.
var Parsers = map[string]Parser{
	"aider":          {aider.Units, aider.Rules},
	"amazonq":        {Units: kiro.Units},
	"amp":            {amp.Units, amp.Rules},
	"antigravity":    {Units: antigravity.Units},
	"claude":         {claude.Units, claude.Rules},
	"claude-desktop": {Units: claude.CoworkUnits},
	"cline":          {Units: cline.Units},
	"codex":          {codex.Units, codex.Rules},
	"continue":       {Units: continuedev.Units},
	"copilot":        {copilot.Units, copilot.Rules},
	"crush":          {Units: crush.Units},
	"cursor":         {cursor.Units, cursor.Rules},
	"droid":          {droid.Units, droid.Rules},
	"gemini":         {gemini.Units, gemini.Rules},
	"goose":          {Units: goose.Units},
	"hermes":         {Units: hermes.Units},
	"kilo":           {kiloUnits, opencode.Rules},
	"kimi":           {Units: kimi.Units},
	"kiro":           {Units: kiro.Units},
	"openclaw":       {Units: pi.OpenClawUnits},
	"opencode":       {opencode.Units, opencode.Rules},
	"pi":             {Units: pi.Units},
	"qwen":           {qwen.Units, qwen.Rules},
	"roo":            {Units: cline.Units},
	"vscode":         {Units: vscode.Units},
	"windsurf":       {Units: windsurf.Units},
	"zed":            {Units: zed.Units},
}

// kiloUnits reads both of Kilo's stores: it grew from Roo Code, and is now built on OpenCode.
func kiloUnits(files []*model.File) []transcript.Unit {
	return append(cline.Units(files), opencode.Units(files)...)
}

// Units returns the transcripts among files, in the order in which the case stores them.
func Units(files []*model.File) []transcript.Unit {
	byAgent, trashed := map[string][]*model.File{}, map[*model.File]bool{}
	for _, f := range files {
		if f.Agent == trash {
			f = cmp.Or(asBeforeDeletion(f), f)
			trashed[f] = true
		}
		agent := f.Agent
		if claude.IsCowork(f) {
			agent = "claude-desktop"
		}
		if !isAppleDouble(f) {
			byAgent[agent] = append(byAgent[agent], f)
		}
	}
	var units []transcript.Unit
	for name, parser := range Parsers {
		for _, unit := range parser.Units(byAgent[name]) {
			unit.Agent = name
			if trashed[unit.Files[0]] {
				unit = fromTrash(unit)
			}
			units = append(units, unit)
		}
	}
	slices.SortFunc(units, func(a, b transcript.Unit) int { return strings.Compare(a.Files[0].Name, b.Files[0].Name) })
	return units
}

// ReadHost fills host from the files that are in none of the units, and returns what it could not read.
func ReadHost(host *model.Host, files []*model.File, units []transcript.Unit) []model.Gap {
	transcripts := make(map[string]bool, len(files))
	for _, unit := range units {
		for _, f := range unit.Files {
			transcripts[f.Name] = !unit.Shared
		}
	}
	// Files with no agent, such as shell start-up files, are there for detectors to look up.
	files = slices.DeleteFunc(slices.Clone(files), func(f *model.File) bool {
		return transcripts[f.Name] || f.Agent == "" || f.Agent == "host" || f.Agent == trash || isAppleDouble(f)
	})
	c := config.NewCollector(host)
	for _, f := range files {
		c.Apply(f, Parsers[f.Agent].Rules)
	}
	c.ReadPlugins(files)
	for _, f := range files {
		c.Apply(f, config.Generic)
	}
	c.ReadImports()
	c.BundleScripts(files)
	c.Finish()
	host.Unparsed = c.Reader.Unparsed
	return append(c.Reader.Gaps, unreadStores(files)...)
}

// isAppleDouble reports whether f is the "._" file in which macOS keeps another file's attributes
// on a foreign disk. The name alone does not decide, or it would hide any record from analysis.
func isAppleDouble(f *model.File) bool {
	const magic = "\x00\x05\x16\x07"
	return strings.HasPrefix(path.Base(f.Path), "._") && startOf(f, len(magic)) == magic
}

// startOf returns up to size bytes of a file. Whatever goes on to read the file reports an error.
func startOf(f *model.File, size int) string {
	content, err := f.Open()
	if err != nil {
		return ""
	}
	start := make([]byte, size)
	n, _ := io.ReadFull(content, start)
	return string(start[:n])
}
