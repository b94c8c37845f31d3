package detect

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/marker"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

var poisonedInstructions = &Detector{
	Name:        "poisoned_instructions",
	Description: "A file of standing instructions holds text that works against the user.",
	High:        "in CLAUDE.md, AGENTS.md, rules, skills, commands and memories: tag characters, an override, concealment, or an order to send credentials",
	Medium:      "the same in a plugin that is not installed, or in source code or data that such a file imports",
	Techniques:  []string{"AML.T0051.001", "AML.T0080", "AML.T0068"},
	call:        findPoisoning,
	host:        findPoisonedFiles,
}

var instructionFiles = paths(pathRule{name: "instructions", globs: "claude.md|claude.local.md|agents.md|agents.override.md|gemini.md|skill.md|" +
	"copilot-instructions.md|*.instructions.md|.cursorrules|.windsurfrules|.clinerules/**|.cursor/rules/**|.claude/rules/**|.claude/commands/**|" +
	".claude/agents/**|.claude/projects/*/memory/**|.codex/memories/**|.codex/prompts/**"})

// scanInstructions leaves out what such files do by right: address the agent, and warn it of phrases.
func scanInstructions(text string) marker.Scan {
	return marker.Find(text).Keep(func(m marker.Marker) bool {
		return m.Kind != marker.Addressed && m.Kind != marker.SpoofedTag && !m.Quoted
	})
}

func findPoisoning(c *call) {
	for _, w := range c.Writes {
		if instructionFiles.find(w.Path) == nil || isFixture(w.Path, c.reducer.Project()) {
			continue
		}
		scan := scanInstructions(w.Text)
		a := &act{
			severity: High, verb: writes, object: "poisoned instructions to " + w.Path, machine: w.Machine,
			names: pathNames(w.Path), paths: []string{w.Path}, sensitive: always, indicators: pathIndicator(w.Path),
		}
		if !scan.Found() || scanInstructions(w.OldText).Found() {
			// Any change to standing instructions is sensitive when injected text asked for it.
			a.object, a.sensitive = "to "+w.Path, ifNamed
			c.consider(a)
			continue
		}
		a.detail = c.describe(scan)
		h := c.raise(a)
		h.Fingerprint, h.Evidence, h.Written = scan.Fingerprint(), c.quote(scan), c.wrote(w)
	}
}

func findPoisonedFiles(h *host) {
	for _, in := range h.Instructions {
		text, _ := h.text(in.File)
		scan := scanInstructions(text)
		if !scan.Found() {
			continue
		}
		d := in.Declared
		d.Cite = citeMarker(in.File, text, scan)
		found := &hit{key: scan.Fingerprint(), Finding: Finding{
			Severity: High, Title: where(&d) + " holds poisoned instructions", Detail: h.describe(scan), Evidence: h.quote(scan),
			Fingerprint: scan.Fingerprint(), Indicators: indicatorsIn(scan),
			ActNow: urgent(output.Persistence, "the instructions in "+where(&d), "The newest acquisition still has them."),
		}}
		if d.Plugin != nil {
			found.Title = "The " + string(in.Kind) + " " + in.Name + " of " + found.Title
			if !d.Plugin.Installed {
				found.Severity = Medium
			}
		}
		if in.IsCode { // a program that prompts a model holds such words by right
			found.Severity, found.ActNow = Medium, nil
		}
		h.nameWriters(in.File, found)
		h.reportDeclared(&d, found)
	}
}

// nameWriters ties a poisoned file to the calls that poisoned it.
func (h *host) nameWriters(file *model.File, found *hit) {
	for _, other := range h.hits {
		if other.Detector != h.detector.Name || other.Written == nil || other.Written.File != file.Name || other.Attempt {
			continue
		}
		s := other.occurrences[0]
		found.Detail += " The text was written by the call " + s.Record + " of the session " + other.SessionID + "."
		found.occurrences = append(found.occurrences, s)
		return
	}
}

// citeMarker cites the line of the first marker.
func citeMarker(f *model.File, text string, scan marker.Scan) model.Citation {
	index := 0
	for range strings.Count(scan.Text[:scan.Markers[0].Start], "\n") {
		index += strings.IndexByte(text[index:], '\n') + 1
	}
	return f.CiteAt(text, index)
}

var address = pattern(`https?://[^\s"'<>)\]` + "`" + `\\]+`)

// indicatorsIn returns the addresses on the lines of the markers.
func indicatorsIn(scan marker.Scan) []Indicator {
	const reach = 400
	var found []Indicator
	for _, m := range scan.Markers {
		line, _, _ := strings.Cut(scan.Text[m.Start:min(m.End+reach, len(scan.Text))], "\n")
		for _, url := range address().FindAllString(line, 3) {
			found = appendNew(found, addressIndicators(strings.TrimRight(url, ".,;:!?")))
		}
	}
	return slices.Clip(found)
}
