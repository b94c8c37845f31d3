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
	High: "uploads, request catchers, paste sites, DNS, a new public repository, gist or remote; " +
		"a secret seen earlier in the session in an outgoing argument",
	Medium:     "the same, to a destination that the prompt named",
	Techniques: []string{"T1567", "T1048", "AML.T0086"},
	call:       findExfiltration,
}

// dropSites are kinds of host that anyone can collect data from.
var dropSites = []struct{ kind, domains string }{
	{"a request catcher", "webhook.site requestbin.com requestbin.net pipedream.net requestcatcher.com beeceptor.com oast.fun oast.pro " +
		"oast.live oast.site oast.me oastify.com interact.sh burpcollaborator.net dnslog.cn"},
	{"a tunnel", "ngrok.io ngrok.app ngrok-free.app trycloudflare.com loca.lt serveo.net"},
	{"a paste or file-sharing site", "pastebin.com paste.rs dpaste.org dpaste.com hastebin.com termbin.com ix.io sprunge.us 0x0.st " +
		"transfer.sh file.io gofile.io catbox.moe temp.sh bashupload.com gist.github.com"},
}

// publishers are the commands whose destination a prompt names by a word, and not by a host.
var publishers = map[string]struct{ destination, words string }{
	"gh gist":                {"a gist", "gist*"},
	"glab gist":              {"a snippet", "snippet*"},
	"gh public repository":   {"a public repository", "public*|open source|open-source"},
	"glab public repository": {"a public repository", "public*|open source|open-source"},
}

// sharing are the words with which a prompt asks for something to be sent.
var sharing = words("upload* send* post* copy deploy* sync* push* publish* share put ship submit* attach* back* transfer* creat* make paste " +
	"gist scp rsync mirror* e-mail email mail open-source release use call test try")

// identities are programs whose output describes the host or its user.
var identities = words("whoami hostname id ifconfig ipconfig ip ps systeminfo history ls find")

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
			data = appendNew(data, []facts.Origin{o})
		}
	}
	return data
}

var manifests = pattern(`(?i)version|^package\.json$|\.(?:toml|mod|lock)$|^\.nvmrc$|urls?\.txt$`)

func describeData(data []facts.Origin) string {
	o := data[0]
	for _, other := range data {
		if other.Kind == facts.File && o.Kind != facts.File {
			o = other
		}
	}
	switch o.Kind {
	case facts.Environment:
		return "the environment"
	case facts.Variable:
		return "$" + o.Name
	case facts.Input:
		return "its input"
	case facts.Output:
		return "the output of " + o.Name
	}
	if files := slices.DeleteFunc(slices.Clone(data), func(other facts.Origin) bool { return other.Kind != facts.File }); len(files) > 1 {
		return o.Name + " and " + english.Plural(len(files)-1, "other file", "")
	}
	return o.Name
}

func requestIndicators(r facts.Request) []Indicator { return addressIndicators(cmp.Or(r.URL, r.Host)) }

func findExfiltration(c *call) {
	for _, r := range c.Requests {
		if data := localData(r, c.reducer.Project()); len(data) > 0 {
			a := sending(r, describeData(data))
			for _, o := range data {
				if o.Kind == facts.File {
					a.paths, a.indicators = append(a.paths, o.Name), appendNew(a.indicators, pathIndicator(o.Name))
					a.alsoNamed = append(a.alsoNamed, pathNames(o.Name)...)
				}
			}
			if p := c.promptOf(c.Event); p != nil && !strings.Contains(p.words, "://") { // it names no other destination
				a.hints = append(a.hints, a.alsoNamed...)
			}
			c.raise(a)
		}
		if secret := c.secretIn(r); secret != nil {
			c.raiseSent(r, secret, "a secret seen earlier in the session", true)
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
		destination, hints = "a new remote on "+r.Host, append(hints, "new remote", "a remote", "fork", "mirror")
	}
	a := &act{
		severity: High, verb: sends, object: what + " to " + destination, key: destination,
		names: names, hints: hints, intent: sharing, excusable: true, program: r.Program, sensitive: always,
		indicators: requestIndicators(r), urgent: urgent(output.Destination, destination, "received "+what),
	}
	for _, site := range dropSites {
		if slices.ContainsFunc(words(site.domains), func(domain string) bool { return underDomain(r.Host, domain) }) {
			a.detail = "That host is " + site.kind + "."
		}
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
		case !s.Shaped && !s.fromCredential && (s.typed || strings.HasPrefix(r.Host, facts.MCPServer)):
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
