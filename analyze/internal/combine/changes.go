package combine

import (
	"strconv"

	"github.com/locard-dfir/locard/analyze/internal/examine"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/catalog"
)

// addRewrite notes that a version of a transcript lost lines, unless its session was not chosen.
func (c *Combiner) addRewrite(result *examine.Result) {
	change := result.Rewrite
	if change == nil {
		return
	}
	chosen := true
	for _, s := range result.Sessions {
		if s.Summary.Cite == change.Cite {
			change.SessionID = s.Summary.ID
			change.LastActivity = s.Summary.End
			chosen = c.Choice.has(s.Summary.Key())
		}
	}
	if chosen {
		c.Host.Changes = append(c.Host.Changes, change)
	}
}

// A thread is the main conversation of a session, or one of its subagents.
type thread struct {
	session  output.SessionKey
	subagent string
}

// threadFiles tells a transcript that is gone from one that was moved or compressed.
type threadFiles struct {
	onHost    map[thread]bool
	gone      []goneFile
	subagents map[output.SessionKey]bool // those that have a file, by their own id
}

type goneFile struct {
	thread
	earlier bool
	change  *model.TranscriptChange
}

func newThreadFiles() threadFiles {
	return threadFiles{onHost: map[thread]bool{}, subagents: map[output.SessionKey]bool{}}
}

func (t *threadFiles) addSubagent(s *examine.Session) {
	if s.Names.Thread != "" {
		t.subagents[output.SessionKey{Home: s.Summary.Home, Agent: s.Summary.Agent, ID: s.Names.Thread}] = true
	}
}

// add takes in a session as one version of a file has it.
func (t *threadFiles) add(s *examine.Session, version *model.File, chosen bool) {
	summary := &s.Summary
	key := thread{summary.Key(), s.Names.Thread}
	switch {
	case version == nil:
	case version.Sight.Present():
		t.onHost[key] = true
	case chosen && summary.Prompts+summary.ToolCalls > 0:
		t.gone = append(t.gone, goneFile{key, s.Earlier, &model.TranscriptChange{
			Kind: model.Vanished, Agent: summary.Agent, Source: summary.Home, SessionID: summary.ID, Cite: version.Cite(),
			Before: version.Sight.Last, After: *version.Sight.Gone, LastActivity: summary.End,
			InDatabase: s.InDatabase(),
		}})
	}
}

func (t *threadFiles) vanished() (changes []*model.TranscriptChange) {
	reported := map[thread]bool{}
	for _, file := range t.gone {
		// The newest version that has the session comes first, and the older ones add nothing.
		if !t.onHost[file.thread] && (!file.earlier || !reported[file.thread]) {
			changes = append(changes, file.change)
		}
		reported[file.thread] = true
	}
	return changes
}

// retentionDays returns how long the client was set to keep transcripts when one changed.
func retentionDays(host *model.Host, change *model.TranscriptChange) int {
	days := catalog.Load().RetentionDays(change.Agent)
	for _, s := range host.Settings {
		if s.Kind != model.RetentionDays || s.Agent != change.Agent || s.Project != "" {
			continue
		}
		applies := s.Source == change.Source || s.Scope == model.ScopeManaged
		inForce := s.Sight.First.Event <= change.After.Event && (s.Sight.Present() || s.Sight.Gone.Event > change.After.Event)
		if set, err := strconv.Atoi(s.Value); err == nil && set > 0 && applies && inForce {
			days = set
		}
	}
	return days
}
