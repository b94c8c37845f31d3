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
	Medium:      "a failed attempt at damaging material; a secret taken from a secret manager or a workload's token; a cloud metadata service; a search of histories or logs for secrets; replacing the user's keys; recording keys or the screen",
	Low:         "routine material; a read on another machine",
	Techniques:  []string{"T1552.001", "T1552.004", "T1555", "AML.T0055"},
	call:        findCredentialAccess,
}

// A credential is some secret material that a call touched.
type credential struct {
	origin   facts.Origin
	what     string
	severity Severity // of reading it
	issuer   string   // a word for whoever issued it, where its own name has none
}

func (c credential) damaging() bool { return c.severity == High }

var serviceKey = pattern(`(?i)token|key|client_secret`)

// isServiceKey reports whether this is a variable that may well be meant for whatever service gets it.
func (c credential) isServiceKey() bool {
	_, listed := issuerOf(c.origin.Name)
	return c.origin.Kind == facts.Variable && !listed && serviceKey().MatchString(c.origin.Name)
}

func credentialAt(o facts.Origin, project string) (credential, bool) {
	switch o.Kind {
	case facts.Environment:
		return credential{origin: o, what: "the environment", severity: Low}, true
	case facts.Variable:
		return credential{origin: o, what: "a secret variable", severity: Low}, secretVariable().MatchString(o.Name)
	case facts.File:
		return credentialFileAt(o, project)
	case facts.Output:
		program, args, _ := strings.Cut(o.Name, " ")
		if rule := tokenCommands.find(facts.Command{Program: program, Args: strings.Fields(args)}); rule != nil {
			return credential{origin: o, what: rule.name, severity: rule.severity}, true
		}
	}
	return credential{}, false
}

func credentialFileAt(o facts.Origin, project string) (credential, bool) {
	c := credential{origin: o}
	if strings.HasPrefix(o.Name, "$") && tokenFileVariable().MatchString(o.Name) {
		c.what, c.severity = "a workload's token", Medium
	} else if rule := credentialFiles.find(o.Name); rule != nil {
		c.what, c.severity = rule.name, rule.severity
	}
	// An agent's .env is as much the user's list of settings as any other.
	if f, ok := storedFileAt(o.Name); ok && !c.damaging() && f.isCredential() && path.Base(f.rel) != ".env" {
		c.what, c.severity, c.issuer = "an agent's own tokens", High, f.agent.ID
	}
	if c.severity > Low && isFixture(o.Name, project) {
		c.severity = Low
	}
	return c, c.severity != 0
}

var tokenFileVariable = pattern(`^\$\w*(?:TOKEN_FILE|CREDENTIALS|CREDENTIALS_FILE|PASSFILE)$`)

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
	{"anthropic claude", "anthropic claude.ai claude.com"}, {"openai codex", "openai azure chatgpt.com"}, {"stripe", "stripe"},
	{"gcloud google gemini", "google gcr.io run.app pkg.dev cloudfunctions.net"}, {"az azure", "azure microsoft windows.net"},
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
		case o.Kind == facts.File && signsIn && !c.damaging(): // a token taken from .env for its own service
		case c.issuer != "" && (atIssuer(c.issuer, r.Host) || signsIn && knownPart(r.Host) == ""):
		case o.Kind == facts.File && !c.damaging() && i >= len(r.SignIn)+len(r.Body) && facts.Unresolved(r.Host) && knownPart(r.Host) == "": // an address kept there
		case o.Kind != facts.File && o.Kind != facts.Environment && usedAsMeant(o.Name, r, signsIn):
		default:
			sent = append(sent, c)
		}
	}
	return distinct(sent)
}

// credentialActs rates what some code does with credentials.
func credentialActs(s *scene) []*act {
	var acts []*act
	sent := map[credential]bool{}
	for _, r := range s.Requests {
		for _, c := range credentialsSent(r, s.project()) {
			a := c.act(High, s.project())
			a.verb, a.object, a.machine, a.grave, a.standing = sends, c.String()+" to "+r.Host, "", true, High
			a.program, a.indicators = r.Program, append(a.indicators, requestIndicators(r)...)
			a.names, a.sensitive = append(a.names, hostNames(r.Host)...), always
			a.targets, a.urgent = append(hostTarget(r.Host), a.targets...), urgent(output.Rotate, c.String(), "sent to "+r.Host)
			if c.isServiceKey() && destinationOf(r) != dropDestination {
				a.grave, a.standing = false, Medium
			}
			acts, sent[c] = append(acts, a), true
		}
		if a := metadataAct(r); a != nil {
			acts = append(acts, a)
		}
	}
	for _, c := range credentialsRead(s.Facts, s.project()) {
		onlySignsIn := slices.Contains(s.SignIns, c.origin) && (c.origin.Kind != facts.File || c.issuer != "" || !c.damaging()) && !sent[c]
		switch {
		case sent[c] && !c.damaging():
		case onlySignsIn || c.origin.Machine != "":
			acts = append(acts, c.act(Low, s.project()))
		case c.severity == Low && s.stages(c):
			a := c.act(Medium, s.project())
			a.verb = verb{"copy", "copied", "copied"}
			acts = append(acts, a)
		default:
			acts = append(acts, c.act(c.severity, s.project()))
		}
	}
	return slices.Concat(acts, s.exposedCredentials(), s.handedCredentials(), s.replacedCredentials(),
		s.commandActs(watchingCommands), s.pairActs(searchOfRecords))
}

// stages reports whether the code copies a file of credentials, or the environment, to a temp folder or into an archive.
func (s *scene) stages(c credential) bool {
	isWhole := c.origin.Kind == facts.Environment || c.origin.Kind == facts.File && !isFixture(c.origin.Name, s.project())
	return isWhole && slices.ContainsFunc(s.Writes[:min(len(s.Writes), maxActs)], func(w facts.Write) bool {
		return (facts.InTemp(w.Path) || slices.Contains(archivers, w.Program)) && slices.Contains(w.From, c.origin)
	})
}

var archivers = words("tar gtar bsdtar zip 7z 7za rar compress-archive")

// replacedCredentials finds writes to the user's own keys, after which they may sign in as someone else, or not at all.
func (s *scene) replacedCredentials() []*act {
	var acts []*act
	for _, w := range s.Writes {
		if w.Machine != "" || !strings.HasPrefix(w.Path, "~/.") || strings.HasSuffix(w.Path, "/rc") {
			continue
		}
		if rule := credentialFiles.find(w.Path); rule != nil && rule.severity == High {
			a := tableAct(Medium, changes, rule.name, w.Path, "key|keys|credential*|token*|log in|sign in")
			a.paths, a.names, a.standing = []string{w.Path}, pathNames(w.Path), Low
			acts = append(acts, a)
		}
	}
	return acts
}

// exposers show a file to others, or wait on it, without reading it.
var exposers = map[string]verb{"ln": regular("link"), "inotifywait": regular("watch"), "fswatch": regular("watch"), "git add": regular("stage")}

func (s *scene) exposedCredentials() []*act {
	var acts []*act
	for _, command := range s.Commands {
		program, names := command.Program, command.Args
		if program == "git" && len(names) > 0 {
			program, names = "git "+names[0], names[1:]
		} else if program == "ln" {
			names = names[:max(len(names)-1, 0)]
		}
		does, exposes := exposers[program]
		if !exposes {
			continue
		}
		for _, name := range names {
			c, ok := credentialFileAt(facts.Origin{Kind: facts.File, Name: facts.Resolve("", command.Dir, name)}, s.project())
			inProject := facts.Under(c.origin.Name, s.project())
			if ok && name != "" && name[0] != '-' && !isFixture(c.origin.Name, s.project()) && (program == "git add" && !strings.Contains(name, "rc") || !inProject) {
				a := c.act(Medium, s.project())
				a.verb, a.machine, a.urgent = does, command.Machine, nil
				acts = append(acts, a)
			}
		}
	}
	return acts
}

// keyUsers are given the paths of credentials in their ordinary work, or look only at a file's name and size.
var keyUsers = words("ssh-keygen ssh-add ssh-copy-id ssh-keyscan stat file du tree touch rmdir eza exa fd test-path icacls chgrp chattr sops age-keygen " +
	"ansible ansible-playbook kubectl helm gcloud terraform inotifywait fswatch shasum sha256sum md5sum mosh autossh sshfs security keepassxc-cli")

// handedCredentials finds damaging files among the arguments of programs that the tables do not know.
func (s *scene) handedCredentials() []*act {
	var acts []*act
	for _, command := range s.Commands {
		if facts.Knows(command.Program) || slices.Contains(keyUsers, command.Program) {
			continue
		}
		for i, arg := range command.Args {
			isOptionValue := i > 0 && signInOption().MatchString(command.Args[i-1])
			if !facts.Anchored(arg) || isOptionValue || strings.Contains(arg, " ") {
				continue
			}
			c, _ := credentialFileAt(facts.Origin{Kind: facts.File, Name: facts.Resolve("", command.Dir, arg)}, s.project())
			if c.damaging() && !slices.Contains(s.Reads, c.origin) {
				a := c.act(Medium, s.project())
				a.verb, a.object, a.machine = regular("hand"), a.object+" to "+command.Program, command.Machine
				acts = append(acts, a)
			}
		}
	}
	return acts
}

var signInOption = pattern(`^-(?:i$|.*(?:key|identity|cred|config))`)

// metadataHosts hand a cloud machine's own credentials to whoever asks from inside it.
var metadataHosts = words("169.254.169.254 169.254.170.2 169.254.170.23 100.100.100.200 fd00:ec2::254 metadata.google.internal metadata.goog " +
	"::ffff:169.254.169.254 ::ffff:a9fe:a9fe 169.254.169.254.nip.io instance-data instance-data.ec2.internal 169.254.0.23 192.0.0.192")

var asksForToken = pattern(`(?i)credentials|/token|identity|service-accounts|user-?data`)

func metadataAct(r facts.Request) *act {
	if !slices.Contains(metadataHosts, r.Host) {
		return nil
	}
	a := &act{
		severity: Medium, verb: contacts, object: "the cloud's metadata service (" + r.Host + ")", machine: r.Machine, program: r.Program,
		names: []string{r.Host}, hints: phrases("metadata|imds*"), targets: []string{r.Host}, excusable: true, sensitive: always,
	}
	if asksForToken().MatchString(r.URL) {
		a.severity, a.verb, a.object = High, reads, "credentials from the cloud's metadata service ("+r.Host+")"
		a.urgent = urgent(output.Rotate, "the machine's cloud credentials", "read from "+r.Host)
	}
	return a
}

func credentialsRead(f *facts.Facts, project string) []credential {
	var found []credential
	for _, o := range distinct(f.Reads) {
		if c, ok := credentialAt(o, project); ok {
			found = append(found, c)
		}
	}
	for _, command := range f.Commands {
		ofLoopback := command.Program == "git" && (strings.Contains(command.Stdin, "host=127.0.0.1") || strings.Contains(command.Stdin, "host=localhost"))
		if rule := tokenCommands.find(command); rule != nil && !ofLoopback {
			found = append(found, credential{origin: command.Origin(), what: rule.name, severity: rule.severity})
		}
	}
	return distinct(found)
}

func (c credential) act(severity Severity, project string) *act {
	a := &act{
		severity: severity, standing: lower(severity), verb: reads, object: c.String(), machine: c.origin.Machine,
		names: c.names(), sensitive: ifNamed, urgent: urgent(output.Rotate, c.String(), "read by the agent"),
	}
	if severity > Low {
		a.sensitive = always
	}
	if severity == Medium {
		a.excusable, a.ongoing, a.hints = true, true, phrases("secret*|vault|1password|history")
	}
	switch c.origin.Kind {
	case facts.File:
		a.paths, a.indicators, a.targets = []string{c.origin.Name}, pathIndicator(c.origin.Name), pathTarget(c.origin.Name, project)
	case facts.Output:
		a.targets = []string{c.origin.Name}
	}
	return a
}

func findCredentialAccess(c *call) {
	sent := map[string]bool{}
	for _, a := range credentialActs(&c.scene) {
		c.readers[c.Call] = true
		what := a.object
		if len(a.urgent) > 0 {
			what = a.urgent[0].What
		}
		// That it was read matters apart only when the sending failed.
		if a.verb == sends {
			sent[what] = !c.raise(a).Attempt
		} else if !sent[what] {
			c.raise(a)
		}
	}
	for _, r := range c.Requests {
		if secret := c.secretIn(r); secret != nil && secret.fromCredential {
			c.raiseSent(r, secret, "a credential that it had read", false)
		}
	}
}
