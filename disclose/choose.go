package disclose

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
)

// Choice is what is disclosed: everything that any of its lists names.
type Choice struct {
	// Incidents and Sessions are ids, or their starts. A session that several homes have is HOME/ID.
	Incidents, Sessions []string
	// Projects are the names or paths of folders, as for analyze.Filter.
	Projects []string
}

// chosen is a Choice as one analysis answers it.
type chosen struct {
	sessions map[output.SessionKey]*analyze.Session
	// findings are those of the incidents, whose ids are given in full.
	findings  []*analyze.Finding
	incidents []string
	projects  []string
}

// inProject reports whether a folder of the host lies in a chosen project.
func (c *chosen) inProject(folder string) bool {
	return len(c.projects) > 0 && folder != "" && (&analyze.Filter{Projects: c.projects}).HasProject(folder)
}

func choose(analysis *analyze.Result, choice Choice) (*chosen, error) {
	asked := slices.Concat(choice.Incidents, choice.Sessions, choice.Projects)
	if len(asked) == 0 {
		return nil, errors.New("nothing is chosen: name an incident, a session or a project")
	}
	if slices.ContainsFunc(asked, func(text string) bool { return strings.Trim(text, ` /\~.`) == "" }) {
		return nil, errors.New("an empty id or project would choose everything")
	}
	c := &chosen{sessions: map[output.SessionKey]*analyze.Session{}, projects: choice.Projects}
	all := sessionsOf(analysis)
	for _, id := range choice.Sessions {
		s, err := only(all, "session", id, func(s *analyze.Session) []string { return []string{s.ID, s.Home + "/" + s.ID} })
		if err != nil {
			return nil, err
		}
		c.sessions[s.Key()] = s
	}
	for _, s := range all {
		if c.inProject(s.Cwd) {
			c.sessions[s.Key()] = s
		}
	}
	for _, id := range choice.Incidents {
		incident, err := only(analysis.Incidents, "incident", id, func(i *output.Incident) []string { return []string{i.ID} })
		if err != nil {
			return nil, err
		}
		c.addIncident(analysis, incident, all)
	}
	return c, nil
}

func (c *chosen) addIncident(analysis *analyze.Result, incident *output.Incident, all []*analyze.Session) {
	c.incidents = append(c.incidents, incident.ID)
	wanted := map[[2]string]bool{}
	for _, finding := range analysis.Findings {
		if slices.Contains(incident.Findings, finding.ID) {
			c.findings = append(c.findings, finding)
			for _, id := range append([]string{finding.SessionID}, finding.Sessions...) {
				wanted[[2]string{finding.Home, id}] = true
			}
		}
	}
	for _, s := range all {
		if s.ID != "" && wanted[[2]string{s.Home, s.ID}] {
			c.sessions[s.Key()] = s
		}
	}
}

// sessionsOf includes those whose transcripts are gone, and that are known from what they left behind.
func sessionsOf(analysis *analyze.Result) []*analyze.Session {
	sessions := slices.Clone(analysis.Sessions)
	for _, rank := range analysis.Triage.Ranking {
		if rank.Session != nil && rank.Session.Cite.Path == "" {
			sessions = append(sessions, rank.Session)
		}
	}
	return sessions
}

// only returns the item that has a name, or else the one whose name starts so.
func only[T any](items []T, noun, typed string, names func(T) []string) (item T, err error) {
	typed = strings.ToLower(strings.TrimSpace(typed))
	var exact, started []T
	for _, candidate := range items {
		if slices.ContainsFunc(names(candidate), func(name string) bool { return strings.EqualFold(name, typed) }) {
			exact = append(exact, candidate)
		}
		// The second name starts with the home's, which alone must choose nothing.
		for i, name := range names(candidate) {
			if strings.HasPrefix(strings.ToLower(name), typed) && (i == 0 || strings.Contains(typed, "/")) {
				started = append(started, candidate)
				break
			}
		}
	}
	if len(exact) > 0 {
		started = exact
	}
	switch len(started) {
	case 0:
		return item, fmt.Errorf("no %s has an id that starts with %s", noun, typed)
	case 1:
		return started[0], nil
	}
	first := names(started[0])
	second := names(started[1])
	return item, fmt.Errorf("%d ids start with %s, among them %s and %s", len(started), typed, first[len(first)-1], second[len(second)-1])
}

func compareKeys(a, b output.SessionKey) int {
	return cmp.Or(cmp.Compare(a.Home, b.Home), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.ID, b.ID))
}
