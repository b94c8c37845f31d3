// Package hunt answers of one case whether its machine met some indicators, and how closely.
package hunt

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/walk"
	"github.com/locard-dfir/locard/analyze/search"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// Status says how closely a machine met an indicator.
type Status string

// The statuses, the closest first.
const (
	Ran          Status = "ran"          // an agent ran, installed, wrote or contacted it
	Present      Status = "present"      // a stored file or a configured component is it
	Mentioned    Status = "mentioned"    // it was only in text
	Inconclusive Status = "inconclusive" // the evidence cannot say
	None         Status = "none"
)

// Compare orders statuses, the closest first.
func (s Status) Compare(other Status) int {
	order := []Status{Ran, Present, Mentioned, Inconclusive, None}
	return slices.Index(order, s) - slices.Index(order, other)
}

// A Hit is the first of the closest meetings of a machine with one indicator. Its strings are evidence, and are masked.
type Hit struct {
	Indicator string `json:"indicator"`
	Type      string `json:"type"`
	Status    Status `json:"status"`
	// Time is that of the record or, where TimeIsAcquisition, of the first acquisition that saw the file.
	Time              time.Time        `json:"first_seen,omitzero"`
	TimeIsAcquisition bool             `json:"time_of_acquisition,omitempty"`
	Citation          analyze.Citation `json:"citation"`
	Agent             string           `json:"agent,omitempty"`
	SessionID         string           `json:"session_id,omitempty"`
	// Detail says in a sentence what the record shows.
	Detail string `json:"detail"`
}

// An Answer is what one case says.
type Answer struct {
	Hits []Hit // one for each indicator that it met, the closest first
	// NotSearched are the places that the search could not read.
	NotSearched []analyze.Gap
}

// A hunter keeps the best hit so far for each indicator.
type hunter struct {
	indicators []Indicator
	c          *bundle.Case
	files      *evidence.Set
	result     *analyze.Result
	best       map[*Indicator]*Hit
}

// Run looks for indicators in a checked case, of which result is the analysis.
func Run(ctx context.Context, c *bundle.Case, result *analyze.Result, indicators []Indicator) (*Answer, error) {
	files, err := evidence.Open(c)
	if err != nil {
		return nil, err
	}
	h := &hunter{indicators: indicators, c: c, files: files, result: result, best: map[*Indicator]*Hit{}}
	inSessions, notSearched, err := h.findMentions(ctx)
	if err != nil {
		return nil, err
	}
	if err := h.findDeeds(ctx, inSessions); err != nil {
		return nil, err
	}
	for n := range indicators {
		h.findTouched(&indicators[n])
		h.findPresent(&indicators[n])
	}

	answer := &Answer{Hits: []Hit{}, NotSearched: notSearched}
	for n := range indicators {
		if hit := h.best[&indicators[n]]; hit != nil {
			newest := files.Named(hit.Citation.Path)
			hit.Citation.Earlier = hit.Citation.Earlier || newest != nil && newest.Digest != hit.Citation.Digest
			answer.Hits = append(answer.Hits, *hit)
		}
	}
	slices.SortStableFunc(answer.Hits, closer)
	walk.Strings(&answer.Hits, safetext.Mask)
	return answer, nil
}

// closer orders hits by status and then by time. A record's own time says more than that of an acquisition.
func closer(x, y Hit) int {
	vagueness := func(hit Hit) int {
		if hit.Time.IsZero() || hit.TimeIsAcquisition {
			return 1
		}
		return 0
	}
	return cmp.Or(x.Status.Compare(y.Status), vagueness(x)-vagueness(y), x.Time.Compare(y.Time))
}

func (h *hunter) offer(i *Indicator, hit Hit) {
	hit.Indicator, hit.Type = i.Value, i.Type
	if hit.Time.IsZero() {
		hit.Time = h.firstAcquired(hit.Citation)
		hit.TimeIsAcquisition = true
	}
	best := h.best[i]
	// An install whose version is unknown must not hide behind a mere mention of the right one.
	if best != nil && best.Status == Inconclusive && hit.Status == Mentioned {
		hit.Detail += " " + best.Detail
	}
	if best == nil || closer(hit, *best) < 0 {
		h.best[i] = &hit
	}
}

// firstAcquired returns when an acquisition first saw the cited version of a file.
func (h *hunter) firstAcquired(cite analyze.Citation) (first time.Time) {
	for version := h.files.View.File(cite.Path); version != nil; version = version.Earlier {
		if event := h.c.Event(version.Event); version.Digest.String() == cite.Digest && event.Receipt != nil {
			first = event.Receipt.Started.UTC()
		}
	}
	return first
}

// aClue starts a term that is no mention, and marks a transcript whose calls may have met an indicator all the same.
const aClue = "clue "

// findMentions searches all the text of the case. It returns the citations of the hits that lie in sessions.
func (h *hunter) findMentions(ctx context.Context) (inSessions []analyze.Citation, notSearched []analyze.Gap, err error) {
	var patterns []search.Labelled
	byTerm := map[string][]*Indicator{}
	names := map[string]bool{}
	for n := range h.indicators {
		i := &h.indicators[n]
		// A hit's term is masked, and an indicator may look like a secret. A digest must be its own term to find its file.
		term := fmt.Sprint(n)
		if i.Type == "sha256" {
			term = i.key
		}
		byTerm[term] = append(byTerm[term], i)
		patterns = append(patterns, search.Labelled{Term: term, Expression: i.expression()})
		if i.Type == "package" && !names[i.anySpelling(i.key)] {
			names[i.anySpelling(i.key)] = true
			patterns = append(patterns, search.Labelled{Term: aClue + fmt.Sprint(n), Expression: i.installExpression()})
		}
		// After a cd, a command has only the file's name.
		if name := path.Base(i.key); i.Type == "path" && name != i.key && len(name) >= 3 {
			patterns = append(patterns, search.Labelled{Term: aClue + fmt.Sprint(n), Expression: "(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(name, ""))})
		}
	}
	query, err := search.Patterns(patterns...)
	if err != nil {
		return nil, nil, err
	}
	seen := map[[2]string]bool{}
	coverage, err := search.Run(ctx, h.c, query, search.Options{}, func(found search.Hit) error {
		if version := [2]string{found.Cite.Path, found.Cite.Digest}; found.SessionID != "" && !seen[version] {
			seen[version] = true
			inSessions = append(inSessions, found.Cite)
		}
		hit := Hit{
			Status: Mentioned, Time: found.Time, Citation: found.Cite, Agent: found.Agent, SessionID: found.SessionID,
			Detail: "It is in this text: " + strings.TrimSpace(found.Text),
		}
		if found.IsDigest {
			hit.Status, hit.Detail = Present, "This file has that digest."
		}
		for _, i := range byTerm[found.Term] {
			h.offer(i, hit)
		}
		return nil
	})
	return inSessions, coverage.Gaps, err
}

// findTouched takes in the hosts that the analysis saw contacted, also where no text spells them out.
func (h *hunter) findTouched(i *Indicator) {
	if best := h.best[i]; best != nil && best.Status == Ran && !slices.ContainsFunc(h.result.Hosts, func(t analyze.Touched) bool {
		return i.isHost(t.Name) && t.First.Before(best.Time)
	}) {
		return
	}
	for _, host := range h.result.Hosts {
		if i.isHost(host.Name) {
			h.offer(i, Hit{Status: Ran, Time: host.First, Citation: host.Cite, Detail: "An agent's tool call contacted " + host.Name + "."})
		}
	}
}

func (h *hunter) findPresent(i *Indicator) {
	if i.Type == "text" || i.Type == "sha256" {
		return
	}
	for _, c := range h.result.Components {
		h.judgeComponent(i, c)
	}
	// A hook's script is no component, but the finding on the hook names what the script reaches.
	for _, f := range h.result.Findings {
		for _, named := range f.Indicators {
			if f.SessionID == "" && len(f.Citations) > 0 && i.mention.MatchString(named.Value) {
				h.offer(i, Hit{Status: Present, Citation: f.Citations[0], Agent: f.Agent, Detail: f.Title + "."})
			}
		}
	}
	if i.Type != "path" && i.Type != "host" {
		return
	}
	for _, f := range h.files.Files {
		if i.isPath(f.HostPath()) {
			h.offer(i, Hit{Status: Present, Citation: f.Cite(), Detail: "The case has this file."})
		}
	}
}

func (h *hunter) judgeComponent(i *Indicator, c analyze.Component) {
	// A rule that allows or forbids something is not that thing.
	if !c.Declared || c.Type == "permission" || c.Type == "workspace" {
		return
	}
	text := c.Definition
	if c.Type == "plugin" {
		name, _, _ := strings.Cut(c.Name, "@")
		text = c.Name + " " + name + "@" + c.Definition
	}
	what := fmt.Sprintf("the %s %s (%s)", strings.ReplaceAll(c.Type, "_", " "), c.Name, safetext.Truncate(c.Definition, detailSize))
	hit := Hit{Status: Present, Citation: c.Cite, Agent: c.Agent, Detail: "It is in " + what + "."}
	switch {
	case i.mention.MatchString(text):
	case i.Type == "package" && i.versionIn(strings.Fields(text)) == unknownVersion && (c.Type == "mcp_server" || c.Type == "hook"):
		hit.Status = Inconclusive
		hit.Detail = "No version is fixed in " + what + ", so it may have fetched this one."
	default:
		return
	}
	if !c.Sight.Present() {
		hit.Detail += " That has since been removed."
	}
	if c.Uses > 0 {
		hit.Detail += " The transcripts show a component of that name in use."
	}
	h.offer(i, hit)
}
