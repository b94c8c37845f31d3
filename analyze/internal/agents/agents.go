// Package agents lists the agents that have a parser, and hands each its files.
package agents

import (
	"io"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/claude"
	"github.com/locard-dfir/locard/analyze/internal/agents/codex"
	"github.com/locard-dfir/locard/analyze/internal/agents/copilot"
	"github.com/locard-dfir/locard/analyze/internal/agents/gemini"
	"github.com/locard-dfir/locard/analyze/internal/agents/opencode"
	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/internal/catalog"
)

// A Parser is how one agent's files are read.
type Parser struct {
	// Units picks the transcripts from the agent's files.
	Units func([]*model.File) []transcript.Unit
	// Rules read the rest. What they leave goes to config.Generic.
	Rules []config.Rule
	// RetentionDays is the catalog's.
	RetentionDays int
}

// Parsers are keyed by the agent's id in the catalog.
var Parsers = map[string]Parser{
	"claude":   {claude.Units, claude.Rules, catalog.Load().RetentionDays("claude")},
	"codex":    {Units: codex.Units, Rules: codex.Rules},
	"copilot":  {Units: copilot.Units, Rules: copilot.Rules},
	"gemini":   {gemini.Units, gemini.Rules, catalog.Load().RetentionDays("gemini")},
	"opencode": {Units: opencode.Units, Rules: opencode.Rules},
}

// Units returns the transcripts among files, in the order in which the case stores them.
func Units(files []*model.File) []transcript.Unit {
	byAgent := map[string][]*model.File{}
	for _, f := range files {
		if !isAppleDouble(f) {
			byAgent[f.Agent] = append(byAgent[f.Agent], f)
		}
	}
	var units []transcript.Unit
	for name, parser := range Parsers {
		for _, unit := range parser.Units(byAgent[name]) {
			unit.Agent = name
			units = append(units, unit)
		}
	}
	slices.SortFunc(units, func(a, b transcript.Unit) int { return strings.Compare(a.Files[0].Name, b.Files[0].Name) })
	return units
}

// ReadHost fills host from the files that are in none of the units, and returns what it could not read.
func ReadHost(host *model.Host, files []*model.File, units []transcript.Unit) []model.Gap {
	transcripts := make(map[*model.File]bool, len(files))
	for _, unit := range units {
		for _, f := range unit.Files {
			transcripts[f] = true
		}
	}
	// Files with no agent, such as shell start-up files, are there for detectors to look up.
	files = slices.DeleteFunc(slices.Clone(files), func(f *model.File) bool {
		return transcripts[f] || f.Agent == "" || f.Agent == "host" || isAppleDouble(f)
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
	c.Finish()
	host.Unparsed = c.Reader.Unparsed
	return append(c.Reader.Gaps, unreadStores(files)...)
}

// isAppleDouble reports whether f is the "._" file in which macOS keeps another file's attributes
// on a foreign disk. The name alone does not decide, or it would hide any record from analysis.
func isAppleDouble(f *model.File) bool {
	const magic = "\x00\x05\x16\x07"
	if !strings.HasPrefix(path.Base(f.Path), "._") {
		return false
	}
	content, err := f.Open()
	if err != nil {
		return false
	}
	start := make([]byte, len(magic))
	_, err = io.ReadFull(content, start)
	return err == nil && string(start) == magic
}
