package combine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/locard-dfir/locard/analyze/internal/examine"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

// A Choice is the part of a case that the caller wants. The zero value is all of it.
type Choice struct {
	Period    output.Period
	NoHistory bool

	sessions map[output.SessionKey]bool // nil when every session is chosen
	leftOut  int
}

func (c Choice) has(session output.SessionKey) bool { return c.sessions == nil || c.sessions[session] }

// A Survey learns when each session was active, which choosing among them needs first.
type Survey struct {
	sessions map[output.SessionKey]output.Period
	activity output.Period
}

// NewSurvey starts with the activity that the host's own files show.
func NewSurvey(host *model.Host) *Survey {
	return &Survey{sessions: map[output.SessionKey]output.Period{}, activity: hostActivity(host)}
}

func hostActivity(host *model.Host) (period output.Period) {
	for _, prompt := range host.History {
		period.Add(prompt.Time)
	}
	for _, job := range host.Jobs {
		period.Add(job.Created, job.Updated)
	}
	return period
}

// Add takes in one result.
func (s *Survey) Add(result *examine.Result) {
	for _, session := range result.Sessions {
		if session.IsEmpty() {
			continue
		}
		summary := &session.Summary
		period := s.sessions[summary.Key()]
		period.Add(summary.Start, summary.End)
		s.sessions[summary.Key()] = period
		s.activity.Add(summary.Start, summary.End)
	}
}

// Narrow keeps the sessions in the choice's period, which it shortens to the last
// days of activity, and of those the newest. A days or a limit of 0 sets no bound.
func (s *Survey) Narrow(choice Choice, days, limit int) Choice {
	if from := s.activity.Last.AddDate(0, 0, -days); days > 0 && from.After(choice.Period.First) {
		choice.Period.First = from
	}
	newestFirst := slices.SortedFunc(maps.Keys(s.sessions), func(x, y output.SessionKey) int {
		return cmp.Or(
			s.sessions[y].Last.Compare(s.sessions[x].Last),
			cmp.Compare(x.Home, y.Home), cmp.Compare(x.Agent, y.Agent), cmp.Compare(x.ID, y.ID),
		)
	})
	choice.sessions = map[output.SessionKey]bool{}
	for _, key := range newestFirst {
		active := s.sessions[key]
		if choice.Period.Meets(active.First, active.Last) && (limit <= 0 || len(choice.sessions) < limit) {
			choice.sessions[key] = true
		}
	}
	choice.leftOut = len(s.sessions) - len(choice.sessions)
	return choice
}
