package serve

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/analyze/search"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

// listedHits is how many hits the page is sent. All are counted.
const listedHits = 5000

// found is the answer to a search, as the page's script reads it.
type found struct {
	Total       int `json:"total"`
	Files       int `json:"files"`
	NotSearched int `json:"not_searched"`
	// Sessions pairs the number of each session with the count of its hits.
	Sessions [][2]int `json:"sessions"`
	Hits     []hit    `json:"hits"`
}

type hit struct {
	Citation string `json:"citation"`
	Session  int    `json:"session"` // -1 for none
	Time     string `json:"time"`
	Actor    string `json:"actor"`
	Text     string `json:"text"`
}

func (s *Server) searchOptions() search.Options {
	return search.Options{NoRedact: s.open.Report.Result.Options.NoRedact}
}

func (s *Server) writeHits(reply *bytes.Buffer, r *http.Request) error {
	query, err := search.Text(r.FormValue("text"))
	if err != nil {
		return err
	}
	options := s.searchOptions()
	if agent := r.FormValue("agent"); agent != "" {
		options.Only = &search.Only{Filter: analyze.Filter{Agents: []string{agent}}}
	}
	answer := found{Sessions: [][2]int{}, Hits: []hit{}}
	files := map[string]bool{}
	inSession := map[int]int{}
	coverage, err := search.Run(r.Context(), s.open.Bundle, query, options, func(h search.Hit) error {
		home, _, _ := strings.Cut(h.Cite.Path, "/")
		session := s.page.Number(output.SessionKey{Home: home, Agent: h.Agent, ID: h.SessionID})
		answer.Total++
		files[h.Cite.Path] = true
		inSession[session]++
		if len(answer.Hits) < listedHits {
			answer.Hits = append(answer.Hits, hit{safetext.Block(h.Cite.String()), session, webpage.When(h.Time), h.Actor, safetext.Line(h.Text)})
		}
		return nil
	})
	if err != nil {
		return err
	}
	delete(inSession, -1)
	for _, session := range slices.Sorted(maps.Keys(inSession)) {
		answer.Sessions = append(answer.Sessions, [2]int{session, inSession[session]})
	}
	answer.Files = len(files)
	answer.NotSearched = len(coverage.Gaps)
	return safetext.WriteJSON(reply, answer, "")
}

func (s *Server) writePassage(reply *bytes.Buffer, r *http.Request) error {
	citation, file, err := s.view.ParseCitation(r.FormValue("at"))
	if err != nil {
		return err
	}
	passage, err := search.Open(r.Context(), s.open.Bundle, search.CitationOf(citation, file), s.searchOptions())
	if err != nil {
		return err
	}
	for i := range passage.Lines {
		line := &passage.Lines[i]
		line.Column, line.Text = safetext.Line(line.Column), safetext.Block(line.Text)
	}
	return safetext.WriteJSON(reply, struct {
		*search.Passage
		HasCited bool `json:"has_cited"`
	}{passage, slices.ContainsFunc(passage.Lines, func(line search.Line) bool { return line.Cited })}, "")
}
