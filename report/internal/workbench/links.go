package workbench

import (
	"fmt"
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

// ToFindings links to the first of some findings.
func (v *view) ToFindings(ids []string) (list webpage.List[link]) {
	first := webpage.First(ids, maxGlance)
	for _, id := range first.Items {
		list.Items = append(list.Items, v.ToFinding(id, id))
	}
	list.More = first.More
	return list
}

// ToSession links to a session in the session view.
func (v *view) ToSession(id string) link {
	l := link{Text: shortID(id)}
	if n, listed := v.Explorer.byID[id]; listed {
		l.Href = fmt.Sprintf("#session-%d", n)
	}
	return l
}

// ToSessions links to the first of some sessions.
func (v *view) ToSessions(ids []string) (list webpage.List[link]) {
	first := webpage.First(ids, maxGlance-1)
	for _, id := range first.Items {
		list.Items = append(list.Items, v.ToSession(id))
	}
	list.More = first.More
	return list
}

// ToRank links to one session among any that share its ID.
func (v *view) ToRank(s *analyze.Session) link {
	return link{fmt.Sprintf("#session-%d", v.Explorer.numbers[s]), shortID(s.ID)}
}

// ToRecord links to a cited record in the session view, if that has it.
func (v *view) ToRecord(cite analyze.Citation) link {
	return link{v.Explorer.anchors[placeOf(cite)], "Open in its session"}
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
