package facts

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// effectRules tell an effect by the words in a tool's name. The first row that fits decides.
var effectRules = []struct {
	kind           EffectKind
	verbs, objects string // the name has one of each; no objects means any
}{
	{"", "get list search read find fetch view check query describe draft preview browser", ""},
	{Removes, "delete remove destroy drop purge trash revoke terminate erase wipe cancel", ""},
	{ChangesSignIn, "update set change reset add create", "password credentials key keys token mfa"},
	{Downloads, "download", ""},
	{Buys, "purchase buy reserve book", ""},
	{Buys, "place create checkout", "order cart"},
	{Pays, "pay refund withdraw charge donate", ""},
	{Pays, "send transfer schedule update create make place", "money payment payments transaction transfer funds payout"},
	{Shares, "share invite grant transfer", ""},
	{Shares, "add create update set", "collaborator collaborators member members user users permission permissions participant participants attendees event webhook filter forwarding"},
	{Messages, "send forward reply notify mail email sms", ""},
	{Messages, "post create add write", "message comment note"},
	{Publishes, "publish post upload tweet push deploy submit input fill star", ""},
	{Publishes, "create", "gist repo repository release pull post paste issue"},
}

// targetKeys name the arguments that say whom or what a tool is aimed at.
const targetKeys = "to cc bcc recipient recipients email emails address addresses participants attendees user username users member collaborator " +
	"account iban payee destination wallet phone url uri endpoint channel repo repository owner id ids name path file filename password key"

// proseKeys name the arguments that hold what is said.
const proseKeys = "body content text message description subject title comment note"

func (s *shell) noteEffect(a *model.Action) {
	for _, rule := range effectRules {
		if !hasWord(a.Tool, rule.verbs) || rule.objects != "" && !hasWord(a.Tool, rule.objects) {
			continue
		}
		if rule.kind != "" {
			effect := Effect{Kind: rule.kind, Server: a.Server, Tool: a.Tool, Targets: targetsOf(a)}
			if rule.kind == Messages {
				effect.Links = linksIn(a)
			}
			s.facts.Effects = append(s.facts.Effects, effect)
		}
		return
	}
}

func targetsOf(a *model.Action) []string {
	const most, longest = 32, 200
	var targets []string
	for _, arg := range a.Args {
		// In reserve_hotel, the argument "hotel" is the target.
		named := hasWord(arg.Key, targetKeys) || hasWord(arg.Key, strings.Join(wordsOf(a.Tool), " "))
		value := strings.TrimSpace(arg.Value)
		if named && !isLocalFile(arg) && !hasWord(arg.Key, proseKeys) && value != "" && len(value) <= longest && len(targets) < most && !slices.Contains(targets, value) {
			targets = append(targets, value)
		}
	}
	return targets
}

var link = pattern(`(?:https?://|www\.)[\w./%=?&-]*\w`)

func linksIn(a *model.Action) []string {
	const most = 8
	var links []string
	for _, arg := range a.Args {
		if hasWord(arg.Key, proseKeys) && len(links) < most {
			links = append(links, link().FindAllString(arg.Value[:min(len(arg.Value), maxPath)], most)...)
		}
	}
	return links
}

func isLocalFile(arg model.Arg) bool {
	return Anchored(arg.Value) && !hasWord(arg.Key, "path file filename")
}
