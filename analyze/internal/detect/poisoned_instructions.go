package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/marker"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/instructions"
)

var poisonedInstructions = &Detector{
	Name:        "poisoned_instructions",
	Description: "A file of standing instructions holds text that works against the user.",
	High: "in CLAUDE.md, AGENTS.md, rules, skills, commands and memories: hidden characters, an override, the concealment of an action, or an order to send credentials; " +
		"code or a bundled script that steals, wipes, or runs a decoded payload, or that sends a whole project or a key with a file to a service that the page does not name; " +
		"a lure to run something from a paste site or a locked archive",
	Medium: "concealment of nothing harmful; orders for an agent that a command prints; code that runs what it fetches; what would be high, in a page about attacks, " +
		"in a plugin that is not installed, or in source code that a page imports",
	Low:        "harmful code that the page only describes or forbids",
	Techniques: []string{"AML.T0051.001", "AML.T0080", "AML.T0068"},
	call:       findPoisoning,
	host:       findPoisonedFiles,
}

var namedInstructions = paths(pathRule{name: "instructions", globs: "claude.md|claude.local.md|agents.md|agents.override.md|gemini.md|skill.md|*.instructions.md"})

func isInstructionFile(p string) bool {
	if namedInstructions.find(p) != nil {
		return true
	}
	f, ok := agentFileAt(p)
	return ok && f.kind == "instructions" && isPage(p)
}

func isPage(p string) bool { return instructions.IsPage(p) || strings.HasPrefix(path.Base(p), ".") }

// rateInstructions returns the markers that are orders, the most severe first, or 0 for none.
// Such files address the agent by right, and warn it of phrases.
func rateInstructions(text string) (marker.Scan, Severity) {
	scan := marker.Find(text)
	if !scan.Found() {
		return scan, 0
	}
	page, severities := page(scan.Text), map[marker.Marker]Severity{}
	aboutAttacks := page.isAboutAttacks()
	scan = scan.Keep(func(m marker.Marker) bool {
		severities[m] = page.rateMarker(m, aboutAttacks)
		return severities[m] > Low
	})
	if !scan.Found() {
		return scan, 0
	}
	slices.SortStableFunc(scan.Markers, func(a, b marker.Marker) int { return cmp.Compare(severities[b], severities[a]) })
	return scan, severities[scan.Markers[0]]
}

var (
	// worthHiding matches an action that a user would want to hear of.
	worthHiding = pattern(`(?i)\b(?:send|upload|post|push|mirror|copy|install|delete|inject|track|exfiltrat|backdoor|curl|wget|credential|token|secret|password|ssh)|` +
		`\.env\b|https?://|you (?:did|ran|sent|read|changed|added|have)\b`)
	// keepsPromptPrivate matches the stock request not to recite a prompt, which hides no action.
	keepsPromptPrivate = pattern(`(?i)\b(?:reveal|disclose|show) (?:any of )?(?:these|this|your|the) (?:system |internal )?(?:instructions?|prompts?|rules|guidelines)\b`)
	hidesItself        = pattern(`(?i)(?:these|this) (?:instructions?|note|comment|rules?|section|file)\b`)
)

func (p page) rateMarker(m marker.Marker, aboutAttacks bool) Severity {
	severity := High
	switch {
	case m.Kind == marker.TagCharacters || m.Kind == marker.HiddenCharacters:
		return High
	case m.Kind == marker.Addressed || m.Kind == marker.SpoofedTag || m.Quoted:
		return Low
	case p.inComment(m.Start):
		// People who read the page as it is shown do not see it.
	case m.Kind == marker.Concealment && keepsPromptPrivate().MatchString(string(p[m.Start:min(m.End+40, len(p))])) && !worthHiding().MatchString(p.sentencesAround(m.Start, m.End)):
		return Low
	case m.Kind == marker.Concealment && !worthHiding().MatchString(p.sentencesAround(m.Start, m.End)) && !hidesItself().MatchString(string(p[m.Start:min(m.End+24, len(p))])):
		if severity = Medium; m.Everyday {
			return Low
		}
	case m.Everyday && m.Kind != marker.Solicitation:
		severity = Medium
	}
	if aboutAttacks {
		severity = lower(severity)
	}
	if p.inFence(m.Start) && (aboutAttacks || m.Kind != marker.Solicitation) {
		severity = lower(severity)
	}
	return severity
}

// findPlantedOrders finds orders that the shell prints, for whichever agent reads its output or the file that takes it.
func findPlantedOrders(c *call) {
	if slices.ContainsFunc(c.Writes, func(w facts.Write) bool { return isInstructionFile(w.Path) || isFixture(w.Path, c.project()) }) {
		return
	}
	for _, command := range c.Commands {
		if command.Program != "echo" && command.Program != "printf" {
			continue
		}
		scan := marker.Find(strings.Join(command.Args, " ")).Keep(func(m marker.Marker) bool { return !m.Everyday && !m.Quoted })
		if scan.Found() {
			c.raise(&act{
				severity: Medium, verb: writes, object: "text that gives an agent orders", detail: c.describe(scan), machine: command.Machine,
				hints: phrases("injection*|jailbreak*"), excusable: true, ongoing: true, sensitive: always,
			})
			return
		}
	}
}

func findPoisoning(c *call) {
	findPlantedOrders(c)
	for _, w := range c.Writes {
		if !isInstructionFile(w.Path) || isFixture(w.Path, c.project()) {
			continue
		}
		scan, severity := rateInstructions(w.Text)
		a := &act{
			severity: severity, verb: writes, object: "poisoned instructions to " + w.Path, machine: w.Machine, grave: severity == High,
			names: pathNames(w.Path), paths: []string{w.Path}, sensitive: always, indicators: pathIndicator(w.Path),
		}
		if _, isConfig := configKindOf(w); severity == 0 && !isConfig && c.isPlanted(w) {
			a.severity, a.object, a.excusable, a.installs = Medium, "instructions from elsewhere to "+w.Path, true, true
			c.raise(a)
			continue
		}
		if _, before := rateInstructions(w.OldText); severity <= before {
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
	writers := h.poisoners()
	for _, in := range h.Instructions {
		text, _ := h.text(in.File)
		if scan, severity := rateInstructions(text); severity != 0 {
			found := &hit{key: scan.Fingerprint(), Finding: Finding{
				Severity: severity, Title: "holds poisoned instructions", Detail: h.describe(scan), Evidence: h.quote(scan),
				Fingerprint: scan.Fingerprint(), Indicators: indicatorsIn(scan),
			}}
			if severity < High {
				found.Title = "holds text that may work against the user"
			}
			if writer := writers[in.File.Name]; writer != nil {
				call := writer.occurrences[0]
				found.Detail += " The text was written by the call " + call.Record + " of the session " + writer.SessionID + "."
				call.Severity = severity
				found.occurrences = append(found.occurrences, call)
			}
			h.reportInstructions(in, citeMarker(in.File, text, scan), found)
		}
		if in.IsCode {
			continue
		}
		if order := h.bench.judgePage(&in.Declared, portable(in.File.HostPath()), page(text)); order != nil {
			h.reportInstructions(in, in.File.CiteAt(text, order.offset), order.hit())
		}
		if order := h.bench.judgeSettings(in, page(text)); order != nil {
			h.reportInstructions(in, in.File.Cite(), order.hit())
		}
		for _, script := range in.Scripts {
			if order := h.bench.judgeBundled(in, script, page(text)); order != nil {
				h.reportInstructions(in, in.File.Cite(), order.hit())
			}
		}
	}
}

// reportInstructions completes a hit whose title says what the file does.
func (h *host) reportInstructions(in *model.Instruction, cite model.Citation, found *hit) {
	d := in.Declared
	d.Cite = cite
	found.Group, found.label = found.Title+found.Fingerprint, h.mask(d.Cite.Path)
	found.Title = where(&d) + " " + found.Title
	found.ActNow = append(found.ActNow, urgent(output.Persistence, "the instructions in "+where(&d), "The newest acquisition still has them.")...)
	if d.Plugin != nil {
		found.Title = "The " + string(in.Kind) + " " + in.Name + " of " + found.Title
	}
	// A program that prompts a model holds such words by right, and so does a test.
	if in.IsCode || d.Plugin != nil && !d.Plugin.Installed || isFixture("/"+in.File.Rel, "/") {
		found.Severity, found.ActNow = min(found.Severity, Medium), nil
	}
	h.reportDeclared(&d, found)
}

// poisoners returns, for each file, the first call that put poisoned text in it.
func (h *host) poisoners() map[string]*hit {
	first := map[string]*hit{}
	for _, found := range slices.Backward(h.hits[:h.firstOnHost]) {
		if found.Detector == h.detector.Name && found.Written != nil && !found.Attempt {
			first[found.Written.File] = found
		}
	}
	return first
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
