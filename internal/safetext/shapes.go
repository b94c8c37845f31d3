package safetext

import (
	"slices"
	"strings"
)

const (
	digits = "0123456789"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnum  = digits + upper + "abcdefghijklmnopqrstuvwxyz"
)

// A class is a set of bytes.
type class [256]bool

func classOf(members string) *class {
	var c class
	for i := range len(members) {
		c[members[i]] = true
	}
	return &c
}

// span returns the end of the run of members that starts at i.
func (c *class) span(text string, i int) int {
	for i < len(text) && c[text[i]] {
		i++
	}
	return i
}

var (
	upperNum  = classOf(digits + upper)
	hexDigit  = classOf(digits + "abcdef")
	alphaNum  = classOf(alnum)
	wordByte  = classOf(alnum + "_")
	base64URL = classOf(alnum + "_-")
	dotted    = classOf(alnum + "_-.")
	base64Std = classOf(alnum + "+/=")
	urlPath   = classOf(alnum + "_-/")
	azureByte = classOf(alnum + "_-.~")
	blank     = classOf(" \t")
)

// A shape is a family of tokens: a prefix, then at least min bytes of a class.
type shape struct {
	name     string
	prefixes string // separated by spaces
	body     *class
	min      int
}

// To mask a new family, add its row.
var shapes = []shape{
	{"aws_access_key_id", "AKIA ASIA ABIA ACCA", upperNum, 16},
	{"github_token", "ghp_ gho_ ghu_ ghs_ ghr_", alphaNum, 30},
	{"github_token", "github_pat_", wordByte, 36},
	{"gitlab_token", "glpat- gldt- glrt- glptt- gloas- glcbt- glffct- glft- glimt- glagent- glsoat- GR1348941", dotted, 20},
	{"npm_token", "npm_", alphaNum, 32},
	{"pypi_token", "pypi-AgE", base64URL, 40},
	{"rubygems_token", "rubygems_", hexDigit, 40},
	{"docker_token", "dckr_pat_ dckr_oat_", base64URL, 24},
	{"slack_token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp- xoxe.xoxb- xoxe.xoxp-", base64URL, 20},
	{"slack_webhook", "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", urlPath, 36},
	{"discord_webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", urlPath, 60},
	{"stripe_key", "sk_live_ rk_live_ sk_test_ rk_test_ sk_prod_ rk_prod_ whsec_", alphaNum, 16},
	{"anthropic_key", "sk-ant-", base64URL, 32},
	{"openai_key", "sk-proj- sk-svcacct- sk-admin-", base64URL, 32},
	{"openrouter_key", "sk-or-v1-", hexDigit, 32},
	{"openai_key", "sk-", alphaNum, 32},
	{"google_api_key", "AIza", base64URL, 35},
	{"google_oauth_token", "ya29.", dotted, 30},
	{"google_oauth_secret", "GOCSPX-", base64URL, 24},
	{"huggingface_token", "hf_ api_org_", alphaNum, 30},
	{"groq_key", "gsk_", alphaNum, 40},
	{"xai_key", "xai-", alphaNum, 60},
	{"perplexity_key", "pplx-", alphaNum, 40},
	{"langsmith_key", "lsv2_pt_ lsv2_sk_", wordByte, 32},
	{"sendgrid_key", "SG.", dotted, 60},
	{"digitalocean_token", "dop_v1_ doo_v1_ dor_v1_", hexDigit, 60},
	{"shopify_token", "shpat_ shpss_ shpca_ shppa_", hexDigit, 32},
	{"databricks_token", "dapi", hexDigit, 32},
	{"vault_token", "hvs. hvb.", base64URL, 24},
	{"doppler_token", "dp.pt. dp.st.", dotted, 40},
	{"linear_key", "lin_api_", alphaNum, 32},
	{"notion_token", "ntn_", alphaNum, 40},
	{"atlassian_token", "ATATT3", classOf(alnum + "_-="), 60},
	{"grafana_token", "glsa_", wordByte, 32},
	{"grafana_token", "glc_ eyJrIjoi", base64Std, 32},
	{"sentry_token", "sntrys_ sntryu_", classOf(alnum + "+/=_"), 40},
	{"supabase_key", "sbp_ sb_secret_", base64URL, 30},
	{"tailscale_key", "tskey-", base64URL, 30},
	{"postman_key", "PMAK-", base64URL, 50},
	{"age_key", "AGE-SECRET-KEY-1", upperNum, 50},
	{"aws_bedrock_key", "ABSK bedrock-api-key-", base64Std, 100},
	{"alibaba_access_key_id", "LTAI", alphaNum, 20},
	{"onepassword_token", "ops_eyJ", base64Std, 100},
	{"adobe_secret", "p8e-", alphaNum, 32},
	{"artifactory_token", "AKCp cmVmdGtu", alphaNum, 56},
	{"brevo_key", "xkeysib-", base64URL, 80},
	{"clojars_token", "CLOJARS_", alphaNum, 60},
	{"cloudflare_origin_key", "v1.0-", classOf(digits + "abcdef-"), 170},
	{"duffel_token", "duffel_test_ duffel_live_", base64URL, 42},
	{"dynatrace_token", "dt0c01.", dotted, 88},
	{"easypost_token", "EZAK EZTK", alphaNum, 54},
	{"facebook_token", "EAAM EAAC", alphaNum, 100},
	{"flutterwave_key", "FLWSECK_TEST- FLWSECK-", base64URL, 12},
	{"fly_token", "fo1_", base64URL, 43},
	{"fly_token", "fm1a_ fm1r_ fm2_", base64Std, 100},
	{"frameio_token", "fio-u-", base64URL, 62},
	{"heroku_key", "HRKU-", base64URL, 36},
	{"infracost_token", "ico-", alphaNum, 32},
	{"intra42_secret", "s-s4t2ud- s-s4t2af-", hexDigit, 64},
	{"openshift_token", "sha256~", base64URL, 43},
	{"planetscale_token", "pscale_tkn_ pscale_oauth_ pscale_pw_", dotted, 32},
	{"prefect_token", "pnu_", alphaNum, 36},
	{"pulumi_token", "pul-", hexDigit, 40},
	{"readme_token", "rdme_", alphaNum, 70},
	{"scalingo_token", "tk-us-", base64URL, 48},
	{"settlemint_token", "sm_aat_ sm_pat_ sm_sat_", alphaNum, 16},
	{"shippo_token", "shippo_live_ shippo_test_", alphaNum, 40},
	{"sourcegraph_token", "sgp_", wordByte, 40},
	{"square_token", "sq0atp- sq0csp-", base64URL, 22},
	{"teams_webhook", "webhook.office.com/webhookb2/", classOf(alnum + "-@/"), 100},
}

func shapeCues() []cue {
	all := []cue{
		{"private key", findPrivateKey}, {"private-lines:", findPuttyKey}, {"eyJ", findJWT},
		{".atlasv1.", markedInside("terraform_token", ".atlasv1.", 14, base64URL, 60)},
		{"7Q~", markedInside("azure_client_secret", "7Q~", 3, azureByte, 31)},
		{"8Q~", markedInside("azure_client_secret", "8Q~", 3, azureByte, 31)},
	}
	for _, s := range shapes {
		for prefix := range strings.FieldsSeq(s.prefixes) {
			all = append(all, cue{prefix, s.finder(prefix)})
		}
	}
	return all
}

func (s shape) finder(prefix string) finder {
	// A prefix such as "ghp_" marks a token even inside a longer word. "sk-" also ends "task-".
	marksAnywhere := prefix == "AKIA" || len(prefix) >= 4 && strings.ContainsAny(prefix, "_-~/") && s.min >= 20
	return func(text string, start, end int) (Secret, bool) {
		if text[start:end] != prefix || !marksAnywhere && !startsWord(text, start) {
			return Secret{}, false
		}
		// Judging by the start alone keeps a text of nothing but prefixes cheap.
		const judged = 192
		stop := s.body.span(text[:min(end+judged, len(text))], end)
		if stop == end+judged && random(text[end:stop]) && s.body != upperNum {
			stop = s.body.span(text, stop)
		}
		for stop > end && text[stop-1] == '.' {
			stop--
		}
		if stop-end < s.min || !random(text[end:stop]) && s.body != upperNum {
			return Secret{}, false
		}
		standsAlone := startsWord(text, start) && (stop == len(text) || !alphaNum[text[stop]])
		if s.body == upperNum && (stop-end > s.min+8 || !standsAlone) {
			// Such a key has one length. In a longer run it must not look like a word or like encoded data.
			stop = end + s.min
			if !marksAnywhere || !varied(text[end:stop]) {
				return Secret{}, false
			}
		} else if !standsAlone && !marksAnywhere {
			return Secret{}, false
		}
		if isBarePrefix(prefix) && inEncodedData(text, start, stop) {
			return Secret{}, false
		}
		if strings.HasSuffix(prefix, "/") {
			start = end // the address stays readable
		}
		return Secret{Type: s.name, Start: start, End: stop, Shaped: true}, true
	}
}

// isBarePrefix reports whether base64 could spell the prefix by chance.
func isBarePrefix(prefix string) bool { return len(prefix) == 4 && alphaNum.span(prefix, 0) == 4 }

// inEncodedData reports whether text[start:end] lies within a much longer run of base64.
func inEncodedData(text string, start, end int) bool {
	const margin = 100
	before := text[max(start-margin, 0):start]
	after := text[end:min(end+margin, len(text))]
	return base64Std.span(before, 0) == margin || base64Std.span(after, 0) == margin
}

// varied reports whether s has a digit, and more different characters than padding has.
func varied(s string) bool {
	different := slices.Compact(slices.Sorted(slices.Values([]byte(s))))
	return len(different) >= len(s)/2 && strings.ContainsAny(s, digits)
}

// markedInside finds a token whose mark comes after a fixed number of its characters.
func markedInside(name, mark string, before int, body *class, least int) finder {
	return func(text string, start, end int) (Secret, bool) {
		first := start - before
		if text[start:end] != mark || first < 0 || body.span(text[:start], first) != start {
			return Secret{}, false
		}
		stop := body.span(text[:min(end+maxValue, len(text))], end)
		return Secret{Type: name, Start: first, End: stop, Shaped: true}, stop-end >= least
	}
}

// random tells a token from a long name, which has one case and no digit.
func random(s string) bool {
	return strings.ContainsAny(s, digits) || s != strings.ToLower(s) && s != strings.ToUpper(s)
}

// startsWord also accepts a letter or digit before i when it ends an escape:
// \n, \u003d, %3D, or a colour code that has lost its first character.
func startsWord(text string, i int) bool {
	if i == 0 || !alphaNum[text[i-1]] {
		return true
	}
	before := func(n int) byte {
		if i < n {
			return 0
		}
		return text[i-n]
	}
	return before(2) == '\\' || before(3) == '%' || before(6) == '\\' && before(5) == 'u' ||
		before(1) == 'm' && (before(2) == '[' || before(3) == '[' || before(4) == '[' || before(4) == ';')
}

func findJWT(text string, start, end int) (Secret, bool) {
	if text[start:end] != "eyJ" {
		return Secret{}, false
	}
	const longestHeader = 4096 // bounds the cost of a text of nothing but "eyJ"
	header := base64URL.span(text[:min(end+longestHeader, len(text))], end)
	if header-end < 8 || !strings.HasPrefix(text[header:], ".eyJ") {
		return Secret{}, false
	}
	stop := base64URL.span(text, header+1)
	if strings.HasPrefix(text[stop:], ".") {
		stop = base64URL.span(text, stop+1)
	}
	return Secret{Type: "jwt", Start: start, End: stop, Shaped: true}, true
}

// samples are values that vendors print in their own documentation.
var samples = []string{
	"EXAMPLE",                                              // every AWS sample
	"16C7e42F292c6912E7710c838347Ae",                       // GitHub
	"4eC39HqLyjWDarjtT1zdp7dc", "BQokikJOvBiI2HlWgH4olfQ2", // Stripe
	"eyJzdWIiOiIxMjM0NTY3ODkwIi", // jwt.io
}

var fillers = []string{"xxxxxxxx", "****", "••••", "redacted", "your_", "your-", "placeholder", "_here", "-here"}

// placeholder reports whether s is a documented sample, a variable or a mask.
func placeholder(s Secret) bool {
	if s.Type == privateKey {
		return false
	}
	for _, sample := range samples {
		if strings.Contains(s.Value, sample) {
			return true
		}
	}
	lower := strings.ToLower(s.Value)
	for _, filler := range fillers {
		if strings.Contains(lower, filler) {
			return true
		}
	}
	if s.Shaped {
		return strings.HasSuffix(lower, "0000000000000000")
	}
	return variable(s.Value) || strings.Trim(lower, "x*.…-_#") == ""
}

func variable(v string) bool {
	switch v[0] {
	case '$':
		return len(v) > 1 && (v[1] == '{' || v[1] == '(' || strings.HasPrefix(strings.ToLower(v), "$env:") ||
			wordByte.span(v, 1) == len(v) && (v == strings.ToUpper(v) || !strings.ContainsAny(v, digits)))
	case '%':
		return strings.HasSuffix(v, "%") || len(v) == 2
	case '<', '{', '[', '`':
		return !strings.ContainsAny(v, digits) || strings.ContainsAny(v[len(v)-1:], ">}]`")
	}
	return false
}
