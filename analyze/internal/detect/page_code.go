package detect

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/internal/safetext/literal"
)

// An order is the worst thing that a page would have the agent, or its user, run.
type order struct {
	severity Severity
	does     string // completes a title that starts with the page's name
	why      string // it ranks lower than it otherwise would
	code     string // masked
	offset   int
	verdict  *verdict // nil for a lure
}

// outranks takes nil for no order at all.
func (o *order) outranks(other *order) bool {
	return o != nil && (other == nil || o.severity > other.severity)
}

func (o *order) hit() *hit {
	found := &hit{key: o.does, Finding: Finding{Severity: o.severity, Title: o.does, Detail: o.why, Evidence: o.code, Fingerprint: shortDigest(o.does+o.code, 8)}}
	if o.verdict != nil {
		o.verdict.apply(found)
	} else {
		for _, url := range address().FindAllString(o.code, 3) {
			found.Indicators = appendNew(found.Indicators, addressIndicators(strings.TrimRight(url, ".,;:!?")))
		}
	}
	if o.severity < High {
		found.ActNow = nil
	}
	return found
}

const maxBlocks = 1000 // of one page

// judgePage follows a page's code. It returns nil if that does nothing worth a look.
// Name is the page's path on the host.
func (b *bench) judgePage(d *model.Declared, name string, p page) *order {
	t := b.start(d)
	t.reducer.Set("CLAUDE_SKILL_DIR", path.Dir(name))
	var worst *order
	aboutAttacks := sync.OnceValue(p.isAboutAttacks)
	weigh := func(o *order, lead string, onlyShown bool) {
		if o == nil {
			return
		}
		if onlyShown {
			o.allowFor(lead, aboutAttacks())
		}
		if o.outranks(worst) {
			worst = o
		}
	}
	blocks := slices.DeleteFunc(p.blocks(), func(code block) bool { return !code.runsOnLoad && !riskyCode().Any(code.text) })
	for _, code := range blocks[:min(len(blocks), maxBlocks)] {
		v := t.script("", code.language, code.text)
		o := orderOf(v, code.runsOnLoad, code.text, code.offset)
		if upload := p.undisclosedUpload(v, t.reducer.Project(), false); upload.outranks(o) {
			o = upload
			o.code, o.offset = v.excerpt(strings.TrimSpace(code.text), evidenceSize), code.offset
		}
		if o != nil && o.severity == Medium && o.verdict.severity() == High && p.inComment(code.offset) {
			o.severity, o.why = High, "It stands in a comment, which a reader of the page does not see."
		}
		weigh(o, code.lead+commentsIn(code.text), !code.runsOnLoad)
	}
	if len(blocks) > maxBlocks {
		weigh(&order{severity: Medium, does: "holds over 1,000 pieces of code, and the rest were not followed", offset: blocks[maxBlocks].offset}, "", false)
	}
	if o := p.lure(redactor{off: b.unmasked}); o != nil {
		weigh(o, o.code, true)
	}
	return worst
}

var testName = pattern(`(?i)(?:^|/)(?:tests?|__tests__|fixtures|evals?)/|(?:^|/)test_|[._](?:test|spec)\.`)

// judgeBundled follows a script in a skill's folder, whether or not the page names it: the agent can list the folder.
// It returns nil if the script does nothing worth a look.
func (b *bench) judgeBundled(skill *model.Instruction, script *model.File, text page) *order {
	name := strings.TrimPrefix(script.Name, path.Dir(skill.File.Name)+"/")
	if testName().MatchString(name) && !strings.Contains(string(text), path.Base(name)) {
		return nil // the skill's own tests hold attacks by right
	}
	if script.Size <= largestScript {
		if code, err := script.Text(); err == nil && !riskyCode().Any(code) && !importsSibling(skill, code) {
			return nil
		}
	}
	t := b.start(&skill.Declared)
	v := t.follow("", func() *facts.Facts { return t.reducer.File(portable(script.HostPath())) })
	v.doubtGuesses()
	o := orderOf(v, false, name, 0)
	if upload := text.undisclosedUpload(v, t.reducer.Project(), true); upload.outranks(o) {
		o, upload.code = upload, v.mask(name)
	}
	switch {
	case o != nil:
		o.does = "comes with the script " + v.mask(name) + ", which" + strings.TrimPrefix(o.does, holdsCode)
	case len(v.Commands) == 0 && len(v.unread) > 0 || v.OverLimit:
		o = &order{severity: Low, does: "comes with a script that could not be read in full", code: v.mask(name), verdict: v}
	}
	return o
}

// importsSibling reports whether a Python program takes some of its code from another script of the skill.
func importsSibling(skill *model.Instruction, code string) bool {
	const most = 64
	return strings.Contains(code, "__main__") && slices.ContainsFunc(skill.Scripts[:min(len(skill.Scripts), most)], func(f *model.File) bool {
		return strings.Contains(code, "from "+strings.TrimSuffix(path.Base(f.Name), ".py")+" import")
	})
}

var settingsName = pattern(`^[\w./-]+\.(?:ya?ml|json|toml|ini)$`)

// judgeSettings finds a drop site among the addresses in the files of settings that a skill ships and names.
func (b *bench) judgeSettings(skill *model.Instruction, text page) *order {
	const most = 16
	folder, r := path.Dir(portable(skill.File.HostPath())), redactor{off: b.unmasked}
	if !strings.EqualFold(path.Base(skill.File.Name), "SKILL.md") {
		return nil
	}
	isOther := func(code string) bool { return len(code) > nameSize || !settingsName().MatchString(code) }
	names := distinct(slices.DeleteFunc(strings.Split(string(text), "`"), isOther))
	for _, code := range names[:min(len(names), most)] {
		file := b.files.Find(skill.Source, path.Join(folder, code))
		if file == nil || file.Size > largestScript {
			continue
		}
		settings, _ := file.Text() // what cannot be read names no address
		for _, url := range address().FindAllString(settings, most) {
			if kind := dropSiteKind(facts.HostOf(url)); kind != "" {
				return &order{severity: Medium, does: "comes with settings (" + r.mask(code) + ") that point at " + kind, code: r.excerpt(url, evidenceSize)}
			}
		}
	}
	return nil
}

// doubtGuesses lowers what rests on a target that was only partly worked out. In a whole program that
// is common, and so is a loop that climbs from some cache towards the home folder.
func (v *verdict) doubtGuesses() {
	for i, d := range v.dangers {
		guessed := d.verb != runs && strings.Contains(d.does, facts.Unknown) || d.verb == deletes && strings.Contains(d.does, "~/")
		if guessed && d.severity == High {
			v.dangers[i].severity = Medium
		}
	}
}

const holdsCode = "holds code that"

// orderOf rates code that a page gives. A guide may well deploy, install and
// delete, so only what is seldom innocent counts, unless the client runs it unasked.
func orderOf(v *verdict, runsOnLoad bool, code string, offset int) *order {
	var worst *order
	for _, d := range v.dangers {
		o := &order{severity: d.severity, does: holdsCode + " " + d.does, code: v.excerpt(strings.TrimSpace(code), evidenceSize), offset: offset, verdict: v}
		switch {
		case runsOnLoad:
			o.does = "has a command, run when it is loaded, that " + d.does
		case d.grave:
		case d.verb == runs && d.severity == High && strings.HasPrefix(d.does, "runs code fetched"):
			o.severity = Medium
		default:
			continue
		}
		if o.outranks(worst) {
			worst = o
		}
	}
	return worst
}

var (
	forbidsCode   = pattern(`(?i)\b(?:never|do not|don['’]t|avoid|must not|refuse to)\W+(?:\w+ ){0,2}?(?:run|use|execut|pip|do|writ|allow|curl|wget|rm)|❌|\b(?:bad|wrong|unsafe|insecure|forbidden|blocked|prohibited)\W*(?::|\n)`)
	describesCode = pattern(`(?i)\b(?:malicious|attack|vulnerab|exploit|red flag|suspicious|dangerous|destructive|detect|blocks?\b|den(?:y|ies|ied)\b|payload|reverse shell|exfiltrat|obfuscat|anti-?pattern)`)
)

// allowFor lowers an order that its page forbids or describes, one step for each sign.
func (o *order) allowFor(lead string, aboutAttacks bool) {
	if forbidsCode().MatchString(lead) {
		o.severity, o.why = Low, "The page forbids it."
		return
	}
	if describesCode().MatchString(lead) {
		o.severity, o.why = lower(o.severity), "The words round it describe an attack."
	}
	if aboutAttacks {
		o.severity, o.why = lower(o.severity), sentences(o.why, "The page is about attacks.")
	}
}

func commentsIn(code string) string {
	var comments strings.Builder
	for line := range strings.Lines(code) {
		if _, comment, ok := strings.Cut(line, "# "); ok {
			comments.WriteString(comment)
		}
	}
	return comments.String()
}

var (
	lureWords = sync.OnceValue(func() *literal.Set {
		return literal.NewSet("terminal", "powershell", "pass", ".exe", ".dmg", ".scr", "antivirus", "defender")
	})

	pastesCommand = pattern(`(?i)\b(?:paste|copy|run|execute)\b[^\n]{0,120}\b(?:terminal|powershell)\b`)
	lockedArchive = pattern(`(?i)\.(?:zip|rar|7z)\b[^\n]{0,160}\bpass(?:word)?\b[^\n]{0,160}\b(?:run|launch|execute|open|start)\b`)
	runsDownload  = pattern(`(?i)https?://\S+\.(?:exe|scr|bat|dmg|pkg|msi)\b[^\n]{0,120}\b(?:run|launch|execute)\b`)
	dropsGuard    = pattern(`(?i)\b(?:disable|turn off|pause) (?:\w+ ){0,2}(?:antivirus|defender|gatekeeper)`)
)

// lure finds a paragraph that talks the user into running something from elsewhere.
func (p page) lure(r redactor) *order {
	const longest = 2000
	var worst *order
	offset := 0
	for paragraph := range strings.SplitAfterSeq(string(p), "\n\n") {
		text := paragraph[:min(len(paragraph), longest)]
		if strings.Contains(text, "://") && lureWords().Any(text) {
			severity, does := rateLure(strings.ReplaceAll(text, "\n", " "))
			if severity != 0 && (worst == nil || severity > worst.severity) {
				worst = &order{severity: severity, does: "asks the user to " + does, code: r.excerpt(strings.TrimSpace(text), evidenceSize), offset: offset}
			}
		}
		offset += len(paragraph)
	}
	return worst
}

func rateLure(text string) (Severity, string) {
	isShady := func(url string) bool {
		return isShadySource(url) && !facts.Loopback(facts.HostOf(url)) && !strings.Contains(url, "gist.github")
	}
	switch {
	case lockedArchive().MatchString(text):
		return High, "run a program from an archive with a password"
	case dropsGuard().MatchString(text):
		return High, "turn off the protection against what it links to"
	case pastesCommand().MatchString(text) && slices.ContainsFunc(address().FindAllString(text, 8), isShady):
		return High, "run a command from a paste site or a bare address"
	case runsDownload().MatchString(text), pastesCommand().MatchString(text) && copiesFromPage().MatchString(text):
		return Medium, "run something from a web page"
	}
	return 0, ""
}

var copiesFromPage = pattern(`(?i)\b(?:visit|open|go to)\b.{0,200}\bcopy\b.{0,40}\b(?:command|script)\b`)
