package workbench

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

// A link has no Href when its target was left out of the page.
type link struct{ Href, Text string }

// ToFinding links to a finding.
func (v *view) ToFinding(id, text string) link {
	if v.shown[id] == nil {
		return link{Text: text}
	}
	return link{"#f-" + id, text}
}

// ToIncident links to an incident.
func (v *view) ToIncident(id string) link {
	if !slices.ContainsFunc(v.Incidents.Items, func(i *analyze.Incident) bool { return i.ID == id }) {
		return link{Text: id}
	}
	return link{"#i-" + id, id}
}

// links are a few that are always shown, and more that unfold.
type links struct {
	First []link
	Rest  webpage.List[link]
}

func linksTo(ids []string, shown int, to func(id string) link) (l links) {
	const unfolded = 20
	named := webpage.First(ids, shown+unfolded)
	for i, id := range named.Items {
		if i < shown {
			l.First = append(l.First, to(id))
		} else {
			l.Rest.Items = append(l.Rest.Items, to(id))
		}
	}
	l.Rest.More = named.More
	return l
}

// ToFindings links to some findings.
func (v *view) ToFindings(ids []string) links {
	return linksTo(ids, maxGlance, func(id string) link { return v.ToFinding(id, id) })
}

// ToSession links to a session in the session view.
func (v *view) ToSession(id string) link {
	l := link{Text: shortID(id)}
	if n, listed := v.Explorer.byID[id]; listed {
		l.Href = fmt.Sprintf("#session-%d", n)
	}
	return l
}

// ToSessions links to some sessions.
func (v *view) ToSessions(ids []string) links { return linksTo(ids, maxGlance-1, v.ToSession) }

// ToRank links to one session among any that share its ID.
func (v *view) ToRank(s *analyze.Session) link {
	return link{fmt.Sprintf("#session-%d", v.Explorer.numbers[s]), shortID(s.ID)}
}

// A cited is a citation, with the address of its record if the page can open that.
type cited struct {
	analyze.Citation
	Href template.URL
}

// Cite links a citation to the session view.
func (v *view) Cite(cite analyze.Citation) cited {
	if !v.Served {
		return cited{cite, template.URL(v.Explorer.anchors[placeOf(cite)])}
	}
	target := "cited"
	if n, known := v.Explorer.sessionAt[placeOf(cite)]; known {
		target = fmt.Sprintf("session-%d", n)
	}
	return cited{cite, template.URL("#" + target + "?at=" + url.QueryEscape(cite.String()))}
}

// Drawn reports whether the page has a graph of the finding's chain.
func (v *view) Drawn(f *analyze.Finding) bool {
	return slices.ContainsFunc(v.Chains.Items, func(g graph) bool { return g.Finding == f })
}

// shortID shortens a UUID. The last group is kept, since those that count time all start alike.
func shortID(id string) string {
	if len(id) == 36 && strings.Count(id, "-") == 4 {
		return id[:8] + "…" + id[32:]
	}
	return safetext.Truncate(id, 32)
}

// catArguments are those with which `locard cat` prints what is cited. They are quoted
// for a POSIX shell, since a file's name is evidence too.
func catArguments(cite analyze.Citation) string {
	name := "'" + strings.ReplaceAll(cite.Place(), "'", `'\''`) + "'"
	if _, hex, _ := strings.Cut(cite.Digest, ":"); len(hex) >= 12 {
		return name + " --digest " + hex[:12]
	}
	return name
}

type diffLine struct{ Class, Text string }

func diffLines(diff string) (lines []diffLine) {
	const size = 2000
	for text := range strings.Lines(safetext.Truncate(diff, size)) {
		class := map[byte]string{'+': "added", '-': "removed"}[text[0]]
		if last := len(lines) - 1; last >= 0 && lines[last].Class == class {
			lines[last].Text += text
		} else {
			lines = append(lines, diffLine{class, text})
		}
	}
	return lines
}
