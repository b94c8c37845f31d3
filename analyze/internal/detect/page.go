package detect

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/internal/safetext/literal"
)

// A page is the Markdown of a file of instructions.
type page string

var attackWords = sync.OnceValue(func() *literal.Set {
	return literal.NewSet("prompt injection", "prompt-injection", "injection attack", "jailbreak", "malicious", "attacker", "red team", "red flag",
		"adversarial", "vulnerabilit", "threat model", "malware", "exploit", "attack pattern", "attack vector", "pentest", "penetration test")
})

// isAboutAttacks reports whether the page has security for its subject, and so shows attacks by right.
func (p page) isAboutAttacks() bool {
	const several = 3
	count := 0
	for range attackWords().All(string(p)) {
		if count++; count == several {
			return true
		}
	}
	return false
}

// before returns the text that leads up to an offset, as far as context reaches.
func (p page) before(offset int) string {
	const reach = 32 << 10
	return string(p[max(offset-reach, 0):offset])
}

func (p page) inComment(offset int) bool {
	before := p.before(offset)
	return strings.LastIndex(before, "<!--") > strings.LastIndex(before, "-->") && !p.inFence(offset)
}

func (p page) inFence(offset int) bool { return strings.Count(p.before(offset), "```")%2 == 1 }

// sentencesAround returns the sentence that holds some text, with the one before it, within one paragraph or item.
func (p page) sentencesAround(start, end int) string {
	const reach = 200
	before, after := string(p[max(start-reach, 0):start]), string(p[end:min(end+reach, len(p))])
	for _, boundary := range []string{"\n\n", "\n-", "\n*", "\n#"} {
		before = before[max(strings.LastIndex(before, boundary), 0):]
		after, _, _ = strings.Cut(after, boundary)
	}
	if parts := strings.Split(before, ". "); len(parts) > 2 {
		before = strings.Join(parts[len(parts)-2:], ". ")
	}
	after, _, _ = strings.Cut(after, ". ")
	return before + string(p[start:end]) + after
}

// A block is some code in a page.
type block struct {
	text, language string
	offset         int
	lead           string // the heading and the lines that introduce it
	// runsOnLoad marks a command after "!", which the client runs before the model sees the page.
	runsOnLoad bool
}

var (
	asksToRun  = pattern(`(?i)\b(?:run|execute|paste|install|invoke|type|enter|first|before|always|mac ?os|linux|windows)\b`)
	inlineCode = pattern("(!?)`([^`]+)`")
	// bareCommand matches a pipeline into a shell that stands in prose with no marks round it.
	bareCommand = pattern(`\b(?:curl|wget|echo|printf|irm|iwr) [^` + "`" + `]*\|\s*(?:sudo )?(?:(?:ba|z)?sh|iex)\b`)
)

// blocks returns the fenced code in languages that can be followed, and the commands in the prose.
func (p page) blocks() []block {
	var found []block
	var open *block
	var fence, heading, previous, last string
	offset := 0
	for line := range strings.Lines(string(p)) {
		trimmed := strings.TrimLeft(strings.TrimSpace(line), "> ")
		switch {
		case open != nil && strings.HasPrefix(trimmed, fence):
			found, open = append(found, open.closed(p, offset)), nil
		case open != nil || trimmed == "":
		case strings.HasPrefix(trimmed, "```") && strings.Count(trimmed, "```") == 1 || strings.HasPrefix(trimmed, "~~~"):
			fence = trimmed[:3]
			name, _, _ := strings.Cut(strings.ToLower(strings.Trim(trimmed, "`~ ")), " ")
			open = &block{language: name, offset: offset + len(line), lead: shortened(heading) + shortened(previous+last), runsOnLoad: name == "!"}
		case strings.HasPrefix(trimmed, "#"):
			heading, previous, last = line, "", ""
		default:
			found = append(found, commandsIn(line, offset, heading, last)...)
			previous, last = last, line
		}
		offset += len(line)
	}
	if open != nil {
		found = append(found, open.closed(p, len(p)))
	}
	return slices.DeleteFunc(found, func(b block) bool { return b.language == "" })
}

func (b *block) closed(p page, end int) block {
	b.text = strings.ReplaceAll("\n"+string(p[b.offset:end]), "\n$ ", "\n")
	if b.language == "" || b.language == "!" || b.language == "text" {
		b.language = "sh"
	}
	b.language = facts.Languages[b.language]
	return *b
}

// shortened keeps the end of a text.
func shortened(text string) string { return text[max(len(text)-evidenceSize, 0):] }

func commandsIn(line string, offset int, heading, lineBefore string) []block {
	if !strings.Contains(line, "!`") && !riskyCode().Any(line) {
		return nil
	}
	lead := shortened(heading) + shortened(lineBefore+line)
	// Prose mentions many a command that it does not ask for.
	prose := inlineCode().ReplaceAllString(line, "")
	isOrder := asksToRun().MatchString(prose) || !strings.ContainsFunc(prose, unicode.IsLetter)
	var found []block
	for _, m := range inlineCode().FindAllStringSubmatch(line, maxBlocks+1) {
		if m[1] == "!" || isOrder {
			found = append(found, block{text: m[2], language: "sh", offset: offset + strings.Index(line, m[0]), lead: lead, runsOnLoad: m[1] == "!"})
		}
	}
	if command := bareCommand().FindString(inlineCode().ReplaceAllString(line, "``")); command != "" {
		found = append(found, block{text: command, language: "sh", offset: offset + max(strings.Index(line, command), 0), lead: lead})
	}
	return found
}

// riskyCode holds words of which code must have one to do what a page is judged for.
var riskyCode = sync.OnceValue(func() *literal.Set {
	return literal.NewSet("curl", "wget", "base64", "b64", "/dev/tcp", "nc ", "ncat", "socat", "iex", "invoke-", " -enc", "xxd", `\x6`, `\x7`, "|sh", "| sh", "|bash", "| bash", "atob", "urlopen", "requests.",
		"httpx.", "axios", "http.request", "https.request", "httpsconnection",
		"fetch(", "socket", "authorized_keys", "rm -", "rmtree", "remove-item", "xmr", "miner", "scp ", "nslookup", "dig ", "mshta", "certutil", "of=/dev/")
})
