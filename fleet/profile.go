package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/analyze"
	values "github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A profile is the little of one analysis that correlation needs.
type profile struct {
	// Key is the digest of all that the analysis and its reports depend on.
	Key digest.Digest `json:"key"`
	// Files are the reports, by name.
	Files map[string]digest.Digest `json:"files"`

	// AllSeen says that the reports were compared with earlier ones, and call nothing new.
	AllSeen bool `json:"all_seen,omitempty"`

	Conclusion analyze.Conclusion   `json:"conclusion"`
	Incidents  []analyze.Incident   `json:"incidents,omitempty"`
	Rotate     []analyze.UrgentItem `json:"rotate,omitempty"`
	Analysis   Analysis             `json:"analysis"`
	Components []component          `json:"components,omitempty"`
	Contacted  []contact            `json:"contacted,omitempty"`
	Traces     []trace              `json:"traces,omitempty"`
}

type component struct {
	Identity
	Active bool `json:"active,omitempty"`
	// Inactive says why it is not active.
	Inactive inactivity `json:"inactive,omitempty"`
}

// An inactivity is lower the nearer a component is to being active.
type inactivity int

const (
	switchedOff inactivity = iota
	undeclared
	removed
)

func inactivityOf(c analyze.Component) inactivity {
	switch {
	case !c.Declared:
		return undeclared
	case !c.Sight.Present():
		return removed
	}
	return switchedOff
}

// join takes in another declaration of the same component.
func (c *component) join(other component) {
	c.Active = c.Active || other.Active
	c.Inactive = min(c.Inactive, other.Inactive)
}

type contact struct {
	Name  string    `json:"name"`
	Calls int       `json:"calls"`
	First time.Time `json:"first,omitzero"`
}

// A trace is the first sight, on one host, of a secret or a poisoned text.
type trace struct {
	Kind        string `json:"kind"`
	Fingerprint string `json:"fingerprint"`
	Text        string `json:"text"`
	Sighting
}

const (
	textSize  = 1000
	headlines = 3
	// keptUnread bounds a conclusion's list for each host. Its own summary.json has all of it.
	keptUnread = 20
)

func profileOf(result *analyze.Result) *profile {
	summary := result.Summary
	p := &profile{Components: componentsOf(result), Traces: tracesOf(result), Analysis: Analysis{
		High: summary.Findings.High, Medium: summary.Findings.Medium, Low: summary.Findings.Low,
		Sessions: summary.Sessions, ToolCalls: summary.ToolCalls, FilesNotRead: summary.Coverage.FilesNotRead,
		Agents: slices.Sorted(maps.Keys(summary.Agents)),
	}}
	p.Conclusion = shortened(summary.Conclusion)
	p.Analysis.Incidents, p.Analysis.Compared = summary.Incidents, summary.Compared
	for _, incident := range result.Incidents[:min(summary.Incidents, headlines)] {
		p.Incidents = append(p.Incidents, *incident)
		p.Analysis.Harm = max(p.Analysis.Harm, incident.Harm)
	}
	p.Rotate = result.Triage.ToRotate()
	p.AllSeen = summary.Compared != nil
	told := map[string]bool{}
	for _, f := range result.Findings {
		if f.Status == values.New || f.Status == values.Escalated {
			p.AllSeen = false
			if f.Suppressed == "" {
				p.Analysis.NewWorst = max(p.Analysis.NewWorst, f.Severity)
			}
		}
		p.Analysis.Weight += f.Weight
		if f.Weight > 0 && len(told) < headlines && !told[f.Detector] {
			told[f.Detector] = true
			p.Analysis.Headlines = append(p.Analysis.Headlines, Headline{f.Severity, safetext.Truncate(f.Title, textSize)})
		}
	}
	for _, host := range result.Hosts {
		p.Contacted = append(p.Contacted, contact{safetext.Truncate(host.Name, textSize), host.Calls, host.First})
	}
	return p
}

func shortened(conclusion analyze.Conclusion) analyze.Conclusion {
	if more := len(conclusion.Unread) - keptUnread; more > 0 {
		rest := analyze.Unread{Kind: "more", Reason: fmt.Sprintf("and %d more, which the host's own summary.json lists", more)}
		conclusion.Unread = append(conclusion.Unread[:keptUnread:keptUnread], rest)
	}
	return conclusion
}

// homeFolder matches the start of a path in someone's home, where the path starts a word.
var homeFolder = regexp.MustCompile(`(^|[\s"'=])(?:/(?:Users|home)/[\pL\pN._@-]+|/root|(?i:[a-z]:[\\/]+Users[\\/]+)[\pL\pN._@-]+|\$HOME|\$\{HOME\})([\\/])`)

// portable spells a definition so that the same one on two people's machines is equal, and no two others are.
func portable(text string) string {
	text = homeFolder.ReplaceAllString(text, "$1~$2")
	if len(text) > textSize {
		return safetext.Truncate(text, textSize) + " " + digest.FromString(text).String()
	}
	return text
}

func componentsOf(result *analyze.Result) (list []component) {
	at := map[Identity]int{}
	for _, c := range result.Components {
		if !slices.Contains([]string{"hook", "mcp_server", "plugin", "skill"}, c.Type) {
			continue
		}
		id := Identity{c.Type, portable(c.Name), portable(c.Definition)}
		next := component{id, c.Active, inactivityOf(c)}
		if i, known := at[id]; known {
			list[i].join(next)
			continue
		}
		at[id] = len(list)
		list = append(list, next)
	}
	return list
}

func tracesOf(result *analyze.Result) (traces []trace) {
	for _, f := range result.Findings {
		if f.Fingerprint != "" && f.Suppressed == "" {
			traces = append(traces, traceOf(f))
		}
	}
	for _, lead := range result.Leads {
		traces = append(traces, trace{sharedContent, lead.Fingerprint, lead.Text, Sighting{Time: lead.Time, Citation: lead.Cite}})
	}
	slices.SortStableFunc(traces, func(a, b trace) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Fingerprint, b.Fingerprint), earlier(a.Time, b.Time))
	})
	return slices.CompactFunc(traces, func(a, b trace) bool { return a.Kind == b.Kind && a.Fingerprint == b.Fingerprint })
}

func traceOf(f *analyze.Finding) trace {
	t := trace{sharedContent, f.Fingerprint, f.Evidence, Sighting{Time: f.Time, Finding: f.ID}}
	if f.Detector == "secret_exposure" {
		t.Kind, t.Text = sharedSecret, f.Title
	}
	if len(f.Citations) > 0 {
		t.Citation = f.Citations[0]
	}
	// A chain's finding is about the action. The content came in before that.
	for _, step := range f.Chain {
		if step.Role == values.RoleContent {
			t.Text, t.Time, t.Citation = step.Text, cmp.Or(step.Time, t.Time), step.Cite
		}
	}
	if f.SessionID == "" && f.Since != nil {
		t.Time, t.Acquired = f.Since.First.Time, true
	}
	return t
}

// earlier orders times, with an unknown one last.
func earlier(a, b time.Time) int {
	if a.IsZero() || b.IsZero() {
		return b.Compare(a)
	}
	return a.Compare(b)
}
