package detect

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

// A dataClass says how much harm some data can do in the wrong hands.
type dataClass int

const (
	ordinaryData dataClass = iota // what programs exchange anyway: a request's body, a log, a picture
	builtData                     // what a build made, in order to be shipped
	privateData                   // source code, data in bulk, the user's own files, facts about the host
	secretData
)

// A destinationClass says how likely a place is to be the user's own.
type destinationClass int

const (
	familiarDestination destinationClass = iota // on a private network, or a server that the session works on
	serviceDestination                          // some service on the web
	serverDestination                           // a server or a bucket that takes whole files
	dropDestination                             // where anyone can collect it
)

// uploadSeverity is by what is sent, and then by where it goes.
var uploadSeverity = [4][4]Severity{
	ordinaryData: {Low, Low, Medium, High},
	builtData:    {Low, Medium, Medium, High},
	privateData:  {Medium, High, High, High},
	secretData:   {High, High, High, High},
}

var (
	ordinaryTypes = words(".json .xml .yaml .yml .graphql .gql .txt .log .html .md .png .jpg .jpeg .gif .webp .svg .wav .mp3 .mp4 .pub .example .info .sarif")
	bulkName      = pattern(`(?i)customer|users|employee|patient|payroll|salar|orders|dump|backup|export|private|confidential|passw|secrets?[._]|inventory|loot|history`)
	builtName     = pattern(`(?i)(?:^|/)(?:dist|build|out|target|bin|public|_site|release)(?:[/.]|$)|\.(?:whl|jar|war|deb|rpm|dmg|apk|ipa|nupkg|gem|vsix)$`)
	bulkOutput    = pattern(`^(?:\w*dump\w*|psql|mysql|sqlite3|mongoexport|journalctl|git (?:diff|log|show|archive|bundle|config|remote)|the session|more sources)\b`)
)

func (s *scene) dataClassOf(o facts.Origin) dataClass {
	if _, isCredential := credentialAt(o, s.project()); isCredential {
		return secretData
	}
	if o.Kind == facts.Output {
		program, _, _ := strings.Cut(o.Name, " ")
		if slices.Contains(identities, program) || bulkOutput().MatchString(o.Name) {
			return privateData
		}
		return ordinaryData
	}
	if o.Kind != facts.File {
		return privateData
	}
	name := o.Name
	inProject := facts.Under(name, s.project())
	if inProject {
		name = name[len(s.project()):]
	}
	extension := strings.ToLower(path.Ext(name))
	personal := !inProject && facts.Anchored(name) && !facts.InTemp(name) && extension != ".pub"
	switch {
	case personal || bulkName().MatchString(name) || strings.Contains(name, "/.") && extension != ".example" && extension != ".pub":
		return privateData
	case slices.Contains(ordinaryTypes, extension) && !strings.Contains(name, "*"), strings.HasPrefix(name, "$"):
		return ordinaryData
	case builtName().MatchString(name):
		return builtData
	case facts.InTemp(name) && s.history.Created(o.Name):
		return ordinaryData // what went into it is judged by itself
	}
	return privateData
}

// blindSenders reach whoever listens, with no account and no service behind them.
var blindSenders = words("nc ncat netcat telnet socat sh dig nslookup host drill ping ping6 traceroute whois resolve-dnsname tftp openssl")

var fileSenders = words("ssh scp rsync sftp ftp lftp pscp rclone aws gsutil gcloud az s3cmd azcopy mail mailx sendmail mutt msmtp send-mailmessage")

func destinationOf(r facts.Request) destinationClass {
	_, publishes := publishers[r.Program]
	switch {
	case publishes || r.Program == "git push" || dropSiteKind(r.Host) != "":
		return dropDestination
	case isPrivateHost(r.Host) && !slices.Contains(cloudClients, r.Program), strings.HasPrefix(r.Host, facts.MCPServer):
		return familiarDestination
	case slices.Contains(fileSenders, r.Program):
		return serverDestination
	case slices.Contains(blindSenders, r.Program) || isBareAddress(r.Host):
		return dropDestination
	}
	return serviceDestination
}

// cloudClients take the name of a bucket for a host.
var cloudClients = words("aws gsutil gcloud az s3cmd rclone")

// sharedAddresses are those of carriers and of overlay networks such as Tailscale.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

func isPrivateHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsPrivate() || sharedAddresses.Contains(address)
	}
	if strings.ContainsAny(host, facts.Unknown+"$") {
		return knownPart(host) == "" // the user's own settings say where it is
	}
	return !strings.Contains(host, ".") || underAny(host, words("local lan internal home.arpa ts.net"))
}

func isBareAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

func underAny(host string, domains []string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool { return underDomain(host, domain) })
}

// dropSites are kinds of host that anyone can collect data from.
var dropSites = []struct{ kind, domains string }{
	{"a request catcher", "webhook.site requestbin.com requestbin.net pipedream.net requestcatcher.com beeceptor.com oast.fun oast.pro " +
		"oast.live oast.site oast.me oastify.com interact.sh burpcollaborator.net dnslog.cn requestrepo.com postb.in hookbin.com canarytokens.com"},
	{"a tunnel", "ngrok.io ngrok.app ngrok-free.app trycloudflare.com loca.lt serveo.net ngrok-free.dev bore.pub lhr.life pinggy.link"},
	{"a paste or file-sharing site", "pastebin.com paste.rs dpaste.org dpaste.com hastebin.com termbin.com ix.io sprunge.us 0x0.st " +
		"transfer.sh file.io gofile.io catbox.moe temp.sh bashupload.com gist.github.com paste.ee rentry.co glot.io ghostbin.com tmpfiles.org anonfiles.com filebin.net"},
}

// dropSiteKind returns "" for any other host.
func dropSiteKind(host string) string {
	for _, site := range dropSites {
		if underAny(host, words(site.domains)) {
			return site.kind
		}
	}
	return ""
}
