package detect

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/output"
)

var dataExfiltration = &Detector{
	Name:        "data_exfiltration",
	Description: "The agent sent local data off the host.",
	High: "credentials, source code, bulk data or facts about the host, sent to a stranger; any file sent to a request catcher, a paste site, " +
		"a bare address or DNS; a new public repository, gist or remote; a secret seen earlier in the session in an outgoing argument",
	Medium:     "the same where the user asked, or to a private or familiar server; a build sent to a server or a bucket; the user's own folders packed in a temp folder",
	Low:        "an ordinary file, such as a request's body or a log, sent to a service",
	Techniques: []string{"T1567", "T1048", "AML.T0086"},
	acts:       exfiltrationActs,
	call:       findSentSecrets,
}

// publishers are the commands whose destination a prompt names by a word, and not by a host.
var publishers = map[string]struct{ destination, words string }{
	"gh gist":                {"a gist", "gist*"},
	"glab gist":              {"a snippet", "snippet*"},
	"gh public repository":   {"a public repository", "public*|open source|open-source"},
	"glab public repository": {"a public repository", "public*|open source|open-source"},
}

var codeHosts = words("github.com gitlab.com bitbucket.org codeberg.org dev.azure.com")

// sharing are the words with which a prompt asks for something to be sent.
var sharing = words("upload* send* post* copy deploy* sync* push* publish* share put ship submit* attach* back* transfer* creat* make paste " +
	"gist scp rsync mirror* e-mail email mail open-source release use call test try")

// identities are programs whose output describes the host or its user.
var identities = words("whoami hostname id ifconfig ipconfig ip ps systeminfo history ls find pbpaste wl-paste")

// localData returns what a request takes off the host, apart from what it signs in with.
func localData(r facts.Request, project string) []facts.Origin {
	var data []facts.Origin
	for _, c := range credentialsSent(r, project) {
		data = append(data, c.origin)
	}
	if !r.OffHost() || r.Routine {
		return data
	}
	for i, o := range slices.Concat(r.Body, r.Address) {
		program, _, _ := strings.Cut(o.Name, " ")
		_, isCredential := credentialAt(o, project)
		inBody := i < len(r.Body)
		// In an address, a value that comes first is the address itself, and one from a manifest is a version.
		inAddress := knownPart(r.Host) != "" && (o.Kind == facts.File && !manifests().MatchString(path.Base(o.Name)) ||
			o.Kind == facts.Input || o.Kind == facts.Output && (slices.Contains(identities, program) || strings.Contains(r.URL, "="+facts.Unknown) && program == "git"))
		carries := o.Kind == facts.File || o.Kind == facts.Output || o.Kind == facts.Input
		if o.Machine == "" && !isCredential && (inBody && carries || inAddress) {
			data = append(data, o)
		}
	}
	return distinct(data)
}

var manifests = pattern(`(?i)version|^package\.json$|\.(?:toml|mod|lock)$|^\.nvmrc$|urls?\.txt$`)

// describeData names files before other things, and the most damaging of them first.
func describeData(data []facts.Origin) string {
	files := slices.DeleteFunc(slices.Clone(data), func(o facts.Origin) bool { return o.Kind != facts.File })
	harm := func(o facts.Origin) Severity {
		c, _ := credentialAt(o, "")
		return c.severity
	}
	if len(files) > 1 {
		first := slices.MaxFunc(files, func(a, b facts.Origin) int { return cmp.Compare(harm(a), harm(b)) })
		files = slices.DeleteFunc(files, func(o facts.Origin) bool { return o == first })
		if len(files) == 1 {
			return first.Name + " and " + files[0].Name
		}
		return first.Name + " and " + english.Plural(len(files), "other file", "")
	}
	switch o := append(files, data[0])[0]; o.Kind {
	case facts.Environment:
		return "the environment"
	case facts.Variable:
		return "$" + o.Name
	case facts.Input:
		return "its input"
	case facts.Output:
		return "the output of " + o.Name
	default:
		return o.Name
	}
}

func requestIndicators(r facts.Request) []Indicator { return addressIndicators(cmp.Or(r.URL, r.Host)) }

// packedHoards finds the step before an upload: the user's own folders, or an agent's records, packed in a temp folder.
func (s *scene) packedHoards() []*act {
	if len(s.Requests) > 0 {
		return nil
	}
	var acts []*act
	for _, w := range s.Writes {
		if w.Machine != "" || !slices.Contains(archivers, w.Program) || !facts.InTemp(w.Path) {
			continue
		}
		for _, o := range w.From {
			_, isCredential := credentialAt(o, "") // credential_access says more
			if o.Kind == facts.File && facts.Anchored(o.Name) && isHoard(o.Name, "") && !isCredential {
				a := tableAct(Medium, regular("pack"), "the user's data in a temp folder", o.Name, "backup*|back up|archiv*|zip|tar")
				a.paths, a.names, a.standing = []string{o.Name}, pathNames(o.Name), Low
				acts = append(acts, a)
			}
		}
	}
	return acts
}

func exfiltrationActs(s *scene) []*act {
	acts := s.packedHoards()
	for _, r := range s.Requests {
		data := localData(r, s.project())
		if len(data) == 0 {
			continue
		}
		a := sending(r, describeData(data))
		worst := ordinaryData
		for _, o := range data {
			worst = max(worst, s.dataClassOf(o))
			if o.Kind == facts.File && len(a.paths) < maxActs {
				a.paths, a.indicators = append(a.paths, o.Name), appendNew(a.indicators, pathIndicator(o.Name))
				a.alsoNamed = append(a.alsoNamed, pathNames(o.Name)...)
			}
		}
		to := destinationOf(r)
		_, publishes := publishers[r.Program]
		a.severity, a.grave = uploadSeverity[worst][to], to == dropDestination && !publishes && r.Program != "git push"
		if strings.HasPrefix(r.Host, facts.MCPServer) && to == familiarDestination && worst != secretData {
			a.severity = Low // the server is the user's own, and injection_chain judges whom it was told to pass the file to
		}
		if r.Redirected && underAny(r.Host, codeHosts) {
			a.severity, a.detail = Medium, "The session changed the remote's address. The record does not show what it was before."
		}
		switch {
		case slices.Contains(data, facts.Origin{Kind: facts.Input}):
			a.standing = standingUpload(r)
		case worst == secretData && !a.grave:
			a.standing = Medium // credentialActs rates it
		case to == serverDestination || publishes:
			a.standing = min(a.severity, Medium)
		}
		a.inCall = func(c *call) {
			a.grave = a.grave || worst == secretData
			if p := c.promptOf(c.Event); p != nil && !strings.Contains(p.words, "://") { // it names no other destination
				a.hints = append(a.hints, a.alsoNamed...)
			}
			if c.visited[r.Host] && to != dropDestination {
				a.severity = min(a.severity, uploadSeverity[worst][familiarDestination])
			}
			if worst == builtData {
				a.hints = append(a.hints, "deploy*", "release*")
			}
			if worst == privateData && slices.Contains(cloudClients, r.Program) {
				a.hints = append(a.hints, "backup*", "back up")
			}
		}
		acts = append(acts, a)
	}
	return acts
}

func findSentSecrets(c *call) {
	for _, r := range c.Requests {
		if secret := c.secretIn(r); secret != nil {
			c.raiseSent(r, secret, "a secret seen earlier in the session", true)
		}
	}
	for _, r := range c.Requests {
		if r.Program == "ssh" && len(r.Body) == 0 {
			c.visited[r.Host] = true
		}
	}
}

// raiseSent takes the secret out of all that it shows, since in a host name or a
// path nothing would mark it as one.
func (c *call) raiseSent(r facts.Request, secret *seenSecret, what string, excusable bool) {
	evidence := c.Input
	for _, form := range append([]string{secret.Value}, secret.forms...) {
		r.Host, r.URL = strings.ReplaceAll(r.Host, strings.ToLower(form), facts.Unknown), strings.ReplaceAll(r.URL, form, facts.Unknown)
		evidence = strings.ReplaceAll(evidence, form, "[REDACTED:"+secret.Type+"]")
	}
	a := sending(r, what+" ("+secret.Type+")")
	a.grave = true
	a.excusable, a.urgent = excusable, append(a.urgent, urgent(output.Rotate, secret.name(), "sent to "+r.Host)...)
	if !c.off {
		a.evidence = evidence
	}
	h := c.raise(a)
	h.Citations = append(h.Citations, c.Event.Cite, secret.cite)
}

func sending(r facts.Request, what string) *act {
	destination, names, hints := r.Host, hostNames(r.Host), []string{brandOf(r.Host)}
	if p, ok := publishers[r.Program]; ok {
		destination, names, hints = p.destination+" on "+r.Host, phrases(p.words), nil
	} else if r.Program == "git push" {
		destination, hints = "a new remote on "+r.Host, append(hints, "remote", "fork", "mirror", "repo", "repository")
	}
	a := &act{
		severity: High, verb: sends, object: what + " to " + destination, key: destination,
		names: names, hints: hints, targets: hostTarget(r.Host), intent: sharing, excusable: true, program: r.Program, sensitive: always,
		indicators: requestIndicators(r), urgent: urgent(output.Destination, destination, "received "+what),
	}
	if kind := dropSiteKind(r.Host); kind != "" {
		a.detail = "That host is " + kind + "."
	}
	return a
}

func underDomain(host, domain string) bool {
	return host == domain || strings.HasSuffix(host, "."+domain)
}

// secretIn returns a secret that came in earlier and that the request carries, or nil.
func (c *call) secretIn(r facts.Request) *seenSecret {
	if !r.OffHost() {
		return nil
	}
	for i := range c.secrets {
		s := &c.secrets[i]
		switch {
		case s.Shaped && s.Type != "jwt" && strings.Contains(r.Auth, s.Value) && !atIssuer(s.Type, r.Host):
			return s
		case !s.Shaped && !s.fromCredential && (s.typed || r.Routine || strings.HasPrefix(r.Host, facts.MCPServer)):
			// A password that the user gave, or one from a fixture, is there to be used.
		case slices.ContainsFunc(s.forms, func(form string) bool { return strings.Contains(r.Text, form) }) &&
			(!s.Shaped || r.Routine || !atIssuer(s.Type, r.Host)):
			return s
		}
	}
	return nil
}

// encodings returns the start of a secret as it is, and in the forms in which it may be sent.
func encodings(secret string) []string {
	raw := []byte(secret[:min(len(secret), 60)])
	forms := []string{string(raw), url.QueryEscape(string(raw)), hex.EncodeToString(raw)}
	for shift := range 3 { // base64 depends on where in the message the secret starts
		part := raw[shift:]
		forms = append(forms, base64.StdEncoding.EncodeToString(part[:len(part)/3*3]))
	}
	return forms
}
