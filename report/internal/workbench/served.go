package workbench

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

// maxServedFindings is as many as a browser lays out without a wait.
const maxServedFindings = 2000

var servedPage = sync.OnceValues(func() (*webpage.Page, error) { return webpage.NewServed(files, funcs) })

// Served is the page of a server, which lists every session and sends each one's records when it is opened.
// It is safe on many goroutines.
type Served struct {
	view    *view
	numbers map[output.SessionKey]int
}

// NewServed prepares the page. With mayMark it has forms for verdicts.
func NewServed(subject Subject, mayMark bool) *Served {
	v := newView(subject, maxServedFindings)
	v.Served, v.MayMark = true, mayMark
	e := v.Explorer
	e.list(math.MaxInt)
	e.Whole = e.Sessions
	e.data = append(e.data, webpage.Data{ID: "holdings", JSON: []byte(`{"served":true}`)})

	served := &Served{view: v, numbers: map[output.SessionKey]int{}}
	inFile := map[string]int{}
	for n, s := range e.sessions {
		served.numbers[s.Key()] = n
		inFile[s.Cite.Path] = n
	}
	e.sessionAt = map[place]int{}
	for _, f := range v.Findings.Items {
		for _, cite := range citationsOf(f) {
			n, known := served.numbers[output.SessionKey{Home: f.Home, Agent: f.Agent, ID: f.SessionID}]
			if len(f.Sessions) > 1 && cite.Table == "" { // each of a habit's records is in its own session's file
				n, known = inFile[cite.Path]
			}
			if known {
				e.sessionAt[placeOf(cite)] = n
			}
		}
	}
	return served
}

func citationsOf(f *analyze.Finding) []analyze.Citation {
	cites := slices.Clone(f.Citations)
	for _, step := range f.Chain {
		cites = append(cites, step.Cite)
	}
	return cites
}

// WritePage writes the page.
func (s *Served) WritePage(w io.Writer) error {
	p, err := servedPage()
	if err != nil {
		return err
	}
	return p.Write(w, s.view, s.view.Explorer.data...)
}

// Number returns a session's place in the page's list, or -1.
func (s *Served) Number(session output.SessionKey) int {
	if n, listed := s.numbers[session]; listed {
		return n
	}
	return -1
}

// Records returns every record of the session with a number, whole, as the page's script reads them.
func (s *Served) Records(ctx context.Context, number int) ([]byte, error) {
	e := s.view.Explorer
	if number < 0 || number >= len(e.sessions) {
		return nil, fmt.Errorf("there is no session %d", number)
	}
	session := e.sessions[number]
	whole, err := e.result.Whole(ctx, session)
	if err != nil {
		return nil, err
	}
	var p packer
	p.reset()
	for record, err := range whole.Records(session) {
		if err != nil {
			return nil, err
		}
		places := placesOf(record)
		findings, _ := e.cited.at(places, record.CallID, e.findings[session.Key()])
		p.add(record, findings, e.cited.poisoned[places[0]])
	}
	return p.encode(), nil
}
