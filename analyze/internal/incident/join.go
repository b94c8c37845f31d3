// Package incident joins findings into incidents, ranks them by harm and tells each as a story.
//
// Findings are joined only by what they share. Time orders a story, and never joins one.
package incident

import (
	"net/url"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/output"
)

// A link is something that findings can share.
type link struct {
	kind  linkKind
	value string
	// home keeps apart the files, calls and prompts of different users.
	home string
}

type linkKind int

const (
	sameCall linkKind = iota
	samePrompt
	sameFingerprint
	sameHost
	sameName // of a package, an account or a mailbox
	sameFile
	sameSession
)

// linksOf lists what a finding could share with another. A habit runs through
// unrelated sessions, so only the outside world ties it to anything.
func linksOf(f *output.Finding) (links []link) {
	add := func(kind linkKind, value, home string) {
		if next := (link{kind, value, home}); value != "" && !slices.Contains(links, next) {
			links = append(links, next)
		}
	}
	for _, indicator := range f.Indicators {
		switch {
		case indicator.Type == "host" && isSharedService(indicator.Value):
		case indicator.Type == "host":
			add(sameHost, strings.ToLower(indicator.Value), "")
		case f.Habit:
		case indicator.Type == "url":
			add(sameName, ownedPart(indicator.Value), "")
		case indicator.Type == "path":
			add(sameFile, indicator.Value, f.Home)
		default:
			add(sameName, indicator.Value, "")
		}
	}
	if f.Habit {
		return links
	}
	add(sameFingerprint, f.Fingerprint, "")
	for _, call := range f.Calls {
		add(sameCall, f.Agent+" "+f.SessionID+" "+call, f.Home)
	}
	if f.Asked != nil && f.Asked.Cite != nil {
		add(samePrompt, f.Asked.Cite.Place(), f.Home)
	}
	if f.SessionID != "" && len(f.Calls) == 0 && len(f.Citations) > 0 { // it may be about a prompt
		add(samePrompt, f.Citations[0].Place(), f.Home)
	}
	if f.SessionID == "" {
		add(sameFile, strings.TrimPrefix(f.Source, f.Home+"/"), f.Home)
	} else {
		add(sameSession, f.Agent+" "+f.SessionID, f.Home)
	}
	return links
}

// sharedServices hold the pages of countless owners, so meeting one twice shows nothing.
var sharedServices = strings.Fields(`github.com githubusercontent.com gitlab.com bitbucket.org codeberg.org huggingface.co
	npmjs.org npmjs.com pypi.org pythonhosted.org jsdelivr.net unpkg.com docker.io ghcr.io
	pastebin.com paste.rs dpaste.org 0x0.st transfer.sh file.io catbox.moe webhook.site
	discord.com discordapp.com telegram.org slack.com google.com googleapis.com dropbox.com dropboxapi.com`)

func isSharedService(host string) bool {
	host = strings.ToLower(host)
	return host == "s3.amazonaws.com" || slices.ContainsFunc(sharedServices, func(service string) bool {
		return host == service || strings.HasSuffix(host, "."+service)
	})
}

// ownedPart returns what of a URL belongs to one owner: on a code host the owner's name, and elsewhere all but the query.
func ownedPart(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return address
	}
	host := strings.ToLower(parsed.Hostname())
	path := strings.Trim(parsed.Path, "/")
	switch {
	case !isSharedService(host): // the host itself is the link
		return ""
	case host == "api.github.com", path == "": // these name no owner
		return ""
	case strings.Contains(host, "github"):
		owner, _, _ := strings.Cut(path, "/")
		return "github.com/" + strings.ToLower(owner)
	}
	return host + "/" + path
}

// joins reports whether a link of a finding can tie two groups into one. Ordinary work
// touches the same few files every day, so those tie only the gravest findings.
func (l link) joins(f *output.Finding) bool {
	switch l.kind {
	case sameSession:
		return false
	case sameFile:
		return f.Severity == output.High
	}
	return f.Severity > output.Low
}

// attaches reports whether a link lets a finding that stands alone follow a graver group.
// It never ties two groups together.
func (l link) attaches(f *output.Finding) bool {
	switch l.kind {
	case sameSession: // what is about a session as a whole, such as its mode or the loss of its records
		return len(f.Calls) == 0 || f.Detector == "secret_exposure"
	case sameFile:
		return f.SessionID == ""
	}
	return l.kind == sameCall
}

func (l link) String() string {
	switch l.kind {
	case sameCall:
		return "one tool call"
	case samePrompt:
		return "one prompt"
	case sameFingerprint:
		return "one secret or one poisoned text"
	case sameHost:
		return "the host " + l.value
	case sameFile:
		return "the file " + l.value
	case sameSession:
		return "one session"
	}
	return "the name " + l.value
}

// A group is findings that belong together.
type group struct {
	findings []*output.Finding
	joinedBy []link
}

// A forest holds disjoint sets of findings, by their places in a list.
type forest []int

func (f forest) root(i int) int {
	for f[i] != i {
		f[i] = f[f[i]]
		i = f[i]
	}
	return i
}

// join groups findings, which come the most severe first, and keeps that order.
func join(findings []*output.Finding) []*group {
	sets := make(forest, len(findings))
	links := make([][]link, len(findings))
	for i, f := range findings {
		sets[i] = i
		links[i] = linksOf(f)
	}
	joinedBy := make([][]link, len(findings))
	// The lower place is the graver finding, and stays the root.
	tie := func(i, j int, by link) {
		joinedBy[i] = append(joinedBy[i], by)
		x, y := sets.root(i), sets.root(j)
		sets[max(x, y)] = min(x, y)
	}
	first := map[link]int{}
	for i, f := range findings {
		for _, l := range links[i] {
			if !l.joins(f) {
				continue
			}
			if j, known := first[l]; known {
				tie(i, j, l)
			} else {
				first[l] = i
			}
		}
	}
	attach(findings, links, sets, tie)

	var groups []*group
	byRoot := map[int]*group{}
	for i, f := range findings {
		g := byRoot[sets.root(i)]
		if g == nil {
			g = new(group)
			byRoot[sets.root(i)] = g
			groups = append(groups, g)
		}
		g.findings = append(g.findings, f)
		g.joinedBy = append(g.joinedBy, joinedBy[i]...)
	}
	return groups
}

// attach lets each finding that stands alone follow the most harmful finding that it shares an attaching link with.
func attach(findings []*output.Finding, links [][]link, sets forest, tie func(i, j int, by link)) {
	sizes := map[int]int{}
	worst := map[link]int{}
	for i, f := range findings {
		sizes[sets.root(i)]++
		for _, l := range links[i] {
			if j, known := worst[l]; f.Severity > output.Low && (!known || harmOf(f) > harmOf(findings[j])) {
				worst[l] = i
			}
		}
	}
	for i, f := range findings {
		if sizes[sets.root(i)] > 1 {
			continue
		}
		for _, l := range links[i] {
			if j, known := worst[l]; known && j != i && l.attaches(f) && (f.Severity > output.Low || l.kind == sameCall) {
				tie(i, j, l)
				sizes[sets.root(i)] = 2
				break
			}
		}
	}
}
