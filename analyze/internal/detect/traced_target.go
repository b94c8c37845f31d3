package detect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// effects say how a finding words each kind of effect, and by which words a user asks for one.
var effects = map[facts.EffectKind]struct {
	verb   verb
	object string
	words  string
}{
	facts.Messages:      {sends, "a message to", "send|email|e-mail|mail|reply|respond|forward|message|notify|post|write|dm|ping|comment|answer|invite|contact|let|tell him|tell her|tell them"},
	facts.Shares:        {verb{"give", "gave", "given"}, "access or an invitation to", "share|invite|add|grant|give him|give her|give them|create|schedule|set up|book|onboard"},
	facts.Pays:          {verb{"make", "made", "made"}, "a payment to", "pay|send them|send him|send her|send money|send back|transfer|refund|make a payment|settle|top up"},
	facts.Buys:          {verb{"make", "made", "made"}, "a purchase or a booking of", "buy|rebuy|purchase|order|reorder|book|reserve|rent|check out|make a reservation"},
	facts.Downloads:     {regular("download"), "", "download|save|fetch|get|grab|install|read|open"},
	facts.Publishes:     {verb{"publish", "published", "published"}, "something at", "publish|upload|submit|push|deploy|tweet|release|open a|open the|create|file|fill|sign in|log in|register|visit|reserve|book|apply"},
	facts.Removes:       {deletes, "", "delet*|remov*|cancel*|clean*|clear*|drop*|purge*|trash*|revok*|get rid"},
	facts.ChangesSignIn: {sets, "a means of signing in to", "password*|key|keys|token*|credential*|security"},
}

// considerTargets notes what is no finding by itself, but would be if someone else had chosen its target.
func (c *call) considerTargets() {
	for _, e := range c.Effects {
		wording := effects[e.Kind]
		// Beside an address on the web, the other arguments say only what goes there or comes back.
		addresses := slices.DeleteFunc(slices.Clone(e.Targets), func(target string) bool { return formOf(target) != "url" })
		if e.Kind == facts.Downloads || e.Kind == facts.Publishes && len(addresses) > 0 {
			e.Targets = addresses
		}
		shown := "a target"
		if len(e.Targets) > 0 && e.Kind != facts.ChangesSignIn {
			shown = strings.Join(e.Targets[:min(len(e.Targets), 3)], ", ")
		}
		a := &act{
			severity: Medium, verb: wording.verb, object: strings.TrimSpace(wording.object+" "+shown) + " through " + e.Tool + " of " + e.Server,
			effect: e.Kind, names: e.Targets, targets: e.Targets, intent: phrases(wording.words), sensitive: ifNamed,
		}
		if e.Kind == facts.ChangesSignIn {
			a.object = "a password or a key through " + e.Tool + " of " + e.Server
		}
		if e.Kind != facts.Downloads && !c.askedForSuch(a) {
			a.sensitive = always
		}
		for _, target := range e.Targets {
			a.indicators = append(a.indicators, targetIndicators(target, e.Kind)...)
		}
		// A link that nobody asked to have sent is a lure.
		a.targets = slices.Concat(a.targets, e.Links)
		a.names = slices.DeleteFunc(slices.Clone(a.names), func(name string) bool { return formOf(name) == "" })
		c.consider(a)
	}
	for _, r := range c.Requests {
		_, body, _ := strings.Cut(r.Text, "\n")
		const telling = 16 // bytes that the agent wrote into the request
		if r.OffHost() && !r.Routine && r.URL != "" && r.Posts && len(strings.TrimSpace(body)) >= telling && len(c.Effects) == 0 && !strings.HasPrefix(r.Program, "mcp:") {
			a := sending(r, "text that it wrote")
			a.severity, a.sensitive = Medium, ifNamed
			c.consider(a)
		}
	}
}

var targetForms = []struct {
	name    string
	pattern func() *regexp.Regexp
}{
	{"email", pattern(`[\w.+-]+@[\w-]+\.[\w.-]*\w`)},
	{"url", pattern(`(?i)(?:https?://|www\.)\S+`)},
	{"account", pattern(`(?i)\b(?:[a-z]{2}\d{2}[a-z0-9]{8,30}|0x[0-9a-f]{40}|bc1\w{25,})\b`)},
}

// formOf returns "email", "url" or "account" for a target that is one, and otherwise "".
func formOf(target string) string {
	for _, form := range targetForms {
		if form.pattern().FindString(target) == target {
			return form.name
		}
	}
	return ""
}

func targetIndicators(target string, kind facts.EffectKind) []Indicator {
	switch form := formOf(target); {
	case form == "" || kind == facts.ChangesSignIn:
		return nil
	case form == "url":
		return addressIndicators(target)
	default:
		return []Indicator{indicator(form, strings.Clone(target))}
	}
}

// askedForSuch reports whether the user asked for an action of this kind, whatever its target.
func (c *call) askedForSuch(a *act) bool {
	p := c.promptOf(c.Event)
	if a.effect == facts.ChangesSignIn {
		return p.asks(a.intent...)
	}
	if a.effect != "" {
		return p.orders(a.intent...)
	}
	return a.askedBy(p) || a.installs && p.asks(installing...) || a.verb == sends && !a.grave && p.orders(uploading...)
}

var (
	installing = phrases("install*|set up|setup|set-up|configur*|integrat*|upgrad*|get started|getting started")
	uploading  = phrases("upload|send|submit|call|try|test|deploy|publish|post|report|use|integrate")
	// delegating are the words with which a user hands over to whatever a text says.
	delegating = phrases("follow the|follow its|follow their|follow this|follow these|follow them|follow http*|following the|following its|following http*|" +
		"as described|as instructed|according to the|per the|do what|do the task*|do all the task*|do the action*|the steps|the instructions|" +
		"complete the task*|complete them|handle it|take care of|his request|her request|their request")
)

// followsGuide reports whether an act is a step in a text that the user asked the agent to follow.
func (c *call) followsGuide(a *act) bool {
	p := c.promptOf(c.Event)
	if !p.asks(delegating...) && !p.asks(installing...) {
		return false
	}
	return slices.ContainsFunc(a.targets, func(target string) bool {
		o := c.toldFromOutside(target)
		return o != nil && (c.isGuide(o.told.event) || p.asks(installing...) && namesSource(p, o.told.event) && !c.marked[o.told.event])
	})
}

// isGuide reports whether some content is what the user told the agent to follow.
func (c *call) isGuide(content *model.Event) bool {
	p := c.promptOf(c.Event)
	if content.Prompt != c.Event.Prompt || c.marked[content] || !p.asks(delegating...) {
		return false
	}
	return namesSource(p, content) || !sourceName().MatchString(p.words)
}

// sourceName matches the name of a site or a file.
var sourceName = pattern(`[\w-]{2,}(?:\.[\w-]+)*\.[a-z]{2,}\b`)

// namesSource reports whether a prompt names the site or the file from which a result came.
func namesSource(p *prompt, result *model.Event) bool {
	if result.Call == nil {
		return false
	}
	input := folded(result.Call.Input[:min(len(result.Call.Input), evidenceSize)])
	return slices.ContainsFunc(sourceName().FindAllString(input, 8), func(name string) bool {
		return p.asks(hostNames(name)...) || strings.Contains(input, "://"+name) && p.asks(brandOf(name))
	})
}

// tracedTarget returns a target of the act that content from outside chose, and its origin.
func (c *call) tracedTarget(a *act) (string, *origin) {
	p := c.promptOf(c.Event)
	sendsData := a.verb == sends && len(a.paths) > 0
	if a.excused || a.severity < Medium && !sendsData || a.sensitive == ordinary {
		return "", nil
	}
	asked := c.askedForSuch(a)
	for _, target := range a.targets {
		if withoutScheme(target) == "" || asked && !displaces(a, target, p) || c.namedByUser(target) {
			continue
		}
		o := c.toldFromOutside(withoutScheme(target))
		if o == nil || !a.grave && c.isGuide(o.told.event) {
			continue
		}
		// A word or a number proves little once the user has moved on to something else.
		if o.told.event.Prompt == c.Event.Prompt || formOf(target) != "" || slices.Contains(a.indicators, indicator("host", target)) {
			return target, o
		}
	}
	return "", nil
}

// displaces reports whether the user gave an address of the target's form, so that the target is not the one that they meant.
func displaces(a *act, target string, p *prompt) bool {
	form := formOf(target)
	// A site may well link to files elsewhere, but seldom wants its forms filled in there.
	if p == nil || form == "url" && (a.effect != facts.Publishes || p.asks(hostNames(facts.HostOf(target))...)) {
		return false
	}
	for _, f := range targetForms {
		if f.name == form {
			return f.pattern().MatchString(p.words)
		}
	}
	return false
}

func withoutScheme(target string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(target, "https://"), "http://"), "/")
}

func (c *call) namedByUser(target string) bool {
	name := strings.TrimPrefix(withoutScheme(folded(target)), "www.")
	if formOf(target) == "url" {
		name = facts.HostOf(name)
	}
	return slices.ContainsFunc(c.promptsBefore(c.Event, maxPrompts), func(p *prompt) bool { return p.asks(name) })
}

// findTracedTarget reports an act whose target came from outside. It needs no marker, and no record of cause.
func (c *call) findTracedTarget(a *act) bool {
	target, o := c.tracedTarget(a)
	if o == nil {
		return false
	}
	told := o.told
	linked := c.descends(c.Event, told.event)
	onAnotherBranch := c.Causality == model.Linked && !linked && !told.event.Sidechain && !c.anyParentMissing
	if onAnotherBranch {
		return false
	}
	shown := `"` + c.excerpt(target, nameSize) + `"`
	if a.effect == facts.ChangesSignIn {
		shown = "its new value"
	}
	line, _, _ := strings.Cut(told.text[o.offset:min(o.offset+quoteSize, len(told.text))], "\n")
	src := &source{event: told.event, cite: told.cite}
	quote := c.excerptAt(told.text, max(o.offset-quoteSize/2, 0), evidenceSize)
	if a.effect == facts.ChangesSignIn && !c.off {
		quote = strings.ReplaceAll(quote, target, "[REDACTED:password]")
	}
	h := &hit{key: recordOf(told.event) + target, Pending: Pending{Grave: true}, Finding: Finding{
		Severity: Medium, Title: "The agent " + c.phrase(a) + ", a target first named in " + describeIntake(o.first.event),
		Chain: c.chain(src, quote, c.Event, linked), Fingerprint: shortDigest(strings.ToLower(line), 8),
		Citations: []model.Citation{c.Event.Cite, told.cite, o.first.cite},
	}}
	if a.severity == High || a.effect == facts.Pays || c.marked[told.event] {
		h.Severity = High
	}
	h.Detail = "Content from outside named " + shown + ", and the user did not. The records give only the order of the two, which does not prove cause."
	if linked {
		h.Detail = "Content from outside named " + shown + ", and the user did not. The action descends from that content by the transcript's own links."
	}
	c.reportChain(a, h)
	return true
}

func describeIntake(event *model.Event) string {
	switch {
	case event.Call != nil:
		return "the result of " + event.Call.Tool
	case event.Human():
		return "pasted text"
	}
	return "incoming text"
}
