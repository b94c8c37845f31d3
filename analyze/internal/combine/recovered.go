package combine

import (
	"slices"

	"github.com/locard-dfir/locard/analyze/internal/examine"
	"github.com/locard-dfir/locard/analyze/internal/history"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/output"
)

// addRecovered takes in the second copies of sessions. Where the case has the ordinary
// transcript, most kinds only repeat it, but a whole copy may hold what that has lost.
func (c *Combiner) addRecovered() {
	ordinary := map[output.SessionKey]bool{}
	for _, p := range c.recovered {
		key := p.Summary.Key()
		_, named := c.whole.Named[key]
		ordinary[key] = named || c.sessions[key] != nil || c.aliases[key]
	}
	for _, p := range c.recovered {
		wholeCopy := p.Recovered.Origin == model.FromTrash || p.Recovered.Origin == model.FromSetAside
		if wholeCopy || !ordinary[p.Summary.Key()] {
			c.add(p)
		}
	}
	c.recovered = nil
}

// settleHistory says of each prompt in the period whether its transcript is in the case.
func (c *Combiner) settleHistory() {
	c.Host.History = slices.DeleteFunc(c.Host.History, func(p *model.HistoryPrompt) bool {
		if c.Choice.NoHistory || !c.Choice.Period.Meets(p.Time, p.Time) {
			return true
		}
		session := history.SessionOf(p)
		_, named := c.whole.Named[session]
		p.InTranscript = c.transcribed[p]
		p.TranscriptPresent = named || p.InTranscript
		knownOtherwise := named || c.Prompts.OfSession(session) != nil || c.threads.subagents[session]
		return p.Indexed && knownOtherwise
	})
}

// addHistory gives the timeline the prompts that only a prompt history has. Those of a
// session whose transcript is gone stand for that session.
func (c *Combiner) addHistory(records *timeline.Writer, describer *timeline.Describer) error {
	var order []output.SessionKey
	groups := map[output.SessionKey][]*model.HistoryPrompt{}
	for _, p := range c.Host.History {
		session := history.SessionOf(p)
		chosen, named := c.whole.Named[session]
		if p.InTranscript || named && !chosen {
			continue
		}
		if named || session.ID == "" {
			session = output.SessionKey{}
		}
		if groups[session] == nil {
			order = append(order, session)
		}
		groups[session] = append(groups[session], p)
	}
	for _, key := range order {
		section, err := records.History(groups[key], describer)
		if err != nil {
			return err
		}
		c.whole.Timeline.Add(section)
		if key.ID == "" {
			continue
		}
		if c.sessions[key] == nil {
			c.sessions[key] = sessionOfPrompts(groups[key], describer)
			c.whole.Sessions = append(c.whole.Sessions, c.sessions[key])
		}
		c.sessions[key].Pages.Current = append(c.sessions[key].Pages.Current, section.Pages)
	}
	return nil
}

func sessionOfPrompts(prompts []*model.HistoryPrompt, describer *timeline.Describer) *Session {
	var active output.Period
	for _, p := range prompts {
		active.Add(p.Time)
	}
	first := prompts[0]
	return &Session{
		Recovered: model.Recovery{Origin: model.FromPromptHistory, Certainty: model.Certain},
		Session: output.Session{
			Agent: first.Agent, Home: first.Source, ID: first.SessionID, Cite: first.Cite,
			FirstPrompt: describer.Excerpt(first.Text, examine.TitleSize), Causality: string(model.Ordered),
			Cwd: first.Project, Project: examine.ProjectName(first.Project), Start: active.First, End: active.Last,
			Prompts: len(prompts), RecoveredFrom: string(model.FromPromptHistory),
		},
	}
}
