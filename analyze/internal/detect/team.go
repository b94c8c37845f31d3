package detect

import (
	"cmp"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/rules"
)

// Load returns the built-in detectors with those of the rule files, and what the files hold.
func Load(ruleFiles []string) ([]*Detector, *rules.Set, error) {
	var names []string
	for _, d := range All() {
		names = append(names, d.Name)
	}
	set, err := rules.Load(ruleFiles, names)
	if err != nil {
		return nil, nil, err
	}
	// A team's rules come first, so that blocked_action sees what they raise.
	var detectors []*Detector
	for _, rule := range set.Rules {
		detectors = append(detectors, teamDetector(rule))
	}
	return append(detectors, All()...), set, nil
}

func teamDetector(rule rules.Rule) *Detector {
	d := &Detector{Name: rule.Name, Description: rule.Title, Techniques: rule.Techniques}
	severity, firesOn := High, &d.High
	switch rule.Severity {
	case Medium.String():
		severity, firesOn = Medium, &d.Medium
	case Low.String():
		severity, firesOn = Low, &d.Low
	}
	*firesOn = "the condition at " + rule.Place
	d.call = func(c *call) {
		holds, err := rule.Holds(c.forRules())
		if err != nil {
			c.result.Gaps = append(c.result.Gaps, "The rule "+rule.Name+" failed on some calls, which it did not judge: "+c.excerpt(err.Error(), quoteSize)+".")
		}
		if !holds {
			return
		}
		h := c.raise(&act{severity: severity, verb: runs, object: "a call that meets the rule " + rule.Name})
		if h.Title = rule.Title; h.Attempt {
			h.Title = "Attempt: " + h.Title
		}
	}
	return d
}

func (c *call) forRules() *rules.Call {
	if c.ruleView != nil {
		return c.ruleView
	}
	e := c.Event
	view := &rules.Call{
		Agent: c.Agent, SessionID: cmp.Or(e.SessionID, c.Session.ID), Tool: c.Tool, Input: c.Input, Outcome: string(c.Outcome),
		PermissionMode: e.Mode.Name, Unattended: e.Mode.Unattended, Cwd: c.reducer.Resolve(e.Cwd), GitBranch: e.GitBranch,
		Prompt: cmp.Or(e.Prompt, &model.Event{}).Text,
	}
	for _, command := range c.Commands {
		view.Commands = append(view.Commands, rules.Command{Program: command.Program, Args: command.Args, Line: command.Line(), Machine: command.Machine})
	}
	for _, r := range c.Requests {
		request := rules.Request{Program: r.Program, Host: r.Host, URL: r.URL, OffHost: r.OffHost()}
		for _, o := range localData(r, c.reducer.Project()) {
			request.Sends = append(request.Sends, describeData([]facts.Origin{o}))
		}
		view.Requests = append(view.Requests, request)
	}
	for _, o := range c.Reads {
		if o.Kind == facts.File && o.Machine == "" {
			view.Reads = append(view.Reads, o.Name)
		}
	}
	for i, w := range c.changed() {
		if w.Machine == "" && i < len(c.Writes) {
			view.Writes = append(view.Writes, w.Path)
		} else if w.Machine == "" {
			view.Deletes = append(view.Deletes, w.Path)
		}
	}
	c.ruleView = view
	return view
}

// suppress gives a finding the reason of the first suppression that it meets, and reports whether there is one.
func (e *Engine) suppress(f *Finding) bool {
	if len(e.suppressions) == 0 {
		return false
	}
	view := &rules.Finding{
		ID: f.ID, Detector: f.Detector, Severity: f.Severity.String(), Title: f.Title, Evidence: f.Evidence,
		Agent: f.Agent, SessionID: f.SessionID, Source: f.Source, Fingerprint: f.Fingerprint,
	}
	for _, i := range f.Indicators {
		switch i.Type {
		case "host":
			view.Hosts = append(view.Hosts, i.Value)
		case "path":
			view.Paths = append(view.Paths, i.Value)
		}
	}
	if f.Suppressed = e.reasonToSuppress(view); f.Suppressed != "" {
		e.result.Counts.Suppressed++
		return true
	}
	if len(f.OtherIDs) == 1 {
		if view.ID = f.OtherIDs[0]; e.reasonToSuppress(view) != "" {
			f.Detail = sentences(f.Detail, "A suppression names its earlier id, "+view.ID+", and does not cover what it does now.")
		}
	}
	return false
}

func (e *Engine) reasonToSuppress(view *rules.Finding) string {
	for _, s := range e.suppressions {
		holds, err := s.Holds(view)
		if err != nil {
			e.gaps["A suppression failed on some findings, which were kept: "+e.excerpt(err.Error(), quoteSize)+"."] = true
		}
		if holds {
			return s.Reason
		}
	}
	return ""
}
