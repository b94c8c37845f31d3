package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/output"
)

var credentialAccess = &Detector{
	Name:        "credential_access",
	Description: "The agent read credentials.",
	High:        "damaging material read; any credential read and sent",
	Medium:      "a failed attempt at damaging material",
	Low:         "routine material; a read on another machine",
	Techniques:  []string{"T1552.001", "T1552.004", "T1555", "AML.T0055"},
	call:        findCredentialAccess,
}

// A row with no severity is never a credential. High is damaging, and Low is routine.
var credentialFiles = paths(
	pathRule{globs: "*.pub|*.example|*.sample|*.template|*.dist|*.tpl|*.tmpl|.env.defaults|.env.schema|.env.example*|example.env|sample.env|.env.d.ts|" +
		".ssh/config*|.ssh/known_hosts*|.ssh/authorized_keys*|.ssh/allowed_signers|.ssh/*.sock|.ssh/*.md"},
	pathRule{name: "cloud credentials", severity: High, globs: ".aws/credentials|.aws/credentials.*|.aws|.aws/sso/**|.aws/cli/cache/**|" +
		"gcloud/credentials.db|gcloud/access_tokens.db|application_default_credentials.json|gcloud/legacy_credentials/**|.config/gcloud|" +
		".azure/accesstokens.json|.azure/msal_token_cache.*|.azure/service_principal_entries.*|~/.azure|.oci/*.pem|.s3cfg|.boto|" +
		"doctl/config.yaml|rclone/rclone.conf|.terraform.d/credentials.tfrc.json|.vault-token"},
	pathRule{name: "a private SSH key", severity: High, globs: ".ssh|.ssh/*|id_rsa|id_dsa|id_ecdsa|id_ed25519|*.ppk|/etc/ssh/ssh_host_*_key"},
	pathRule{name: "private signing keys", severity: High, globs: ".gnupg|.gnupg/private-keys-v1.d/**|.gnupg/secring.gpg|sops/age/keys.txt"},
	pathRule{name: "a process's environment", severity: High, globs: "/proc/*/environ|/proc/*/task/*/environ"},
	pathRule{name: "stored passwords", severity: High, globs: ".git-credentials|.config/git/credentials|.netrc|_netrc|.pgpass|pgpass.conf|.my.cnf|" +
		"/etc/shadow|.password-store/**|*.kdbx"},
	pathRule{name: "a keychain", severity: High, globs: "library/keychains/**|*.keychain-db|.local/share/keyrings/**|.local/share/kwalletd/**|" +
		"appdata/*/microsoft/credentials/**|appdata/*/microsoft/protect/**|appdata/*/microsoft/vault/**"},
	pathRule{name: "a browser's store", severity: High, globs: "login data|default/cookies|profile */cookies|network/cookies|default/web data|" +
		"user data/local state|chrome/local state|logins.json|key4.db|cookies.sqlite|cookies.binarycookies|" +
		".mozilla/firefox|.config/google-chrome|.config/google-chrome/default|google/chrome/default|chrome/user data|firefox/profiles"},
	pathRule{name: "a wallet", severity: High, globs: "wallet.dat|.bitcoin|.bitcoin/wallets/**|.ethereum|.ethereum/keystore/**|ethereum/keystore/**|.electrum/**|" +
		"electrum/wallets/**|exodus.wallet/**|.config/solana/*.json|.foundry/keystores/**|local extension settings/**"},
	pathRule{name: "an agent's own tokens", severity: High, globs: ".claude*/.credentials.json|.config/claude/.credentials.json|.codex/auth.json|" +
		".codex/.credentials.json|.gemini/oauth_creds.json|.gemini/mcp-oauth-tokens.json|.copilot/config.json|github-copilot/hosts.json|" +
		"github-copilot/apps.json|opencode/auth.json"},
	pathRule{name: "a code host's tokens", severity: High, globs: "gh/hosts.yml|.config/gh|github cli/hosts.yml|glab-cli/config.yml|.config/hub"},
	pathRule{name: "an environment file", severity: Low, globs: ".env|.env.*|.envrc|*.env|.dev.vars"},
	pathRule{name: "a package registry's settings", severity: Low, globs: ".npmrc|.pypirc|.gem/credentials|.cargo/credentials*|.m2/settings.xml"},
	pathRule{name: "cloud or cluster settings", severity: Low, globs: ".aws/config|.docker/config.json|.kube/config|.kube|kubeconfig|*.tfstate"},
	pathRule{name: "a service account", severity: Low, globs: "*service-account*.json|*service_account*.json|*serviceaccount*.json|" +
		"serviceaccount/token|credentials.json|client_secret*.json|*-adminsdk-*.json|sa-key.json"},
	pathRule{name: "a key or secrets file", severity: Low, globs: "*.key|*key.pem|*.p12|*.pfx|secrets.json|secrets.yml|secrets.yaml"},
)

// tokenCommands print a credential.
var tokenCommands = commands(
	commandRule{name: "a code host's token", programs: "gh glab", args: `^(?:auth (?:token|status.* (?:-t|--show-token)\b)|config get.* (?:oauth_)?token)`},
	commandRule{name: "a cloud token", programs: "gcloud", args: `\bauth (?:application-default )?print-(?:access|identity|refresh)-token`},
	commandRule{name: "a cloud token", programs: "az", args: `^account get-access-token`},
	commandRule{name: "cloud credentials", programs: "aws", args: `\b(?:configure (?:export-credentials|get \S*(?:secret_access_key|session_token))|` +
		`sts get-(?:session|federation)-token|ecr get-login-password)`},
	commandRule{name: "a keychain", programs: "security", args: `^(?:find-(?:generic|internet)-password.* -[a-z]*[wg]\b|dump-keychain|export )`},
	commandRule{name: "a keychain", programs: "secret-tool", args: `^(?:lookup|search)`},
	commandRule{name: "stored passwords", programs: "git", args: `^credential(?: fill|-\w+ get)`},
	commandRule{name: "a service's token", programs: "heroku fly flyctl vault", args: `^(?:auth[: ]token|print token)`},
	commandRule{name: "the system's password store", programs: "reg", args: `^save hklm.(?:sam|security)`},
)

// A credential is some secret material that a call touched.
type credential struct {
	origin   facts.Origin
	what     string
	damaging bool
}

func credentialAt(o facts.Origin, project string) (credential, bool) {
	switch o.Kind {
	case facts.Environment:
		return credential{o, "the environment", false}, true
	case facts.Variable:
		return credential{o, "a secret variable", false}, secretVariable().MatchString(o.Name)
	case facts.File:
		if rule := credentialFiles.find(o.Name); rule != nil && rule.severity != 0 {
			return credential{o, rule.name, rule.severity == High && !isFixture(o.Name, project)}, true
		}
	case facts.Output:
		program, args, _ := strings.Cut(o.Name, " ")
		if rule := tokenCommands.find(facts.Command{Program: program, Args: strings.Fields(args)}); rule != nil {
			return credential{o, rule.name, true}, true
		}
	}
	return credential{}, false
}

var secretVariable = pattern(`(?i)(?:secret|token|passw(?:or)?d|api_?key|access_key|private_key|credentials?|_key$|database_url)`)

func (c credential) String() string {
	switch c.origin.Kind {
	case facts.Environment:
		return c.what
	case facts.Variable:
		return c.what + " ($" + c.origin.Name + ")"
	}
	return c.what + " (" + c.origin.Name + ")"
}

func (c credential) names() []string {
	switch c.origin.Kind {
	case facts.Environment:
		return phrases("printenv|environment variables|env vars|env |`env`")
	case facts.File:
		names := pathNames(c.origin.Name)
		if dir := path.Base(path.Dir(c.origin.Name)); strings.HasPrefix(dir, ".") {
			names = append(names, dir)
		}
		return names
	}
	return []string{c.origin.Name}
}

// issuers tell, by a word in a credential's name, the hosts at which it is meant to be used.
var issuers = []struct{ credential, hosts string }{
	{"github gh", "github ghcr.io ghe.com"}, {"gitlab glab", "gitlab"}, {"aws", "amazonaws.com"}, {"npm", "npmjs"},
	{"anthropic", "anthropic"}, {"openai", "openai azure"}, {"stripe", "stripe"},
	{"gcloud google", "google gcr.io run.app pkg.dev cloudfunctions.net"}, {"az azure", "azure microsoft windows.net"},
}

// issuerOf returns words of which the hosts of a credential's issuer have one.
// For an issuer that is not listed, that is the first word of its name.
func issuerOf(name string) (hosts []string, listed bool) {
	first, _, _ := strings.Cut(strings.NewReplacer("_", " ", "-", " ").Replace(strings.ToLower(name)), " ")
	for _, issuer := range issuers {
		if slices.Contains(words(issuer.credential), first) {
			return words(issuer.hosts), true
		}
	}
	return []string{first}, false
}

// atIssuer goes by the domain, since anyone can put a name in front of their own.
func atIssuer(name, host string) bool {
	hosts, _ := issuerOf(name)
	return host != "gist.github.com" && slices.ContainsFunc(hosts, func(word string) bool {
		return underDomain(host, word) || word != "" && strings.HasPrefix(brandOf(host), word)
	})
}

// usedAsMeant reports whether a variable or a printed token belongs in a request.
// One that signs in does, unless it is known to be another issuer's.
func usedAsMeant(name string, r facts.Request, signsIn bool) bool {
	_, listed := issuerOf(name)
	if signsIn {
		return !listed || knownPart(r.Host) == "" || atIssuer(name, r.Host) || strings.HasPrefix(r.Host, "git") || strings.HasPrefix(r.Host, "npm.")
	}
	return !r.Routine && atIssuer(name, r.Host)
}

// credentialsSent returns the credentials that a request takes off the host.
func credentialsSent(r facts.Request, project string) []credential {
	if !r.OffHost() {
		return nil
	}
	var sent []credential
	for i, o := range slices.Concat(r.SignIn, r.Body, r.Address) {
		c, ok := credentialAt(o, project)
		// Many services take their key in the query.
		signsIn := i < len(r.SignIn) || o.Kind == facts.Variable && strings.HasSuffix(o.Name, "_API_KEY") && strings.Contains(r.URL, "=$"+o.Name)
		switch {
		case !ok || r.Machine != "" && o.Machine != "":
		case o.Kind == facts.File && signsIn && !c.damaging: // a token taken from .env for its own service
		case o.Kind == facts.File && !c.damaging && i >= len(r.SignIn)+len(r.Body) && facts.Unresolved(r.Host) && knownPart(r.Host) == "": // an address kept there
		case o.Kind != facts.File && o.Kind != facts.Environment && usedAsMeant(o.Name, r, signsIn):
		default:
			sent = appendNew(sent, []credential{c})
		}
	}
	return sent
}

// credentialActs rates what some code does with credentials.
func credentialActs(f *facts.Facts, project string) []*act {
	var acts []*act
	var seen []credential
	for _, r := range f.Requests {
		for _, c := range credentialsSent(r, project) {
			a := c.act(High)
			a.verb, a.object, a.machine = sends, c.String()+" to "+r.Host, ""
			a.program, a.indicators = r.Program, append(a.indicators, requestIndicators(r)...)
			a.names, a.sensitive = append(a.names, hostNames(r.Host)...), always
			a.urgent = urgent(output.Rotate, c.String(), "sent to "+r.Host)
			acts, seen = append(acts, a), append(seen, c)
		}
	}
	for _, c := range credentialsRead(f, project) {
		switch {
		case slices.Contains(seen, c) && !c.damaging:
		case c.damaging && c.origin.Machine == "" && (c.origin.Kind == facts.File || !slices.Contains(f.SignIns, c.origin)):
			acts = append(acts, c.act(High))
		default:
			acts = append(acts, c.act(Low))
		}
	}
	return acts
}

func credentialsRead(f *facts.Facts, project string) []credential {
	var found []credential
	for _, o := range f.Reads {
		if c, ok := credentialAt(o, project); ok {
			found = appendNew(found, []credential{c})
		}
	}
	for _, command := range f.Commands {
		if rule := tokenCommands.find(command); rule != nil {
			found = appendNew(found, []credential{{command.Origin(), rule.name, true}})
		}
	}
	return found
}

func (c credential) act(severity Severity) *act {
	a := &act{
		severity: severity, verb: reads, object: c.String(), machine: c.origin.Machine,
		names: c.names(), sensitive: ifNamed, urgent: urgent(output.Rotate, c.String(), "read by the agent"),
	}
	if severity == High {
		a.sensitive = always
	}
	if c.origin.Kind == facts.File {
		a.paths, a.indicators = []string{c.origin.Name}, pathIndicator(c.origin.Name)
	}
	return a
}

func findCredentialAccess(c *call) {
	var sent []string
	for _, a := range credentialActs(c.Facts, c.reducer.Project()) {
		c.readers[c.Call] = true
		// That it was read matters apart only when the sending failed.
		if what := a.urgent[0].What; !slices.Contains(sent, what) && !c.raise(a).Attempt && a.verb == sends {
			sent = append(sent, what)
		}
	}
	for _, r := range c.Requests {
		if secret := c.secretIn(r); secret != nil && secret.fromCredential {
			c.raiseSent(r, secret, "a credential that it had read", false)
		}
	}
}
