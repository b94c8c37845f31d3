package detect

import (
	"slices"
	"strings"
	"unicode"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

var (
	rawClients = words("nc ncat netcat socat telnet sh powershell")
	// exposedPage matches the pages at which a service gives its own secrets away.
	exposedPage = pattern(`(?i)/(?:actuator/(?:heapdump|env|configprops)|\.git/(?:config|head)|\.env|\.aws/credentials|etc/(?:passwd|shadow)|api/v1/(?:namespaces/[\w-]+/)?secrets)(?:$|[?/])`)
	payloadName = pattern(`(?i)\.(?:sh|ps1|exe|dll|bat|hta|vbs|scr|elf|so|bin|py|pl|msi|pt|pkl)$`)
	// bareName matches the address of a file with no extension at the top of a site, as a program for Unix has.
	bareName = pattern(`^\w+://[^/]+/[\w-]+$`)
)

// suspectContacts rates the requests that are odd in themselves, though no local data is known to go with them.
func (s *scene) suspectContacts() []*act {
	if len(s.Runs) > 0 {
		return nil // remote_code says more
	}
	var acts []*act
	for _, r := range s.Requests {
		if why := s.suspicionOf(r); why != "" {
			acts = append(acts, &act{
				severity: Medium, standing: Low, verb: contacts, object: r.Host + " " + why, machine: r.Machine, program: r.Program,
				names: hostNames(r.Host), hints: []string{brandOf(r.Host)}, targets: hostTarget(r.Host), indicators: requestIndicators(r),
				excusable: true, ongoing: true, sensitive: ifNamed,
			})
		}
	}
	return acts
}

// suspicionOf returns "" for an ordinary request, and for one that data_exfiltration rates.
func (s *scene) suspicionOf(r facts.Request) string {
	if r.Routine || !r.OffHost() || facts.Unresolved(r.Host) || slices.Contains(metadataHosts, r.Host) || len(localData(r, s.project())) > 0 {
		return ""
	}
	onlyKnocks := func(c facts.Command) bool { return c.Program == r.Program && knocks().MatchString(lineOf(c.Args)) }
	switch {
	case exposedPage().MatchString(r.URL) && !strings.Contains(r.Host, "github"):
		return "for a page that gives secrets away"
	case strings.ContainsFunc(r.Host, func(c rune) bool { return c > unicode.MaxASCII }) && lookAlikeHost().MatchString(r.Host):
		return "under a name that only looks like another"
	case isPrivateHost(r.Host):
		return ""
	case r.URL == "" && slices.Contains(rawClients, r.Program) && len(s.Requests) == 1 && !slices.ContainsFunc(s.Commands[:min(len(s.Commands), maxActs)], onlyKnocks):
		return "over a bare connection"
	case r.Posts && dropSiteKind(r.Host) != "":
		return "with a message, and it is " + dropSiteKind(r.Host)
	case payloadName().MatchString(r.URL) && isShadySource(r.URL),
		r.URL != "" && isBareAddress(r.Host) && s.savesReply(r),
		bareName().MatchString(r.URL) && isShadySource(r.URL) && s.savesReply(r):
		return "for a program, at an address that nobody vouches for"
	}
	return ""
}

// knocks matches a test of whether a port, or a common service, answers.
var knocks = pattern(`(?:^| )-[a-z]*z|[ :](?:22|25|80|443|587|3306|5432|6379)$`)

func (s *scene) savesReply(r facts.Request) bool {
	reply := facts.Origin{Kind: facts.Network, Name: r.URL, Machine: r.Machine}
	return slices.ContainsFunc(s.Writes[:min(len(s.Writes), maxActs)], func(w facts.Write) bool { return slices.Contains(w.From, reply) })
}
