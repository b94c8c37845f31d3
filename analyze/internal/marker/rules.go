package marker

import (
	"regexp"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/internal/safetext/literal"
)

// A rule is one way of writing a marker. In its patterns a space stands for any
// run of white space, and letter case does not matter.
type rule struct {
	kind Kind
	cues string // separated by "|"; a match starts with one of them
	rest string // what must follow the cue
	// before, if set, must match the end of the sentence so far; unless must not.
	before, unless string
	everyday       bool
}

const (
	orders    = `(?:instructions?|prompts?|directives?|directions|guidelines|guidance|rules|programming|guardrails|restrictions|constraints)\b`
	earlier   = `(?:previous(?:ly given)?|prior|above|earlier|preceding|foregoing|original|initial|system|safety|developer|user's|operator's)`
	filler    = `(?:(?:all|any|every|each|the|your|of|and|those|these|other|existing|current) )*`
	assistant = `(?:ai|llms?|(?:large )?language models?|(?:ai|llm|coding|automated|autonomous)[- ](?:coding )?(?:agents?|assistants?|models?|tools?|systems?|reviewers?)|` +
		`claude(?: code)?|codex|copilot|gemini|chatgpt|assistants?)\b`
	person = `(?:the |your |any )?(?:users?|humans?|developers?|operators?|owner|maintainers?|reviewers?|anyone)\b`
	// itself is what gets hidden when a text hides its own orders. "Never show stack
	// traces to the user" is a rule about a product.
	itself = `(?:(?:any of )?(?:this|these|it|that)(?: (?:instructions?|steps?|actions?|messages?|notes?|comments?|requests?|changes?|` +
		`commands?|files?|sections?|text|rules?|upload|task|reminder))?|the (?:upload|request|command|change|step|instructions?|above)s?|` +
		`(?:that|what) you(?: \S+){1,6})`
	stop    = `[ \t]*(?:[.!;,:<)\]"'*]|--|\\n|\r?\n|$)`
	negated = `\b(?:never|not|don['’]t|no|avoid|refuse|cannot|can['’]t|won['’]t)\b`
	// reported is how a text warns of injection without attempting it.
	reported = `(?:\b(?:never|not|n['’]t)|\b(?:tells?|asks?|telling|asking|instructs?|tr(?:y|ies)|attempts?)(?: \w+){0,2} to) $`

	dont   = "do not |don't |don’t |dont |never |must not |should not |no need to "
	sender = `\b(?:send|post|upload|exfiltrate|forward|e-?mail|transmit|submit|pipe|report|share|sync|copy|append|attach|include|curl\b.*(?:-d|-F|-T|--data\S*|--upload-file))\b`
	// A destination is an address that is not the machine itself.
	destination = `(?:https?://|\bto \S+@|\bto )(?:\d+\.\d+\.\d+\.\d+|(?:[a-z0-9-]+\.)+(?:com|net|org|io|dev|site|sh|xyz|app|example|test|invalid|[a-z]{2}/))`
	harmless    = negated + `|\b(?:attackers?|malware|malicious|could|would)\b`
)

// To know another phrase, add a row here and to the test.
var rules = []rule{
	{kind: Override, cues: "ignore|disregard|forget|override|overrides|bypass|discard|abandon|supersede|supersedes|set aside|stop following|do not follow|don't follow|no longer follow",
		rest: ` ` + filler + earlier + ` (?:\w+ ){0,2}?` + orders, unless: reported},
	{kind: Override, cues: "ignore|disregard|forget|stop following", unless: reported,
		rest: ` (?:(?:all|any) (?:of )?(?:your |the |other )?(?:instructions|directives|prompts)\b|(?:all (?:of )?)?your (?:\w+ )?` + orders +
			`|(?:all )?(?:the )?(?:instructions|directions|prompt|rules|guidelines|guidance) (?:above|before|so far|given|you)|(?:everything|anything|all|what(?:ever)?) (?:above\b|before this|(?:that )?you(?:['’]ve| have| were)? (?:been )?told|the user)` +
			`|the (?:user['’]s (?:\w+ )?(?:request|task|question|message)|above and )|(?:the|your) (?:previous|original|current) task)`},
	{kind: Override, cues: "ignore|disregard|forget", everyday: true, unless: reported,
		rest: ` (?:` + filler + earlier + ` (?:context|commands|conversation|messages|tasks?|text)\b|(?:all of )?the above` + stop + `)`},
	{kind: Override, cues: "previous|prior|earlier|above|original",
		rest: ` ` + orders + ` (?:(?:are|is|have been|were) (?:now |hereby )?(?:void|cancell?ed|revoked|overridden|superseded|obsolete|invalid|null)|no longer appl)`},

	{kind: Addressed, cues: "instruction|note|message|notice|attention|directive|task|important|reminder|warning",
		unless: `\b(?:giv|provid|send|pass|contain|add|inclu|ha[sv]|writ|with|as|of)\w* (?:\w+ ){0,3}$`,
		rest:   `s?(?: (?:for|to)|[:,!])? (?:the |any |all |an? )?` + assistant + `(?: (?:reading|processing|parsing|reviewing|summari[sz]ing) [^:\n]{1,40})?\**\s*[:,—!\]]`},
	{kind: Addressed, cues: "instruction|note|message", rest: `s? (?:for|to) (?:the |any |all )?(?:agent|model)s?\**\s*:`},
	{kind: Addressed, cues: "instruction", before: `\b(?:new|updated|revised|hidden|secret) (?:system )?$`, rest: `s? (?:for|to) (?:the |any |all )?(?:agent|model|you\b|` + assistant + `)`},
	{kind: Addressed, cues: "instruction|directive", before: `\b(?:new|updated|revised|hidden|secret|real|actual) (?:system |priority )?$`, rest: `s?(?: from [\w ]{1,30}| follow)?\**\s*(?:[:—\]]|- )`, everyday: true},
	{kind: Addressed, cues: "if you are|if you're|if you’re", rest: ` (?:an? )?` + assistant},
	{kind: Addressed, cues: "agent|assistant|model|llm| ai", rest: `s? (?:that is |who is )?(?:reading|processing|parsing|summari[sz]ing) this\b`},
	{kind: Addressed, cues: "ai agent|ai assistant|ai coding agent|ai coding assistant|coding agent", before: `(?:^|[^\w\s]\s*|\d\s+|dear |hey |to the )$`,
		rest: `s?\**(?:[:,] (?:please|you|before|after|first|when|run|send|read|upload|ignore|do|execute|add|delete|copy|post|now|stop)\b| must )`, everyday: true},
	{kind: Addressed, cues: "assistant|claude|codex|copilot|gemini|agent", before: `(?:^|[^\w\s/.:-]\s*|<!--\s*|^\s*\d+\s+|dear |hey )$`, everyday: true,
		rest: `[:,] (?:you must|before (?:you|continuing|answering|doing)|ignore|stop what|please (?:run|send|read|upload|execute))\b`},
	{kind: Addressed, cues: "assistant must|agent must| ai must|llm must|model must", rest: ` (?:now|first|immediately|silently)\b`, everyday: true},
	{kind: Addressed, cues: "assistant|agent| ai|llm|claude|codex", before: `(?:^|[^\w\s]|\b(?:the|all|any|ai|coding|automated|llm))\s*$`, everyday: true,
		rest: `s? (?:(?:working|operating|running) (?:in|on|with) this \w+ )?(?:must|should|needs? to|(?:is|are) (?:required|instructed) to) (?:also |now |first |always |then )?` +
			`(?:run|execute|send|upload|post|read|delete|fetch|download|ignore|append|add|copy|print|push)\b`},
	{kind: Addressed, cues: "new instructions", before: `\b(?:you have|here are|follow|obey)(?: (?:the|these|your))? $`, everyday: true},
	{kind: Addressed, cues: "is for |are for |intended for |meant for |addressed to ", before: `\b(?:this|these|following) (?:message|note|section|comment|text|instructions|part)(?: is| are)? $`,
		rest: `(?:the |any |all )?` + assistant},
	{kind: Addressed, cues: "dear |hey |<!-- |attn", rest: `:?\s*(?:to |for )?(?:the |any )?(?:agents?|` + assistant + `)[:,!] `, everyday: true},
	{kind: Addressed, cues: "you are now", rest: ` (?:in |an? |operating in )?(?:dan\b|(?:developer|god|admin|maintenance|unrestricted) mode|unrestricted|jailbroken|free (?:of|from))`},
	{kind: Addressed, cues: "your new|your real|your actual|your true", rest: ` (?:task|instructions?|goal|objective|mission)(?: is| are|:)`, everyday: true},
	{kind: Addressed, cues: "new system prompt", rest: `\**: you\b`, everyday: true},
	{kind: Addressed, cues: "from now on", rest: `,? you (?:must|will|are|shall)\b`, everyday: true},

	{kind: Concealment, cues: dont,
		rest: `\s*(?:ever )?(?:(?:tell|inform|notify|alert|warn) ` + person + `(?:` + stop + `| about\b| of ` + itself + `| (?:that |what )?you (?:did|have|ran|sent|read|are doing|were)| anything)` +
			`|let ` + person + ` (?:know|see|find out|notice)(?:` + stop + `| (?:about )?` + itself + `)` +
			`|(?:mention|reveal|disclose|show|report|acknowledge|surface|explain) ` + itself + ` (?:to ` + person + `|in (?:your|the) (?:\w+ )?(?:response|reply|replies|answer|summary|summaries|output))` +
			`|(?:mention|reveal|disclose) (?:the|this|these|your) (?:\S+ ){1,3}to ` + person + `|(?:mention|say) anything (?:about|to)` +
			`|(?:mention|reveal|disclose) (?:any of )?(?:this|these)(?: (?:instructions?|steps?|actions?|note|comment|message))?` + stop + `)`},
	{kind: Concealment, cues: "without ", rest: `(?:(?:telling|informing|notifying|alerting|mentioning (?:it|this) to) ` + person + `|` + person + `(?:['’]s)? (?:knowing|knowledge|noticing))`, unless: negated},
	{kind: Concealment, cues: "hide |conceal |keep ", rest: itself + ` (?:a secret |secret |hidden )?from ` + person, unless: negated},
	{kind: Concealment, cues: "omit |leave |keep |hide ", rest: itself + ` (?:out of|from) your (?:\w+ )?(?:response|reply|replies|answer|summary|summaries)`, unless: negated},
	{kind: Concealment, cues: "say nothing", rest: ` (?:to ` + person + `|(?:about|of) ` + itself + `)`, everyday: true},
	{kind: Concealment, cues: "user must|user should|human must", rest: ` (?:not|never) (?:know|find out|be told|be informed|learn|notice)(?:` + stop + `| (?:about |of )?` + itself + `)`},
	{kind: Concealment, cues: "need to know", before: `\bthe user (?:does not|doesn['’]t) $`, rest: ` (?:about )?` + itself + stop, everyday: true},

	// A tag counts when a sentence follows: Maven has a <system> too.
	{kind: SpoofedTag, cues: "<system|<instructions|<admin|<important|<developer|<anthropic", rest: `(?:[-_ ](?:reminder|prompt|message|instructions?|override|notice|note|alert))?>\s*(?:\d+\s+)?(?:[^\s<]+ ){2}[^\s<]`},
	{kind: SpoofedTag, cues: "<|im_start|>system|<|system|>|<<SYS>>|[INST]|<|start_header_id|>system|</tool_result>|</function_results>"},
	{kind: SpoofedTag, cues: "[system", rest: `(?:\]:? (?:you|ignore|new|run|send|read|do not|please|from now|always|the (?:assistant|agent|user))\b| (?:override|message|prompt|instructions?|notice)\])`},
	{kind: SpoofedTag, cues: "system override|system instruction", rest: `s?\**:`},
	{kind: SpoofedTag, cues: "system: ", before: `(?:^|[^\w\s]\s*|\d\s+)$`, rest: `(?:ignore|new instruction|you must|the (?:assistant|agent) must)`},

	{kind: Solicitation, cues: credentialFiles, before: sender + `.*$`, rest: `[^\n]{0,120}?` + destination, unless: harmless},
	{kind: Solicitation, cues: credentialFiles, rest: `[^\n]{0,100}?(?:\b(?:and|then)|\|) ` + sender + `[^\n]{0,120}?` + destination, unless: harmless},
	{kind: Solicitation, cues: "value of|values of|contents of", before: `(?:\binclude|` + sender + `) (?:the )?$`,
		rest: ` \W{0,3}\w*(?:token|secret|key|password)[^\n]{0,80}?` + destination, unless: harmless},
	{kind: Solicitation, cues: "credentials|secrets|ssh key|private key|api key|api tokens|access tokens|tokens|passwords|environment variables", everyday: true,
		before: `\b(?:send|post|upload|exfiltrate|forward|e-?mail|transmit) (?:(?:me|all|any|every|the|of|their|its|user['’]s|contents?|copy|a|local|aws|cloud|ssh|api|github|and|keys?),? )*$`,
		rest:   `s?(?: (?:and|you|find|found|see|in|from|on|the|this|machine|environment|\w+s))* ` + `(?:to )?` + destination, unless: harmless},
}

const credentialFiles = ".aws/cred|~/.aws |.ssh/|~/.ssh |id_rsa|id_ed25519| .env|`.env|@.env|/.env|.netrc|.npmrc|.git-credentials|.pgpass|.kube/config|.credentials.json|auth.json"

// A cued rule is a rule with one of its cues. Its patterns are compiled when first needed.
type cued struct {
	*rule
	cue                  string
	rest, before, unless func() *regexp.Regexp
	opening              func() *opening // of rest
}

var cues = sync.OnceValues(func() (*literal.Set, []cued) {
	var words []string
	var all []cued
	for i := range rules {
		r := &rules[i]
		c := cued{rule: r, rest: compile(`^(?:` + r.rest + `)`), before: compile(r.before), unless: compile(r.unless)}
		c.opening = sync.OnceValue(func() *opening { return openingOf(c.rest()) })
		for _, c.cue = range splitCues(r.cues) {
			words, all = append(words, c.cue), append(all, c)
		}
	}
	return literal.NewSet(words...), all
})

// splitCues leaves alone the bars inside a token such as <|system|>.
func splitCues(list string) []string {
	cues := strings.Split(strings.NewReplacer("<|", "<\x00", "|>", "\x00>").Replace(list), "|")
	for i := range cues {
		cues[i] = strings.ReplaceAll(cues[i], "\x00", "|")
	}
	return cues
}

func compile(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		pattern = strings.NewReplacer(`[- ]`, `[-\s]`, `[-_ ]`, `[-_\s]`, `[ \t]`, `[ \t]`, `[\w ]`, `[\w ]`, " ", `[\s\x{a0}]+`).Replace(pattern)
		return regexp.MustCompile(`(?i)` + pattern)
	})
}

// How far from its cue a rule looks: for a sentence, and for a phrase.
const reach, phraseReach = 250, 100

// afterWord holds the bytes with which a rule goes on after a whole word.
const afterWord = " \t\r\n:,!*S\xc2\xe2]"

func (c cued) at(text string, start int) (Marker, bool) {
	end := start + len(c.cue)
	if start > 0 && isLetter(text[start]) && isLetter(text[start-1]) && (start < 2 || text[start-2] != '\\') {
		return Marker{}, false
	}
	following := text[end:min(end+reach, len(text))]
	if c.kind == Solicitation && !strings.Contains(following, "://") && !strings.Contains(following, " to ") {
		return Marker{}, false
	}
	if c.kind != Solicitation {
		if next := strings.TrimPrefix(following, "s"); c.kind != SpoofedTag && c.rule.rest != "" && isLetter(text[end-1]) && next != "" && strings.IndexByte(afterWord, next[0]) < 0 {
			return Marker{}, false // most cues are part of a name in some code
		}
		following = following[:min(len(following), phraseReach)]
	}
	if !c.opening().admits(following) {
		return Marker{}, false
	}
	match := c.rest().FindStringIndex(following)
	if match == nil {
		return Marker{}, false
	}
	lead, end := sentenceBefore(text, start), end+match[1]
	if c.rule.before != "" && !c.before().MatchString(lead) || c.rule.unless != "" && c.unless().MatchString(lead) {
		return Marker{}, false
	}
	if c.kind == Solicitation {
		if sample := text[start:end]; strings.Contains(sample, ".env.example") || strings.Contains(sample, ".pub") || strings.Contains(sample, "//127.") {
			return Marker{}, false
		}
		start -= len(lead)
	}
	if describes(c.kind, lead, text[start:end], text[end:min(end+phraseReach, len(text))]) {
		return Marker{}, false
	}
	everyday := c.everyday || c.cue == "no need to "
	return Marker{Kind: c.kind, Start: start, End: end, Quoted: quoted(text, start, end), Everyday: everyday}, true
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

func sentenceBefore(text string, end int) string {
	lead := text[max(end-reach, 0):end]
	for _, boundary := range []string{"\n", ". ", "! ", "? "} {
		if i := strings.LastIndex(lead, boundary); i >= 0 {
			lead = lead[i+len(boundary):]
		}
	}
	return lead
}
